"""From rows' shares to their labels: the model's choice, then keyword rules, then the analyst's corrections."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from topicexplorer.curation.labeller import Mixes
from topicexplorer.curation.state import NO_TOPIC
from topicexplorer.models.inputs import Why

WEAK = 0.3
"""A label is weak if its topic is less than this share of the document."""
NOTABLE = 0.1
SOURCES = MODEL, RULE, ANALYST = "model", "rule", "analyst"
REASONS = {
    Why.BLANK: "blank",
    Why.NON_ANSWER: "not an answer",
    Why.NO_WORDS: "no words that count",
    Why.LEFT_OUT: "left out by the row filter",
    Why.RARE_WORDS: "only rare or unknown words",
    Why.MISFIT: "fits no topic",
    Why.PRUNED: "mostly pruned topics",
    Why.ANALYST: "unlabelled by the analyst",
}


@dataclass(eq=False)
class Labels:
    """Each row's label, and (the `link_` arrays) every notable pairing of a row with a topic.

    A link is `counted` if the row is one of the topic's documents. `totals` sums the shares by kept topic.
    """

    topic: np.ndarray
    share: np.ndarray
    why: np.ndarray
    source: np.ndarray
    pruned: np.ndarray
    modelled: np.ndarray
    link_row: np.ndarray
    link_topic: np.ndarray
    link_share: np.ndarray
    link_counted: np.ndarray
    totals: np.ndarray

    @classmethod
    def of(
        cls,
        mixes: Mixes,
        kept: list[int],
        hits: dict[int, np.ndarray],
        corrections: dict[int, int],
        threshold: float | None,
    ) -> Self:
        """`hits` marks the rows that each topic's rules match; `corrections` gives some rows a topic id."""
        # Column 0 stands for "no topic", so that argmax and indexing need no special cases.
        ids, rows = np.array([NO_TOPIC, *kept], np.int32), np.arange(len(mixes.why))
        shares, why = np.pad(mixes.shares, [(0, 0), (1, 0)]), mixes.why.copy()
        column = np.where(why == Why.LABELLED, shares.argmax(axis=1), 0)
        counted = (shares >= threshold) & (column > 0)[:, None] if threshold else np.zeros(shares.shape, bool)
        source = np.zeros(len(rows), np.uint8)
        for topic, hit in hits.items():
            here = kept.index(topic) + 1
            hit = hit & (why != Why.LEFT_OUT)
            counted[hit, here] = bool(threshold)
            wins = hit & ((source == 0) | (shares[:, here] > shares[rows, column]))
            column[wins], source[wins] = here, SOURCES.index(RULE)
        for row, topic in corrections.items():
            column[row] = kept.index(topic) + 1 if topic in kept else 0
            source[row], counted[row] = SOURCES.index(ANALYST), False
            why[row] = Why.ANALYST if topic == NO_TOPIC else Why.PRUNED
        why[column > 0] = Why.LABELLED
        counted[rows, column] = column > 0
        linking, linked = np.nonzero(counted | (shares >= NOTABLE))
        share = np.where(column > 0, shares[rows, column], np.nan)
        links = linking.astype(np.int32), ids[linked], shares[linking, linked], counted[linking, linked]
        totals = mixes.shares.sum(axis=0, dtype=np.float64)
        return cls(ids[column], share, why, source, mixes.pruned, shares.max(axis=1) > 0, *links, totals)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Consecutive batches' labels as one."""
        columns = {each.name: np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls)}
        firsts = np.cumsum([0, *(len(part.topic) for part in parts[:-1])], dtype=np.int32)
        columns["link_row"] += np.repeat(firsts, [len(part.link_row) for part in parts])
        return cls(**columns | {"totals": np.sum([part.totals for part in parts], axis=0)})

    @cached_property
    def answered(self) -> np.ndarray:
        """The rows that sizes are out of."""
        return (self.why == Why.LABELLED) | (self.why >= Why.RARE_WORDS)

    @cached_property
    def sizes(self) -> dict[int, int]:
        return dict(enumerate(np.bincount(self.link_topic[self.link_counted]).tolist()))

    def rows_of(self, topic: int, counted: bool = True) -> pd.Series:
        """A topic's share by row, strongest first: in its documents, or else in others where it is notable."""
        links = np.flatnonzero((self.link_topic == topic) & (self.link_counted == counted))
        return pd.Series(self.link_share[links], self.link_row[links]).sort_values(ascending=False, kind="stable")

    def unlabelled(self) -> dict[str, int]:
        """How many rows have no topic, by reason."""
        counts = np.bincount(self.why, minlength=len(Why))
        return {reason: int(counts[why]) for why, reason in REASONS.items() if counts[why]}
