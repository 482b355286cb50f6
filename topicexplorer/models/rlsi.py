"""Regularised latent semantic indexing."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
import scipy.sparse as sp

from topicexplorer.models.base import TopicModel, check_size, setting
from topicexplorer.models.linear import (
    inverse_frequencies,
    lasso,
    one_thread,
    projected,
    truncated_svd,
    weighted,
    with_fixed_signs,
)
from topicexplorer.progress import Progress, part

ROTATIONS = 20
SETTLED = 1e-3
"""The fit is done when an iteration adds less than this share to what the topics account for."""


def _varimax(factor: np.ndarray) -> np.ndarray:
    """The rotation of the columns that puts their weight in the fewest rows."""
    strongest = factor[np.argsort(-np.square(factor).sum(axis=1), kind="stable")[: 100 * factor.shape[1]]]
    rotation = np.eye(factor.shape[1], dtype=np.float32)
    for _ in range(ROTATIONS):
        turned = strongest @ rotation
        squares = np.square(turned)
        left, _, right = np.linalg.svd(strongest.T @ (turned * (squares - squares.sum(axis=0) / len(factor))))
        rotation = left @ right
    return rotation


def _ridge(gram: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """For each row r of `targets`, the h that minimises h·gram·h − 2h·r + |h|²."""
    return np.asarray(targets @ np.linalg.inv(gram.astype(np.float64) + np.eye(len(gram))).astype(np.float32))


def _balanced(matrix: sp.csr_matrix, factor: np.ndarray, sparsity: float) -> tuple[np.ndarray, float]:
    """Scale unit columns to where the two penalties balance, and choose λ for `sparsity`.

    Alone, a column of strength s and ℓ1 norm L that is cut at t settles at length 1/√(tL), with λ = 2ts²√(tL).
    Taking the smallest λ of any column leaves them all alive.
    """
    strengths = np.linalg.norm(projected(matrix, factor.T), axis=0)
    cuts, spreads = sparsity * np.abs(factor).max(axis=0), np.abs(factor).sum(axis=0)
    penalty = np.min(2 * cuts * strengths**2 * np.sqrt(cuts * spreads))
    return factor * np.cbrt(2 * strengths**2 / (penalty * spreads)), float(penalty)


@dataclass(eq=False, repr=False)
class RegularizedLSI(TopicModel):
    """Minimises |X − HU|² + λ|one factor|₁ + |the other|², for tf-idf X, scores H and topics U.

    `components_` is U in rows of unit length, and scores are scaled to match. `objectives_` traces the minimised value.
    """

    sparse: str = setting(
        "topics", "What is made sparse: few words a topic, or few topics a document.", choices=("topics", "documents")
    )
    sparsity: float = setting(
        0.05, "Weights under about this share of the weakest topic's largest become zero.", low=0.001, high=0.3
    )
    max_iter: int = setting(50, "The most rounds of improvement.", low=1, high=100_000)

    signed: ClassVar = True
    probabilistic: ClassVar = False
    topic_axes: ClassVar = {"components_": (0,), "lengths_": (0,)}

    def _fit(self, counts: sp.csr_matrix, rng: np.random.Generator, progress: Progress, **inputs: Any) -> None:
        check_size(counts, self.n_components)
        self.idf_ = inverse_frequencies(counts)
        matrix = weighted(counts, self.idf_)
        with one_thread():
            topics, values = truncated_svd(matrix, self.n_components, rng, part(progress, 0, 0.3))
            if self.sparse == "topics":
                topics = self._alternate(matrix, topics.T, part(progress, 0.3, 1))
            else:
                topics = self._alternate(matrix.T.tocsr(), projected(matrix, topics) / values, part(progress, 0.3, 1))
        lengths = np.linalg.norm(topics, axis=1)
        alive = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
        self.components_, self.lengths_ = with_fixed_signs(topics[alive] / lengths[alive, None]), lengths[alive]

    def _alternate(self, matrix: sp.csr_matrix, start: np.ndarray, progress: Progress) -> np.ndarray:
        """Fit `matrix ≈ dense @ sparse.T`, one factor at a time, and return whichever is the topics."""
        sparse, self.penalty_ = _balanced(matrix, start @ _varimax(start), self.sparsity)
        transposed, total = matrix.T.tocsr(), np.square(matrix.data).sum(dtype=np.float64)
        objectives = []
        for done in range(1, self.max_iter + 1):
            dense = _ridge(sparse.T @ sparse, projected(matrix, sparse.T))
            gram, targets = dense.T @ dense, projected(transposed, dense.T)
            sparse = lasso(gram, targets, self.penalty_, start=sparse, rounds=3)
            terms = sparse * (sparse @ gram - 2 * targets) + self.penalty_ * np.abs(sparse)
            objectives.append(total + terms.sum(dtype=np.float64) + np.trace(gram, dtype=np.float64))
            topics = (sparse if self.sparse == "topics" else dense).T
            progress(done / self.max_iter, partial(with_fixed_signs, topics))
            if done > 1 and objectives[-2] - objectives[-1] < SETTLED * abs(total - objectives[-1]):
                break
        self.objectives_, self.n_iter_ = np.array(objectives), done
        return np.asarray(topics)

    def _transform(self, counts: sp.csr_matrix, **inputs: Any) -> np.ndarray:
        topics = self.components_ * self.lengths_[:, None]
        matrix = weighted(counts, self.idf_)
        with one_thread():
            gram = topics @ topics.T
            if self.sparse == "topics":
                scores = projected(matrix, _ridge(gram, topics.T).T)
            else:
                scores = lasso(gram, projected(matrix, topics), self.penalty_)
        return np.asarray(scores * self.lengths_)
