"""Sort documents into named folders by their mix of topics."""

from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from topicexplorer.errors import UserError

SAMPLE = 20_000
"""Folders are learned from at most this many documents. Then every document goes to the nearest."""


def _names(mixes: np.ndarray, labels: Sequence[str]) -> list[str]:
    """Name each folder after its main topics, adding smaller ones and then a number until no two are alike."""
    names: list[str] = []
    for mix in mixes:
        order = np.argsort(-mix, kind="stable")[:3]
        main = int((mix[order[:2]] >= 0.5 * mix.max()).sum())
        most = max(main, int((mix[order] >= 0.05).sum()))
        options = [" + ".join(labels[topic] for topic in order[:length]) for length in range(main, most + 1)]
        options += [f"{options[0]} ({number})" for number in range(2, len(mixes) + 2)]
        names.append(next(name for name in options if name not in names))
    return names


def make_folders(shares: np.ndarray, labels: Sequence[str], n: int, seed: int = 0) -> tuple[np.ndarray, list[str]]:
    """Each document's folder (-1 if it has no topic) and the folders' names, largest first.

    This is k-means under the Hellinger distance. There are fewer than `n` folders if there are fewer distinct mixes.
    """
    from sklearn.cluster import KMeans

    if n < 1:
        raise UserError(f"The number of folders is {n}. It must be 1 or more.")
    folder = np.full(len(shares), -1, np.int32)
    sums = shares.sum(axis=1)
    rows = np.flatnonzero(sums > 0)
    if not len(rows):
        return folder, []
    points = np.sqrt(shares[rows] / sums[rows, None], dtype=np.float32)
    sample = points[np.random.default_rng(seed).permutation(len(rows))[:SAMPLE]]
    n = min(n, len(np.unique(sample.round(2), axis=0)))
    with threadpool_limits(1):  # Sums in one order, so that a seed gives the same folders on any machine.
        model = KMeans(n, n_init=3, random_state=seed).fit(sample)
        found = model.predict(points)
    sizes = np.bincount(found, minlength=n)
    order = np.argsort(-sizes, kind="stable")
    folder[rows] = np.argsort(order)[found]
    mixes = model.cluster_centers_[order[: np.count_nonzero(sizes)]] ** 2
    return folder, _names(mixes / mixes.sum(axis=1, keepdims=True), labels)
