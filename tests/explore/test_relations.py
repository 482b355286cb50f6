import numpy as np
import pytest
from scipy.cluster.hierarchy import dendrogram
from scipy.spatial.distance import pdist, squareform

from topicexplorer.explore.relations import together, topic_positions, topic_tree


def paired_topics(k):
    """Topics i and i + k / 2 have half their words in common."""
    return np.hstack([np.eye(k), np.tile(np.eye(k // 2), (2, 1))]) / 2


def test_like_topics_lie_together_but_not_on_one_spot():
    apart = squareform(pdist(topic_positions(paired_topics(8)))) + 9 * np.eye(8)
    assert apart.argmin(axis=1).tolist() == [4, 5, 6, 7, 0, 1, 2, 3]
    assert apart.min() > 0.05


def test_the_tree_joins_like_topics_and_draws_as_scipy_would():
    tree = topic_tree(paired_topics(8))
    assert (tree.order[::2] % 4 == tree.order[1::2] % 4).all()
    assert np.isnan(tree.places[4::5]).all()
    drawn = dendrogram(tree.linkage, no_plot=True)
    assert sorted((10 * tree.places + 5).reshape(-1, 5)[:, :4].tolist()) == sorted(drawn["icoord"])
    assert sorted(tree.distances.reshape(-1, 5)[:, :4].tolist()) == sorted(drawn["dcoord"])


def test_unrelated_topics_score_zero_and_companions_more():
    rng = np.random.default_rng(0)
    shares = rng.dirichlet([2, 0.5, 0.1], 20_000)
    assert together(shares) == pytest.approx(np.eye(3), abs=0.03)
    halves = np.column_stack([shares[:, 0], shares[:, 2], shares[:, 1, None] * rng.dirichlet([5, 5], 20_000)])
    found = together(np.vstack([halves, np.zeros((9000, 4))]))
    assert found[2, 3] > 0.6 and abs(found[0, 1]) < 0.03


@pytest.mark.parametrize("k", [0, 1, 2, 3])
@pytest.mark.parametrize("alike", [False, True])
def test_few_or_identical_topics(k, alike):
    topics = np.full((k, 4), 0.25) if alike else np.eye(4)[:k]
    assert topic_positions(topics).shape == (k, 2) and np.isfinite(topic_positions(topics)).all()
    assert sorted(topic_tree(topics).order) == list(range(k))
    assert together(topics.T) == pytest.approx(np.eye(k), abs=1e-6)
