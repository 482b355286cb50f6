"""Merging and splitting whole topics, which sampling one token at a time would take an age to do.

A move is made if it raises the log probability of words and assignments. Keeping two topics apart is also
credited with most of the entropy of the assignments between them, which that probability leaves out.
"""

import numpy as np
import scipy.sparse as sp
from scipy.special import entr, gammaln

from topicexplorer.models.chain import SMALLEST_ALPHA, Chain
from topicexplorer.models.fold_in import normalised

ENTROPY_CREDIT = 0.7
COMPARED_ROWS = 1500
POWER_STEPS = 12


class _Tokens:
    """The tokens of one or two topics."""

    def __init__(self, chain: Chain, *topics: int) -> None:
        sampler = chain.sampler
        self.places = np.flatnonzero((sampler.topics == topics[0]) | (sampler.topics == topics[-1]))
        self.docs, self.words = (side.rows[self.places] // sampler.width for side in sampler.sides)
        self.beta, self.mass = chain.beta, chain.beta * sampler.n_words

    def worth_apart(self, second: np.ndarray, alphas: tuple[float, float]) -> float:
        """How much more probable the tokens are as two topics, `second` marking one's, than as one."""
        worth, odds = 0.0, np.ones(len(second))
        everything = np.zeros(len(second), np.intp)
        terms = (
            (self.docs, (*alphas, sum(alphas)), 1),
            (self.words, (self.beta,) * 3, 1),
            (everything, (self.mass,) * 3, -1),
        )
        for rows, priors, sign in terms:
            both, seconds = np.bincount(rows), np.bincount(rows, second)
            for counts, prior, side in zip((both - seconds, seconds, both), priors, (1, 1, -1), strict=True):
                worth += sign * side * np.sum(gammaln(counts[counts > 0] + prior) - gammaln(prior))
            odds *= ((seconds[rows] - second + priors[1]) / ((both - seconds)[rows] - ~second + priors[0])) ** sign
        return float(worth + ENTROPY_CREDIT * np.sum(entr(odds / (1 + odds)) + entr(1 / (1 + odds))))

    def halves(self, rng: np.random.Generator) -> np.ndarray:
        """Divide the documents along the first axis of a correspondence analysis."""
        counts = sp.csr_matrix((np.ones(len(self.docs), np.float32), (self.docs, self.words)))
        counts.data = np.sqrt(counts.data)
        # The added constants keep a few short documents or rare words from forming an axis of their own.
        lengths, frequencies = np.ravel(counts.sum(axis=1)), np.ravel(counts.sum(axis=0))
        axis, by_word = rng.normal(size=len(lengths)), counts.T.tocsr()
        for _ in range(POWER_STEPS):
            axis -= np.average(axis, weights=lengths)
            axis = counts @ (by_word @ axis / (frequencies + 3)) / (lengths + 3)
            axis /= np.abs(axis).max() + 1e-30
        return axis[self.docs] > np.average(axis, weights=lengths)  # type: ignore[no-any-return]


def _half(alpha: float) -> float:
    """The prior of each part of a split topic. A large one would rule out documents that use only one part."""
    return min(alpha / 2, 0.25)


def needless(chain: Chain, alike: float) -> list[tuple[int, int]]:
    """Pairs of topics that are better as one, among those whose words or documents overlap by at least `alike`."""
    sampler, pairs = chain.sampler, set()
    live = np.flatnonzero(sampler.sizes)
    for side, totals in zip(sampler.sides, (sampler.lengths, sampler.frequencies), strict=True):
        counts = side.counts.reshape(-1, sampler.width)[np.argsort(-totals, kind="stable")[:COMPARED_ROWS]][:, live]
        roots = np.sqrt(normalised(counts.T + np.float32(1e-3) * np.eye(len(live), len(counts), dtype=np.float32)))
        overlap = np.einsum("aw,bw->ab", roots, roots, optimize=True) - 2 * np.eye(len(live))
        nearest = overlap.round(4).argmax(axis=1)
        pairs |= {tuple(sorted(live[[a, b]].tolist())) for a, b in enumerate(nearest) if overlap[a, b] >= alike}
    worths = []
    for a, b in pairs:
        tokens = _Tokens(chain, a, b)
        worths.append((tokens.worth_apart(sampler.topics[tokens.places] == b, (chain.alpha[a], chain.alpha[b])), a, b))
    chosen: list[tuple[int, int]] = []
    for worth, a, b in sorted(worths):
        if worth < 0 and not any({a, b} & set(pair) for pair in chosen):
            chosen.append((a, b))
    return chosen


def divisible(chain: Chain, candidates: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """The candidates that are better as two, best first, each with the tokens that would leave."""
    found = []
    for topic in candidates[chain.sampler.sizes[candidates] > 10].tolist():
        tokens, half = _Tokens(chain, topic), _half(chain.alpha[topic])
        second = tokens.halves(chain.sampler.rng)
        found.append((tokens.worth_apart(second, (half, half)), topic, tokens.places[second]))
    return [
        (topic, leaving) for worth, topic, leaving in sorted(found, key=lambda f: -f[0]) if worth > 0 < len(leaving)
    ]


def make(chain: Chain, merges: list[tuple[int, int]], splits: list[tuple[int, np.ndarray]], slots: list[int]) -> None:
    """Move the second of each pair into the first; then each split's leaving tokens into a slot."""
    topics, closed, alpha = chain.sampler.topics, chain.sampler.closed, chain.alpha
    for a, b in merges:
        topics[topics == b], closed[b] = a, True
        alpha[a], alpha[b] = alpha[a] + alpha[b], SMALLEST_ALPHA
    for (topic, leaving), slot in zip(splits, slots, strict=False):
        topics[leaving], closed[slot] = slot, False
        alpha[topic] = alpha[slot] = _half(alpha[topic])
    chain.sampler.start_over(alpha)


def reallocate(chain: Chain) -> bool:
    """Spend slots that are idle, or copies of another, on topics that hold two subjects. Returns whether any were."""
    sizes = chain.sampler.sizes
    idle = np.flatnonzero(sizes < 0.1 * np.median(sizes)).tolist()
    merges = [pair for pair in needless(chain, alike=0.6) if not set(pair) & set(idle)]
    if not idle and not merges:
        return False
    largest = np.argsort(-sizes, kind="stable")[: 2 * (len(idle) + len(merges)) + 6]
    splits = divisible(chain, largest[~np.isin(largest, [*idle, *np.ravel(merges)])])
    if splits:
        merges = merges[: max(len(splits) - len(idle), 0)]
        make(chain, merges, splits, idle + [b for _, b in merges])
    return bool(splits)
