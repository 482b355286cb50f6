"""Finding what a person typed in texts: as whole words, whatever the letter case and spacing."""

import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topicexplorer.compute import in_parallel

_BLOCK = 8192
_SPACE = r"[\s\pZ\v\x1c-\x1f\x85]+"
_LETTER = r"\p{Latin}\p{Cyrillic}\p{Greek}\pN"
"""Where a phrase must begin and end with a whole word. Other scripts run words or particles together."""


def _literal(phrase: str, any_ending: bool = False) -> str:
    """An RE2 pattern for just this phrase. Characters go in by number, so none has a special meaning."""

    def character(each: str) -> str:
        return "['’]" if each in "'’" else rf"\x{{{ord(each):x}}}"

    composed, decomposed = (unicodedata.normalize(form, phrase.strip()) for form in ("NFC", "NFD"))
    forms = dict.fromkeys([composed, decomposed])
    either = "|".join(_SPACE.join("".join(map(character, word)) for word in form.split()) for form in forms)
    opens, closes = pc.match_substring_regex(pa.array([composed[0], composed[-1]]), f"[{_LETTER}]").to_pylist()
    return f"(?:^|[^{_LETTER}])" * opens + f"(?:{either})" + f"(?:$|[^{_LETTER}])" * (closes and not any_ending)


def _matching(texts: pa.Array | pa.ChunkedArray, patterns: list[str]) -> np.ndarray:
    found = np.ones(len(texts), bool)

    def work(task: int) -> None:
        rows = slice(task * _BLOCK, (task + 1) * _BLOCK)
        for pattern in patterns:
            holds = pc.match_substring_regex(texts[rows], pattern, ignore_case=True)
            found[rows] &= np.asarray(holds.fill_null(False), bool)

    in_parallel(work, -(-len(texts) // _BLOCK))
    return found


def containing(texts: pa.Array | pa.ChunkedArray, phrases: Sequence[str]) -> np.ndarray:
    """Which texts hold every phrase."""
    return _matching(texts, [_literal(phrase) for phrase in phrases if phrase.strip()])


def keyword_hits(texts: pa.Array, keywords: Sequence[str]) -> np.ndarray:
    """Which texts hold any of the keywords. A final * allows any ending."""
    return _matching(texts, ["|".join(_literal(word.rstrip("*"), word.endswith("*")) for word in keywords)])
