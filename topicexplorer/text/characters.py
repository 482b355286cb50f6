"""What kind of character stands at a place in UTF-8 bytes."""

import unicodedata
from functools import cache

import numpy as np

from topicexplorer.compute import kernel

# Kinds up to DIGIT make up words. UNSPACED scripts are written without spaces, and are split later.
LETTER, DIGIT, UNSPACED, SPACE, NEWLINE, JOINER, PAUSE, FULL_STOP, SYMBOL, ENTITY = range(10)

UNSPACED_RANGES = (
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x3005, 0x30FF),  # kana
    (0x3400, 0x9FFF),  # Han
    (0xF900, 0xFAFF),
    (0xFF66, 0xFF9F),  # half-width kana
)


def ascii_codes(text: str) -> np.ndarray:
    """Text as a constant that kernels can compare bytes with."""
    return np.frombuffer(text.encode(), np.uint8)


LETTER_ENTITIES = ascii_codes("acute; grave; uml; circ; tilde; cedil; ring; slash; zlig; elig; caron; ")
APOSTROPHE_ENTITIES = ascii_codes("apos; rsquo; ")


@cache
def character_kinds() -> np.ndarray:
    """The kind of each code point below 65,536."""
    by_category = {"L": LETTER, "M": LETTER, "N": DIGIT, "Z": SPACE}
    kinds = np.array([by_category.get(unicodedata.category(chr(code))[0], PAUSE) for code in range(0x10000)], np.uint8)
    for first, last in UNSPACED_RANGES:
        block = kinds[first : last + 1]
        block[block == LETTER] = UNSPACED
    kinds[0xFE00:0xFE10] = PAUSE  # They choose how an emoji is drawn.
    for kind, characters in (
        (LETTER, "\u00ad\u200c\u200d"),
        (SPACE, "\t\r\u200b\ufeff"),
        (NEWLINE, "\n\v\f\u2028\u2029"),
        (JOINER, "-_'’ʼ´\u2010\u2011"),
        (PAUSE, "™²³¹\u20e3"),
        (FULL_STOP, ".!?…。！？؟।۔"),
        (SYMBOL, "#$%&*+/:;<=>@[\\]^`{|}~"),
    ):
        kinds[[ord(character) for character in characters]] = kind
    return kinds


@kernel
def starts_with_any(data: np.ndarray, at: int, end: int, choices: np.ndarray) -> int:
    """The length of the first choice found at `at`, in either case, or 0. A space ends each choice; `_` is a space."""
    length, matching = 0, True
    for choice in choices:
        if choice == 32:
            if matching:
                return length
            length, matching = 0, True
        elif matching:
            matching = at + length < end and (data[at + length] | 32) == (32 if choice == 95 else choice | 32)
            length += 1
    return 0


@kernel
def _entity(data: np.ndarray, at: int, end: int, kinds: np.ndarray) -> tuple[int, int]:
    """The kind and width of `&eacute;` or `&#39;`, or of a plain ampersand."""
    numeric = at + 2 < end and data[at + 1] == 35
    base = 16 if numeric and data[at + 2] | 32 == 120 else 10
    first = at + 1 + numeric + (base == 16)
    last, code = first, 0
    while last < min(end, first + 8) and data[last] < 128 and kinds[data[last]] <= DIGIT:
        code = code * base + (data[last] - 48 if data[last] < 58 else (data[last] | 32) - 87)
        last += 1
    if last - first < 2 or last == end or data[last] != 59:
        return SYMBOL, 1
    width = last + 1 - at
    if numeric and code < len(kinds) and (kinds[code] == LETTER or kinds[code] == JOINER):
        return kinds[code], width
    if starts_with_any(data, at + 2, end, LETTER_ENTITIES):
        return LETTER, width
    return (JOINER if starts_with_any(data, at + 1, end, APOSTROPHE_ENTITIES) else ENTITY), width


@kernel
def character(data: np.ndarray, at: int, end: int, kinds: np.ndarray) -> tuple[int, int]:
    """The kind of the character at byte `at`, and its width in bytes. The end of the text is a new line."""
    if at >= end:
        return NEWLINE, 1
    lead = data[at]
    if lead == 38:
        return _entity(data, at, end, kinds)
    if lead < 128:
        return kinds[lead], 1
    width = min(2 if lead < 0xE0 else 3 if lead < 0xF0 else 4, end - at)
    code = lead & (0xFF >> (width + 1))
    for place in range(at + 1, at + width):
        code = code << 6 | data[place] & 63
    if code < len(kinds):
        return kinds[code], width
    return (UNSPACED if 0x20000 <= code < 0x40000 else LETTER if code < 0x1F000 else PAUSE), width
