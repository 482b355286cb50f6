"""Coherence from word vectors: the mean cosine between a topic's top words."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from topicexplorer.errors import UserError
from topicexplorer.models.nearest import unit_rows
from topicexplorer.quality.weights import TOP

if TYPE_CHECKING:
    from topicexplorer.text import Tokens

TRAINING_TOKENS = 5_000_000
"""word2vec reads about this many words in all: a small collection many times over, or a sample of a large one."""
MOST_VECTORS = 400_000
"""Vector files list the commonest words first, and some go on for gigabytes."""


@dataclass(frozen=True, eq=False)
class WordVectors:
    """One row of `matrix` for each of `words`."""

    words: Sequence[str]
    matrix: np.ndarray

    @cached_property
    def _rows(self) -> dict[str, int]:
        folded = {word.casefold(): row for row, word in reversed(list(enumerate(self.words)))}
        return folded | {word: row for row, word in enumerate(self.words)}

    def _row(self, word: str) -> int | None:
        return self._rows.get(word, self._rows.get(word.casefold().replace(" ", "_")))

    def embed(self, words: Sequence[str]) -> np.ndarray:
        """Unit rows. A phrase that is not listed is the sum of its words; an unknown word is all zeros."""
        found = np.zeros((len(words), self.matrix.shape[1]), np.float32)
        for vector, word in zip(found, words, strict=True):
            parts = [word] if self._row(word) is not None else re.split(r"[ _-]", word)
            vector += self.matrix[[row for row in map(self._row, parts) if row is not None]].sum(axis=0)
        return unit_rows(found)


def word_vector_coherence(
    word_lists: Sequence[Sequence[str]], vectors: WordVectors | None = None, language: str = "en"
) -> np.ndarray:
    """The mean pairwise cosine of each list's first ten words; higher is better.

    Without `vectors`, they come from the pretrained encoder for `language`. Words with no vector are left out,
    and a list with fewer than two others scores NaN.
    """
    if any(isinstance(words, str) for words in word_lists):
        raise UserError('Give one list of words for each topic, such as [["bank", "loan", "credit"]].')
    word_lists = [list(words)[:TOP] for words in word_lists]
    distinct = sorted({word for words in word_lists for word in words})
    scores = np.full(len(word_lists), np.nan)
    if not distinct:
        return scores
    if vectors is None:
        from topicexplorer.text.encoder import load_encoder

        embedded = load_encoder(language).embed([word.replace("_", " ") for word in distinct])
    else:
        embedded = vectors.embed(distinct)
    rows = {word: row for row, word in enumerate(distinct) if embedded[row].any()}
    for position, words in enumerate(word_lists):
        known = embedded[[rows[word] for word in words if word in rows]].astype(float)
        if len(known) >= 2:
            scores[position] = (known @ known.T)[np.triu_indices(len(known), 1)].mean()
    return scores


@dataclass(frozen=True)
class _Sentences:
    """Chosen passages as lists of words, which gensim may read many times."""

    tokens: "Tokens"
    words: np.ndarray
    passages: np.ndarray

    def __iter__(self) -> Iterator[list[str]]:
        for passage in self.passages:
            start, end = self.tokens.starts[passage : passage + 2]
            for piece in range(start, end, 10_000):  # gensim ignores the rest of a longer sentence.
                yield self.words[self.tokens.ids[piece : min(piece + 10_000, end)]].tolist()


def corpus_vectors(tokens: "Tokens", words: Sequence[str], seed: int = 0) -> WordVectors:
    """Train word2vec on the collection itself. The same seed gives the same vectors."""
    from gensim.models import Word2Vec

    lengths = np.diff(tokens.starts)
    passages = np.random.default_rng(seed).permutation(np.flatnonzero(lengths >= 2))
    if not len(passages):
        raise UserError("No document has two words to learn word vectors from. Choose another measure of coherence.")
    passages = passages[: np.searchsorted(lengths[passages].cumsum(), TRAINING_TOKENS / 2) + 1]
    trained = Word2Vec(
        _Sentences(tokens, np.array(words, object), passages),
        vector_size=64,
        window=10,
        min_count=1,
        epochs=int(np.clip(TRAINING_TOKENS // lengths[passages].sum(), 2, 40)),
        seed=seed,
        workers=1,  # With more, the result depends on how threads are scheduled.
    ).wv
    # Vectors from little text all lean one way, which would make any two words look alike.
    directions = unit_rows(trained.vectors)
    return WordVectors(trained.index_to_key, directions - directions.mean(axis=0))


def load_vectors(path: Path | str) -> WordVectors:
    """Read a GloVe or word2vec file, which may be gzipped. It is binary if its name has ".bin"."""
    from gensim.models import KeyedVectors
    from gensim.utils import open as open_compressed

    file = Path(path).expanduser().absolute()  # gensim would fetch anything that looks like a URL.
    if not file.is_file():
        raise UserError(f"There is no file of word vectors at {path}. Check the path.")
    try:
        with open_compressed(str(file), "rb") as stream:
            has_header = re.fullmatch(rb"\d+ \d+\s*", stream.readline(100)) is not None
        loaded = KeyedVectors.load_word2vec_format(
            str(file), binary=".bin" in file.suffixes, no_header=not has_header, limit=MOST_VECTORS
        )
        if not len(loaded) or loaded.vector_size < 2 or not np.isfinite(loaded.vectors).all():
            raise ValueError("no usable vectors")
    except (ValueError, TypeError, EOFError, OSError, NotImplementedError, MemoryError, zlib.error) as error:
        raise UserError(
            f"{file.name} could not be read as word vectors. Use a GloVe or word2vec text file (on each line a word "
            "and its numbers), or a binary word2vec file whose name ends in .bin."
        ) from error
    return WordVectors(loaded.index_to_key, loaded.vectors)
