import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.manifold import trustworthiness

from topicexplorer.explore.layout import label_positions, layout, place


def mixes(n, seed=0, k=8):
    rng = np.random.default_rng(seed)
    return (0.6 * np.eye(k)[np.arange(n) % k] + 0.4 * rng.dirichlet(np.full(k, 0.3), n)).astype(np.float32)


@pytest.fixture(scope="module")
def drawn():
    shares = mixes(1200)
    return shares, layout(shares)


def test_neighbours_on_the_map_are_neighbours_in_topic_space(drawn):
    assert drawn[1].dtype == np.float32
    assert trustworthiness(*drawn, n_neighbors=15) > 0.98


@pytest.mark.parametrize("k", [1, 2, 8])
@pytest.mark.parametrize("n", [0, 1, 2, 3, 4, 17])
def test_the_smallest_maps_are_finite(n, k):
    shares = mixes(n, k=k)
    positions = layout(shares)
    assert positions.shape == (n, 2)
    assert np.isfinite(positions).all()
    assert np.isfinite(place(mixes(3, 1, k), shares, positions)).all()
    assert len(label_positions(positions, np.zeros(n, int))) == min(n, 1)


def test_copies_share_a_position_and_an_isolated_document_stays_in_view():
    shares = np.pad(mixes(300), ((0, 1), (0, 1)))
    shares[-1, -1], shares[:200] = 1, shares[0]
    positions = layout(shares)
    assert (positions[:200] == positions[0]).all()
    assert np.ptp(positions, axis=0).max() < 2 * np.ptp(positions[:-1], axis=0).max()


def test_thousands_of_near_copies_do_not_break_the_search():
    shares = np.eye(3, dtype=np.float32)[np.arange(7000) % 3] + 1e-7 * mixes(7000, k=3)
    positions = layout(shares)
    closest = cdist(positions[:300], positions[300:]).argmin(axis=1)
    assert np.mean(closest % 3 == np.arange(300) % 3) > 0.95


def test_threads_and_row_order_do_not_change_the_map(monkeypatch):
    shares, results = mixes(6500), []
    for threads, step in ((1, 1), (3, -1)):
        monkeypatch.setattr("topicexplorer.compute.thread_count", lambda threads=threads: threads)
        results.append(layout(shares[::step])[::step])
    assert np.array_equal(*results)


def test_new_documents_land_among_their_kind_and_copies_on_their_originals(drawn):
    shares, positions = drawn
    new, before = mixes(200, seed=1), positions.copy()
    gaps = cdist(place(new, shares, positions), positions)
    assert np.array_equal(gaps.argmin(axis=1) % 8, new.argmax(axis=1))
    assert np.array_equal(place(shares[:20], shares, positions), before[:20])
    assert np.array_equal(positions, before)


def test_a_document_between_two_islands_lands_on_one():
    shares = np.float32([[0.9, 0.1], [0.91, 0.09], [0.1, 0.9], [0.09, 0.91]])
    positions = np.float32([[0, 0], [0, 1], [20, 0], [20, 1]])
    assert abs(place(np.float32([[0.5, 0.5]]), shares, positions)[0, 0] - 10) > 9


def test_a_label_sits_on_its_topics_larger_island():
    positions = np.random.default_rng(0).normal(0, 0.3, (1500, 2)).astype(np.float32)
    positions[:400] += 20
    positions[1000:] -= 10
    labels = label_positions(positions, np.repeat([7, 3], [1000, 500]))
    assert labels == {7: pytest.approx((0, 0), abs=0.3), 3: pytest.approx((-10, -10), abs=0.3)}
