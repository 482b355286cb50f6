"""The hierarchical Dirichlet process: LDA that finds the number of topics."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse as sp

from topicexplorer.models.base import MAX_TOPICS, setting
from topicexplorer.models.chain import Chain, Estimate
from topicexplorer.models.fold_in import normalised
from topicexplorer.models.gibbs import SMALLEST_ALPHA, exposure
from topicexplorer.models.online_lda import START_TOKENS, OnlineLDA
from topicexplorer.progress import Progress, part, silent

SMALLEST_TOPIC = 0.001
SURPLUS = 48
"""The fewest topics to start from: a needless topic is merged more surely than a missing one is found."""
ENTROPY_CREDIT = 0.7
"""Below 1, so that copies of a topic are clearly better as one."""
ROUNDS, ROUND_SWEEPS, DRAWS = 10, 16, 48
MOST_ALIKE = 0.35
"""A topic of a new batch is new if its words overlap less than this with every known topic's."""


@dataclass(eq=False, repr=False)
class HDP(OnlineLDA):
    """The HDP in its weak limit: more slots than topics, whose corpus-level weights (Ψ) are learned.

    `fit` samples. Slots whose weight dies away are closed, pairs that are better as one are merged, and topics
    that are better as two take a free slot. `partial_fit` takes online steps, and adds topics that a batch brings.
    """

    n_components: int = setting(48, "The number of topics to start from, if above 48.", low=1, high=MAX_TOPICS)
    max_components: int = setting(80, "The most topics that it may find.", low=2, high=MAX_TOPICS)
    topic_word_prior: float = setting(
        0.1, "How evenly a topic spreads over words. Larger gives fewer, broader topics.", low=1e-3, high=10.0
    )

    chooses_k = True

    def _sample(self, counts: sp.csr_matrix, rng: np.random.Generator, progress: Progress) -> Estimate:
        chain = Chain(counts, self.max_components, rng, self.topic_word_prior)
        first = min(max(self.n_components, SURPLUS), self.max_components)
        chain.sampler.topics %= first
        chain.alpha[first:], chain.sampler.closed[first:] = SMALLEST_ALPHA, True
        chain.sampler.start_over(chain.alpha)
        for done in range(ROUNDS):
            step = part(progress, 0.8 * done / ROUNDS, 0.8 * (done + 1) / ROUNDS)
            chain.search(ROUND_SWEEPS * (1 if done else 2), step, exchanging=False)
            weighty, moves, merges, merged = (
                self._weighty(chain.sampler.sizes),
                chain.moves(ENTROPY_CREDIT),
                [],
                list[int](),
            )
            for merge in moves.merges():
                if merge.worth < 0 and merge.kept not in merged and merge.freed not in merged:
                    merges.append(merge)
                    merged += [merge.kept, merge.freed]
            slots = np.setdiff1d(np.flatnonzero(~weighty), merged).tolist() + [merge.freed for merge in merges]
            splits = moves.splits(np.setdiff1d(np.flatnonzero(weighty), merged)) if slots else []
            chain.sampler.closed |= ~weighty
            if done == ROUNDS - 1 or not (splits or any(weighty[[m.kept, m.freed]].all() for m in merges)):
                break
            moves.make(merges, splits, slots)
        found = chain.estimate(DRAWS, part(progress, 0.8, 1))
        sizes = found.word_counts.sum(axis=1)
        order = np.argsort(-sizes, kind="stable")[: self._weighty(sizes).sum()]
        return Estimate(found.word_counts[order], found.alpha[order], found.beta)

    @staticmethod
    def _weighty(sizes: np.ndarray) -> np.ndarray:
        return sizes >= min(max(SMALLEST_TOPIC * sizes.sum(), 5), sizes.max())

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
        self._begin(counts, int(np.count_nonzero(np.diff(counts.indptr))), rng, progress)

    def _start(self, counts: sp.csr_matrix, n_documents: int, rng: np.random.Generator, progress: Progress) -> None:
        self._begin(_bounded(counts, rng, START_TOKENS), n_documents, rng, progress)

    def partial_fit(self, X: Any, y: None = None, *, progress: Progress = silent) -> Self:
        """Learn from more documents. Known topics keep their positions, and new ones are appended."""
        if hasattr(self, "steps_"):
            self.discover(self._counts(X, reset=False), part(progress, 0, 0.5))
            progress = part(progress, 0.5, 1)
        return super().partial_fit(X, progress=progress)

    def discover(self, counts: sp.csr_matrix, progress: Progress = silent) -> None:
        """Sample the batch by itself, and adopt its sizeable topics that are unlike any known one."""
        room = self.max_components - len(self.tables_)
        if room <= 0 or np.count_nonzero(np.diff(counts.indptr)) < 20:
            return
        rng = np.random.default_rng([self.seed_, self.steps_])
        sample = _bounded(counts, rng, START_TOKENS // 4)
        found = self._sample(sample, rng, progress)
        overlap = np.sqrt(normalised(found.word_counts)) @ np.sqrt(normalised(self.word_counts_.T)).T
        shares = normalised(found.word_counts.sum(axis=1))
        widespread = found.alpha * exposure(np.ravel(sample.sum(axis=1)), found.alpha.sum()) >= 10
        new = np.flatnonzero((overlap.max(axis=1) < MOST_ALIKE) & (shares >= 0.03) & widespread)[:room]
        added = found.word_counts[new].T / np.float32(2)  # The batch is about to be read, which supplies the rest.
        self.word_counts_ = np.ascontiguousarray(np.hstack([self.word_counts_, added / np.float32(self.scale_)]))
        self.topic_sizes_ = np.append(self.topic_sizes_, added.sum(axis=0))
        self.tables_ = np.append(
            self.tables_, found.alpha[new] * self.exposure_ * sample.shape[0] / self.remembered_ / 2
        )
        self._update_prior()


def _bounded(counts: sp.csr_matrix, rng: np.random.Generator, tokens: int) -> sp.csr_matrix:
    """Random documents with about this many tokens in all, or every document."""
    order = rng.permutation(counts.shape[0])
    return counts[order[: np.searchsorted(np.cumsum(np.ravel(counts.sum(axis=1))[order], dtype=float), tokens) + 1]]
