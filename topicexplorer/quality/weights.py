"""Ways of reading a topics x words matrix that the rest of the package shares."""

from collections.abc import Sequence

import numpy as np

from topicexplorer.models.nearest import unit_rows

TOP = 10
"""Topics are scored by this many of their words."""
LIKENESS_DEPTH = 30


def top_words(topics: np.ndarray, n: int = TOP) -> np.ndarray:
    """Topics x n: the ids of each topic's heaviest words, best first. n is cut to the size of the vocabulary."""
    n = min(n, topics.shape[1])
    chosen = np.sort(np.argpartition(-topics, n - 1, axis=1)[:, :n], axis=1)
    order = np.argsort(-np.take_along_axis(topics, chosen, 1), axis=1, kind="stable")
    return np.take_along_axis(chosen, order, 1)


def diversity(top: Sequence[np.ndarray] | np.ndarray) -> float:
    """The share of all topics' top words that are different words."""
    words = np.concatenate(list(top))
    return len(np.unique(words)) / max(len(words), 1)


def likeness(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """How alike each topic of `first` reads to each of `second`, from 0 to 1.

    This is the Bhattacharyya coefficient of their top words. Its square roots stop one heavy shared word, such as
    "card" in a bank's messages, from making two topics alike; leaving out the tails makes models comparable.
    """
    tops = [top_words(first, LIKENESS_DEPTH)]
    tops.append(tops[0] if second is first else top_words(second, LIKENESS_DEPTH))
    used = np.union1d(*tops)
    heads = []
    for topics, top in zip((first, second), tops, strict=True):
        head = np.zeros((len(topics), len(used)), np.float32)
        np.put_along_axis(head, np.searchsorted(used, top), np.sqrt(np.take_along_axis(topics, top, 1)), 1)
        heads.append(unit_rows(head))
    return np.minimum(heads[0] @ heads[1].T, 1)


def places_of_words(top: np.ndarray, n_words: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Invert a topics x ranks table of word ids, in which -1 is a gap.

    Word w stands at `topic[i], rank[i]` for each i in `range(first[w], first[w + 1])`.
    """
    topic, rank = np.nonzero(top >= 0)
    words = top[topic, rank]
    order = np.argsort(words, kind="stable")
    return np.r_[0, np.bincount(words, minlength=n_words).cumsum()], topic[order], rank[order]


def mean_available(scores: np.ndarray) -> float:
    """The mean of the scores that are not NaN, or NaN if all are."""
    return float(np.nanmean(scores)) if np.isfinite(scores).any() else np.nan
