import numpy as np
import pytest
from scipy.spatial.distance import cosine, jensenshannon
from scipy.stats import entropy

from tests.support import planted
from topicexplorer.errors import UserError
from topicexplorer.explore.neighbours import DISTANCES, distances, nearest_words, word_topics

TEXTBOOK = {
    "hellinger": lambda row, target: np.sqrt(max(1 - np.sqrt(row * target).sum(), 0)),
    "jensen-shannon": lambda row, target: jensenshannon(row, target, base=2),
    "kl": lambda row, target: entropy(0.99 * target + 0.01 / len(row), 0.99 * row + 0.01 / len(row), base=2),
    "cosine": cosine,
}


@pytest.mark.parametrize("measure", DISTANCES)
def test_distances_match_the_textbook(measure):
    shares = np.random.default_rng(0).dirichlet(np.full(100, 0.05), 3000)
    found = distances(shares.astype(np.float32), shares[0], measure)
    assert found[::50] == pytest.approx([TEXTBOOK[measure](row, shares[0]) for row in shares[::50]], abs=2e-3)
    assert found.argmin() == 0


@pytest.mark.parametrize("measure", DISTANCES)
def test_a_document_with_no_topic_is_near_nothing(measure):
    shares = np.array([[1, 0], [0, 0], [0, 1], [0.4, 0]], np.float32)
    found = distances(shares, shares[0], measure)
    assert np.isinf(found).tolist() == [False, True, False, False]
    assert found[3] == pytest.approx(0, abs=1e-3)
    assert np.isinf(distances(shares, shares[1], measure)).all()
    assert np.isinf(distances(shares[:, :0], shares[0, :0], measure)).all()


def test_an_unknown_measure_lists_the_known():
    with pytest.raises(UserError, match="hellinger"):
        distances(np.eye(2), np.ones(2), "manhattan")


def test_a_words_topics_allow_for_their_sizes():
    topics = np.array([[0.5, 0.5, 0], [0.5, 0.5, 0]])
    assert word_topics(topics, np.array([30, 10]), 0).tolist() == [0.75, 0.25]
    assert word_topics(topics, np.array([30, 10]), 2).tolist() == [0, 0]
    assert not len(nearest_words(topics, np.array([30, 10]), 2, 5))


def test_nearest_words_share_the_topic():
    _, topics, shares = planted()
    word = topics[2].argmax()
    near = nearest_words(topics, shares.sum(axis=0), word, 10)
    assert len(near) == 10 and word not in near and set(near // 30) == {2}
