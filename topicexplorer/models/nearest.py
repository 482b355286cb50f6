"""Nearest neighbours among rows of length 1, by blocked matrix products."""

import numpy as np
import scipy.sparse as sp
from threadpoolctl import threadpool_limits

from topicexplorer.compute import in_parallel, kernel

CANDIDATES = 3072
"""How many rows each row is compared with. More finds more of the true neighbours, in proportionally more time."""
CELL = 128
SCORES_A_BLOCK = 1 << 21
_STRIDE = 64


@kernel
def _keep_best(scores: np.ndarray, columns: np.ndarray, best: np.ndarray) -> None:
    """Each row's highest scores, in falling order, and their columns."""
    last = best.shape[1] - 1
    for row in range(len(scores)):
        best[row] = -2  # Below any cosine.
        for first in range(0, scores.shape[1], _STRIDE):
            run, floor = scores[row, first : first + _STRIDE], best[row, last]
            # Counting vectorises, and most runs have nothing to offer.
            better = np.int32(0)
            for i in range(len(run)):
                better = np.int32(better + (run[i] > floor))
            if not better:
                continue
            for i in range(len(run)):
                if run[i] > best[row, last]:
                    place = last
                    while place and best[row, place - 1] < run[i]:
                        best[row, place], columns[row, place] = best[row, place - 1], columns[row, place - 1]
                        place -= 1
                    best[row, place], columns[row, place] = run[i], first + i


def _search(queries: np.ndarray, points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    rows, cosines = np.zeros((len(queries), count), np.int32), np.empty((len(queries), count), np.float32)
    size = max(SCORES_A_BLOCK // len(points), 32)

    def work(task: int) -> None:
        block = slice(task * size, (task + 1) * size)
        _keep_best(queries[block] @ points.T, rows[block], cosines[block])

    in_parallel(work, -(-len(queries) // size))
    return rows, cosines


def nearest(queries: np.ndarray, points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each query, exactly: the rows of its `count` nearest points and their cosines, nearest first."""
    with threadpool_limits(1, "blas"):
        return _search(queries, points, count)


def unit_rows(matrix: np.ndarray) -> np.ndarray:
    """Float32 rows of length 1. A row of zeros stays as it is."""
    rows = np.ascontiguousarray(matrix, np.float32)
    return rows / np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), np.float32(1e-20))[:, None]


def distinct_rows(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The different rows of a contiguous matrix, and which of them each row is."""
    as_bytes = matrix.view(f"V{matrix.shape[1] * matrix.itemsize}").ravel()
    _, firsts, copies = np.unique(as_bytes, return_index=True, return_inverse=True)
    return matrix[firsts], copies


def membership(groups: np.ndarray, count: int) -> sp.csr_matrix:
    """Groups x rows, with a one where the row is in the group."""
    rows = np.arange(len(groups))
    return sp.csr_matrix((np.ones(len(rows), np.float32), (groups, rows)), (count, len(rows)))


def neighbours(points: np.ndarray, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Like `nearest(points, points, count)`, but approximate for many points.

    Two rounds of k-means cut the points into small cells. A cell is compared with the points nearest its centre.
    """
    if len(points) <= 2 * CANDIDATES:
        return nearest(points, points, count)
    rows, cosines = np.empty((len(points), count), np.int32), np.empty((len(points), count), np.float32)
    centres = points[rng.choice(len(points), len(points) // CELL, replace=False)]

    def work(task: int) -> None:
        for cell, closeness in enumerate(centres[task * 16 : (task + 1) * 16] @ points.T, task * 16):
            members = cells.indices[cells.indptr[cell] : cells.indptr[cell + 1]]
            closeness[members] = 2
            reach = min(CANDIDATES + len(members), len(points))
            candidates = np.argpartition(-closeness, reach - 1)[:reach].astype(np.int32)
            # With the members first, few later candidates displace anything.
            candidates = np.concatenate([members, candidates[closeness[candidates] < 2]])
            found, cosines[members] = _search(points[members], points[candidates], count)
            rows[members] = candidates[found]

    with threadpool_limits(1, "blas"):
        for _ in range(2):
            cells = membership(_search(points, centres, 1)[0].ravel(), len(centres))
            centres = unit_rows(cells @ points)
        in_parallel(work, -(-len(centres) // 16))
    return rows, cosines
