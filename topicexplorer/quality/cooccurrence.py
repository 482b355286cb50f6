"""Coherence from how often a topic's top words occur together.

Probabilities are shares of windows. A window slides one word at a time and never leaves its passage; a passage
shorter than the window is one window, and an empty passage is none.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import scipy.sparse as sp

from topicexplorer.compute import kernel, over_rows
from topicexplorer.errors import UserError
from topicexplorer.quality.weights import places_of_words

if TYPE_CHECKING:
    from topicexplorer.text import Tokens

EPSILON = 1e-12
WHOLE_PASSAGE = 2**40
Top = Sequence[np.ndarray] | np.ndarray
Formula = Callable[[np.ndarray, np.ndarray], np.ndarray]


@kernel
def _count_windows(
    ids: np.ndarray,
    starts: np.ndarray,
    window: int,
    first: np.ndarray,
    topics: np.ndarray,
    ranks: np.ndarray,
    together: np.ndarray,
) -> int:
    """Count each pair's windows, under whichever of its words came later. Returns the number of windows.

    No window is visited. Windows are numbered, a token lies in a run of them, and `reach` is where each word's
    latest run ends, so what a token newly shares with another word is one subtraction.
    """
    reach = np.zeros((len(together), together.shape[1]), np.int64)
    before = 0
    for passage in range(len(starts) - 1):
        length = starts[passage + 1] - starts[passage]
        windows = max(length - window + 1, min(length, 1))
        for position in range(length):
            word = ids[starts[passage] + position]
            if word >= len(first) - 1:
                continue
            for place in range(first[word], first[word + 1]):
                topic, rank = topics[place], ranks[place]
                new_from = max(reach[topic, rank], before + max(position - window + 1, 0))
                reach[topic, rank] = before + min(position + 1, windows)
                for other in range(reach.shape[1]):
                    together[topic, rank, other] += max(reach[topic, other] - new_from, 0)
        before += windows
    return before


def _probabilities(top: Top, ids: np.ndarray, starts: np.ndarray, window: int) -> np.ndarray:
    """Topics x ranks x ranks: the share of windows that hold both words, or on the diagonal the one word."""
    width = max([1, *map(len, top)])
    table = np.full((len(top), width), -1)
    for row, words in zip(table, top, strict=True):
        row[: len(words)] = words
    places = places_of_words(table, table.max(initial=0) + 1)
    ids, starts = np.asarray(ids, np.int32), np.asarray(starts, np.int64)

    def work(first: int, last: int) -> tuple[np.ndarray, int]:
        together = np.zeros((len(top), width, width), np.int64)
        return together, _count_windows(ids, starts[first : last + 1], window, *places, together)

    counts, windows = map(sum, zip(*over_rows(work, starts, parts=8), strict=True))
    return np.asarray((counts + np.swapaxes(counts, 1, 2) * ~np.eye(width, dtype=bool)) / max(windows, 1))


def _pair_npmi(joint: np.ndarray, alone: np.ndarray) -> np.ndarray:
    chance = alone[:, :, None] * alone[:, None, :]
    return np.where(joint < 1, np.log((joint + EPSILON) / chance) / -np.log(joint + EPSILON), 1)


def _mean_of_pairs(scores: np.ndarray, alone: np.ndarray) -> np.ndarray:
    """The mean of `scores[:, i, j]` over words that occur, with j ranked above i."""
    counted = np.tril(alone[:, :, None] * alone[:, None, :] > 0, -1)
    return np.where(counted, scores, 0).sum(axis=(1, 2)) / counted.sum(axis=(1, 2))


def _npmi(joint: np.ndarray, alone: np.ndarray) -> np.ndarray:
    return _mean_of_pairs(_pair_npmi(joint, alone), alone)


def _umass(joint: np.ndarray, alone: np.ndarray) -> np.ndarray:
    return _mean_of_pairs(np.log((joint + EPSILON) / alone[:, None, :]), alone)


def _c_v(joint: np.ndarray, alone: np.ndarray) -> np.ndarray:
    vectors = np.where(alone[:, :, None] * alone[:, None, :] > 0, _pair_npmi(joint, alone), 0)
    total = vectors.sum(axis=1, keepdims=True)
    lengths = np.linalg.norm(vectors, axis=2) * np.linalg.norm(total, axis=2)
    return ((vectors * total).sum(axis=2) / np.maximum(lengths, 1e-300)).sum(axis=1) / (alone > 0).sum(axis=1)


_RECIPES: dict[str, tuple[Formula, int]] = {"npmi": (_npmi, 10), "umass": (_umass, WHOLE_PASSAGE), "c_v": (_c_v, 110)}


def _score(formula: Formula, joint: np.ndarray) -> np.ndarray:
    alone = joint.diagonal(axis1=1, axis2=2)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where((alone > 0).sum(axis=1) >= 2, formula(joint, alone), np.nan)


def coherence(top: Top, tokens: "Tokens", measure: str = "npmi") -> np.ndarray:
    """One score for each list of word ids (best first); higher is better.

    Words that never occur in `tokens` are left out, and a list with fewer than two others scores NaN.
    """
    if measure not in _RECIPES:
        raise UserError(f"{measure!r} is not a measure of co-occurrence. Choose one of: {', '.join(_RECIPES)}.")
    formula, window = _RECIPES[measure]
    return _score(formula, _probabilities(top, tokens.ids, tokens.starts, window))


def document_npmi(top: Top, counts: sp.csr_matrix) -> np.ndarray:
    """NPMI with whole documents as the windows, which needs no word order."""
    return _score(_npmi, _probabilities(top, counts.indices, counts.indptr, WHOLE_PASSAGE))
