"""EASE (Steck, 2019): a ridge regression of each item on all the others, in bounded memory."""

import numpy as np
import scipy.sparse as sp
from scipy.linalg import lapack

from topicexplorer.compute import in_parallel

LARGEST_SIDE = 6000
"""The side of the one dense matrix, which bounds its memory (144 MB) and the time to invert it."""
_BLOCK = 256


def _gram(rows: sp.csr_matrix) -> np.ndarray:
    """`rows @ rows.T`, dense."""
    columns, gram = rows.T.tocsr(), np.empty((rows.shape[0],) * 2, np.float32)

    def work(task: int) -> None:
        block = slice(task * _BLOCK, (task + 1) * _BLOCK)
        (rows[block] @ columns).toarray(out=gram[block])

    in_parallel(work, -(-len(gram) // _BLOCK))
    return gram


def _ridge_inverse(gram: np.ndarray, penalty: float) -> np.ndarray:
    """(gram + penalty I)⁻¹, overwriting `gram`."""
    # The second term keeps the matrix positive definite in float32 when two common items always come together.
    np.fill_diagonal(gram, np.diag(gram) * (1 + 1e-4) + penalty)
    factor, _ = lapack.spotrf(gram.T, overwrite_a=True)
    half, _ = lapack.spotri(factor, overwrite_c=True)
    inverse = half + half.T
    np.fill_diagonal(inverse, np.diag(half))
    return np.ascontiguousarray(inverse)


def commonest(baskets: sp.csr_matrix, n: int) -> np.ndarray:
    """The ids of the `n` items in the most baskets, ascending."""
    return np.sort(np.argsort(-baskets.getnnz(axis=0), kind="stable")[:n])


def _weighted(baskets: sp.csr_matrix) -> sp.csr_matrix:
    """A long basket holds many pairs, and says less about each."""
    weights = np.maximum(np.diff(baskets.indptr), 1) ** -0.5
    return sp.diags(np.sqrt(weights / weights.mean()), dtype=np.float32) @ baskets


class ByItems:
    """Inverts items x items. Beyond `LARGEST_SIDE` items, the rarer ones are predicted but do not predict."""

    def __init__(self, baskets: sp.csr_matrix, penalty: float) -> None:
        weighted = _weighted(baskets)
        self.common = commonest(baskets, LARGEST_SIDE)
        self.rare = np.setdiff1d(np.arange(baskets.shape[1]), self.common)
        self.inverse = _ridge_inverse(_gram(weighted[:, self.common].T.tocsr()), penalty)
        linking = weighted[weighted[:, self.rare].getnnz(axis=1) > 0]
        self.common_part, self.rare_part = linking[:, self.common], linking[:, self.rare]

    def scores(self, given: sp.csr_matrix) -> np.ndarray:
        """Baskets x items. The scores of a basket's own items mean nothing."""
        solved = given[:, self.common] @ self.inverse
        scores = np.empty(given.shape, np.float32)
        scores[:, self.common] = -solved / np.diag(self.inverse)
        scores[:, self.rare] = (self.rare_part.T @ (self.common_part @ solved.T)).T
        return scores


class ByBaskets:
    """Inverts baskets x baskets, which by Woodbury's identity gives the same scores for any number of items."""

    def __init__(self, baskets: sp.csr_matrix, penalty: float) -> None:
        weighted = _weighted(baskets)
        self.inverse = _ridge_inverse(_gram(weighted), penalty)
        self.items = weighted.T.tocsr()

        def leverage(task: int) -> np.ndarray:
            block = self.items[task * _BLOCK : (task + 1) * _BLOCK]
            return np.asarray(block.multiply(block @ self.inverse).sum(axis=1)).ravel()

        self.unexplained = np.maximum(1 - np.concatenate(in_parallel(leverage, -(-baskets.shape[1] // _BLOCK))), 1e-4)

    def scores(self, given: sp.csr_matrix) -> np.ndarray:
        """Baskets x items. The scores of a basket's own items mean nothing."""
        return (self.items @ (self.inverse @ (given @ self.items).toarray().T)).T / self.unexplained


def fit_ease(baskets: sp.csr_matrix, penalty: float) -> ByItems | ByBaskets:
    """Fit to float32 baskets x items of ones, through the smaller matrix. `penalty` is the ridge's λ."""
    few_baskets = baskets.shape[0] < min(baskets.shape[1], LARGEST_SIDE)
    return (ByBaskets if few_baskets else ByItems)(baskets, penalty)
