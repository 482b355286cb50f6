"""Checks against people's judgement: the odd-word-out quiz, and labels that came with the data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from topicexplorer.errors import UserError
from topicexplorer.quality.weights import TOP, top_words

QUIZ_WORDS = 5


def intrusion_question(topics: np.ndarray, topic: int, rng: np.random.Generator) -> tuple[np.ndarray, int]:
    """A topic's five top word ids and one intruder, shuffled, and the intruder's id.

    The intruder leads another topic, so rarity does not give it away, and is among those least at home in this one.
    """
    top = top_words(topics, TOP)
    own = top[topic, :QUIZ_WORDS]
    own = own[topics[topic, own] > 0]
    candidates = np.setdiff1d(top[np.take_along_axis(topics, top, 1) > 0], own)
    foreignness = topics[:, candidates].max(axis=0) / (topics[topic, candidates] + 1e-12)
    fair = candidates[foreignness >= max(np.median(foreignness), 2)] if len(candidates) else candidates
    if len(own) < 2 or not len(fair):
        raise UserError("The quiz needs another topic with words that this one lacks. Fit more topics and try again.")
    intruder = int(rng.choice(fair))
    return rng.permutation(np.append(own, intruder)), intruder


@dataclass(frozen=True)
class Agreement:
    """`ami` is adjusted mutual information: 0 by chance, 1 when topics and labels group the rows alike.

    `table` counts rows, with one line a topic and one column a label.
    """

    ami: float
    table: pd.DataFrame


def agreement(labels: ArrayLike, topic_ids: ArrayLike) -> Agreement:
    """Compare each row's topic with its own label. Rows that lack either (missing, blank or id < 0) are left out."""
    from sklearn.metrics import adjusted_mutual_info_score

    names = pd.Series(labels).astype("string").str.strip().fillna("").to_numpy(object)
    ids = pd.Series(topic_ids).astype("Int64").fillna(-1).to_numpy(int)
    both = (names != "") & (ids >= 0)
    if not both.any():
        raise UserError(f"None of the {len(ids):,} rows has both a label and a topic. Choose another column.")
    names, ids = names[both], ids[both]
    codes, distinct = pd.factorize(names)
    if len(distinct) > max(len(names) / 2, 20):
        raise UserError(
            f"That column has {len(distinct):,} different values in {len(names):,} rows, so it does not group them. "
            "Choose a column of categories."
        )
    table = pd.crosstab(pd.Series(ids, name="topic_id"), pd.Series(names, name="label"))
    return Agreement(float(adjusted_mutual_info_score(codes, ids)), table)
