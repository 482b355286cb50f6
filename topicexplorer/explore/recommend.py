"""Suggest items for a basket, from what is bought together and from what shares a topic.

How much each kind of evidence counts is learned for each collection, by hiding an item in some of its baskets.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.special import log_softmax, softmax

from topicexplorer.errors import UserError
from topicexplorer.explore.ease import commonest, fit_ease
from topicexplorer.models.fold_in import predicted

TRIALS = 4000
"""How many times an item is hidden. The time to build grows with it."""
RIVALS = 100
"""The hidden item competes with this many best-scored items: only the top of the list matters."""
TUNING_ITEMS = 1500
"""The penalty is chosen on this many of the commonest items."""
USUAL_WEIGHTS = np.array([1, 2.5, -0.3, 0.5, 0.5])
"""For the four columns of `_Evidence.about`, then the topics. They stand where baskets are too few to learn from."""
_BLOCK = 128


def _ones(matrix: sp.csr_matrix) -> sp.csr_matrix:
    return sp.csr_matrix(matrix > 0, dtype=np.float32)


def _hide(baskets: sp.csr_matrix, rng: np.random.Generator) -> tuple[sp.csr_matrix, np.ndarray]:
    """Baskets that each lack one of their items, and those items. A basket is used up to four times."""
    usable = np.flatnonzero(np.diff(baskets.indptr) > 1)
    given = baskets[np.tile(usable, 4)[:TRIALS]]
    places = given.indptr[:-1] + rng.integers(np.diff(given.indptr))
    hidden = given.indices[places]
    given.data[places] = 0
    given.eliminate_zeros()
    return given, hidden


def _best_penalty(known: sp.csr_matrix, held: sp.csr_matrix, rng: np.random.Generator) -> float:
    """Climb in steps of three to the penalty that ranks hidden items highest."""
    items = commonest(known, TUNING_ITEMS)
    known, (given, hidden) = known[:, items], _hide(held[:, items], rng)
    start = float(np.sqrt(known.nnz) / 2 + 1)

    @cache
    def gain(step: int) -> float:
        scores = fit_ease(known, start * 3.0**step).scores(given)
        scores[given.nonzero()] = -np.inf
        ranks = (scores >= scores[np.arange(len(hidden)), hidden, None]).sum(axis=1)
        return float((1 / (ranks + 5)).sum())

    step = 0
    for direction in (1, -1):
        while abs(step + direction) <= 3 and gain(step + direction) > 1.003 * gain(step):  # Less is noise.
            step += direction
    return start * 3.0**step


class _Evidence:
    """What some baskets say about items, without topics."""

    def __init__(self, baskets: sp.csr_matrix, penalty: float) -> None:
        self.ease = fit_ease(baskets, penalty)
        lengths, bought = np.diff(baskets.indptr), baskets.getnnz(axis=0) + 1
        self.usual_length = max(lengths.mean(), 1)
        self.popularity = np.log(bought)
        self.length_lean = np.log((baskets.T @ lengths + self.usual_length) / bought / self.usual_length)

    def scores(self, given: sp.csr_matrix) -> np.ndarray:
        """EASE's scores, and -inf for a basket's own items."""
        scores = self.ease.scores(given)
        scores[given.nonzero()] = -np.inf
        return scores

    def about(self, given: sp.csr_matrix, items: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Baskets x items x 4: the score in two forms, popularity, and whether the basket's length suits the item."""
        scores = np.maximum(scores, 0)
        relative = scores / scores.max(axis=1, keepdims=True, initial=1e-6)
        suits = np.log(np.diff(given.indptr) / self.usual_length)[:, None] * self.length_lean[items]
        columns = np.log(relative + 0.02), np.minimum(scores, 1), self.popularity[items], suits
        return np.stack(columns, axis=2, dtype=np.float32)


@dataclass(frozen=True)
class _Trials:
    """Baskets with a hidden item. In the arrays of trials x items, that item comes first."""

    given: sp.csr_matrix
    items: np.ndarray
    evidence: np.ndarray
    barred: np.ndarray
    """Items that do not compete: the basket's own, and the hidden item's second entry."""


def _trials(known: sp.csr_matrix, held: sp.csr_matrix, penalty: float, rng: np.random.Generator) -> _Trials | None:
    given, hidden = _hide(held, rng)
    if not len(hidden):
        return None
    source, n_items = _Evidence(known, penalty), known.shape[1]
    rivals = min(RIVALS, n_items)
    parts = []
    for first in range(0, len(hidden), _BLOCK):
        block, wanted = given[first : first + _BLOCK], hidden[first : first + _BLOCK, None]
        scores = source.scores(block)
        items = np.hstack([wanted, np.argpartition(-scores, rivals - 1, axis=1)[:, :rivals]])
        scores = np.take_along_axis(scores, items, axis=1)
        parts.append((items, source.about(block, items, scores), np.isinf(scores)))
    items, evidence, barred = map(np.concatenate, zip(*parts, strict=True))
    again = items[:, 1:] == items[:, :1]
    barred[:, 1:] |= again
    close = again.any(axis=1)
    return _Trials(given[close], items[close], evidence[close], barred[close]) if close.any() else None


