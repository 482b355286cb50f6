"""Kernels over numbered tokens. Passage p has the tokens from `starts[p]` to `starts[p + 1]`."""

import numpy as np

from topicexplorer.compute import kernel
from topicexplorer.text.scan_kernels import ADJACENT, FIRST_FORM, SENTENCE
from topicexplorer.text.settings import Why

JOINED = int(Why.JOINED)
# What a token maps to when it is not a word id.
IGNORED, DROPPED = -1, -2


@kernel
def sentences(ids: np.ndarray, gaps: np.ndarray, form_hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each sentence's hash, number of words and first token. Clutter is passed over."""
    n = 0
    for gap in gaps:
        n += gap == SENTENCE
    hashes, words, firsts = np.zeros(n, np.uint64), np.zeros(n, np.int64), np.zeros(n, np.int64)
    n = -1
    for token in range(len(ids)):
        if gaps[token] == SENTENCE:
            n += 1
            firsts[n] = token
        if ids[token] >= FIRST_FORM:
            hashes[n] = (hashes[n] ^ form_hashes[ids[token]]) * np.uint64(0x9E3779B97F4A7C15)
            words[n] += 1
    return hashes, words, firsts


@kernel
def join_phrases(
    ids: np.ndarray, gaps: np.ndarray, first_steps: np.ndarray, parts: np.ndarray, tree: np.ndarray
) -> np.ndarray:
    """The (first token, number) of each phrase found. Its other tokens become JOINED.

    The phrases are a tree of `parts` (each form's, -1 if it is in no phrase), entered at `first_steps[form]`.
    A node is a row of (first child, end of children, part, number of the phrase that ends here or 0, strength), with
    children sorted by part. The longest phrase at a token wins, and of two that overlap, the stronger.
    """
    found = np.empty((len(ids) // 2, 2), np.int64)
    n, held, held_at, held_end = 0, 0, 0, 0
    for token in range(len(ids) + 1):
        if held and token == held_end:
            found[n, 0], found[n, 1] = held_at, tree[held, 3]
            n += 1
            for place in range(held_at + 1, held_end):
                ids[place] = JOINED
            held = 0
        if token == len(ids):
            break
        node, at = first_steps[ids[token]], token + 1
        best, best_end = 0, 0
        while node and at < len(ids) and gaps[at] == ADJACENT and parts[ids[at]] >= 0:
            low, high, part = tree[node, 0], tree[node, 1], parts[ids[at]]
            node, at = 0, at + 1
            while low < high and not node:
                middle = (low + high) // 2
                if tree[middle, 2] == part:
                    node = middle
                elif tree[middle, 2] < part:
                    low = middle + 1
                else:
                    high = middle
            if tree[node, 3]:
                best, best_end = node, at
        if best and (not held or (best_end > held_end and tree[best, 4] > tree[held, 4])):
            held, held_at, held_end = best, token, best_end
    return found[:n]


@kernel
def tally(ids: np.ndarray, gaps: np.ndarray, starts: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, int]:
    """For each form: its tokens, the passages in which it is the first of its group, and its tokens in mid-sentence.

    Also the number of passages with any word. Groups are numbered below twice the number of forms.
    """
    counts = np.zeros((len(groups), 3), np.int32)
    seen_in = np.zeros(2 * len(groups), np.int32)
    worded = 0
    for passage in range(1, len(starts)):
        highest = 0
        for token in range(starts[passage - 1], starts[passage]):
            form = ids[token]
            counts[form, 0] += 1
            counts[form, 1] += seen_in[groups[form]] != passage
            counts[form, 2] += gaps[token] != SENTENCE
            seen_in[groups[form]] = passage
            highest = max(highest, form)
        worded += highest >= FIRST_FORM
    return counts, worded


@kernel
def keep_words(ids: np.ndarray, starts: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The word ids of the tokens that have one, and how many each passage kept and dropped."""
    kept = np.empty(starts[-1] - starts[0] + 1, np.int32)
    lengths, dropped = np.zeros(len(starts) - 1, np.int64), np.zeros(len(starts) - 1, np.int32)
    n = 0
    for passage in range(len(starts) - 1):
        before, lost = n, 0
        for token in range(starts[passage], starts[passage + 1]):
            word = words[ids[token]]
            kept[n] = word
            n += word >= 0
            lost += word == DROPPED
        lengths[passage], dropped[passage] = n - before, lost
    return kept[:n], lengths, dropped
