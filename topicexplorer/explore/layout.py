"""Where documents lie on the map: UMAP of their topic shares, by cosine.

Hellinger distance magnifies the smallest shares, which are mostly noise: its maps keep fewer true neighbours, even
when neighbours are judged by Hellinger distance.
"""

import numpy as np

from topicexplorer.models.manifold import NEIGHBOURS, READABLE, edge_weights, fuzzy_graph, umap
from topicexplorer.models.nearest import distinct_rows, nearest, unit_rows
from topicexplorer.progress import Progress, part, silent

STEPS = 256
SAME = 1e-6
"""A cosine this close to 1 means the same shares, but for rounding."""
LABEL_SAMPLE = 500
LABEL_RADIUS = 0.03
"""A topic's densest spot is judged over this share of the map's width."""


def _directions(shares: np.ndarray) -> np.ndarray:
    """Unit rows, rounded so that near copies, which float32 cosines cannot rank, become copies. NaN counts as 0."""
    return unit_rows(np.round(STEPS * unit_rows(np.fmax(shares, 0))))


def layout(shares: np.ndarray, seed: int = 0, progress: Progress = silent) -> np.ndarray:
    """Float32 documents x 2. Identical rows share one position, and the order of the rows does not matter."""
    points, copies = distinct_rows(_directions(shares))
    if len(points) < 2:
        return np.zeros((len(shares), 2), np.float32)
    progress(0)
    rng = np.random.default_rng(seed)
    # If every document were every other's neighbour, a small map would show no groups.
    graph = fuzzy_graph(points, int(np.clip(len(points) // 3, 3, NEIGHBOURS)), rng)
    return umap(points, graph, 2, READABLE, rng, part(progress, 0.3, 1))[copies]


def _spreads(spots: np.ndarray) -> np.ndarray:
    """Squared distances between all pairs of spots, which are the last two axes."""
    across, up = (spots[..., :, None, axis] - spots[..., None, :, axis] for axis in range(2))
    return across * across + up * up


def place(new_shares: np.ndarray, shares: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Float32 new documents x 2, on the map that has `shares` at `positions`. A copy lands on its original.

    A document goes among the largest group of its neighbours: their plain mean could lie in the gap between two.
    """
    if not len(shares) or not len(new_shares):
        return np.zeros((len(new_shares), 2), np.float32)
    rows, cosines = nearest(_directions(new_shares), _directions(shares), min(NEIGHBOURS - 1, len(shares)))
    weights, spots = edge_weights(cosines), positions[rows]
    support = weights[:, None, :] / (1 + _spreads(spots)) ** 2
    weights = support[np.arange(len(rows)), support.sum(axis=2).argmax(axis=1)]
    placed = np.einsum("dn,dna->da", weights, spots) / weights.sum(axis=1, keepdims=True)
    return np.where(cosines[:, :1] > 1 - SAME, spots[:, 0], placed).astype(np.float32)


def label_positions(positions: np.ndarray, leading_topic: np.ndarray) -> dict[int, tuple[float, float]]:
    """For each value in `leading_topic`, the position of its document that has most of the others close by."""
    if not len(positions):
        return {}
    radius = LABEL_RADIUS * np.ptp(positions, axis=0).max() + 1e-6
    leading_topic = np.asarray(leading_topic)
    labels = {}
    for topic in np.unique(leading_topic).tolist():
        spots = positions[leading_topic == topic]
        spots = spots[:: len(spots) // LABEL_SAMPLE + 1]
        x, y = spots[(1 / (1 + _spreads(spots / radius))).sum(axis=1).argmax()]
        labels[topic] = float(x), float(y)
    return labels
