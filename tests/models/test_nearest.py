import numpy as np

from topicexplorer.models import nearest


def clustered(n):
    rng = np.random.default_rng(0)
    return nearest.unit_rows(rng.normal(size=(20, 16))[rng.integers(20, size=n)] + rng.normal(0, 0.5, (n, 16)))


def test_exact_search_agrees_with_sorting():
    points = clustered(700)
    rows, cosines = nearest.nearest(points[:50], points, 9)
    assert np.array_equal(rows, np.argsort(-points[:50] @ points.T, axis=1)[:, :9])
    assert np.allclose(cosines, np.einsum("qd,qnd->qn", points[:50], points[rows]), atol=1e-6)


def test_approximate_search_finds_nearly_all_neighbours(monkeypatch):
    monkeypatch.setattr(nearest, "CANDIDATES", 500)
    points = clustered(4000)
    found, true = nearest.neighbours(points, 15, np.random.default_rng(0))[0], nearest.nearest(points, points, 15)[0]
    assert (found[:, :, None] == true[:, None, :]).any(axis=1).mean() > 0.95
