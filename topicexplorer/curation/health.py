"""The quality measures, applied to the topics as the analyst has left them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from topicexplorer import quality
from topicexplorer.curation.sample import Sample
from topicexplorer.curation.topics import Topics
from topicexplorer.errors import UserError
from topicexplorer.store import Arrays, digest, pack, unpack
from topicexplorer.text.encoder import encoder_status


def vectors_key(topics: Topics, source: str) -> str:
    """Where the word vectors of the "corpus" or "file" source are stored."""
    return "vector-file" if source == "file" else digest("word2vec", Sample.key_for(topics.collection, topics.counting))


def vector_arrays(vectors: quality.WordVectors) -> Arrays:
    return {"words": pack(list(vectors.words)), "matrix": vectors.matrix}


def default_measure(topics: Topics) -> str:
    """Items that are bought together need not be alike in meaning, so baskets always get NPMI."""
    return "npmi" if topics.baskets else quality.default_measure(topics.counting.language)


def coherence(topics: Topics, measure: str) -> pd.Series:
    """By topic id, under any of `quality.MEASURES`."""
    if measure not in quality.MEASURES:
        raise UserError(f"There is no measure called {measure!r}. Choose one of: {', '.join(quality.MEASURES)}.")
    source = quality.MEASURES[measure].source
    if source == "tokens":
        return topics.coherence(measure)
    lists = [[topics.words[word] for word in top] for top in topics.top.values()]
    if source == "encoder":
        language = topics.counting.language
        encoder = encoder_status(language).name

        def score(words: list[str]) -> float:
            key = "encoder coherence", encoder, *words
            return topics.store.memo(key, lambda: quality.word_vector_coherence([words], language=language)[0])

        found = topics.store.cached(
            digest("encoder coherence", lists, encoder), lambda: {"scores": np.array([*map(score, lists)])}
        )
        return pd.Series(found["scores"], topics.ids)
    key = vectors_key(topics, source)
    if source == "corpus":
        topics.store.cached(key, lambda: vector_arrays(quality.corpus_vectors(topics.sample.tokens, topics.words)))
    if not (stored := topics.store.find(key)):
        raise UserError("This project has no word vectors of yours yet. Load a GloVe or word2vec file first.")
    vectors = quality.WordVectors(unpack(stored["words"], list[str]), stored["matrix"])
    return pd.Series(quality.word_vector_coherence(lists, vectors), topics.ids)


def ranking(topics: Topics) -> list[int]:
    """The kept topics, most coherent first."""
    scores = topics.of_used(coherence(topics, default_measure(topics)))[topics.kept]
    return scores.sort_values(ascending=False, kind="stable").index.tolist()


def use_vectors(topics: Topics, path: Path | str) -> None:
    """Keep, from a GloVe or word2vec file, the vectors of this project's words."""
    own = quality.WordVectors(topics.words, quality.load_vectors(path).embed(topics.words))
    topics.store.save(vectors_key(topics, "file"), vector_arrays(own), keep=True)


def reruns_key(topics: Topics) -> str:
    return digest("reruns", topics.fit.key)


def stability(topics: Topics) -> pd.Series | None:
    """By topic id, the share of refits in which it came back, if refits have been made.

    A merged topic has the mean of its parts. One that the analyst made has none.
    """
    if not (stored := topics.store.find(reruns_key(topics))):
        return None
    parts = topics.labeller.gathering(topics.ids)[: topics.fit.info.k]
    return pd.Series(stored["stability"] @ parts, topics.ids) / pd.Series(parts.sum(axis=0), topics.ids)


def flags(topics: Topics) -> list[quality.Flag]:
    """Warnings about kept topics that are not approved, worst first. `topic` and `other` are topic ids."""
    judged = [topic_id for topic_id in topics.kept if len(topics.top[topic_id])]
    steady = stability(topics)

    def diagnose() -> Arrays:
        shares = topics.sample_shares()[:, np.isin(topics.kept, judged)]
        found = quality.diagnose(
            topics.distributions(judged),
            shares,
            topics.sample.matrix,
            topics.words,
            topics.coherence()[judged].to_numpy(),
            None if steady is None else steady[judged].to_numpy(),
            topics.fit.info.signed,
        )
        return {"flags": pack(found)}

    if not judged:
        return []
    key = digest("flags", topics.structure, topics.collection.key, steady is None)
    shown = []
    for flag in unpack(topics.store.cached(key, diagnose)["flags"], list[quality.Flag]):
        topic_id, other = judged[flag.topic], None if flag.other is None else judged[flag.other]
        if not topics.state.topic(topic_id).approved:
            reason = flag.reason.replace("{other}", topics.label(other)) if other else flag.reason
            shown.append(replace(flag, topic=topic_id, other=other, reason=reason))
    return shown


def prepare(topics: Topics) -> None:
    """Put on disk all that the Topics page needs, so that it opens without computing."""
    topics.table(coherence(topics, default_measure(topics)))
    flags(topics)
