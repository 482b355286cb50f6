"""Group the entries of a suggestion box that say much the same thing.

A group means "same subject", never agreement. Groups grow by average linkage: two join only if their members are alike
on average, so a chain of small overlaps cannot gather unrelated entries. Entries are compared within blocks of like
entries, cut afresh a few times so that no border keeps two apart; the work grows in step with the collection.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from threadpoolctl import threadpool_limits

from topicexplorer.compute import in_parallel, kernel
from topicexplorer.progress import Progress, part, silent

BLOCK = 2000
ROUNDS = 4
"""More rounds, or larger blocks, miss fewer pairs in a collection that is larger than one block."""
WORDS_ALONE = (0.85, 0.15, 0.0, 0.5)
WITH_EMBEDDINGS = (0.2, 0.05, 0.75, 0.48)
"""The weights of words, topics and sentence vectors in the likeness of two entries, and the least for a group."""
RELATED = 0.6
"""Groups are related if they reach this share of the likeness that would have joined them."""
MOST_RELATED = 5


@dataclass(frozen=True)
class Ideas:
    group: np.ndarray
    """Each row's group, numbered from 0 with the largest first, or -1 for a row that stands alone."""
    representative: dict[int, int]
    """Each group's most central row."""
    related: dict[int, list[int]]
    """Each group's nearest groups, nearest first."""


@kernel
def _add_shared_words(
    starts: np.ndarray, words: np.ndarray, firsts: np.ndarray, rows: np.ndarray, weights: np.ndarray, out: np.ndarray
) -> None:
    """Add `words @ words.T` above the diagonal, given the matrix by row and by word, and mirror it below."""
    reached = firsts[:-1].copy()
    for row in range(len(out)):
        sums = out[row]
        for word in words[starts[row] : starts[row + 1]]:
            own = weights[reached[word]]
            reached[word] += 1
            for later in range(np.uint64(reached[word]), np.uint64(firsts[word + 1])):
                sums[np.uint32(rows[later])] += own * weights[later]
    for corner in range(0, len(out), 16):  # In strips, so that what is read across stays in the cache.
        for column in range(min(corner + 16, len(out))):
            for row in range(max(corner, column + 1), min(corner + 16, len(out))):
                out[row, column] = out[column, row]


@dataclass(frozen=True)
class _Vectors:
    """Rows with a sparse and a dense part. The dot product of two is their likeness."""

    words: sp.csr_matrix
    dense: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "_Vectors":
        return _Vectors(self.words[rows], self.dense[rows])

    def likeness(self) -> np.ndarray:
        likeness, by_word = self.dense @ self.dense.T, self.words.tocsc()
        _add_shared_words(
            self.words.indptr, self.words.indices, by_word.indptr, by_word.indices, by_word.data, likeness
        )
        np.fill_diagonal(likeness, -1)
        return likeness

    def means(self, group: np.ndarray, sizes: np.ndarray) -> "_Vectors":
        """Each group's mean, if each row stands for `sizes` entries. Two means' likeness is their entries' average."""
        weights = (sizes / np.bincount(group, sizes)[group]).astype(np.float32)
        mean = sp.csr_matrix((weights, (group, np.arange(len(group)))))
        return _Vectors(mean @ self.words, mean @ self.dense)

    def along(self, weights: np.ndarray) -> np.ndarray:
        """Each row's likeness to a weighted sum of the rows."""
        return self.words @ (self.words.T @ weights) + self.dense @ (weights @ self.dense)


def _by_block(vectors: _Vectors, rng: np.random.Generator, work: Callable[[np.ndarray, np.ndarray], None]) -> None:
    """Call `work(rows, likeness)` for blocks of like rows, on all cores.

    The rows are halved again and again, each time across a random direction in which they vary much.
    """
    noise = rng.standard_normal(len(vectors.dense), np.float32)

    def visit(rows: np.ndarray) -> None:
        block, side = vectors[rows], noise[: len(rows)]
        if len(rows) <= BLOCK:
            work(rows, block.likeness())
            return
        for _ in range(2):
            side = block.along(side - side.mean())
        del block
        halves = np.array_split(rows[np.argsort(side, kind="stable")], 2)
        in_parallel(lambda half: visit(halves[half]), 2)

    with threadpool_limits(1, "blas"):
        visit(np.arange(len(noise)))


@kernel
def _join(likeness: np.ndarray, sizes: np.ndarray, least: float) -> np.ndarray:
    """Average linkage down to `least`, by chains of nearest neighbours. Returns each row's group, named by a row."""
    n = len(sizes)
    group = np.arange(n)
    is_open = np.ones(n, np.bool_)
    chain = np.empty(n, np.int64)
    for start in range(n):
        length = 0
        while is_open[start]:
            if length == 0:
                chain[0], length = start, 1
            here = chain[length - 1]
            nearest = chain[length - 2] if length > 1 else here
            best = likeness[here, nearest]
            for other in range(n):
                if likeness[here, other] > best and is_open[other] and other != here:
                    nearest, best = other, likeness[here, other]
            if best < least or nearest == here:
                is_open[here] = False
                length -= 1
            elif length > 1 and nearest == chain[length - 2]:
                weight = sizes[here] / (sizes[here] + sizes[nearest])
                for other in range(n):
                    if is_open[other] and other != nearest:
                        likeness[nearest, other] += weight * (likeness[here, other] - likeness[nearest, other])
                        likeness[other, nearest] = likeness[nearest, other]
                    if group[other] == here:
                        group[other] = nearest
                sizes[nearest] += sizes[here]
                is_open[here] = False
                length -= 2
            else:
                chain[length] = nearest
                length += 1
    return group


