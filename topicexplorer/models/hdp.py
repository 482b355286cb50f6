"""The hierarchical Dirichlet process: LDA that finds the number of topics."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from scipy.special import gammaln

from topicexplorer.models.base import MAX_TOPICS, setting
from topicexplorer.models.chain import SMALLEST_ALPHA, Chain, Estimate
from topicexplorer.models.fold_in import normalised
from topicexplorer.models.gibbs import exposure
from topicexplorer.models.online_lda import START_TOKENS, OnlineLDA
from topicexplorer.progress import Progress, part, silent

FEWEST_SLOTS = 32
CROWDED = 0.75
"""When more than this share of the slots hold a topic, there may be topics that found no room."""
SMALLEST_TOPIC = 0.001
SEARCH_SWEEPS, MERGING_ROUNDS, MERGING_SWEEPS, DRAWS = 96, 4, 16, 48
MOST_ALIKE = 0.35
"""A topic of a new batch is new if its words overlap less than this with every known topic's."""


def _gain(first: np.ndarray, second: np.ndarray, priors: tuple[float, float, float]) -> float:
    """The change in Σ log Γ(n + prior)/Γ(prior) when two columns of counts become one. `priors` ends with the sum's."""
    columns = first, second, first + second
    logs = [np.sum(gammaln(n[n > 0] + prior) - gammaln(prior)) for n, prior in zip(columns, priors, strict=True)]
    return float(logs[2] - logs[0] - logs[1])


def _merge(chain: Chain) -> bool:
    """Join pairs of topics wherever that makes words and assignments more probable. Returns whether any were."""
    sampler, alpha, beta = chain.sampler, chain.alpha, chain.sampler.beta
    live = np.flatnonzero(sampler.sizes)
    docs, words = (side.counts.reshape(-1, sampler.width).T[live].astype(np.float32) for side in sampler.sides)
    pairs = set()
    for counts in (docs, words):
        roots = np.sqrt(normalised(counts))
        overlap = roots @ roots.T - 2 * np.eye(len(live))
        pairs |= {(min(a, b), max(a, b)) for a, b in enumerate(overlap.argmax(axis=1).tolist()) if a != b}
    mass, gains = sampler.n_words * beta, []
    for a, b in pairs:
        i, j = live[a], live[b]
        gain = _gain(docs[a], docs[b], (alpha[i], alpha[j], alpha[i] + alpha[j])) + _gain(words[a], words[b], (beta,) * 3)
        gains.append((gain - _gain(sampler.sizes[[i]], sampler.sizes[[j]], (mass,) * 3), i, j))
    target, touched = np.arange(len(alpha)), set()
    for gain, i, j in sorted(gains, reverse=True):
        if gain > 0 and not touched & {i, j}:
            touched |= {i, j}
            target[j], alpha[i], alpha[j] = i, alpha[i] + alpha[j], SMALLEST_ALPHA
    if touched:
        sampler.relabel(target)
    return bool(touched)


