"""The compiled steps of `moves.py`. They work on the tokens of one or two topics."""

import numpy as np

from topicexplorer.compute import kernel

POWER_STEPS = 10
DAMPING = 3
"""Added to lengths and frequencies, so that a few short documents or rare words cannot form an axis of their own."""


@kernel
def group(topics: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The tokens' positions, topic by topic. `starts` says where each topic's begin."""
    places, free = np.empty(len(topics), np.uint32), starts.copy()
    for token in range(len(topics)):
        places[free[topics[token]]] = token
        free[topics[token]] += 1
    return places


@kernel
def renumber(rows: np.ndarray, places: np.ndarray, width: int, n_rows: int) -> tuple[np.ndarray, int]:
    """The rows of the tokens at `places`, numbered from 0 as they appear, and how many there are."""
    numbers, out, count = np.zeros(n_rows, np.uint32), np.empty(len(places), np.uint32), 0
    for i in range(len(places)):
        row = rows[places[i]] // np.uint32(width)
        if not numbers[row]:
            count += 1
            numbers[row] = count
        out[i] = numbers[row] - 1
    return out, count


@kernel
def first_axis(docs: np.ndarray, words: np.ndarray, n_words: int, weights: np.ndarray, axis: np.ndarray) -> None:
    """Turn a random `axis` into the documents' centred scores on the first axis of a correspondence analysis."""
    lengths, frequencies = np.zeros(len(axis), np.float32), np.full(n_words, DAMPING, np.float32)
    for i in range(len(docs)):
        lengths[docs[i]] += weights[i]
        frequencies[words[i]] += weights[i]
    scores = np.empty(n_words, np.float32)
    for _ in range(POWER_STEPS):
        scores[:] = 0
        for i in range(len(docs)):
            scores[words[i]] += weights[i] * axis[docs[i]]
        for word in range(n_words):
            scores[word] /= frequencies[word]
        axis[:] = 0
        for i in range(len(docs)):
            axis[docs[i]] += weights[i] * scores[words[i]]
        total, weight = 0.0, 0.0
        for doc in range(len(axis)):
            axis[doc] /= lengths[doc] + DAMPING
            total += lengths[doc] * axis[doc]
            weight += lengths[doc]
        for doc in range(len(axis)):
            axis[doc] -= total / weight


@kernel
def apart(
    docs: np.ndarray,
    n_docs: int,
    words: np.ndarray,
    n_words: int,
    sides: np.ndarray,
    alphas: np.ndarray,
    beta: float,
    mass: float,
) -> tuple[float, float]:
    """The log odds of the tokens as two topics (`sides` is 0 or 1) against one, and the entropy of their sides."""
    in_doc, in_word, sizes = np.zeros((n_docs, 2), np.float32), np.zeros((n_words, 2), np.float32), np.zeros(2)
    odds, entropy = 0.0, 0.0
    for i in range(len(docs)):
        doc, word, side = docs[i], words[i], sides[i]
        chosen = (in_doc[doc, side] + alphas[side]) / (in_doc[doc, 0] + in_doc[doc, 1] + alphas[0] + alphas[1])
        as_one = (in_word[word, 0] + in_word[word, 1] + beta) / (i + mass)
        odds += np.log(np.float32(chosen * (in_word[word, side] + beta) / ((sizes[side] + mass) * as_one)))
        in_doc[doc, side] += 1
        in_word[word, side] += 1
        sizes[side] += 1
    step = 1 + len(docs) // 5000
    for i in range(0, len(docs), step):
        doc, word, side = docs[i], words[i], np.int64(sides[i])
        stay = (in_doc[doc, side] - 1 + alphas[side]) * (in_word[word, side] - 1 + beta) / (sizes[side] - 1 + mass)
        move = (in_doc[doc, 1 - side] + alphas[1 - side]) * (in_word[word, 1 - side] + beta) / (sizes[1 - side] + mass)
        entropy += step * (np.log(stay + move) - (stay * np.log(stay) + move * np.log(move)) / (stay + move))
    return odds, entropy
