"""What lies near a document or a word in topic space."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from topicexplorer.compute import in_parallel
from topicexplorer.errors import UserError

_BLOCK = 1 << 17
"""Cells handled at a time, so that the temporaries stay in the processor's cache."""
_KL_FLOOR = 0.01
"""The share spread over all topics before KL, which is otherwise infinite wherever a document lacks a topic."""


def _entropy(shares: np.ndarray) -> np.ndarray:
    return -np.einsum("...k,...k", shares, np.log2(shares + np.float32(1e-30)))


def _hellinger(shares: np.ndarray, target: np.ndarray) -> np.ndarray:
    gaps = np.sqrt(shares) - np.sqrt(target)
    return np.sqrt(np.einsum("dk,dk->d", gaps, gaps) / 2)


def _jensen_shannon(shares: np.ndarray, target: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(_entropy((shares + target) / 2) - (_entropy(shares) + _entropy(target)) / 2, 0))


def _kl(shares: np.ndarray, target: np.ndarray) -> np.ndarray:
    shares, target = ((1 - _KL_FLOOR) * each + _KL_FLOOR / len(target) for each in (shares, target))
    return -np.einsum("dk,k->d", np.log2(shares), target) - _entropy(target)


def _cosine(shares: np.ndarray, target: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.einsum("dk,dk->d", shares, shares)) * np.linalg.norm(target)
    return 1 - np.einsum("dk,k->d", shares, target) / np.maximum(lengths, 1e-30)


class Distance(NamedTuple):
    title: str
    help: str
    between: Callable[[np.ndarray, np.ndarray], np.ndarray]


DISTANCES = {
    "hellinger": Distance("Hellinger", "Small topics count as well as large ones. From 0 to 1.", _hellinger),
    "jensen-shannon": Distance("Jensen-Shannon", "How easy two mixes are to tell apart. From 0 to 1.", _jensen_shannon),
    "kl": Distance("KL divergence", "Favours documents that cover every topic of this one. From 0 up.", _kl),
    "cosine": Distance("Cosine", "The largest topics count most. From 0 to 1.", _cosine),
}


def distances(shares: np.ndarray, target: np.ndarray, measure: str = "hellinger") -> np.ndarray:
    """How far each row of `shares` is from `target`: 0 for the same mix, infinite if either has no topic."""
    if measure not in DISTANCES:
        raise UserError(f"The measure is {measure!r}. Choose one of: {', '.join(DISTANCES)}.")
    result = np.full(len(shares), np.inf, np.float32)
    if not target.sum() > 0:
        return result
    mix = (target / target.sum()).astype(np.float32)
    step = _BLOCK // len(mix)

    def work(task: int) -> None:
        rows = slice(task * step, (task + 1) * step)
        block = np.asarray(shares[rows], np.float32)
        sums = np.einsum("dk->d", block)
        found = DISTANCES[measure].between(block / np.maximum(sums, 1e-30)[:, None], mix)
        result[rows] = np.where(sums > 0, np.maximum(found, 0), np.inf)

    in_parallel(work, -(-len(shares) // step))
    return result


def word_topics(topics: np.ndarray, sizes: np.ndarray, word: int) -> np.ndarray:
    """The share of a word's uses that falls in each topic, given the topics' sizes. All zeros if no topic uses it."""
    uses = topics[:, word] * np.asarray(sizes, float)
    return uses / (uses.sum() or 1)


def nearest_words(topics: np.ndarray, sizes: np.ndarray, word: int, n: int = 10) -> np.ndarray:
    """The ids of up to `n` other words that are spread over the topics as this one is, nearest first."""
    uses = topics.T * np.asarray(sizes, np.float32)
    apart = distances(uses, uses[word])
    apart[word] = np.inf
    near = np.flatnonzero(apart < 0.9)
    # Hundreds of rare words lie wholly in any one topic. Of words about as near, the commoner says more.
    return near[np.argsort(apart[near] - 0.05 * np.log(uses[near].sum(axis=1)), kind="stable")[:n]]
