"""With the topics held fixed: infer documents' shares, and predict their words."""

import numpy as np
import scipy.sparse as sp

from topicexplorer.compute import kernel, over_rows
from topicexplorer.models.simd import add_scaled, aligned_zeros, dot, padded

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
    scratch: np.ndarray,
    out: np.ndarray,
) -> None:
    """`scratch` has six aligned rows. Four take turns to add up the words' pull, so no sum waits for the last."""
    width, pull, weights, tokens = len(prior), scratch[:4], scratch[4], scratch[5]
    scales = np.empty(starts[-1] - starts[0], np.float32)
    for doc in range(len(out)):
        own, uses = words[starts[doc] : starts[doc + 1]], counts[starts[doc] : starts[doc + 1]]
        length = uses.sum()
        for k in range(width):
            tokens[k] = 0
            weights[k] = prior[k] + length / np.float32(out.shape[1])
        for _ in range(PASSES):
            pull[:] = 0
            for i in range(len(own)):
                scales[i] = dot(word_topic, own[i], weights)
            for i in range(len(own)):
                scales[i] = uses[i] / (scales[i] + np.float32(1e-30))
            for i in range(len(own)):
                add_scaled(pull, i & 3, word_topic, own[i], scales[i])
            moved = np.float32(0)
            for k in range(width):
                now = weights[k] * (pull[0, k] + pull[1, k] + pull[2, k] + pull[3, k])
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
        starts, scratch = counts.indptr[first : last + 1], aligned_zeros(6, len(padded_prior), np.float32)
        _fold_in(starts, counts.indices, counts.data, word_topic, padded_prior, scratch, out[first:last])

    over_rows(work, counts.indptr)
    return out


@kernel
def _predict(
    starts: np.ndarray, words: np.ndarray, shares: np.ndarray, word_topic: np.ndarray, out: np.ndarray
) -> None:
    for doc in range(len(shares)):
        mix = shares[doc]
        for i in range(starts[doc], starts[doc + 1]):
            out[i] = dot(word_topic, words[i], mix)


def predicted(counts: sp.csr_matrix, shares: np.ndarray, topics: np.ndarray) -> np.ndarray:
    """`shares @ topics` at the stored counts only: the probability of each word in its document."""
    mixes, word_topic, out = padded(shares), padded(topics.T), np.empty(counts.nnz, np.float32)
    starts, words = (each.astype(np.int32, copy=False) for each in (counts.indptr, counts.indices))
    over_rows(lambda a, b: _predict(starts[a : b + 1], words, mixes[a:b], word_topic, out), starts)
    return out


def normalised(weights: np.ndarray) -> np.ndarray:
    """Float32 rows that sum to 1. A row of zeros becomes uniform."""
    lifted = np.add(weights, 1e-30, dtype=np.float32, order="C")
    lifted /= lifted.sum(axis=-1, keepdims=True)
    return lifted


def as_distributions(weights: np.ndarray, signed: bool = False) -> np.ndarray:
    """Rows that sum to 1, or to 0 where they are empty. Signed weights count by their squares."""
    return normalised(np.square(weights) if signed else weights) * weights.any(axis=-1, keepdims=True)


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
