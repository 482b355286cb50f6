"""The mixture of unigrams: one topic a document."""

from dataclasses import dataclass
from math import lgamma
from typing import Any, ClassVar

import numpy as np
import scipy.sparse as sp

from topicexplorer.compute import kernel, over_rows
from topicexplorer.models.base import TopicModel, check_size, setting
from topicexplorer.models.expectation import product, word_prior
from topicexplorer.models.fold_in import normalised
from topicexplorer.models.simd import padded
from topicexplorer.models.starting import clusters, first_guess
from topicexplorer.progress import Progress, part

START_SWEEPS = 24
TRIAL_ITERATIONS = 4
SETTLED = 0.002
"""The fit is done when an iteration moves less than this share of the documents."""
FACTORS_A_LOG = 32
"""Logarithms are slow, so this many factors are multiplied first. float64 holds their product."""


@kernel
def _likelihoods(
    starts: np.ndarray,
    words: np.ndarray,
    counts: np.ndarray,
    weights: np.ndarray,
    masses: np.ndarray,
    counted: np.ndarray,
    prior: float,
    out: np.ndarray,
) -> None:
    n_topics = len(masses)
    running, own = np.ones(weights.shape[1]), np.zeros(weights.shape[1], np.float32)
    for doc in range(len(out)):
        length = 0
        for k in range(n_topics):
            own[k], running[k] = counted[doc, k], 1.0
        for i in range(starts[doc], starts[doc + 1]):
            row, count = weights[words[i]], counts[i]
            for repeat in range(int(count)):
                for k in range(len(running)):
                    running[k] *= max(row[k] - own[k] * count, prior) + np.float32(repeat)
                length += 1
                if length % FACTORS_A_LOG == 0:
                    for k in range(n_topics):
                        out[doc, k] += np.log(running[k])
                        running[k] = 1.0
        for k in range(n_topics):
            mass = max(masses[k] - own[k] * length, prior * len(weights))
            out[doc, k] += np.log(running[k]) + lgamma(mass) - lgamma(mass + length)


@dataclass(eq=False, repr=False)
class UnigramMixture(TopicModel):
    """Fitted by collapsed variational EM: each document is judged against the counts of all the others.

    `transform` gives the probability that each topic wrote the document, so `transform(X) @ components_`
    is the model's own prediction of the document's next word.
    """

    max_iter: int = setting(8, "The most rounds of improvement.", low=1, high=100_000)

    topic_axes: ClassVar = {"components_": (0,), "topic_weights_": (0,), "topic_masses_": (0,)}

    def _fit(self, counts: sp.csr_matrix, rng: np.random.Generator, progress: Progress, **inputs: Any) -> None:
        check_size(counts, self.n_components)
        counts = counts[np.diff(counts.indptr) > 0].ceil()
        by_word = counts.T.tocsr()
        # Neither start is always the better, so each gets a short trial.
        guess = first_guess(counts, self.n_components, START_SWEEPS, rng, part(progress, 0, 0.3))
        starts = guess.transform(counts), clusters(counts, self.n_components, rng)
        trials = [
            self._improve(counts, by_word, start, TRIAL_ITERATIONS, part(progress, 0.3 + 0.2 * i, 0.5 + 0.2 * i))
            for i, start in enumerate(starts)
        ]
        beliefs, _ = max(trials, key=lambda trial: trial[1])
        self._improve(counts, by_word, beliefs, self.max_iter, part(progress, 0.7, 1))

    def _improve(
        self, counts: sp.csr_matrix, by_word: sp.csr_matrix, beliefs: np.ndarray, most: int, progress: Progress
    ) -> tuple[np.ndarray, float]:
        """Run EM from `beliefs`. Returns the last beliefs, and the log-likelihood of each document given the rest."""
        self.topic_word_prior_ = 0.1
        self._maximise(by_word, beliefs)
        for done in range(1, most + 1):
            before, (beliefs, evidence) = beliefs, self._posterior(counts, beliefs)
            self._maximise(by_word, beliefs)
            progress(done / most, lambda: self.components_)
            if np.abs(beliefs - before).sum() < 2 * SETTLED * len(beliefs):
                break
        self.n_iter_ = done
        return beliefs, evidence

    def _maximise(self, by_word: sp.csr_matrix, beliefs: np.ndarray) -> None:
        """Set the topics (φ), the tokens behind each (n_k + Vβ) and their shares of the documents (π)."""
        word_counts = product(by_word, padded(beliefs))[:, : beliefs.shape[1]]
        self.topic_word_prior_ = word_prior(word_counts, self.topic_word_prior_)
        self.components_ = normalised(word_counts.T + np.float32(self.topic_word_prior_))
        self.topic_masses_ = word_counts.sum(axis=0, dtype=np.float64) + len(word_counts) * self.topic_word_prior_
        self.topic_weights_ = normalised(beliefs.sum(axis=0, dtype=np.float64) + 1)

    def _posterior(self, counts: sp.csr_matrix, counted: np.ndarray) -> tuple[np.ndarray, float]:
        """Documents x topics, and the log-likelihood. `counted` is how much of each document to take out of each topic.

        The likelihood is the Dirichlet-multinomial's. With φ taken as known, a rare word that a document
        repeats would count against small topics each time, and the largest topic would swallow the rest.
        """
        weights = padded(self.components_.T * self.topic_masses_.astype(np.float32))
        scores = np.tile(np.log(self.topic_weights_, dtype=np.float64), (counts.shape[0], 1))

        def work(first: int, last: int) -> None:
            documents = counts.indptr[first : last + 1], counts.indices, counts.data
            prior = np.float32(self.topic_word_prior_)
            _likelihoods(*documents, weights, self.topic_masses_, counted[first:last], prior, scores[first:last])

        over_rows(work, counts.indptr)
        best = scores.max(axis=1, keepdims=True)
        odds = np.exp(np.maximum(scores - best, -30), dtype=np.float32)  # Arithmetic near zero is very slow.
        return normalised(odds), float(best.sum() + np.log(odds.sum(axis=1)).sum(dtype=np.float64))

    def _transform(self, counts: sp.csr_matrix, **inputs: Any) -> np.ndarray:
        return self._posterior(counts.ceil(), np.zeros((counts.shape[0], len(self.components_)), np.float32))[0]
