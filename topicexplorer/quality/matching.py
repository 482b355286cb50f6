"""Find the same topics in two fits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from topicexplorer.models.nearest import unit_rows
from topicexplorer.quality.weights import likeness

RELATED = 0.3
"""Below this score two topics are not even offered as a doubtful pair."""
SAME_WORDS = 0.6
"""The likeness at which a topic counts as having come back."""


@dataclass(frozen=True)
class Match:
    """Positions of an old and a new topic. Unless `sure`, the analyst should confirm that they are one subject."""

    old: int
    new: int
    score: float
    sure: bool


@dataclass(frozen=True)
class Matching:
    """Each old topic is in `pairs` or `vanished`, and each new one in `pairs` or `new`.

    `splits` lists, for an old topic that became several, the new topics that it became, largest first.
    """

    pairs: list[Match]
    splits: dict[int, list[int]]
    vanished: list[int]
    new: list[int]


def _best_pairs(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One-to-one pairs, the most alike first.

    Maximising the total instead would give up a topic's true match to make two middling ones.
    """
    left = np.array(scores, np.float32)
    pairs = np.empty((2, min(left.shape)), int)
    for pair in pairs.T:
        pair[:] = row, column = np.unravel_index(left.argmax(), left.shape)
        left[row], left[:, column] = -1, -1
    return pairs[0], pairs[1]


def shared_documents(old_shares: np.ndarray, new_shares: np.ndarray) -> np.ndarray:
    """Old x new topics: how many documents have the one as main topic in the old fit and the other in the new."""
    both = (old_shares.max(axis=1) > 0) & (new_shares.max(axis=1) > 0)
    cells = old_shares.argmax(axis=1)[both], new_shares.argmax(axis=1)[both]
    return np.asarray(sp.coo_matrix((np.ones(both.sum()), cells), (old_shares.shape[1], new_shares.shape[1])).toarray())


def match_topics(old: np.ndarray, new: np.ndarray, old_shares: np.ndarray, new_shares: np.ndarray) -> Matching:
    """Pair topics by their words and their documents.

    `old` and `new` are topics x words over one vocabulary; the shares are for the same documents in the same order.
    """
    if not len(old) or not len(new):
        return Matching([], {}, list(range(len(old))), list(range(len(new))))
    old_shares, new_shares = np.nan_to_num(old_shares), np.nan_to_num(new_shares)
    words = likeness(old, new)
    documents = unit_rows(old_shares.T) @ unit_rows(new_shares.T).T
    scores = (words + documents) / 2
    shared = shared_documents(old_shares, new_shares)
    kept = shared / np.maximum(shared.sum(axis=1, keepdims=True), 1)
    inherited = shared / np.maximum(shared.sum(axis=0), 1)
    # A topic that swallowed two old ones is not surely either of them.
    merged = ((kept > 0.5) & (inherited >= 0.3)).sum(axis=0) > 1
    pieces = (inherited > 0.5) & (kept >= 0.15) & (scores >= RELATED)
    # Names mostly come from the first word, so a small piece of a topic that broke up needs that word to inherit.
    first_word = new[:, old.argmax(axis=1)].T
    has_first_word = first_word >= (first_word * pieces).max(axis=1, keepdims=True)
    heir = pieces & ~merged & (kept >= 0.25) & (has_first_word | (kept >= 0.4) | (words >= 0.8))
    sure = (heir & (words >= 0.4) & (scores >= 0.55)) | (scores >= 0.95)
    pairs = [
        Match(int(i), int(j), float(min(scores[i, j], 1)), bool(sure[i, j]))
        for i, j in zip(*_best_pairs(scores + sure), strict=True)
        if scores[i, j] >= RELATED
    ]
    return Matching(
        sorted(pairs, key=lambda pair: pair.old),
        {
            int(i): np.argsort(-shared[i] * pieces[i], kind="stable")[: pieces[i].sum()].tolist()
            for i in np.flatnonzero(pieces.sum(axis=1) > 1)
        },
        sorted(set(range(len(old))) - {pair.old for pair in pairs}),
        sorted(set(range(len(new))) - {pair.new for pair in pairs}),
    )


def comes_back(topics: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Which topics have a counterpart of their own in another fit."""
    alike = likeness(topics, other)
    rows, columns = _best_pairs(alike)
    found = np.zeros(len(topics), bool)
    found[rows] = alike[rows, columns] >= SAME_WORDS
    return found


def stability(topics: np.ndarray, others: Sequence[np.ndarray]) -> np.ndarray:
    """For each topic, the share of the other fits in which it comes back. NaN if there are none."""
    if not len(others):
        return np.full(len(topics), np.nan)
    return np.mean([comes_back(topics, other) for other in others], axis=0)
