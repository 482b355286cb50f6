import numpy as np
import pytest

from tests.support import planted
from topicexplorer.models import LDA, NMF
from topicexplorer.quality import match_topics, stability

COUNTS, TOPICS, SHARES = planted(6, 600, mixing=0.05)


def sure(matching):
    return {pair.old: pair.new for pair in matching.pairs if pair.sure}


def test_a_reordering_is_undone():
    order = np.array([3, 0, 5, 1, 2, 4])
    matching = match_topics(TOPICS, TOPICS[order], SHARES, SHARES[:, order])
    assert sure(matching) == {old: new for new, old in enumerate(order)}
    assert (matching.splits, matching.vanished, matching.new) == ({}, [], [])


def test_a_label_does_not_move_to_the_only_topic_left():
    matching = match_topics(TOPICS[:5], TOPICS[1:], SHARES[:, :5], SHARES[:, 1:])
    assert sure(matching) == {1: 0, 2: 1, 3: 2, 4: 3}
    assert (matching.vanished, matching.new) == ([0], [4])


def joined(n):
    return np.vstack([TOPICS[:n].mean(axis=0), TOPICS[n:]]), np.c_[SHARES[:, :n].sum(axis=1), SHARES[:, n:]]


def test_a_split_is_reported():
    topics, shares = joined(2)
    matching = match_topics(topics, TOPICS, shares, SHARES)
    assert {old: set(new) for old, new in matching.splits.items()} == {0: {0, 1}}
    assert len(matching.new) == 1


@pytest.mark.parametrize("n", [2, 3])
def test_one_subjects_label_is_not_surely_that_of_several(n):
    topics, shares = joined(n)
    matching = match_topics(TOPICS, topics, SHARES, shares)
    assert sure(matching) == {old: old - n + 1 for old in range(n, 6)}
    assert len(matching.vanished) == n - 1


def test_subjects_are_followed_from_lda_to_nmf():
    old, new = LDA(6, random_state=0).fit(COUNTS), NMF(7, random_state=1).fit(COUNTS)
    pairs = sure(match_topics(old.components_, new.components_, old.transform(COUNTS), new.transform(COUNTS)))
    assert len(pairs) >= 5
    for i, j in pairs.items():
        assert (TOPICS @ old.components_[i]).argmax() == (TOPICS @ new.components_[j]).argmax()


def test_nothing_to_match():
    assert match_topics(TOPICS[:0], TOPICS, SHARES[:, :0], SHARES).new == list(range(6))


def test_stability_is_the_share_of_refits_with_the_topic():
    np.testing.assert_array_equal(
        stability(TOPICS[:3], [TOPICS[::-1], TOPICS[1:], TOPICS[2:], TOPICS[2:]]), [0.25, 0.5, 1]
    )
    assert sorted(stability(TOPICS[[0, 0]], [TOPICS])) == [0, 1]
    assert np.isnan(stability(TOPICS, [])).all()
