"""UMAP (McInnes, Healy and Melville): a few coordinates that keep each point near its nearest neighbours.

The graph and the forces are the paper's. The descent differs: in an epoch each point moves only itself, against where
the others stood when the epoch began, so threads never meet and their number does not change the result.
"""

from functools import partial

import numpy as np
import scipy.sparse as sp
from threadpoolctl import threadpool_limits

from topicexplorer.compute import kernel, over_rows
from topicexplorer.models.nearest import neighbours
from topicexplorer.progress import Progress

NEIGHBOURS = 15
FEWEST_EPOCHS, MOST_EPOCHS, CHEAP_MOVES = 200, 500, 2_000_000
READABLE = 1.577, 0.895
"""The paper's a and b for a minimum distance of 0.1, which leaves room between the points of a map."""
PACKED = 1.933, 0.790
"""The same for a minimum distance of 0, which suits clustering."""
PUSHES_A_PULL = 5
MOST_PULLS = 32
STRANGERS = 32
SMOOTHING_STEPS = 20
_ONE = np.float32(127 << 23)


@kernel
def _power(base: np.float32, exponent: np.float32) -> np.float32:
    """`base ** exponent` to within 6%: a float's bits are nearly its logarithm. Unlike `pow`, this vectorises."""
    logarithm = np.float32(np.float32(base).view(np.int32)) - _ONE
    return np.int32(logarithm * exponent + _ONE).view(np.float32)


@kernel
def _pull(
    graph: tuple[np.ndarray, ...],
    before: np.ndarray,
    after: np.ndarray,
    constants: tuple[np.float32, ...],
    epoch: int,
    first: int,
    last: int,
) -> None:
    """Draw points (columns) towards their neighbours. An edge of weight w is used in that share of the epochs."""
    starts, others, weights = graph
    a, b, rate = constants
    due = np.empty(before.shape[1], np.uint32)
    for point in range(np.uint64(first), np.uint64(last)):
        count = np.uint32(0)
        for edge in range(starts[point], starts[point + np.uint64(1)]):
            due[count] = others[edge]
            count += np.uint32(np.uint16(epoch * np.int64(weights[edge]) + np.int64(edge) * 40503) < weights[edge])
        for other in due[:count]:
            squared = np.float32(1e-6)
            for axis in range(len(before)):
                squared += (before[axis, other] - after[axis, point]) ** 2
            curve = a * _power(squared, b)
            # Twice the gradient, because the paper moves both ends of an edge; but they stop where they meet.
            step = min(np.float32(4) * rate * b * curve / (squared + squared * curve), np.float32(0.5))
            for axis in range(len(before)):
                after[axis, point] += step * (before[axis, other] - after[axis, point])


@kernel
def _push(
    degrees: np.ndarray, strangers: np.ndarray, after: np.ndarray, constants: tuple[np.float32, ...], first: int
) -> None:
    """Drive points from `first` on away from a run of shuffled points each, all points of a run at once."""
    a, b, rate = constants
    size, limit = len(degrees), np.float32(4)
    force = np.empty(size, np.float32)
    for run in range(STRANGERS):
        force[:] = 1e-3
        for axis in range(len(after)):
            own, far = after[axis, first : first + size], strangers[axis, run : run + size]
            for i in range(size):
                force[i] += (own[i] - far[i]) ** 2
        for i in range(size):
            force[i] = (b + b) / (force[i] + force[i] * a * _power(force[i], b))
        for axis in range(len(after)):
            own, far = after[axis, first : first + size], strangers[axis, run : run + size]
            for i in range(size):
                own[i] += rate * degrees[i] * max(-limit, min(limit, force[i] * (own[i] - far[i])))


