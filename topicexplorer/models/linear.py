"""What LSI, regularised LSI and NMF share: word weighting, the truncated SVD and penalised least squares."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import normalize
from threadpoolctl import ThreadpoolController

from topicexplorer.compute import kernel, over_rows
from topicexplorer.models.expectation import product
from topicexplorer.models.simd import add_scaled, padded
from topicexplorer.progress import Progress

POWER_ITERATIONS = 6
SETTLED = 1e-4
"""A row is solved when no coefficient moves by more than this share of the largest."""


_libraries = cache(ThreadpoolController)  # Finding the loaded libraries takes longer than a small transform.


def one_thread() -> AbstractContextManager[object]:
    """BLAS and OpenMP round differently on different numbers of threads, so they are held to one."""
    return _libraries().limit(limits=1)


def inverse_frequencies(counts: sp.csr_matrix) -> np.ndarray:
    """Each word's idf: 1 + log((1 + documents) / (1 + documents with the word)). Empty documents do not count."""
    documents = np.count_nonzero(np.diff(counts.indptr))
    return (1 + np.log((1 + documents) / (1 + counts.getnnz(axis=0)))).astype(np.float32)


def weighted(counts: sp.csr_matrix, idf: np.ndarray) -> sp.csr_matrix:
    """log(1 + count) · idf, in rows of unit length, so that neither long documents nor repeated words dominate."""
    weights = np.log1p(counts.data) * idf[counts.indices]
    return normalize(sp.csr_matrix((weights, counts.indices, counts.indptr), counts.shape), copy=False)


def projected(matrix: sp.csr_matrix, topics: np.ndarray) -> np.ndarray:
    """`matrix @ topics.T`."""
    return np.ascontiguousarray(product(matrix, padded(topics.T))[:, : len(topics)])


def with_fixed_signs(topics: np.ndarray) -> np.ndarray:
    """Turn each topic so that its strongest word is positive."""
    strongest = np.take_along_axis(topics, np.abs(topics).argmax(axis=1)[:, None], axis=1)
    return np.ascontiguousarray(topics * np.sign(strongest), np.float32)


class _Watched(sp.csc_matrix):
    """gensim's SVD takes no callback, but it multiplies by the matrix once an iteration."""

    report: Callable[[np.ndarray], None]

    def __mul__(self, other: np.ndarray) -> np.ndarray:
        result: np.ndarray = self @ other
        self.report(result)
        return result


def truncated_svd(
    matrix: sp.csr_matrix, rank: int, rng: np.random.Generator, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """The leading right singular vectors (topics x words) and their values: fewer if the matrix's rank is lower."""
    from gensim.models.lsimodel import stochastic_svd

    steps = iter(np.linspace(0, 1, POWER_ITERATIONS + 2)[1:])
    by_word = _Watched(matrix.T)
    by_word.report = lambda basis: progress(float(next(steps, 1)), lambda: with_fixed_signs(basis[:, :rank].T))
    vectors, values = stochastic_svd(
        by_word,
        rank,
        matrix.shape[1],
        extra_dims=40,
        power_iters=POWER_ITERATIONS,
        dtype=np.float32,
        random_seed=int(rng.integers(2**31)),
    )
    real = values > 1e-3 * values[0]
    return with_fixed_signs(vectors.T[real]), values[real]


@kernel
def _descend(
    gram: np.ndarray, slopes: np.ndarray, threshold: float, lowest: float, rounds: int, out: np.ndarray
) -> None:
    for row in range(len(out)):
        for k in range(len(gram)):
            if out[row, k] != 0:
                add_scaled(slopes, row, gram, k, -out[row, k])
        for _ in range(rounds):
            moved = largest = 0.0
            for k in range(len(gram)):
                pull = slopes[row, k] + gram[k, k] * out[row, k]
                shrunk = max(pull - threshold, 0.0) + min(pull + threshold, 0.0)
                best = np.float32(max(shrunk / gram[k, k], lowest) if gram[k, k] > 0 else 0.0)
                if best != out[row, k]:
                    add_scaled(slopes, row, gram, k, out[row, k] - best)
                    moved = max(moved, abs(best - out[row, k]))
                    out[row, k] = best
                largest = max(largest, abs(out[row, k]))
            if moved <= SETTLED * largest:
                break


def lasso(
    gram: np.ndarray,
    targets: np.ndarray,
    penalty: float,
    *,
    positive: bool = False,
    start: np.ndarray | None = None,
    rounds: int = 200,
) -> np.ndarray:
    """For each row r of `targets`, the h that minimises h·gram·h − 2h·r + penalty·|h|₁, by coordinate descent."""
    out = np.zeros(targets.shape, np.float32) if start is None else np.array(start, np.float32, order="C")
    padded_gram, slopes, lowest = padded(gram), padded(targets), 0.0 if positive else -1e30

    def work(first: int, last: int) -> None:
        _descend(padded_gram, slopes[first:last], float(penalty) / 2, lowest, rounds, out[first:last])

    over_rows(work, np.arange(len(out) + 1) * len(gram))
    return out
