"""Infer documents' topics with the topics held fixed."""

import numpy as np
import scipy.sparse as sp

from topicexplorer.compute import kernel, over_rows
from topicexplorer.models.simd import add_scaled, dot, padded

PASSES = 30
SETTLED = 0.003
"""A document is done when a pass moves less than this share of its tokens."""


@kernel
def _fold_in(
    starts: np.ndarray,
    words: np.ndarray,
    counts: np.ndarray,
    word_topic: np.ndarray,
    prior: np.ndarray,
    out: np.ndarray,
) -> None:
    width = len(prior)
    weights = np.empty(width, np.float32)
    tokens = np.empty(width, np.float32)
    pull = np.empty((1, width), np.float32)
    for doc in range(len(out)):
        length = counts[starts[doc] : starts[doc + 1]].sum()
        for k in range(width):
            tokens[k] = 0
            weights[k] = prior[k] + length / np.float32(out.shape[1])
        for _ in range(PASSES):
            pull[:] = 0
            for i in range(starts[doc], starts[doc + 1]):
                add_scaled(pull, 0, word_topic, words[i], counts[i] / (dot(word_topic, words[i], weights) + 1e-30))
            moved = np.float32(0)
            for k in range(width):
                now = weights[k] * pull[0, k]
                moved += abs(now - tokens[k])
                tokens[k] = now
                # A token may not vote for itself: n²/(n + ½) is near n − ½ for a topic that the document
                # uses, and near 0 for one that it only brushes.
                weights[k] = prior[k] + now * now / (now + np.float32(0.5))
            if moved <= 2 * SETTLED * length:
                break
        for k in range(out.shape[1]):
            out[doc, k] = tokens[k]


def topic_tokens(counts: sp.csr_matrix, topics: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Documents x topics: how many of each document's tokens each topic explains.

    `topics` (φ) is topics x words and `prior` (α) has one weight a topic.
    """
    word_topic, padded_prior = padded(topics.T), padded(prior[None])[0]
    out = np.empty((counts.shape[0], len(topics)), np.float32)

    def work(first: int, last: int) -> None:
        starts = counts.indptr[first : last + 1]
        _fold_in(starts, counts.indices, counts.data, word_topic, padded_prior, out[first:last])

    over_rows(work, counts.indptr)
    return out


def normalised(weights: np.ndarray) -> np.ndarray:
    """Float32 rows that sum to 1. A row of zeros becomes uniform."""
    lifted = np.add(weights, 1e-30, dtype=np.float32, order="C")
    lifted /= lifted.sum(axis=-1, keepdims=True)
    return lifted


def sharpened(counts: np.ndarray, tilt: float) -> np.ndarray:
    """Topics x words, with each word's total moved a little towards the topics that have most of it."""
    totals = counts.sum(axis=0) + np.float32(1e-9)
    tilted = counts * np.maximum(counts / totals, np.float32(0.05)) ** np.float32(tilt)
    return tilted * (totals / (tilted.sum(axis=0) + np.float32(1e-9)))


def fold_in(counts: sp.csr_matrix, topics: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Documents x topics (θ): the share of each document's tokens that each topic explains.

    A document with no words gets the prior's mean.
    """
    tokens = topic_tokens(counts, topics, prior)
    tokens[np.diff(counts.indptr) == 0] = prior
    return normalised(tokens)