def edge_weights(cosines: np.ndarray) -> np.ndarray:
    """exp(−(distance − the row's smallest) / σ), with each row's σ set so that k − 1 weights sum to log2(k)."""
    distances = np.sqrt(np.maximum(1 - cosines, 0))
    gaps = np.ascontiguousarray((distances - distances[:, :1]).T)
    scale = gaps.mean(axis=0) + np.float32(1e-9)
    for step in 2.0 ** np.arange(1, -7, -1):
        too_wide = np.exp(-gaps / scale).sum(axis=0) > np.log2(len(gaps) + 1)
        scale *= np.where(too_wide, np.float32(np.exp(-step)), np.float32(np.exp(step)))
    return np.exp(-gaps / scale).T


def fuzzy_graph(points: np.ndarray, count: int, rng: np.random.Generator) -> sp.csr_matrix:
    """Symmetric weights between two or more distinct unit rows."""
    rows, cosines = neighbours(points, min(count, len(points)), rng)
    # A point is its own nearest neighbour, unless rounding ties it with others.
    itself = rows == np.arange(len(points))[:, None]
    itself[~itself.any(axis=1), -1] = True
    weights = edge_weights(cosines[~itself].reshape(len(points), -1))
    starts = np.arange(len(points) + 1) * weights.shape[1]
    directed = sp.csr_matrix((weights.ravel(), rows[~itself], starts), (len(points), len(points)))
    return directed + directed.T - directed.multiply(directed.T)


def _start(points: np.ndarray, graph: sp.csr_matrix, dimensions: int, rng: np.random.Generator) -> np.ndarray:
    """Principal components, averaged over the graph so that each cluster starts in one piece."""
    sample = points[:: len(points) // 4096 + 1]
    centred = sample - sample.mean(axis=0)
    with threadpool_limits(1, "blas"):
        axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :dimensions]
        positions = np.pad(points @ axes, ((0, 0), (0, dimensions - axes.shape[1])))
    degrees = np.asarray(graph.sum(axis=1))
    for _ in range(SMOOTHING_STEPS):
        positions = (graph @ positions + positions) / (degrees + 1)
    positions -= positions.mean(axis=0)
    positions *= 3 / (positions[:, 0].std() + 1e-12)
    return np.ascontiguousarray((positions + rng.normal(0, 0.01, positions.shape)).T, np.float32)


def umap(
    points: np.ndarray,
    graph: sp.csr_matrix,
    dimensions: int,
    curve: tuple[float, float],
    rng: np.random.Generator,
    progress: Progress,
) -> np.ndarray:
    """Float32 points x dimensions, for the `fuzzy_graph` of these points."""
    positions = _start(points, graph, dimensions, rng)
    edges = graph.indptr.astype(np.uint32), graph.indices.astype(np.uint32), (graph.data * 65535).astype(np.uint16)
    # Without a limit, a hub would be thrown off the map and drag its neighbours after it.
    degrees = np.minimum(np.asarray(graph.sum(axis=1), np.float32).ravel(), MOST_PULLS) * (PUSHES_A_PULL / STRANGERS)
    epochs = int(np.clip(CHEAP_MOVES // len(points), FEWEST_EPOCHS, MOST_EPOCHS))
    shuffled = np.resize(rng.permutation(len(points)), 2 * len(points) + STRANGERS)

    def move(epoch: int, before: np.ndarray, strangers: np.ndarray, first: int, last: int) -> None:
        constants = tuple(map(np.float32, [*curve, (1 - epoch / epochs) ** 2]))
        # Pushing comes last, or the pull towards unpushed neighbours would undo it.
        _pull(edges, before, positions, constants, epoch, first, last)
        _push(
            degrees[first:last],
            np.ascontiguousarray(strangers[:, first : last + STRANGERS]),
            positions,
            constants,
            first,
        )

    for epoch in range(epochs):
        progress(epoch / epochs)
        offset = rng.integers(len(points))
        strangers = positions.take(shuffled[offset : offset + len(points) + STRANGERS], axis=1)
        over_rows(partial(move, epoch, positions.copy(), strangers), graph.indptr, max(len(points) // 2048, 1))
    return np.ascontiguousarray(positions.T)
