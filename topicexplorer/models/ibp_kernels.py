"""The compiled steps of the sampler in `ibp_sampler.py`."""

from typing import NamedTuple

import numpy as np

from topicexplorer.compute import kernel
from topicexplorer.models.simd import prefetch

_RUN = 8
_FEWEST_SWEEPS, _MOST_SWEEPS, _FEWEST_DRAWS = 16, 100, 600
"""A new document gets more sweeps if it is short, since each then says less and costs less."""


class Side(NamedTuple):
    """The documents' or the words' half of the state, with its mask summed out.

    An entry with tokens weighs count + `prior`. One without weighs `prior` times the chance that its mask is on, whose
    odds are its row's times its topic's. Topics are padded to whole vectors, with odds of 0.
    """

    rows: np.ndarray  # Each token's document, or word.
    counts: np.ndarray  # Rows x topics.
    row_odds: np.ndarray
    topic_odds: np.ndarray
    prior: np.float32


@kernel
def _chance(odds: np.float32) -> np.float32:
    return odds / (np.float32(1) + odds)


@kernel
def _weight(count: np.float32, odds: np.float32, prior: np.float32) -> np.float32:
    return count + prior * max(_chance(odds), min(count, np.float32(1)))


@kernel
def _uniform(key: np.uint32) -> np.float32:
    """A hash of the key, in [0, 1). With no state to carry, loops over it vectorise."""
    key = np.uint32(np.uint32(key) * np.uint32(0x9E3779B1))
    key = np.uint32((key ^ (key >> np.uint32(16))) * np.uint32(0x85EBCA6B))
    key = np.uint32((key ^ (key >> np.uint32(13))) * np.uint32(0xC2B2AE35))
    return np.float32(np.int32(key >> np.uint32(8))) * np.float32(2.0**-24)


