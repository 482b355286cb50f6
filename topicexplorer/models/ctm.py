"""The correlated topic model."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import scipy.sparse as sp

from topicexplorer.compute import over_rows
from topicexplorer.models.base import TopicModel, check_size, setting
from topicexplorer.models.ctm_kernels import add_covariances, climb
from topicexplorer.models.expectation import explained, word_prior, word_weights
from topicexplorer.models.fold_in import normalised
from topicexplorer.models.linear import one_thread
from topicexplorer.models.simd import padded
from topicexplorer.models.starting import first_guess
from topicexplorer.progress import Progress, part

START_SWEEPS = 64
START_VARIANCE = 15
"""A wide first prior lets short documents stay as pure as LDA found them."""
STEPS_AN_ITERATION = 2
FOLD_IN_STEPS = 50
COVARIANCE_BUDGET = 4000
"""Posterior covariances cost K³ each and only their mean is needed, so an iteration samples this many over K."""


@dataclass(eq=False, repr=False)
class CTM(TopicModel):
    """Shares are the softmax of normal log-odds η, with `mean_` μ and `covariance_` Σ. Fitted by Laplace EM."""

    max_iter: int = setting(40, "The number of rounds of improvement.", low=1, high=100_000)

    topic_axes: ClassVar = {"components_": (0,), "mean_": (0,), "covariance_": (0, 1), "correlations_": (0, 1)}

    def correlations(self) -> np.ndarray:
        """Topics x topics: the correlations of documents' centred log shares."""
        return self.correlations_

    def _fit(self, counts: sp.csr_matrix, rng: np.random.Generator, progress: Progress, **inputs: Any) -> None:
        k = self.n_components
        check_size(counts, k)
        counts = counts[np.diff(counts.indptr) > 0]
        guess = first_guess(counts, k, START_SWEEPS, rng, part(progress, 0, 0.4))
        shares = padded(normalised(guess.transform(counts) * np.asarray(counts.sum(axis=1)) + 1 / k))
        log_odds, weights = padded(np.log(shares[:, :k])), padded(guess.components_.T)
        by_word, every_word, beta = counts.T.tocsr(), np.arange(counts.shape[1]), 0.05
        with one_thread():
            self._set_prior(log_odds[:, :k], START_VARIANCE * np.eye(k))
            for done in range(1, self.max_iter + 1):
                shares = self._climb(counts, weights, log_odds, STEPS_AN_ITERATION)
                sample = rng.choice(len(shares), min(len(shares), max(COVARIANCE_BUDGET // k, 16)), replace=False)
                self._set_prior(log_odds[:, :k], self._uncertainty(counts[sample], weights, shares[sample]))
                word_counts = np.ascontiguousarray(explained(by_word, weights, shares)[:, :k])
                beta = word_prior(word_counts, beta)
                weights = word_weights(word_counts, every_word, word_counts.sum(axis=0, dtype=np.float64), beta)
                progress(0.4 + 0.6 * done / self.max_iter, word_counts.transpose)
        self.components_, self.n_iter_ = normalised(word_counts.T + np.float32(beta)), done

    def _set_prior(self, log_odds: np.ndarray, uncertainty: np.ndarray) -> None:
        """The M-step for μ and Σ. Centres `log_odds` in place, which leaves the shares as they are."""
        n_documents, k = log_odds.shape
        log_odds -= log_odds.mean(axis=1, keepdims=True)
        self.mean_ = log_odds.mean(axis=0, dtype=np.float64)
        gaps, centre = log_odds - self.mean_.astype(np.float32), np.eye(k) - 1 / k
        # As if k more documents had independent topics, so that a few documents cannot claim perfect correlations.
        scatter = gaps.T @ gaps + n_documents * uncertainty
        covariance = centre @ (scatter + np.eye(k) * np.trace(scatter) / n_documents) @ centre / (n_documents + k)
        spreads = np.sqrt(np.maximum(covariance.diagonal(), 1e-12))
        self.correlations_ = (covariance + covariance.T) / (2 * np.outer(spreads, spreads))
        np.fill_diagonal(self.correlations_, 1)
        # Data say nothing about adding a constant to every η. Any variance there will do to make Σ invertible.
        self.covariance_ = covariance + 1 / k

    def _precision(self) -> np.ndarray:
        return padded(np.linalg.inv(self.covariance_))

    def _climb(self, counts: sp.csr_matrix, weights: np.ndarray, log_odds: np.ndarray, steps: int) -> np.ndarray:
        """Improve `log_odds` in place, and return their shares."""
        shares, prior = padded(np.zeros_like(log_odds)), (self.mean_.astype(np.float32), self._precision())

        def work(first: int, last: int) -> None:
            documents = counts.indptr[first : last + 1], counts.indices, counts.data
            climb(*documents, weights, *prior, steps, log_odds[first:last], shares[first:last])

        over_rows(work, counts.indptr)
        return shares

    def _uncertainty(self, counts: sp.csr_matrix, weights: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """The mean of these documents' posterior covariances."""
        precision = self._precision()

        def work(first: int, last: int) -> np.ndarray:
            total, starts = np.zeros_like(precision), counts.indptr[first : last + 1]
            add_covariances(starts, counts.indices, counts.data, weights, precision, shares[first:last], total)
            return total[:, : len(total)]

        return np.asarray(np.sum(over_rows(work, counts.indptr), axis=0, dtype=np.float64) / len(shares))

    def _transform(self, counts: sp.csr_matrix, **inputs: Any) -> np.ndarray:
        weights, log_odds = padded(self.components_.T), padded(np.tile(self.mean_, (counts.shape[0], 1)))
        with one_thread():
            shares = self._climb(counts, weights, log_odds, FOLD_IN_STEPS)
        empty = np.diff(counts.indptr)[:, None] == 0
        return normalised(np.where(empty, shares, explained(counts, shares, weights))[:, : len(self.mean_)])
