"""Kernels that recognise what is not prose: tags, addresses, quoted replies and encoded data.

Each takes UTF-8 bytes, a place in them and the bounds of the passage. None looks further ahead than a fixed
distance unless it consumes what it read, so that scanning takes linear time whatever the text.
"""

import numpy as np

from topicexplorer.compute import kernel
from topicexplorer.text.characters import DIGIT, LETTER, SYMBOL, ascii_codes, character, starts_with_any

LONGEST_TAG = 2000
HIDDEN_ELEMENTS = ascii_codes("<script> <script_ <style> <style_ <!-- ")
HIDDEN_ENDS = ascii_codes("</script> </style> --> ")
DOMAINS = ascii_codes(".com .org .net .edu .gov .co.uk .ac.uk .info .io .html .htm .php ")
WEB = ascii_codes("www. ")
SCHEME = ascii_codes(":// ")
ATTRIBUTIONS = ascii_codes("_wrote: writes: chrieb: ribió: ")
EARLIER_MESSAGE = ascii_codes("-----original_message -----_original_message -----urspr -----message_d'origine ")


@kernel
def tag_end(data: np.ndarray, at: int, end: int, kinds: np.ndarray) -> int:
    """Where the HTML tag that opens at `at` ends (with a script's or style's content), or `at` if none does."""
    if starts_with_any(data, at, end, HIDDEN_ELEMENTS):
        for place in range(at + 4, end):
            length = starts_with_any(data, place, end, HIDDEN_ENDS)
            if length:
                return place + length
        return end
    if at + 2 >= end or not (97 <= data[at + 1] | 32 <= 122 or data[at + 1] == 47 or data[at + 1] == 33):
        return at
    # "a <b and c> d" is prose: a tag with several words has an attribute.
    spaced, several, attribute = False, False, data[at + 1] == 33
    for place in range(at + 2, min(end, at + LONGEST_TAG)):
        byte = data[place]
        if byte == 62:
            return place + 1 if attribute or not several else at
        if byte == 60:
            break
        several |= spaced and kinds[byte] == LETTER
        spaced |= byte <= 32
        attribute |= byte == 61
    return at


@kernel
def link_bounds(data: np.ndarray, at: int, start: int, end: int, kinds: np.ndarray) -> tuple[int, int]:
    """The web or e-mail address that the punctuation at `at` belongs to. Empty if there is none."""
    byte = data[at]
    if byte == 46:
        length = starts_with_any(data, at, end, DOMAINS)
        # Capitals are a missing space after a sentence: "it broke.Net result".
        found = length > 0 and character(data, at + length, end, kinds)[0] > DIGIT
        found = found and (data[at + 1] >= 97) == (data[at + 2] >= 97)
        found = found or (at - 3 >= start and starts_with_any(data, at - 3, end, WEB) > 0)
    elif byte == 64:
        found = kinds[data[at - 1]] <= DIGIT and kinds[data[at + 1]] <= DIGIT
    else:
        found = starts_with_any(data, at, end, SCHEME) > 0
    if not found:
        return at, at
    first, last = at, at + 1
    while first > start and data[first - 1] < 128:
        before = data[first - 1]
        if not (
            kinds[before] <= DIGIT or (byte != 58 and (before == 43 or before == 45 or before == 46 or before == 95))
        ):
            break
        first -= 1
    while last < end:
        kind, width = character(data, last, end, kinds)
        after = data[last]
        if after <= 34 or after == 41 or after == 60 or after == 62 or after == 93 or (after > 127 and kind > DIGIT):
            break
        last += width
    while last > at + 1 and (data[last - 1] == 46 or data[last - 1] == 44):
        last -= 1
    return first, last


@kernel
def encoded_run(data: np.ndarray, at: int, start: int, end: int, kinds: np.ndarray) -> tuple[int, int, bool]:
    """The run of ASCII without spaces around `at`, and whether it looks like uuencoded or base64 data."""
    first, last = at, at
    while first > start and 32 < data[first - 1] < 128:
        first -= 1
    while last < end and 32 < data[last] < 128:
        last += 1
    small, capitals, changes, mixed = 0, 0, 0, 0
    for place in range(first + 1, last):
        byte, before = data[place], data[place - 1]
        small += 97 <= byte <= 122
        capitals += 65 <= byte <= 90
        changes += (kinds[byte] == SYMBOL and before != byte) or (65 <= byte <= 90 and 97 <= before <= 122)
        mixed += 48 <= before <= 57 and 65 <= byte <= 90
    length = last - first
    uuencoded = length >= 20 and small == 0 and (changes + mixed) * 7 >= length
    base64 = length >= 60 and capitals * 4 >= length and changes * 7 >= length
    return first, last, uuencoded or base64


@kernel
def quote_end(data: np.ndarray, at: int, end: int) -> int:
    """Where the quoted text on the line that starts at `at` ends, or `at` if the line is the writer's own."""
    if starts_with_any(data, at, end, EARLIER_MESSAGE):
        return end
    last = at + (data[at] == 124 or data[at] == 58)
    if last >= end or data[last] != 62:
        return at
    after = last + 1 + (last + 1 < end and data[last + 1] == 32)
    if after < end and 48 <= data[after] <= 57:  # "> 5 years" is an answer.
        return at
    while last < end and data[last] != 10:
        last += 1
    return last


@kernel
def is_attribution(data: np.ndarray, start: int, at: int, end: int) -> bool:
    """Whether the line from `start` to the colon at `at` is like "On Monday, Ann wrote:"."""
    ends_line = at + 1 < end and (data[at + 1] == 10 or data[at + 1] == 13)
    return ends_line and 6 <= at - start <= 160 and starts_with_any(data, at - 6, end, ATTRIBUTIONS) > 0