@kernel
def _find(weights: np.ndarray, rest: np.float32, otherwise: np.uint64) -> np.uint64:
    """Where the running sum of the weights passes `rest`, skipping ahead a run at a time."""
    for run in range(np.uint64(len(weights) // _RUN)):
        first, total = run * np.uint64(_RUN), np.float32(0)
        for step in range(_RUN):
            total += weights[first + np.uint64(step)]
        if rest < total:
            found = first
            for step in range(_RUN - 1):
                rest -= weights[first + np.uint64(step)]
                found += np.uint64(rest >= 0)
            return found if weights[found] > 0 else otherwise
        rest -= total
    return otherwise


@kernel
def first_topics(
    docs: Side, words: Side, shares: np.ndarray, word_topic: np.ndarray, topics: np.ndarray, seed: np.uint32
) -> None:
    """Draw each token's topic from another model's θ and φ (both padded), and count it."""
    weights = np.empty(shares.shape[1], np.float32)
    for token in range(len(topics)):
        doc, word, total = docs.rows[token], words.rows[token], np.float32(0)
        for k in range(len(weights)):
            weights[k] = shares[doc, k] * word_topic[word, k]
            total += weights[k]
        topics[token] = topic = _find(weights, total * _uniform(np.uint32(seed + token)), np.uint64(0))
        docs.counts[doc, topic] += 1
        words.counts[word, topic] += 1


@kernel
def _scale(size: np.int32, occupied: np.float32, vacant: np.float32) -> np.float32:
    return occupied / np.float32(size) if size > 0 else vacant


@kernel
def redraw(
    docs: Side,
    words: Side,
    topics: np.ndarray,
    span: np.ndarray,
    sizes: np.ndarray,
    scales: tuple[np.ndarray, np.ndarray],
    seed: np.uint32,
) -> None:
    """Redraw the tokens from `span[0]` to `span[1]`, which are in order of document, keeping `sizes` (n_k) up to date.

    A topic's third factor (L) is `scales[0]` over its size, or `scales[1]` if it has no tokens.
    """
    width, one = len(sizes), np.float32(1)
    occupied, vacant = scales
    by_word, word_odds, beta = words.counts, words.topic_odds, words.prior
    flat, final = by_word.reshape(-1), np.uint64(len(topics) - 1)
    weights, in_doc = np.empty(width, np.float32), np.empty(width, np.float32)
    current = np.uint32(len(docs.counts))
    for token in range(np.uint64(span[0]), np.uint64(span[1])):
        doc, word, old = docs.rows[token], words.rows[token], np.uint64(topics[token])
        doc_odds, odds = docs.row_odds[doc], words.row_odds[word]
        soon = np.int64(words.rows[min(token + np.uint64(4), final)]) * width
        for line in range(0, width, 16):
            prefetch(flat, soon + line)
        if doc != current:
            current = doc
            for k in range(width):
                in_doc[k] = _weight(docs.counts[doc, k], doc_odds * docs.topic_odds[k], docs.prior)
                in_doc[k] *= _scale(sizes[k], occupied[k], vacant[k])
        # The token's own topic is weighed apart, so that the counts are written only if it moves.
        total = np.float32(0)
        for k in range(width):
            weight = in_doc[k] * _weight(by_word[word, k], odds * word_odds[k], beta)
            weights[k] = weight = weight if np.int32(k) != np.int32(old) else np.float32(0)
            total += weight
        without = _weight(docs.counts[doc, old] - one, doc_odds * docs.topic_odds[old], docs.prior)
        without *= _scale(np.int32(sizes[old] - 1), occupied[old], vacant[old])
        own = without * _weight(by_word[word, old] - one, odds * word_odds[old], beta)
        rest = (total + own) * _uniform(np.uint32(seed + token))
        if rest >= total:
            continue
        topics[token] = new = _find(weights, rest, old)
        for topic, step in ((old, -one), (new, one)):
            docs.counts[doc, topic] += step
            by_word[word, topic] += step
            sizes[topic] += np.int32(step)
        in_doc[old] = without
        in_doc[new] = _weight(docs.counts[doc, new], doc_odds, docs.prior) * occupied[new] / np.float32(sizes[new])


@kernel
def draw_mask(side: Side, first: int, last: int, row_sums: np.ndarray, seed: np.uint32) -> np.ndarray:
    """Draw these rows of the mask, keeping only its sums. Returns those of the topics."""
    counts, topic_odds = side.counts, side.topic_odds
    topic_sums = np.zeros(len(topic_odds), np.int32)
    for row in range(np.uint64(first), np.uint64(last)):
        key, odds, total = np.uint32(seed + row * np.uint64(len(topic_odds))), side.row_odds[row], np.int32(0)
        for k in range(len(topic_odds)):
            on = np.int32(_uniform(np.uint32(key + k)) < counts[row, k] + _chance(odds * topic_odds[k]))
            topic_sums[k] += on
            total = np.int32(total + on)
        row_sums[row] = total
    return topic_sums


@kernel
def add_weights(side: Side, first: int, last: int, total: np.ndarray) -> None:
    counts, topic_odds = side.counts, side.topic_odds
    for row in range(np.uint64(first), np.uint64(last)):
        odds = side.row_odds[row]
        for k in range(len(topic_odds)):
            total[row, k] += _weight(counts[row, k], odds * topic_odds[k], side.prior)


@kernel
def infer(
    starts: np.ndarray,
    words: np.ndarray,
    repeats: np.ndarray,
    word_topic: np.ndarray,
    odds: np.ndarray,
    alpha: np.float32,
    tokens: np.ndarray,
) -> None:
    """Sample documents against fixed topics. `odds` and `tokens` are documents x topics (padded).

    `tokens` comes in as a first guess at each topic's tokens, and leaves as their average, or as 0 for a topic that the
    document used in under half of the sweeps. Every document has the same random numbers, so its place does not matter.
    """
    width, one = word_topic.shape[1], np.float32(1)
    weights, in_doc, counts, used = np.empty((4, width), np.float32)
    for doc in range(len(tokens)):
        length = repeats[starts[doc] : starts[doc + 1]].sum()
        sweeps = min(max(_FEWEST_DRAWS // max(length, 1), _FEWEST_SWEEPS), _MOST_SWEEPS)
        topics, key = np.empty(length, np.uint16), np.uint32(1)
        for k in range(width):
            in_doc[k], tokens[doc, k], counts[k], used[k] = tokens[doc, k] + np.float32(1e-6), 0, 0, 0
        for sweep in range(sweeps + 1):
            token = 0
            for entry in range(starts[doc], starts[doc + 1]):
                word = np.uint32(words[entry])
                for _ in range(repeats[entry]):
                    if sweep:
                        old = topics[token]
                        counts[old] -= one
                        in_doc[old] = _weight(counts[old], odds[doc, old], alpha)
                    total = np.float32(0)
                    for k in range(width):
                        weights[k] = in_doc[k] * word_topic[word, k]
                        total += weights[k]
                    for k in range(width):
                        tokens[doc, k] += weights[k] / total
                    key = np.uint32(key + 1)
                    topics[token] = new = _find(weights, total * _uniform(key), np.uint64(0))
                    counts[new] += one
                    if sweep:
                        in_doc[new] = counts[new] + alpha
                    token += 1
            for k in range(width):
                in_doc[k] = _weight(counts[k], odds[doc, k], alpha)
                used[k] += min(counts[k], one)
        enough = min(np.float32(sweeps / 2), used.max())
        for k in range(width):
            tokens[doc, k] *= np.float32(used[k] >= enough)
