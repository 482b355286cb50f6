"""The part of search that depends only on the words: BM25 weights, and a latent (LSI) space of them."""

import numpy as np
import pandas as pd
import scipy.sparse as sp
import Stemmer
from scipy.linalg import qr

from topicexplorer.compute import kernel
from topicexplorer.models.expectation import product
from topicexplorer.models.simd import padded
from topicexplorer.text import Vocabulary

SATURATION = 1.5
"""BM25's k₁: how long repeats of a word keep adding."""
LENGTH_EFFECT = 0.75
"""BM25's b: how much less a word counts in a longer document."""
DIMENSIONS = 96
SAMPLE_ENTRIES = 1_000_000
SAMPLE_ROWS = 20_000
"""The latent space is learned from a sample no larger than these. Larger ones take longer and catch rarer subjects."""


@kernel
def _saturate(starts: np.ndarray, words: np.ndarray, counts: np.ndarray, halves: np.ndarray, idf: np.ndarray) -> None:
    for doc in range(len(halves)):
        for i in range(starts[doc], starts[doc + 1]):
            counts[i] *= idf[words[i]] / (counts[i] + halves[doc])


def _times(sparse: sp.csr_matrix, dense: np.ndarray) -> np.ndarray:
    return product(sparse, padded(dense))[:, : dense.shape[1]]


def unit_rows(rows: sp.csr_matrix) -> sp.csr_matrix:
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
    sample = unit_rows(weights[rows[: np.searchsorted(lengths[rows].cumsum(), SAMPLE_ENTRIES) + 1]])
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


class KeywordIndex:
    """Built once for a documents x words matrix of counts. It outlives any change to the topics.

    `families`, from `word_families`, makes words with one stem count as one.
    """

    def __init__(self, counts: sp.csr_matrix, families: np.ndarray | None = None) -> None:
        n_words = counts.shape[1]
        self.families = np.arange(n_words) if families is None else families
        merging = sp.csr_matrix((np.ones(n_words, np.float32), (np.arange(n_words), self.families)), (n_words, n_words))
        self.by_document = weights = sp.csr_matrix(counts, dtype=np.float32) @ merging
        lengths = weights @ np.ones(weights.shape[1], np.float32)
        answered, using = np.count_nonzero(lengths), np.bincount(weights.indices, minlength=weights.shape[1])
        self.idf = (np.log1p((answered - using + 0.5) / (using + 0.5)) * (using > 0)).astype(np.float32)
        halves = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * lengths * (answered / (float(lengths.sum()) or 1)))
        _saturate(weights.indptr, weights.indices, weights.data, halves.astype(np.float32), self.idf)
        self.by_word = weights.T.tocsr()
        self.word_vectors = _word_vectors(weights)
        self.vectors = _times(weights, self.word_vectors)
        self.vectors /= np.maximum(np.sqrt(np.einsum("dk,dk->d", self.vectors, self.vectors)), 1e-9)[:, None]

    def bm25(self, words: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Each document's score for these distinct words, each the first of its family."""
        return self.by_word[words].T @ weights.astype(np.float32)

    def coverage(self, words: np.ndarray) -> np.ndarray:
        """The share of these words that each document has, rare words counting for more."""
        words = np.unique(self.families[words])
        return self.by_word[words].sign().T @ (self.idf[words] / self.idf[words].sum())
