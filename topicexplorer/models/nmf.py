"""Non-negative matrix factorisation."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import scipy.sparse as sp
from sklearn.decomposition import non_negative_factorization
from sklearn.preprocessing import normalize

from topicexplorer.models.base import TopicModel, check_size, setting
from topicexplorer.models.fold_in import normalised
from topicexplorer.models.linear import inverse_frequencies, lasso, one_thread, projected, weighted
from topicexplorer.progress import Progress

ITERATIONS_A_ROUND = 5
SETTLED = 0.01
"""The fit is done when a round moves less than this share of the average topic's weight."""


@dataclass(eq=False, repr=False)
class NMF(TopicModel):
    """scikit-learn's least-squares NMF of the tf-idf matrix.

    Topics are scaled to sum to 1, so a document's coefficients are the word weight that each topic accounts for.
    """

    max_iter: int = setting(200, "The most rounds of improvement.", low=1, high=100_000)

    probabilistic: ClassVar = False

    def _fit(self, counts: sp.csr_matrix, rng: np.random.Generator, progress: Progress, **inputs: Any) -> None:
        check_size(counts, self.n_components)
        self.idf_ = inverse_frequencies(counts)
        matrix = weighted(counts[np.diff(counts.indptr) > 0], self.idf_)
        options = {"n_components": self.n_components, "tol": 0, "random_state": int(rng.integers(2**31))}
        scores: Any = None
        factors: Any = None
        topics, reached = np.zeros((self.n_components, counts.shape[1]), np.float32), 0.0
        with one_thread():
            # scikit-learn takes no callback, so it is run a few iterations at a time.
            for done in range(0, self.max_iter, ITERATIONS_A_ROUND):
                iterations = min(ITERATIONS_A_ROUND, self.max_iter - done)
                scores, factors, _ = non_negative_factorization(
                    matrix, scores, factors, init="custom" if done else "nndsvda", max_iter=iterations, **options
                )
                before, topics = topics, normalize(factors, "l1")
                moved, self.n_iter_ = np.abs(topics - before).sum() / (2 * len(topics)), done + iterations
                # Movement dies away about exponentially, so its logarithm says how near the end is.
                reached = max(
                    reached, self.n_iter_ / self.max_iter, np.log(2 * max(moved, SETTLED)) / np.log(2 * SETTLED)
                )
                progress(float(reached), topics.view)
                if moved < SETTLED:
                    break
        sizes = np.sum(scores, axis=0) * np.sum(factors, axis=1)
        self.components_ = np.ascontiguousarray(topics[sizes > 1e-6 * sizes.sum()])

    def _transform(self, counts: sp.csr_matrix, **inputs: Any) -> np.ndarray:
        with one_thread():
            gram = self.components_ @ self.components_.T
        return normalised(lasso(gram, projected(weighted(counts, self.idf_), self.components_), 0, positive=True))

    def misfits(self, X: Any, **inputs: Any) -> np.ndarray:
        """The documents that have words, but none that is in any topic."""
        counts = self._counts(X, reset=False)
        return np.asarray((counts @ self.components_.sum(axis=0) == 0) & (np.diff(counts.indptr) > 0))
