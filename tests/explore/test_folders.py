import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from tests.support import planted
from topicexplorer.errors import UserError
from topicexplorer.explore.folders import make_folders


def test_folders_follow_the_topics_largest_first():
    shares = planted(mixing=0.03)[2]
    shares[0] = 0
    folder, names = make_folders(shares, list("ABCDE"), 5)
    assert folder[0] == -1 and sorted(names) == list("ABCDE")
    assert adjusted_rand_score(folder[1:], shares[1:].argmax(axis=1)) > 0.9
    assert names[folder[shares[:, 3].argmax()]] == "D"
    assert (np.diff(np.bincount(folder[1:])) <= 0).all()
    assert (make_folders(shares, list("ABCDE"), 5)[0] == folder).all()


def test_names_are_distinct_even_when_labels_are_not():
    _, names = make_folders(planted(k=3)[2], ["Same"] * 3, 15)
    assert len(set(names)) == 15


def test_there_are_no_more_folders_than_mixes():
    folder, names = make_folders(np.array([[1, 0], [0.5, 0.5], [1, 0]]), ["A", "B"], 8)
    assert folder.tolist() == [0, 1, 0] and names == ["A", "A + B"]
    assert make_folders(np.zeros((3, 0)), [], 2)[1] == []
    with pytest.raises(UserError, match="is 0"):
        make_folders(np.eye(2), ["A", "B"], 0)
