"""The part of search that depends only on the words: BM25 weights, and a latent (LSI) space of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
import Stemmer
from scipy.linalg import qr

from topicexplorer.compute import kernel
from topicexplorer.models.expectation import product
from topicexplorer.models.nearest import unit_rows
from topicexplorer.models.simd import padded
from topicexplorer.store import Arrays
from topicexplorer.text import Vocabulary

SATURATION = 1.5
"""BM25's k₁: how long repeats of a word keep adding."""
LENGTH_EFFECT = 0.75
"""BM25's b: how much less a word counts in a longer document."""
DIMENSIONS = 96
SAMPLE_ENTRIES = 1_000_000
SAMPLE_ROWS = 20_000
"""The latent space is learned from a sample no larger than these. Larger ones take longer and catch rarer subjects."""
_SPARSE, _CSR_PARTS = ("by_document", "by_word"), ("data", "indices", "indptr")


@kernel
def _saturate(starts: np.ndarray, words: np.ndarray, counts: np.ndarray, halves: np.ndarray, idf: np.ndarray) -> None:
    for doc in range(len(halves)):
        for i in range(starts[doc], starts[doc + 1]):
            counts[i] *= idf[words[i]] / (counts[i] + halves[doc])


def _times(sparse: sp.csr_matrix, dense: np.ndarray) -> np.ndarray:
    return product(sparse, padded(dense))[:, : dense.shape[1]]


def unit_length(rows: sp.csr_matrix) -> sp.csr_matrix:
    rows = rows.sorted_indices()
    lengths = np.sqrt(rows.power(2) @ np.ones(rows.shape[1], np.float32))
    rows.data /= lengths.repeat(np.diff(rows.indptr))
    return rows


def _main_axes(vectors: np.ndarray, most: int) -> np.ndarray:
    """What to multiply by to turn the columns into their `most` main directions, each of length 1."""
    values, axes = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
    kept = np.flatnonzero(values > 1e-6 * values[-1])[-most:]
    return (axes[:, kept] / np.sqrt(values[kept])).astype(np.float32)


def _word_vectors(weights: sp.csr_matrix) -> np.ndarray:
    """Words x dimensions: a randomised SVD of a sample of the documents."""
    rng = np.random.default_rng(0)
    lengths = np.diff(weights.indptr)
    rows = rng.permutation(np.flatnonzero(lengths))[:SAMPLE_ROWS]
    if not len(rows):
        return np.zeros((weights.shape[1], 1), np.float32)
    sample = unit_length(weights[rows[: np.searchsorted(lengths[rows].cumsum(), SAMPLE_ENTRIES) + 1]])
    used = np.flatnonzero(sample.getnnz(axis=0))
    sample = sample[:, used]
    transposed = sample.T.tocsr()
    # With about as many dimensions as documents, no two words would be brought together.
    dimensions = min(DIMENSIONS, max(min(sample.shape) // 4, 2))
    basis = rng.standard_normal((sample.shape[0], dimensions + 32), np.float32)
    for _ in range(3):
        basis = qr(_times(sample, _times(transposed, basis)), mode="economic", check_finite=False)[0]
    found = _times(transposed, basis)
    axes = _main_axes(found, dimensions)
    vectors = np.zeros((weights.shape[1], axes.shape[1]), np.float32)
    vectors[used] = found @ axes
    return vectors


def word_families(vocabulary: Vocabulary) -> np.ndarray | None:
    """For each word, the first word with the same stem, so that "electric" finds "electricity".

    None if word forms are to be kept apart, or the language has no stemmer.
    """
    if vocabulary.settings.items or not vocabulary.settings.word_forms:
        return None
    try:
        stemmer = Stemmer.Stemmer(vocabulary.languages[0], 0)
    except KeyError:
        return None
    stems = pd.factorize(np.array(stemmer.stemWords([word.lower() for word in vocabulary.words]), object))[0]
    return np.unique(stems, return_index=True)[1][stems]


@dataclass(frozen=True, eq=False)
class KeywordIndex:
    """Built once for a collection. It outlives any change to the topics.

    `by_document` (documents x words) has the BM25 weights, and `by_word` is its transpose. `word_vectors` and
    `vectors` place the words and the documents in the latent space.
    """

    families: np.ndarray
    idf: np.ndarray
    word_vectors: np.ndarray
    vectors: np.ndarray
    by_document: sp.csr_matrix
    by_word: sp.csr_matrix

    @classmethod
    def of(cls, counts: sp.csr_matrix, families: np.ndarray | None = None) -> Self:
        """`families`, from `word_families`, makes words with one stem count as one."""
        n_words = counts.shape[1]
        families = np.arange(n_words) if families is None else families
        merging = sp.csr_matrix((np.ones(n_words, np.float32), (np.arange(n_words), families)), (n_words, n_words))
        weights = sp.csr_matrix(counts, dtype=np.float32) @ merging
        lengths = weights @ np.ones(weights.shape[1], np.float32)
        answered, using = np.count_nonzero(lengths), np.bincount(weights.indices, minlength=weights.shape[1])
        idf = (np.log1p((answered - using + 0.5) / (using + 0.5)) * (using > 0)).astype(np.float32)
        halves = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * lengths * (answered / (float(lengths.sum()) or 1)))
        _saturate(weights.indptr, weights.indices, weights.data, halves.astype(np.float32), idf)
        word_vectors = _word_vectors(weights)
        return cls(families, idf, word_vectors, unit_rows(_times(weights, word_vectors)), weights, weights.T.tocsr())

    def arrays(self) -> Arrays:
        sparse = {f"{name}.{part}": getattr(getattr(self, name), part) for name in _SPARSE for part in _CSR_PARTS}
        return {name: array for name, array in vars(self).items() if name not in _SPARSE} | sparse

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        dense, shape = dict(arrays), (len(arrays["vectors"]), len(arrays["idf"]))
        by_document, by_word = (tuple(dense.pop(f"{name}.{part}") for part in _CSR_PARTS) for name in _SPARSE)
        return cls(**dense, by_document=sp.csr_matrix(by_document, shape), by_word=sp.csr_matrix(by_word, shape[::-1]))

    def bm25(self, words: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Each document's score for these distinct words, each the first of its family."""
        return self.by_word[words].T @ weights.astype(np.float32)

    def coverage(self, words: np.ndarray) -> np.ndarray:
        """The share of these words that each document has, rare words counting for more."""
        words = np.unique(self.families[words])
        return self.by_word[words].sign().T @ (self.idf[words] / self.idf[words].sum())
