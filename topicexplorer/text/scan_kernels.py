"""Kernels that cut UTF-8 bytes into tokens and number the distinct ones."""

import numpy as np

from topicexplorer.compute import kernel
from topicexplorer.text.characters import (
    DIGIT,
    ENTITY,
    FULL_STOP,
    JOINER,
    NEWLINE,
    PAUSE,
    SPACE,
    SYMBOL,
    UNSPACED,
    character,
)
from topicexplorer.text.clutter import encoded_run, is_attribution, link_bounds, quote_end, tag_end
from topicexplorer.text.settings import Why

# What stands between a token and the one before it.
ADJACENT, PUNCTUATION, SENTENCE = range(3)
# The columns of the table of tokens that the scanner fills. CLUTTER is a Why, 0 for a word.
BEGIN, END, GAP, CLUTTER = range(4)
# Form ids below this one are Whys.
FIRST_FORM = int(Why.FUNCTION)
MARKUP, LINK, QUOTED, JUNK, NON_ANSWER = map(int, (Why.MARKUP, Why.LINK, Why.QUOTED, Why.JUNK, Why.NON_ANSWER))


@kernel
def _word_end(data: np.ndarray, begin: int, at: int, end: int, kinds: np.ndarray) -> int:
    """Where the word that runs from `begin` to at least `at` ends."""
    while True:
        kind, width = character(data, at, end, kinds)
        if kind <= DIGIT:
            at += width
            continue
        if at == end:
            return at
        byte, before, after = data[at], data[at - 1], at + width
        following = data[after] if after < end else 0
        if byte == 45 and following == 10 and before >= 97 and after + 1 < end and 97 <= data[after + 1] <= 122:
            at = after + 1  # hyphenated at the end of a line
        elif kind == JOINER and character(data, after, end, kinds)[0] <= DIGIT:
            at = after
        elif byte == 38 and width in (1, 5) and at - begin <= 2 and 65 <= before <= 90 and 65 <= following <= 90:
            at = after  # AT&T
        elif byte == 46 and (at - begin == 1 or data[at - 2] == 46) and 65 <= before < 128:
            if not (97 <= following | 32 <= 122 and character(data, after + 1, end, kinds)[0] > DIGIT):
                return at + (at - begin > 1)
            at = after  # U.S.
        elif at - begin == 1 and before | 32 == 99 and (byte == 35 or (byte == 43 and following == 43)):
            return after + (byte == 43)  # C#, C++
        else:
            return at


@kernel
def _clutter_at(
    data: np.ndarray, at: int, line: int, end: int, checked: int, kinds: np.ndarray
) -> tuple[int, int, int, int]:
    """(Why or 0, first byte, end, how far encoded data is ruled out) for the punctuation at `at`."""
    byte = data[at]
    if byte == 58 and is_attribution(data, line, at, end):
        return QUOTED, line, at + 1, checked
    if data[at + 1] <= 32:
        return 0, at, at, checked
    if byte != 46 and at >= checked:
        first, checked, encoded = encoded_run(data, at, line, end, kinds)
        if encoded:
            return JUNK, first, checked, checked
    if byte == 60:
        last = tag_end(data, at, end, kinds)
        return (MARKUP if last > at else 0), at, last, checked
    if at > line and (byte == 46 or byte == 58 or byte == 64):
        first, last = link_bounds(data, at, line, end, kinds)
        return (LINK if last > first else 0), first, last, checked
    return 0, at, at, checked


