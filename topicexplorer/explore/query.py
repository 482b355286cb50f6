"""What a person typed into the search box, and the part of a document that answers it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

_QUOTED = re.compile(r'["“”„«»「」＂]([^"“”„«»「」＂]*)["“”„«»「」＂]')


@dataclass(frozen=True)
class Query:
    text: str
    """Everything typed, without the quotation marks."""
    phrases: tuple[str, ...]


def parse_query(text: str) -> Query:
    """Pick out the quoted phrases. A quotation mark that is never closed is only punctuation."""
    phrases = (" ".join(phrase.split()) for phrase in _QUOTED.findall(text))
    return Query(" ".join(_QUOTED.sub(r" \1 ", text).split()), tuple(dict.fromkeys(filter(None, phrases))))


def _best_start(marks: list[tuple[int, int, int, str]], length: int) -> int:
    """Where the stretch begins that holds the most different query words, and then related ones."""
    best, most, last = 0, 0.0, 0
    for first, (start, *_) in enumerate(marks):
        while last < len(marks) and (last <= first or marks[last][1] <= start + length):
            last += 1
        worth = sum(1 if kind == "match" else 0.2 for _, kind in {mark[2:] for mark in marks[first:last]})
        if worth > most:
            spare = length - (marks[last - 1][1] - start)
            best, most = start - max(spare, 0) // 2, worth
    return best


def snippet(
    text: str, spans: Sequence[Any], query_ids: Collection[int], related_ids: Collection[int], length: int = 240
) -> list[tuple[str, str]]:
    """About `length` characters of the text that best show why it matched, as (piece, kind) in order.

    `spans` is `Vocabulary.spans(text)`. A kind is "match" (a query word), "related" or "plain". "…" marks a cut.
    """
    kinds = dict.fromkeys(map(int, related_ids), "related") | dict.fromkeys(map(int, query_ids), "match")
    kinds.pop(-1, None)
    marks = [(span.start, span.end, span.word, kinds[span.word]) for span in spans if span.word in kinds]
    start = max(min(_best_start(marks, length), len(text) - length), 0)
    end = min(start + length, len(text))
    whole = [span for span in spans if span.start >= start and span.end <= end]
    if whole and whole[-1].end - whole[0].start > length // 2:
        start, end = whole[0].start if start else 0, whole[-1].end if end < len(text) else end
    pieces, done = [("…" * (start > 0), "plain")], start
    for first, last, _, kind in marks:
        if first >= done and last <= end:
            pieces += [(text[done:first], "plain"), (text[first:last], kind)]
            done = last
    pieces += [(text[done:end], "plain"), ("…" * (end < len(text)), "plain")]
    return [(piece, kind) for piece, kind in pieces if piece]
