"""How topics relate: which use like words, and which turn up in the same documents."""

from dataclasses import dataclass

import numpy as np


def _apart(topics: np.ndarray) -> np.ndarray:
    """Topics x topics Hellinger distances."""
    roots = np.sqrt(topics, dtype=np.float64)
    apart = np.sqrt(np.maximum(1 - roots @ roots.T, 0))
    np.fill_diagonal(apart, 0)
    return apart


def topic_positions(topics: np.ndarray) -> np.ndarray:
    """Topics x 2, within -1 to 1: topics that use like words lie close together."""
    k = len(topics)
    # Topics are all nearly equally far apart, which would draw as a ring. A power brings out the differences.
    apart = _apart(topics) ** 4
    if k < 2 or apart.max() < 1e-9:
        return np.zeros((k, 2))
    centring = np.eye(k) - 1 / k
    values, vectors = np.linalg.eigh(-centring @ apart**2 @ centring / 2)
    points = vectors[:, :-3:-1] * np.sqrt(np.maximum(values[:-3:-1], 0))
    points *= np.where(points[np.abs(points).argmax(axis=0), [0, 1]] < 0, -1, 1)
    # Classical scaling heaps up the topics that its two axes miss. Stress majorisation (SMACOF) parts them.
    points += np.random.default_rng(0).normal(scale=1e-6, size=points.shape)
    for _ in range(100):
        pull = apart / np.maximum(np.hypot(*(axis[:, None] - axis for axis in points.T)), 1e-12)
        points = (pull.sum(axis=1)[:, None] * points - pull @ points) / k
    return points / np.abs(points).max()


@dataclass(frozen=True)
class Tree:
    """A dendrogram. The topic `order[i]` is drawn at place i, at distance 0."""

    order: np.ndarray
    linkage: np.ndarray
    """SciPy's linkage matrix."""
    places: np.ndarray
    distances: np.ndarray
    """With `places`, one line that draws the tree: for each join, the four corners of a bracket and then NaN."""


def topic_tree(topics: np.ndarray) -> Tree:
    """Join the topics step by step, those with the most alike words first."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    k = len(topics)
    if k < 2:
        return Tree(np.arange(k), np.empty((0, 4)), np.empty(0), np.empty(0))
    joins = linkage(_apart(topics)[np.triu_indices(k, 1)], "average", optimal_ordering=k <= 200)
    order, pairs = leaves_list(joins), joins[:, :2].astype(int)
    place = np.concatenate([np.argsort(order), np.zeros(k - 1)])
    for join, pair in enumerate(pairs):
        place[k + join] = place[pair].mean()
    height = np.concatenate([np.zeros(k), joins[:, 2]])
    heights = np.column_stack([height[pairs[:, 0]], joins[:, 2], joins[:, 2], height[pairs[:, 1]]])
    gaps = np.full(k - 1, np.nan)
    lines = (np.column_stack([corners, gaps]).ravel() for corners in (place[pairs.repeat(2, axis=1)], heights))
    return Tree(order, joins, *lines)


def together(shares: np.ndarray) -> np.ndarray:
    """Topics x topics, from -1 to 1: above 0 where two topics share documents more than chance would have it.

    Shares sum to 1, so even unrelated topics correlate negatively: under any Dirichlet with means m, by
    -√(mᵢmⱼ / (1 - mᵢ)(1 - mⱼ)). That baseline is moved to 0.
    """
    k = shares.shape[1]
    products, n = np.zeros((k, k)), 0
    for first in range(0, len(shares), 8192):
        block = shares[first : first + 8192].astype(np.float64)
        sums = block.sum(axis=1)
        block = block[sums > 0] / sums[sums > 0, None]
        products += block.T @ block
        n += len(block)
    means = products.sum(axis=1) / max(n, 1)
    covariance = products / max(n, 1) - np.outer(means, means)
    varies = np.diag(covariance) > 1e-12
    spread = np.sqrt(np.where(varies, np.diag(covariance), 1))
    odds = np.sqrt(means / np.maximum(1 - means, 1e-12))
    baseline = -np.outer(odds, odds)
    result = (covariance / np.outer(spread, spread) - baseline) / (1 - baseline) * np.outer(varies, varies)
    np.fill_diagonal(result, 1)
    return np.clip(result, -1, 1)
