import numpy as np
import pytest
import scipy.sparse as sp
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import adjusted_rand_score

from topicexplorer.explore import ideas
from topicexplorer.explore.ideas import group_ideas


def grouping(texts, embeddings=None):
    return group_ideas(CountVectorizer().fit_transform(texts), np.ones((len(texts), 1)), embeddings)


def test_duplicates_are_grouped_largest_first_around_the_central_one():
    texts = ["dog park", "dog park", "bike lanes downtown", "bike lanes", "safer bike lanes", "lower taxes", "", ""]
    found = grouping(texts)
    assert found.group.tolist() == [1, 1, 0, 0, 0, -1, -1, -1]
    assert found.representative == {0: 3, 1: 0}


def test_overlapping_groups_are_related():
    found = grouping(["faster internet service"] * 3 + ["cheaper internet cable"] * 2 + ["dog park"] * 2)
    assert found.related == {0: [1], 1: [0], 2: []}


def test_a_chain_of_overlaps_makes_no_giant_group():
    found = grouping([" ".join(f"w{first + n}" for n in range(5)) for first in range(300)])
    assert 2 <= np.bincount(found.group[found.group >= 0]).max() <= 8


def test_embeddings_find_reworded_entries():
    texts = ["legalise cannabis", "allow marijuana", "dog park", "lower taxes"]
    assert (grouping(texts).group == -1).all()
    assert grouping(texts, np.eye(3, dtype=np.float32)[[0, 0, 1, 2]]).group.tolist() == [0, 0, -1, -1]


def test_joining_is_average_linkage():
    points = np.random.default_rng(0).normal(size=(200, 6))
    likeness = np.corrcoef(points)
    expected = fcluster(linkage(squareform(1 - likeness, checks=False), "average"), 0.4, "distance")
    np.fill_diagonal(likeness, -1)
    assert adjusted_rand_score(ideas._join(likeness.astype(np.float32), np.ones(200), 0.6), expected) == 1


def test_blocks_miss_few_duplicates(monkeypatch):
    monkeypatch.setattr(ideas, "BLOCK", 100)
    rng = np.random.default_rng(0)
    truth = rng.permutation(np.concatenate([np.arange(300).repeat(3), np.full(400, 300)]))
    stray_words = (rng.random((1300, 900)) < 0.001) & (truth < 300)[:, None]
    counts = (rng.random((301, 900)) < 0.01)[truth] | stray_words
    found = group_ideas(sp.csr_matrix(counts), np.ones((1300, 1)))
    assert set(found.group[truth == 300]) == {0}
    assert len(found.representative) < 315 and (found.group == -1).mean() < 0.04
    assert all(found.group[row] == group for group, row in found.representative.items())


@pytest.mark.parametrize(("rows", "expected"), [(0, []), (1, [-1]), (200, [0] * 200)])
def test_no_one_or_identical_rows(rows, expected):
    assert group_ideas(sp.csr_matrix(np.ones((rows, 2))), np.ones((rows, 0))).group.tolist() == expected
