"""Recommendations against EASE: how often an item hidden from a basket is among the first ten suggested."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks.harness import arguments, load, show, timed
from topicexplorer.explore.recommend import BasketIndex, Recommender
from topicexplorer.models.fold_in import fold_in
from topicexplorer.models.lda import LDA
from topicexplorer.text import TextSettings, count

Suggest = Callable[[np.ndarray], np.ndarray]
"""A basket's item ids to the ten suggested."""
PENALTIES = 10, 30, 100, 300, 1000, 3000
TRIALS = 3000


def groceries(corpora: Path) -> list[Sequence[str]]:
    return load(corpora, "groceries")["items"].tolist()


def wikipedia(corpora: Path) -> list[Sequence[str]]:
    """Long baskets over thousands of items: each article's distinct words, of the 4,000 commonest."""
    counter = CountVectorizer(stop_words="english", token_pattern=r"[^\W\d_]{3,}", binary=True, max_features=4000)
    return counter.inverse_transform(counter.fit_transform(load(corpora, "wikipedia").text))


CASES = {"groceries": (groceries, 5), "wikipedia": (wikipedia, 2)}


def top_ten(score: Callable[[np.ndarray], np.ndarray]) -> Suggest:
    def suggest(basket: np.ndarray) -> np.ndarray:
        scores = score(basket).astype(float)
        scores[basket] = -np.inf
        return np.argpartition(-scores, 10)[:10]

    return suggest


def ease(train: sp.csr_matrix, penalty: float) -> Suggest:
    """The paper's closed form, written here so that it shares no code with ours."""
    dense = train.toarray()
    inverse = np.linalg.inv(dense.T @ dense + penalty * np.eye(train.shape[1], dtype=np.float32))
    return top_ten(lambda basket: -inverse[basket].sum(axis=0) / np.diag(inverse))


def ours(train: sp.csr_matrix, seed: int) -> tuple[dict[str, Suggest], float]:
    """Our methods, and the seconds that the recommender took to build."""
    model = LDA(int(np.clip(round(train.shape[0] ** 0.5 / 2), 3, 30)), random_state=seed)
    shares, topics = model.fit_transform(train), model.components_
    seconds, whole = timed(lambda: Recommender(BasketIndex(train), topics, shares))
    without = Recommender(whole.index, topics[:0], shares[:, :0])

    def topical(basket: np.ndarray) -> np.ndarray:
        row = sp.csr_matrix(np.bincount(basket, minlength=train.shape[1]), dtype=np.float32)
        return (len(basket) * fold_in(row, topics, model.doc_topic_prior_)[0] + model.doc_topic_prior_) @ topics

    return {
        "topic space alone": top_ten(topical),
        "blend without topics": lambda basket: without.recommend(basket)["item"].to_numpy(),
        "whole blend": lambda basket: whole.recommend(basket)["item"].to_numpy(),
    }, seconds


def one_split(baskets: sp.csr_matrix, seed: int) -> dict[str, float]:
    """Train on four fifths. EASE gets whichever penalty does best on the test itself, which flatters it."""
    rng = np.random.default_rng(seed)
    test, train = (baskets[rows] for rows in np.split(rng.permutation(baskets.shape[0]), [baskets.shape[0] // 5]))
    usable = [row.indices for row in test if row.nnz > 1]
    trials = [rng.permutation(usable[turn % len(usable)]) for turn in range(TRIALS)]

    def hit_rate(suggest: Suggest) -> float:
        return float(np.mean([items[0] in suggest(items[1:]) for items in trials]))

    popularity = train.getnnz(axis=0)
    methods, seconds = ours(train, seed)
    return {
        "popularity": hit_rate(top_ten(lambda basket: popularity)),
        "EASE, best penalty": max(hit_rate(ease(train, penalty)) for penalty in PENALTIES),
        **{name: hit_rate(suggest) for name, suggest in methods.items()},
        "seconds to build": seconds,
    }


def main() -> None:
    options = arguments(__doc__, list(CASES))
    for name in options.cases:
        read, seeds = CASES[name]
        vocabulary, tokens = count(["\n".join(items) for items in read(options.corpora)], TextSettings(items=True))
        baskets = tokens.matrix(len(vocabulary.words)).sign()
        rows = [{"seed": seed, **one_split(baskets, seed)} for seed in range(seeds)]
        show(f"Recommendations on {name}: hit rate at 10", [*rows, {**pd.DataFrame(rows).mean(), "seed": "mean"}])


if __name__ == "__main__":
    main()
