"""The passes over a sparse matrix, and the rules for expected counts, that the EM and variational models share.

A pass treats rows alike whether they are documents or words, so a model gets the other half of its update
from the transposed matrix. Dense arguments have one column a topic and are padded (see `simd.padded`).
"""

import numpy as np
import scipy.sparse as sp

from topicexplorer.compute import kernel, over_rows
from topicexplorer.models.gibbs import SMALLEST_ALPHA, exposure
from topicexplorer.models.simd import FLOAT_LANES, add_scaled, aligned_zeros, dot


@kernel
def _product(starts: np.ndarray, columns: np.ndarray, values: np.ndarray, dense: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        for i in range(starts[row], starts[row + 1]):
            add_scaled(out, row, dense, columns[i], values[i])


def product(matrix: sp.csr_matrix, dense: np.ndarray) -> np.ndarray:
    """`matrix @ dense`, on all cores."""
    out = aligned_zeros(matrix.shape[0], dense.shape[1], np.float32)

    def work(first: int, last: int) -> None:
        _product(matrix.indptr[first : last + 1], matrix.indices, matrix.data, dense, out[first:last])

    over_rows(work, matrix.indptr)
    return out


@kernel
def explain_rows(
    starts: np.ndarray, columns: np.ndarray, counts: np.ndarray, own: np.ndarray, other: np.ndarray, out: np.ndarray
) -> None:
    """The kernel of `explained`. `out` must hold zeros."""
    for row in range(len(out)):
        weights = own[row]
        for i in range(starts[row], starts[row + 1]):
            add_scaled(out, row, other, columns[i], counts[i] / (dot(other, columns[i], weights) + np.float32(1e-30)))
        for k in range(len(weights)):
            out[row, k] *= weights[k]


def explained(counts: sp.csr_matrix, own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Rows x topics: each row's tokens, shared among topics in proportion to `own[row] * other[column]`."""
    out = aligned_zeros(len(own), own.shape[1], np.float32)

    def work(first: int, last: int) -> None:
        starts = counts.indptr[first : last + 1]
        explain_rows(starts, counts.indices, counts.data, own[first:last], other, out[first:last])

    over_rows(work, counts.indptr)
    return out


def expected_tables(counts: np.ndarray, prior: np.ndarray | float) -> np.ndarray:
    """For each column, how many of its tokens came from the Dirichlet prior rather than by repetition.

    This is Σ prior·(ψ(n + prior) − ψ(prior)) for counts that are only expectations: each is read as zero, or
    with some chance as a count of at least 1.
    """
    weight = np.asarray(prior, np.float32)
    chance = -np.expm1(-counts - np.float32(1e-12))
    repeats = np.log1p(np.maximum(counts / chance - 1, 0) / (weight + np.float32(0.5)))
    return np.asarray(np.sum(chance * (1 + weight * repeats), axis=0, dtype=np.float64))


def word_prior(word_counts: np.ndarray, prior: float = 0.05) -> float:
    """A better β for these words x topics counts than `prior`, by one step of Minka's fixed point."""
    n_words, sizes = len(word_counts), word_counts.sum(axis=0, dtype=np.float64)
    step = expected_tables(word_counts, prior).sum() / (n_words * exposure(sizes, n_words * prior) + 1e-12)
    return float(np.clip(step, SMALLEST_ALPHA, 10))


@kernel
def _word_weights(
    word_counts: np.ndarray, words: np.ndarray, scale: float, prior: float, per_token: np.ndarray, out: np.ndarray
) -> None:
    for row in range(len(words)):
        counts, weights = word_counts[words[row]], out[row]
        for k in range(len(per_token)):
            count = scale * counts[k]
            weights[k] = (prior + count * count / (count + np.float32(0.5))) * per_token[k]


def word_weights(
    word_counts: np.ndarray, words: np.ndarray, sizes: np.ndarray, prior: float, scale: float = 1.0
) -> np.ndarray:
    """`words` x topics (φ) for an E-step, from `scale * word_counts`, whose column sums are `sizes`.

    As in `fold_in`, a token does not vote for itself, which keeps rare words from sticking where they first fell.
    """
    per_token = (1 / (sizes + len(word_counts) * prior)).astype(np.float32)
    out = aligned_zeros(len(words), len(sizes) + -len(sizes) % FLOAT_LANES, np.float32)
    _word_weights(word_counts, words.astype(np.int32), np.float32(scale), np.float32(prior), per_token, out)
    return out