class BasketIndex:
    """The costly part, which depends only on the baskets and so outlives any change to the topics."""

    def __init__(self, counts: sp.csr_matrix) -> None:
        self.baskets = _ones(counts)
        rng = np.random.default_rng(0)
        held, self.known_rows = np.split(rng.permutation(counts.shape[0]), [min(counts.shape[0] // 5, TRIALS)])
        known = self.baskets[self.known_rows]
        self.penalty = _best_penalty(known, self.baskets[held], rng)
        self.trials = _trials(known, self.baskets[held], self.penalty, rng)
        self.evidence = _Evidence(self.baskets, self.penalty)


def _topic_uses(baskets: sp.csr_matrix, topics: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Items x topics: how many of each item's purchases in these baskets each topic explains."""
    surprise = baskets.copy()
    surprise.data = 1 / (predicted(baskets, shares, topics) + 1e-12)
    return topics.T * (surprise.T @ shares) + 0.05


def _mixes(given: sp.csr_matrix, uses: np.ndarray) -> np.ndarray:
    """Baskets x topics: the mean of their items' mixes, over each topic's size."""
    items = np.unique(given.indices)
    mixes = given[:, items] @ (uses[items] / uses[items].sum(axis=1, keepdims=True))
    return mixes / mixes.sum(axis=1, keepdims=True) / uses.sum(axis=0)


def _with_topics(given: sp.csr_matrix, evidence: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Add the topics' column. EASE's score is mixed in, or the topics would veto a pair that always comes together."""
    return np.dstack([evidence, np.log(chances + evidence[:, :, 1] / np.diff(given.indptr)[:, None])])


def _learned_weights(evidence: np.ndarray, barred: np.ndarray) -> np.ndarray:
    """The weights under which the first item of each trial is likeliest (a conditional logit)."""
    from scipy.optimize import minimize

    usual = USUAL_WEIGHTS[: evidence.shape[2]]
    handicap = np.where(barred, -1e4, 0)
    flat = evidence.reshape(-1, len(usual)).astype(float)
    hidden = evidence[:, 0].sum(axis=0, dtype=float)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        chances = log_softmax((flat @ weights).reshape(barred.shape) + handicap, axis=1)
        drift = weights - usual
        return drift @ drift - chances[:, 0].sum(), 2 * drift + np.exp(chances).ravel() @ flat - hidden

    return minimize(loss, usual, jac=True, method="L-BFGS-B", options={"ftol": 1e-6}).x


class Recommender:
    """`topics` is topics x items, and `shares` is baskets x topics."""

    def __init__(self, index: BasketIndex, topics: np.ndarray, shares: np.ndarray) -> None:
        self.index = index
        self.uses = _topic_uses(index.baskets, topics, shares)
        self.bought = index.baskets.getnnz(axis=0) > 0
        self.weights = USUAL_WEIGHTS if len(topics) else USUAL_WEIGHTS[:-1]
        if trials := index.trials:
            evidence = trials.evidence
            if len(topics):
                # The topics have seen the hidden items. Recounting without those baskets keeps the trial fair.
                uses = _topic_uses(index.baskets[index.known_rows], topics, shares[index.known_rows])
                pairs = zip(trials.items, _mixes(trials.given, uses), strict=True)
                evidence = _with_topics(trials.given, evidence, np.array([uses[items] @ mix for items, mix in pairs]))
            self.weights = _learned_weights(evidence, trials.barred)

    def recommend(self, item_ids: Sequence[int] | np.ndarray, n: int = 10) -> pd.DataFrame:
        """item, score, topic: the best `n` items to add, leaving out ids of -1.

        The score is the chance that this is the basket's next item. The topic is the position of the one that most
        links the item to the basket, or -1 if there are no topics.
        """
        if n < 1:
            raise UserError(f"The number of suggestions is {n}. It must be 1 or more.")
        items = np.arange(len(self.bought))
        own = np.isin(items, item_ids)
        if not own.any():
            raise UserError("None of these items is in any basket. Choose at least one that is.")
        given, items = _ones(own[None]), items[self.bought & ~own]
        source = self.index.evidence
        evidence = source.about(given, items[None], source.scores(given)[:, items])
        links = self.uses[items] * _mixes(given, self.uses)
        if links.size:
            evidence = _with_topics(given, evidence, links.sum(axis=1)[None])
        chances = softmax(evidence[0] @ self.weights) if len(items) else np.empty(0)
        best = np.argsort(-chances, kind="stable")[:n]
        topic = links[best].argmax(axis=1) if links.size else np.full(len(best), -1)
        return pd.DataFrame({"item": items[best], "score": chances[best], "topic": topic})