def _describe(
    counts: sp.csr_matrix, shares: np.ndarray, embeddings: np.ndarray | None, weights: list[float]
) -> _Vectors:
    from sklearn.feature_extraction.text import TfidfTransformer

    words = TfidfTransformer(sublinear_tf=True).fit_transform(sp.csr_matrix(counts, dtype=np.float32))
    dense = [np.sqrt(weights[1] * shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-30))]
    if embeddings is not None:
        # What every entry shares (the town's name, the product) says nothing. A few entries cannot show what that is.
        own = embeddings - 0.8 * embeddings.sum(axis=0) / (len(embeddings) + 50)
        dense.append(weights[2] ** 0.5 * own / np.maximum(np.linalg.norm(own, axis=1, keepdims=True), 1e-9))
    return _Vectors(words * weights[0] ** 0.5, np.hstack(dense, dtype=np.float32))


def _round(
    vectors: _Vectors, sizes: np.ndarray, least: float, rng: np.random.Generator, progress: Progress
) -> np.ndarray:
    """Each row's group after joining within blocks, numbered from 0."""
    joined = np.full(len(sizes), -1)

    def join(rows: np.ndarray, likeness: np.ndarray) -> None:
        joined[rows] = rows[_join(likeness, sizes[rows], least)]
        progress(float(np.mean(joined >= 0)))

    _by_block(vectors, rng, join)
    return np.unique(joined, return_inverse=True)[1]


def _cluster(vectors: _Vectors, least: float, rng: np.random.Generator, progress: Progress) -> np.ndarray:
    group = np.arange(len(vectors.dense))
    sizes: np.ndarray = np.ones(len(group))
    for turn in range(ROUNDS):
        joined = _round(vectors, sizes, least, rng, part(progress, turn / (ROUNDS + 1), (turn + 1) / (ROUNDS + 1)))
        group, vectors, sizes = joined[group], vectors.means(joined, sizes), np.bincount(joined, sizes)
        if len(joined) <= BLOCK:
            break
    return group


def _related(centres: _Vectors, least: float, rng: np.random.Generator) -> dict[int, list[int]]:
    found: list[dict[int, float]] = [{} for _ in centres.dense]

    def note(rows: np.ndarray, likeness: np.ndarray) -> None:
        nearest = np.argpartition(-likeness, min(MOST_RELATED, len(rows) - 1), axis=1)[:, :MOST_RELATED]
        for group, others, alike in zip(rows, rows[nearest], np.take_along_axis(likeness, nearest, 1), strict=True):
            found[group].update(zip(others[alike >= least].tolist(), alike[alike >= least].tolist(), strict=True))

    for _ in range(1 if len(found) <= BLOCK else 2):
        _by_block(centres, rng, note)
    return {group: sorted(near, key=near.__getitem__, reverse=True)[:MOST_RELATED] for group, near in enumerate(found)}


def group_ideas(
    counts: sp.csr_matrix, shares: np.ndarray, embeddings: np.ndarray | None = None, progress: Progress = silent
) -> Ideas:
    """Group duplicate and overlapping entries. `embeddings`, one unit vector a row, also finds reworded ones.

    A row with no words stands alone.
    """
    group = np.full(counts.shape[0], -1, np.int32)
    rows = np.flatnonzero(np.diff(counts.indptr))
    if len(rows) < 2:
        return Ideas(group, {}, {})
    *weights, least = WORDS_ALONE if embeddings is None else WITH_EMBEDDINGS
    vectors = _describe(counts[rows], shares[rows], None if embeddings is None else embeddings[rows], weights)
    rng = np.random.default_rng(0)
    found = _cluster(vectors, least, rng, progress)
    sizes = np.bincount(found)
    together = sizes[found] > 1
    if not together.any():
        return Ideas(group, {}, {})
    rows, vectors = rows[together], vectors[together]
    group[rows] = found = np.argsort(np.argsort(-sizes, kind="stable"))[found[together]]

    centres = vectors.means(found, np.ones(len(found)))
    central = np.einsum("dk,dk->d", vectors.dense, centres.dense[found])
    entries = vectors.words.tocoo()
    shared = entries.data * np.asarray(centres.words[found[entries.row], entries.col]).ravel()
    order = np.lexsort((-(central + np.bincount(entries.row, shared, len(rows))).round(5), found))
    best = rows[order[np.unique(found[order], return_index=True)[1]]]
    return Ideas(group, dict(enumerate(best.tolist())), _related(centres, RELATED * least, rng))
