"""The compiled steps of the collapsed Gibbs sampler in `gibbs.py`."""

from typing import NamedTuple

import numpy as np

from topicexplorer.compute import kernel
from topicexplorer.models.simd import atomic_add, best_sum, prefetch

SCALE = 256
"""Logarithms are stored as int16, in steps of 1/SCALE."""
LANES = 16
AHEAD = 20
"""A token's rows start loading this many tokens before its turn. Otherwise half the time is spent waiting for them."""
NOISE_WINDOW = 4096
_LOG_BITS = 15
_FLOAT_STEPS = ((np.arange(1 << 16, dtype=np.uint32) << _LOG_BITS) + (1 << _LOG_BITS - 1)).view(np.float32)
LOGS = np.round(SCALE * np.log(np.clip(_FLOAT_STEPS[:-256], 1e-9, 1e12))).astype(np.int16)
"""The scaled logarithm of a float32, looked up by its leading bits."""


class Side(NamedTuple):
    """The documents' or the words' half of the state. Its tables are rows x topics, flattened."""

    rows: np.ndarray  # Where each token's row starts.
    counts: np.ndarray
    logs: np.ndarray  # The scaled logarithm of count plus prior.
    prior: np.ndarray  # One weight a topic.


@kernel
def arrange(
    starts: np.ndarray, docs: np.ndarray, counts: np.ndarray, doc_cell: np.ndarray, word_cell: np.ndarray, n_cells: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Lay out a CSC matrix's tokens cell by cell.

    Returns the cells' starts, and each token's document, word, and 1/√(that word's count in that document).
    A cell is dealt into LANES interleaved runs, so that neighbouring tokens are different words.
    """
    cells = np.zeros(n_cells + 1, np.int64)
    for word in range(len(word_cell)):
        for i in range(starts[word], starts[word + 1]):
            cells[doc_cell[docs[i]] + word_cell[word] + 1] += counts[i]
    for cell in range(n_cells):
        cells[cell + 1] += cells[cell]
    token_docs, token_words = np.empty(cells[-1], np.uint32), np.empty(cells[-1], np.uint32)
    damped = np.empty(cells[-1], np.float32)
    lane, place = cells[:-1].copy(), cells[:-1].copy()
    for word in range(len(word_cell)):
        for i in range(starts[word], starts[word + 1]):
            cell = doc_cell[docs[i]] + word_cell[word]
            for _ in range(counts[i]):
                token_docs[place[cell]], token_words[place[cell]] = docs[i], word
                damped[place[cell]] = 1 / np.sqrt(np.float32(counts[i]))
                place[cell] += LANES
                if place[cell] >= cells[cell + 1]:
                    lane[cell] += 1
                    place[cell] = lane[cell]
    return cells, token_docs, token_words, damped


@kernel
def _log(value: float, table: np.ndarray) -> int:
    return table[np.float32(value).view(np.uint32) >> np.uint32(_LOG_BITS)]


@kernel
def _move(side: Side, first: int, last: int, topics: np.ndarray, step: int, table: np.ndarray) -> None:
    for token in range(first, last):
        topic = topics[token]
        place = side.rows[token] + topic
        count = np.int32(side.counts[place]) + step
        side.counts[place] = count
        side.logs[place] = _log(np.float32(count) + side.prior[topic], table)


@kernel
def _redraw(
    docs: Side,
    words: Side,
    topics: np.ndarray,
    start: int,
    end: int,
    batch: int,
    topic_logs: np.ndarray,
    noise: np.ndarray,
    state: np.uint64,
    table: np.ndarray,
    sizes: np.ndarray,
) -> None:
    window = state % np.uint64(len(noise) - NOISE_WINDOW - len(topic_logs))
    final = np.uint64(len(topics) - 1)
    for first in range(start, end, batch):
        last = min(first + batch, end)
        _move(docs, first, last, topics, -1, table)
        _move(words, first, last, topics, -1, table)
        for token in range(first, last):
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            shift = window + (state >> np.uint64(52))
            later = min(token + np.uint64(AHEAD), final)
            word, doc = words.rows[token], docs.rows[token]
            soon = words.rows[later], docs.rows[later]
            prefetch(words.counts, soon[0] + topics[later])
            prefetch(docs.counts, soon[1] + topics[later])
            topic = best_sum(topic_logs, words.logs, word, docs.logs, doc, noise, shift, soon[0], soon[1])
            topics[token] = topic
            prefetch(words.counts, word + topic)
            prefetch(docs.counts, doc + topic)
        _move(docs, first, last, topics, 1, table)
        _move(words, first, last, topics, 1, table)
        for token in range(first, last):
            sizes[topics[token]] += 1


@kernel
def sweep(
    docs: Side,
    words: Side,
    topics: np.ndarray,
    cells: np.ndarray,
    batch: int,
    topic_logs: np.ndarray,
    noise: np.ndarray,
    seeds: np.ndarray,
    table: np.ndarray,
    finished: np.ndarray,
    sizes: np.ndarray,
) -> None:
    """Draw a new topic for every token, counting them in `sizes`. Any number of threads may share one sweep.

    A thread takes the next block of documents through the blocks of words, staying behind the block before it.
    `finished` holds, for each block of words, how many blocks of documents are done with it, then the next ticket.
    """
    doc_blocks, word_blocks = seeds.shape
    while True:
        doc_block = atomic_add(finished, word_blocks, 1)
        if doc_block >= doc_blocks:
            return
        for word_block in range(word_blocks):
            while atomic_add(finished, word_block, 0) < doc_block:
                pass
            cell, seed = doc_block * word_blocks + word_block, seeds[doc_block, word_block]
            start, end = np.uint64(cells[cell]), np.uint64(cells[cell + 1])
            _redraw(docs, words, topics, start, end, np.uint64(batch), topic_logs, noise, seed, table, sizes)
            atomic_add(finished, word_block, 1)


@kernel
def recount(side: Side, topics: np.ndarray, step: int, table: np.ndarray) -> None:
    """Add `step` to each token's count, and bring every logarithm up to date with the prior."""
    empty = np.empty(len(side.prior), np.int16)
    for topic in range(len(empty)):
        empty[topic] = _log(side.prior[topic], table)
    logs = side.logs.reshape(-1, len(empty))
    for row in range(len(logs)):
        for topic in range(len(empty)):
            logs[row, topic] = empty[topic]
    _move(side, np.uint64(0), np.uint64(len(topics)), topics, step, table)


@kernel
def histogram(side: Side, topics: np.ndarray, out: np.ndarray) -> None:
    """`out[k, n]`: the tokens of topic k whose row has n of them. The last column takes all larger n."""
    most = np.uint32(out.shape[1] - 1)
    for token in range(np.uint64(len(topics))):
        topic = topics[token]
        out[topic, min(side.counts[side.rows[token] + topic], most)] += 1


@kernel
def accumulate(total: np.ndarray, counts: np.ndarray) -> None:
    for row in range(len(total)):
        for topic in range(total.shape[1]):
            total[row, topic] += np.float32(counts[row, topic])