@dataclass(eq=False, repr=False)
class HDP(OnlineLDA):
    """The HDP in its weak limit: more slots than topics, whose corpus-level weights (Ψ) are learned.

    `fit` samples. Slots whose weight dies away are dropped, pairs that are better as one are merged, and the slots
    are doubled while most stay in use. `partial_fit` takes online steps, and adds topics that a batch brings.
    """

    n_components: int = setting(10, "The number of topics to start from.", low=1, high=MAX_TOPICS)
    max_components: int = setting(80, "The most topics that it may find.", low=2, high=MAX_TOPICS)
    topic_word_prior: float = setting(
        0.1, "How evenly a topic spreads over words. Larger gives fewer, broader topics.", low=1e-3, high=10.0
    )

    chooses_k = True

    def _sample(self, counts: sp.csr_matrix, rng: np.random.Generator, progress: Progress) -> Estimate:
        slots, begun = min(max(2 * self.n_components, FEWEST_SLOTS), self.max_components), 0.0
        while True:
            last = slots == self.max_components
            ends = 0.8 if last else begun + (0.8 - begun) / 3
            chain = Chain(counts, slots, rng, self.topic_word_prior)
            chain.search(SEARCH_SWEEPS, part(progress, begun, ends))
            for _ in range(MERGING_ROUNDS):
                if not _merge(chain):
                    break
                chain.search(MERGING_SWEEPS, part(progress, ends, ends))
            if last or self._weighty(chain.sampler.sizes).sum() <= CROWDED * slots:
                break
            slots, begun = min(3 * slots, self.max_components), ends
        found = chain.estimate(DRAWS, part(progress, ends, 1))
        sizes = found.word_counts.sum(axis=1)
        order = np.argsort(-sizes, kind="stable")[: self._weighty(sizes).sum()]
        return Estimate(found.word_counts[order], found.alpha[order], found.beta)

    @staticmethod
    def _weighty(sizes: np.ndarray) -> np.ndarray:
        return sizes >= min(max(SMALLEST_TOPIC * sizes.sum(), 5), sizes.max())  # type: ignore[no-any-return]

    def _begin(self, counts: sp.csr_matrix, n_documents: int, rng: np.random.Generator, progress: Progress) -> None:
        """Sample, and leave the result as the online state."""
        found, lengths = self._sample(counts, rng, progress), np.ravel(counts.sum(axis=1))
        self.word_counts_, self.scale_ = np.ascontiguousarray(found.word_counts.T), 1.0
        self.topic_sizes_ = self.word_counts_.sum(axis=0, dtype=np.float64)
        self.doc_topic_prior_, self.topic_word_prior_ = found.alpha, found.beta
        self.exposure_, self.remembered_ = exposure(lengths, found.alpha.sum()), float(np.count_nonzero(lengths))
        self.tables_ = found.alpha * self.exposure_
        self.n_documents_, self.steps_, self.seed_ = int(n_documents), 0, int(rng.integers(2**31))

    def _fit(self, counts: sp.csr_matrix, rng: np.random.Generator, progress: Progress, **inputs: Any) -> None:
        self._begin(counts, np.count_nonzero(np.diff(counts.indptr)), rng, progress)

    def _start(self, counts: sp.csr_matrix, n_documents: int, rng: np.random.Generator, progress: Progress) -> None:
        self._begin(_bounded(counts, rng, 4 * START_TOKENS), n_documents, rng, progress)

    def partial_fit(self, X: Any, y: None = None, *, progress: Progress = silent) -> Self:
        """Learn from more documents. Known topics keep their positions, and new ones are appended."""
        if hasattr(self, "steps_"):
            self._discover(self._counts(X, reset=False), part(progress, 0, 0.5))
            progress = part(progress, 0.5, 1)
        return super().partial_fit(X, progress=progress)

    def _discover(self, counts: sp.csr_matrix, progress: Progress) -> None:
        """Sample the batch by itself, and adopt its sizeable topics that are unlike any known one."""
        room = self.max_components - len(self.tables_)
        if room <= 0 or np.count_nonzero(np.diff(counts.indptr)) < 20:
            return
        rng = np.random.default_rng([self.seed_, self.steps_])
        sample = _bounded(counts, rng, START_TOKENS)
        found = self._sample(sample, rng, progress)
        overlap = np.sqrt(normalised(found.word_counts)) @ np.sqrt(normalised(self.word_counts_.T)).T
        shares = normalised(found.word_counts.sum(axis=1))
        widespread = found.alpha * exposure(np.ravel(sample.sum(axis=1)), found.alpha.sum()) >= 10
        new = np.flatnonzero((overlap.max(axis=1) < MOST_ALIKE) & (shares >= 0.03) & widespread)[:room]
        added = found.word_counts[new].T / np.float32(2)  # The batch is about to be read, which supplies the rest.
        self.word_counts_ = np.ascontiguousarray(np.hstack([self.word_counts_, added / np.float32(self.scale_)]))
        self.topic_sizes_ = np.append(self.topic_sizes_, added.sum(axis=0))
        self.tables_ = np.append(self.tables_, found.alpha[new] * self.exposure_ * sample.shape[0] / self.remembered_ / 2)
        self._update_prior()


def _bounded(counts: sp.csr_matrix, rng: np.random.Generator, tokens: int) -> sp.csr_matrix:
    """Random documents with about this many tokens in all, or every document."""
    order = rng.permutation(counts.shape[0])
    return counts[order[: np.searchsorted(np.cumsum(np.ravel(counts.sum(axis=1))[order], dtype=float), tokens) + 1]]
