"""Probabilistic latent semantic analysis."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import scipy.sparse as sp

from topicexplorer.models.base import TopicModel, check_size, setting
from topicexplorer.models.expectation import explained
from topicexplorer.models.fold_in import normalised, predicted
from topicexplorer.models.simd import padded
from topicexplorer.models.starting import first_guess
from topicexplorer.progress import Progress, part

START_SWEEPS = 48
HELD_OUT = 0.1
COOLING = 0.95
LOWEST_POWER = 0.7
WORTHWHILE = 3e-4
"""The least gain in held-out log-likelihood a token that counts as an improvement."""
FINAL_ITERATIONS = 8
FOLD_IN_ITERATIONS = 30
FLOOR = np.float32(1e-3)
"""The fewest tokens that a topic has of any word or document. EM could never leave an exact zero."""


class _Tokens(NamedTuple):
    """Expected tokens of each topic, padded. They are P(z|d) and P(w|z) but for scale."""

    by_document: np.ndarray
    by_word: np.ndarray


def _tempered(weights: np.ndarray, n_topics: int, power: float) -> np.ndarray:
    result = np.power(weights + FLOOR, np.float32(power), out=padded(weights))
    result[:, n_topics:] = 0
    return result


def _step(counts: sp.csr_matrix, by_word: sp.csr_matrix, tokens: _Tokens, n_topics: int, power: float) -> _Tokens:
    """One iteration of EM, with each token shared in proportion to (P(z|d) P(w|z)) ** power."""
    documents, words = (_tempered(side, n_topics, power) for side in tokens)
    documents *= (tokens.by_word.sum(axis=0) + FLOOR * len(words)) ** np.float32(-power)
    return _Tokens(explained(counts, documents, words), explained(by_word, words, documents))


def _held_out_score(held: sp.csr_matrix, tokens: _Tokens) -> float:
    """Log-likelihood a token, with a thousandth of uniform mass for words that only the held-out part has."""
    shares = normalised(tokens.by_document) / (tokens.by_word.sum(axis=0) + FLOOR)
    total = np.sum(held.data * np.log(predicted(held, shares, tokens.by_word.T) + 1e-3 / held.shape[1]), dtype=float)
    return float(total / max(held.data.sum(), 1))


def _hold_out(counts: sp.csr_matrix, rng: np.random.Generator) -> tuple[sp.csr_matrix, sp.csr_matrix]:
    """Split off a random tenth of the tokens, sparing each document's first word so that none is emptied."""
    held = counts.copy()
    held.data = rng.binomial(counts.data.astype(np.int64), HELD_OUT).astype(np.float32)
    held.data[counts.indptr[:-1][np.diff(counts.indptr) > 0]] = 0
    held.eliminate_zeros()
    return counts - held, held


@dataclass(eq=False, repr=False)
class PLSA(TopicModel):
    """pLSA by tempered EM. `components_` is P(w|z) and `transform` folds documents in to give P(z|d)."""

    max_iter: int = setting(100, "The most rounds of improvement.", low=1, high=100_000)

    topic_axes: ClassVar = {"components_": (0,)}

    def symmetric(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """P(z), and P(d|z) as topics x documents: the form in which P(d, w) = Σ_z P(z) P(d|z) P(w|z)."""
        joint = self.transform(X).T * np.ravel(self._counts(X, reset=False).sum(axis=1))
        return normalised(joint.sum(axis=1)), normalised(joint)

    def _fit(self, counts: sp.csr_matrix, rng: np.random.Generator, progress: Progress, **inputs: Any) -> None:
        k = self.n_components
        check_size(counts, k)
        training, held = _hold_out(counts, rng)
        guess = first_guess(training, k, START_SWEEPS, rng, part(progress, 0, 0.4))
        shares = guess.transform(training) * np.asarray(training.sum(axis=1)) + guess.doc_topic_prior_
        tokens = _Tokens(padded(shares), padded(guess.components_.T * shares.sum(axis=0)))
        tokens = self._anneal(training, held, tokens, part(progress, 0.4, 0.9))
        by_word = counts.T.tocsr()
        for done in range(1, FINAL_ITERATIONS + 1):
            tokens = _step(counts, by_word, tokens, k, self.inverse_temperature_)
            progress(0.9 + 0.1 * done / FINAL_ITERATIONS, tokens.by_word[:, :k].transpose)
        self.components_ = normalised(tokens.by_word[:, :k].T + FLOOR)

    def _anneal(self, counts: sp.csr_matrix, held: sp.csr_matrix, tokens: _Tokens, progress: Progress) -> _Tokens:
        """Iterate while the held-out tokens grow likelier. When they do not, lower the power, until that fails too."""
        k, by_word = self.n_components, counts.T.tocsr()
        power, best, nearest_miss = 1.0, -np.inf, -np.inf
        for done in range(1, self.max_iter + 1):
            proposal = _step(counts, by_word, tokens, k, power)
            score = _held_out_score(held, proposal)
            progress(done / self.max_iter, proposal.by_word[:, :k].transpose)
            if score <= nearest_miss or power < LOWEST_POWER:
                break
            if score > best + WORTHWHILE:
                tokens, best, nearest_miss, self.inverse_temperature_ = proposal, score, -np.inf, power
            else:
                power, nearest_miss = power * COOLING, score
        self.n_iter_ = done
        return tokens

    def _transform(self, counts: sp.csr_matrix, **inputs: Any) -> np.ndarray:
        k, power = len(self.components_), self.inverse_temperature_
        words, tokens = (
            padded(self.components_.T ** np.float32(power)),
            padded(np.ones((counts.shape[0], k), np.float32)),
        )
        for _ in range(FOLD_IN_ITERATIONS):
            tokens = explained(counts, _tempered(tokens, k, power), words)
        # The last pass is not tempered, or every topic would get a share of every document.
        return normalised(explained(counts, tokens, padded(self.components_.T))[:, :k])