@kernel
def scan_prose(
    data: np.ndarray, offsets: np.ndarray, set_aside: np.ndarray, kinds: np.ndarray, tokens: np.ndarray
) -> np.ndarray:
    """Fill `tokens` (tokens x 4) from the passages between `offsets`. Returns where each passage's tokens start."""
    starts = np.zeros(len(offsets), np.int64)
    n = 0
    for passage in range(len(offsets) - 1):
        at, end = offsets[passage], offsets[passage + 1]
        line, checked, gap, fresh_line = at, at, SENTENCE, True
        while at < end:
            byte = data[at]
            if byte == 32:
                at += 1
                continue
            kind, width = np.int64(kinds[byte]), 1
            if byte > 127 or byte == 38:
                kind, width = character(data, at, end, kinds)
            first, last, clutter = at, at + width, 0
            if set_aside[passage]:
                last, clutter = end, NON_ANSWER
            elif kind <= DIGIT:
                while last < end and 97 <= data[last] <= 122:
                    last += 1
                if last < end and data[last] != 32 and data[last] != 44:
                    last = _word_end(data, first, last, end, kinds)
            elif kind == UNSPACED:
                while kind == UNSPACED:
                    kind, width = character(data, last, end, kinds)
                    last += width if kind == UNSPACED else 0
            elif kind == ENTITY:
                clutter = MARKUP
            else:
                if fresh_line and kind > NEWLINE:
                    last = quote_end(data, at, end)
                    clutter, fresh_line = (QUOTED if last > at else 0), False
                inside = byte < 128 and at + 1 < end and data[at + 1] != 32
                if inside and not clutter and (kind in (SYMBOL, PAUSE) or byte == 46):
                    clutter, first, last, checked = _clutter_at(data, at, line, end, checked, kinds)
                if not clutter:
                    at += width
                    if kind == NEWLINE:
                        line, fresh_line = at, True
                    if kind != SPACE:
                        gap = SENTENCE if kind in (NEWLINE, FULL_STOP) else max(gap, PUNCTUATION)
                    continue
                while n > starts[passage] and tokens[n - 1, END] > first:
                    n -= 1
                    first, gap = min(first, tokens[n, BEGIN]), tokens[n, GAP]
                if clutter != LINK:
                    gap = SENTENCE
            tokens[n, BEGIN], tokens[n, END], tokens[n, GAP], tokens[n, CLUTTER] = first, last, gap, clutter
            n += 1
            at, gap, fresh_line = last, (gap if clutter else ADJACENT), False
        starts[passage + 1] = n
    return starts


@kernel
def scan_items(data: np.ndarray, offsets: np.ndarray, tokens: np.ndarray) -> np.ndarray:
    """Like `scan_prose`, with each line as one token."""
    starts = np.zeros(len(offsets), np.int64)
    n = 0
    for passage in range(len(offsets) - 1):
        at, end = offsets[passage], offsets[passage + 1]
        while at < end:
            if data[at] > 32:
                tokens[n, BEGIN], tokens[n, GAP], tokens[n, CLUTTER] = at, SENTENCE, 0
                while at < end and data[at] != 10:
                    if data[at] > 32:
                        tokens[n, END] = at + 1
                    at += 1
                n += 1
            at += 1
        starts[passage + 1] = n
    return starts


@kernel
def number_tokens(data: np.ndarray, tokens: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each token's form id, in order of first appearance from FIRST_FORM; each form's first token, and its hash.

    Forms are told apart by 64-bit FNV-1a alone: among a million, two collide with a chance of 1 in 30 million.
    """
    bits = 4
    while 1 << bits < len(tokens) + len(tokens) // 4 + 1:
        bits += 1
    slots = np.zeros(1 << bits, np.int32)
    ids = np.empty(len(tokens), np.int32)
    firsts = np.empty(len(tokens), np.int64)
    hashes = np.empty(len(tokens), np.uint64)
    forms = 0
    for token in range(len(tokens)):
        if tokens[token, CLUTTER]:
            ids[token] = tokens[token, CLUTTER]
            continue
        code = np.uint64(0xCBF29CE484222325)
        for at in range(tokens[token, BEGIN], tokens[token, END]):
            code = (code ^ np.uint64(data[np.uint64(at)])) * np.uint64(0x100000001B3)
        slot = np.int64(code * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - bits))
        while slots[slot] and hashes[slots[slot] - 1] != code:
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            firsts[forms], hashes[forms] = token, code
            forms += 1
            slots[slot] = forms
        ids[token] = slots[slot] - 1 + FIRST_FORM
    return ids, firsts[:forms], hashes[:forms]
