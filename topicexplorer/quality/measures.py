"""The measures of coherence that the product offers. Under all of them, higher is better."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Measure:
    """`source` is "tokens" for `coherence`; otherwise it says where `word_vector_coherence` gets its vectors."""

    title: str
    help: str
    source: Literal["tokens", "encoder", "corpus", "file"]


MEASURES = {
    "encoder": Measure(
        "Meaning (pretrained)",
        "How close the top words are in meaning, by a pretrained language model. It agrees best with people's "
        "ratings, and needs one download. Higher is better, up to 1.",
        "encoder",
    ),
    "npmi": Measure(
        "Words together (NPMI)",
        "How much more often than chance the top words stand within ten words of each other in your documents. "
        "Higher is better, from -1 to 1. Short texts score low throughout, so compare topics with each other.",
        "tokens",
    ),
    "c_v": Measure(
        "C_v",
        "Whether the top words keep the same company, within 110 words. For comparison with published studies. "
        "Higher is better, up to 1.",
        "tokens",
    ),
    "umass": Measure(
        "UMass",
        "How often a document with one top word also has the next ones. It favours common words, and agrees least "
        "with people's ratings. Higher (nearer to 0) is better.",
        "tokens",
    ),
    "word2vec": Measure(
        "Meaning (learned from your documents)",
        "How close the top words are by word2vec trained on your documents. It works offline in any language, and "
        "needs plenty of text. Higher is better, up to 1.",
        "corpus",
    ),
    "vector_file": Measure(
        "Meaning (your own word vectors)",
        "How close the top words are by your GloVe or word2vec file. Higher is better, up to 1.",
        "file",
    ),
}


def default_measure(language: str = "en") -> str:
    """The measure that agrees best with people, among those that need no download."""
    from topicexplorer.text.encoder import encoder_status

    return "encoder" if encoder_status(language).downloaded else "npmi"
