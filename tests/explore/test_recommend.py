import numpy as np
import pytest
import scipy.sparse as sp

from tests.support import planted
from topicexplorer.errors import UserError
from topicexplorer.explore import ease
from topicexplorer.explore.recommend import BasketIndex, Recommender


def random_baskets(rows, items):
    return sp.csr_matrix(np.random.default_rng(0).random((rows, items)) < 0.2, dtype=np.float32)


@pytest.mark.parametrize("method", [ease.ByItems, ease.ByBaskets])
def test_ease_is_a_ridge_regression_on_the_other_items(method):
    baskets = random_baskets(60, 40)
    weighted = ease._weighted(baskets).toarray()
    others, given = weighted[:, 1:], baskets[baskets[:, 0].toarray().ravel() == 0]
    slopes = np.linalg.solve(others.T @ others + 5 * np.eye(39), others.T @ weighted[:, 0])
    assert method(baskets, 5).scores(given)[:, 0] == pytest.approx(given[:, 1:] @ slopes, abs=2e-3)


def test_beyond_the_memory_limit_rare_items_are_still_suggested(monkeypatch):
    monkeypatch.setattr(ease, "LARGEST_SIDE", 20)
    baskets = random_baskets(300, 30).tolil()
    baskets[:, [0, 29]] = 0
    baskets[:100, 0] = baskets[:30, 29] = 1
    model = ease.fit_ease(baskets.tocsr(), 5)
    assert model.inverse.shape == (20, 20) and 29 in model.rare
    assert model.scores(sp.eye(1, 30, format="csr", dtype=np.float32))[0, 1:].argmax() == 28


def test_suggestions_come_from_the_baskets_topic_and_say_so():
    counts, topics, shares = planted(documents=1500, length=6)
    basket = np.argsort(-topics[3])[:2]
    table = Recommender(BasketIndex(counts), topics, shares).recommend([*basket, -1], n=8)
    assert set(table["item"] // 30) == set(table.topic) == {3}
    assert not set(basket) & set(table["item"])
    assert table.score.is_monotonic_decreasing and 0 < table.score.sum() <= 1


def test_items_never_bought_together_can_be_suggested():
    counts, topics, shares = planted(k=20, documents=2000, length=4, words_a_topic=8, mixing=0.01)
    first, second = np.argsort(-topics[0])[:2]
    apart = (counts[:, [first, second]].toarray() == 0).any(axis=1)
    assert second in Recommender(BasketIndex(counts[apart]), topics, shares[apart]).recommend([first])["item"].tolist()


def test_a_pair_that_topics_miss_is_found_and_the_index_outlives_the_topics():
    counts, topics, shares = planted(documents=1500, length=6)
    counts = counts.tolil()
    counts[:, [0, 149]] = 0
    counts[:80, [0, 149]] = 1
    index = BasketIndex(counts.tocsr())
    for k in (5, 1, 0):
        best = Recommender(index, topics[:k], shares[:, :k]).recommend([0], n=1)
        assert best["item"][0] == 149 and (best.topic[0] == -1) == (k == 0)


@pytest.mark.parametrize("baskets", [[[1, 1, 0]], [[1, 0, 0], [0, 1, 0]] * 5, [[3, 1, 0]] * 50 + [[0, 0, 0]]])
def test_tiny_collections(baskets):
    recommender = Recommender(
        BasketIndex(sp.csr_matrix(baskets)), np.array([[0.5, 0.5, 0]]), np.ones((len(baskets), 1))
    )
    assert recommender.recommend([0])[["item", "score"]].to_numpy().tolist() == [[1, 1]]
    assert recommender.recommend([0, 1]).empty
    with pytest.raises(UserError, match="None of these items"):
        recommender.recommend([-1])
