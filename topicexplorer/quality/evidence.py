"""What the documents say about each topic's top words, gathered in one pass."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from topicexplorer.compute import kernel, over_rows
from topicexplorer.quality.weights import places_of_words

LENGTH_BANDS = 12
REPEATS = 4
"""Counts of a word in a document are told apart up to this many."""
MEMBER = 0.02
"""A document with less of a topic than this is not among its own."""


@dataclass(frozen=True)
class Evidence:
    """All arrays are topics x ranks, or topics x ranks x ranks. "Own" figures weight documents by their share."""

    correlation: np.ndarray
    """Between two words' (square-rooted) counts, among documents of similar length. The diagonal is 0."""
    own_together: np.ndarray
    """Own documents with both words, or on the diagonal with the one."""
    steadiness: np.ndarray
    """Among own documents with a word, the share that have it the same small number of times."""


@kernel
def _gather(
    starts: np.ndarray,
    words: np.ndarray,
    counts: np.ndarray,
    shares: np.ndarray,
    bands: np.ndarray,
    first: np.ndarray,
    topics: np.ndarray,
    ranks: np.ndarray,
    sums: np.ndarray,
    products: np.ndarray,
    own_together: np.ndarray,
    repeats: np.ndarray,
) -> None:
    n_topics, width = products.shape[:2]
    found = np.zeros(n_topics, np.int64)
    found_ranks, found_roots = np.empty((n_topics, width), np.int64), np.empty((n_topics, width))
    for doc in range(len(starts) - 1):
        found[:] = 0
        for i in range(starts[doc], starts[doc + 1]):
            for place in range(first[words[i]], first[words[i] + 1]):
                topic, rank, root = topics[place], ranks[place], np.sqrt(counts[i])
                share = shares[doc, topic] if shares[doc, topic] >= MEMBER else 0.0
                found_ranks[topic, found[topic]], found_roots[topic, found[topic]] = rank, root
                found[topic] += 1
                sums[topic, rank, bands[doc]] += root
                if counts[i] <= REPEATS:
                    repeats[topic, rank, int(counts[i])] += share
                for earlier in range(found[topic]):
                    products[topic, rank, found_ranks[topic, earlier]] += root * found_roots[topic, earlier]
                    own_together[topic, rank, found_ranks[topic, earlier]] += share


def gather(top: np.ndarray, counts: sp.csr_matrix, shares: np.ndarray, lengths: np.ndarray) -> Evidence:
    """`top` is topics x ranks, with -1 for a gap. `counts` and `shares` are float32, with no empty document."""
    n_topics, width = top.shape
    places = places_of_words(top, counts.shape[1])
    # Any two words go together in long documents, so each is compared with documents of its own length.
    n_bands = int(np.clip(len(lengths) // 50, 1, LENGTH_BANDS))
    by_rank = np.quantile(lengths, np.linspace(0, 1, n_bands + 1)[1:-1])
    by_size = np.geomspace(lengths.min(), lengths.max(), n_bands + 1)[1:-1]
    bands = np.searchsorted(np.union1d(by_rank, by_size), lengths)
    band_sizes = np.maximum(np.bincount(bands), 1)

    def work(first: int, last: int) -> list[np.ndarray]:
        totals = [np.zeros((n_topics, width, depth)) for depth in (len(band_sizes), width, width, REPEATS + 1)]
        rows = counts.indptr[first : last + 1], counts.indices, counts.data, shares[first:last], bands[first:last]
        _gather(*rows, *places, *totals)
        return totals

    sums, products, own, repeats = (
        np.sum(each, axis=0) for each in zip(*over_rows(work, counts.indptr, 4), strict=True)
    )
    apart = ~np.eye(width, dtype=bool)
    products, own = (each + each.swapaxes(1, 2) * apart for each in (products, own))
    covariance = products - (sums / band_sizes) @ sums.swapaxes(1, 2)
    spread = np.sqrt(np.maximum(covariance.diagonal(axis1=1, axis2=2), 1e-3))
    # At a fixed length words compete for room, which by itself makes common ones correlate negatively.
    room = np.sqrt(products.diagonal(axis1=1, axis2=2) / lengths.sum())
    return Evidence(
        (covariance / (spread[:, :, None] * spread[:, None, :]) + room[:, :, None] * room[:, None, :]) * apart,
        own,
        repeats.max(axis=2) / np.maximum(own.diagonal(axis1=1, axis2=2), 1e-30),
    )
