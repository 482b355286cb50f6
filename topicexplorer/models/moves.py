"""Merging and splitting whole topics, which sampling one token at a time would take an age to do.

A move is judged by its *worth*: how much more probable words and assignments are with two topics than with one.
Two are also credited with the entropy of the assignments between them, which that probability leaves out.
"""

from typing import NamedTuple

import numpy as np

from topicexplorer.compute import in_parallel
from topicexplorer.models import move_kernels as kernels
from topicexplorer.models.fold_in import normalised
from topicexplorer.models.gibbs import SMALLEST_ALPHA, Sampler
from topicexplorer.models.linear import one_thread

COMPARED_ROWS = 1000
MERGE_BUDGET = 2
"""The pairs that are judged for merging hold at most this many times the collection's tokens, if that is many."""


class Merge(NamedTuple):
    worth: float
    kept: int
    freed: int


class Split(NamedTuple):
    worth: float
    topic: int
    leaving: np.ndarray


def _half(alpha: float) -> float:
    """The prior of each part of a split topic. A large one would rule out documents that use only one part."""
    return min(alpha / 2, 0.25)


class Moves:
    """The moves that are open to a sampler as it stands, under the priors `alpha` and `beta`.

    `credit` is the part of the entropy that counts. With all of it, two copies of a topic are worth about nothing.
    """

    def __init__(self, sampler: Sampler, alpha: np.ndarray, beta: float, credit: float) -> None:
        self.sampler, self.alpha, self.beta, self.credit = sampler, alpha, beta, credit
        starts = np.concatenate([[0], np.cumsum(sampler.sizes)])
        self.places = np.split(kernels.group(sampler.topics, starts), starts[1:-1])

    def _rows(self, places: np.ndarray) -> tuple[np.ndarray, int, np.ndarray, int]:
        sampler = self.sampler
        docs = kernels.renumber(sampler.docs.rows, places, sampler.width, len(sampler.lengths))
        return *docs, *kernels.renumber(sampler.words.rows, places, sampler.width, sampler.n_words)

    def _worth(self, rows: tuple[np.ndarray, int, np.ndarray, int], second: np.ndarray, alphas: np.ndarray) -> float:
        odds, entropy = kernels.apart(*rows, second.view(np.uint8), alphas, self.beta, self.beta * self.sampler.n_words)
        return float(odds + self.credit * entropy)

    def splits(self, candidates: np.ndarray) -> list[Split]:
        """The candidates that are better as two, best first. Documents are divided along their main contrast."""
        topics = candidates[self.sampler.sizes[candidates] > 10].tolist()
        start = self.sampler.rng.standard_normal(len(self.sampler.lengths), np.float32)

        def judge(task: int) -> Split:
            topic, places = topics[task], self.places[topics[task]]
            rows = docs, n_docs, words, n_words = self._rows(places)
            kernels.first_axis(docs, words, n_words, self.sampler.damped[places], axis := start[:n_docs].copy())
            second = (axis > 0)[docs]
            return Split(self._worth(rows, second, np.full(2, _half(self.alpha[topic]))), topic, places[second])

        found = in_parallel(judge, len(topics))
        return sorted((split for split in found if split.worth > 0 < len(split.leaving)), key=lambda s: -s.worth)

    def merges(self) -> list[Merge]:
        """Each topic with the one most like it in words, and in documents. The least worth keeping apart come first."""
        sampler, live = self.sampler, np.flatnonzero(self.sampler.sizes)
        overlaps: dict[tuple[int, int], float] = {}
        for side, totals in zip(sampler.sides, (sampler.lengths, sampler.frequencies), strict=True):
            largest = np.argsort(-totals, kind="stable")[:COMPARED_ROWS]
            roots = np.sqrt(normalised(side.counts.reshape(-1, sampler.width)[largest][:, live].T))
            with one_thread():
                overlap = (roots @ roots.T - 2 * np.eye(len(live))).round(4)
            for a, b in enumerate(overlap.argmax(axis=1)):
                pair = int(live[min(a, b)]), int(live[max(a, b)])
                overlaps |= {pair: max(overlap[a, b], overlaps.get(pair, 0))} if a != b else {}
        pairs = sorted(overlaps, key=lambda pair: -overlaps[pair])
        costs = np.cumsum([sampler.sizes[list(pair)].sum() for pair in pairs])
        pairs = pairs[: np.searchsorted(costs, max(MERGE_BUDGET * len(sampler.topics), 1e6))]

        def judge(task: int) -> Merge:
            a, b = pairs[task]
            places = np.concatenate([self.places[a], self.places[b]])
            second = np.arange(len(places)) >= len(self.places[a])
            return Merge(self._worth(self._rows(places), second, self.alpha[[a, b]]), a, b)

        return sorted(in_parallel(judge, len(pairs)))

    def make(self, merges: list[Merge], splits: list[Split], slots: list[int]) -> None:
        """Make the merges, then move each split's leaving tokens to a slot. No topic may be in two moves."""
        topics, closed, alpha = self.sampler.topics, self.sampler.closed, self.alpha
        for _, kept, freed in merges:
            topics[self.places[freed]], closed[freed] = kept, True
            alpha[kept], alpha[freed] = alpha[kept] + alpha[freed], SMALLEST_ALPHA
        for (_, topic, leaving), slot in zip(splits, slots, strict=False):
            topics[leaving], closed[slot] = slot, False
            alpha[topic] = alpha[slot] = _half(alpha[topic])
        self.sampler.start_over(alpha)

    def exchange(self) -> int:
        """Split topics that hold two subjects, in slots that are idle or cost less to free. Returns how many."""
        sizes = self.sampler.sizes
        idle = np.flatnonzero(sizes < 0.05 * np.median(sizes)).tolist()
        wanted = self.splits(np.setdiff1d(np.arange(len(sizes)), idle))
        splits, merges, touched = wanted[: len(idle)], [], {*idle, *(split.topic for split in wanted[: len(idle)])}
        offers = self.merges() if len(wanted) > len(idle) else []
        for split in wanted[len(idle) :]:
            merge = next((offer for offer in offers if not {offer.kept, offer.freed} & {*touched, split.topic}), None)
            if merge and merge.worth < split.worth / 2 and split.topic not in touched:
                splits.append(split)
                merges.append(merge)
                touched |= {split.topic, merge.kept, merge.freed}
        if splits:
            self.make(merges, splits, idle + [merge.freed for merge in merges])
        return len(splits)
