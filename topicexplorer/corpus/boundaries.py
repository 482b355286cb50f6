"""Where one text is cut into passages or sentences. Spans are (start, end) in characters."""

import re
from collections.abc import Iterator
from itertools import pairwise

Span = tuple[int, int]
FEWEST_WORDS, USUAL_WORDS, MOST_WORDS = 100, 170, 250

_ABBREVIATIONS = "Mr Mrs Ms Dr Prof St No Nr vs cf al ca Fig fig Eq eq Gen Gov Sen Rep Inc approx bzw Sr Sra Mme"
_NOT_ABBREVIATED = "".join(rf"(?<!\b{word}\.)" for word in [*_ABBREVIATIONS.split(), "[A-HJ-Z]", r"\w\.\w", "z"])
_CLOSERS = "[\"'”’»)\\]」』）]*+"
# Each pattern starts with a set of characters, which lets the regex engine skip ahead to the next of them.
_SENTENCE = re.compile(
    rf"[.!?…؟।。！？](?:(?<=[。！？])[。！？]*+{_CLOSERS}\s*|{_CLOSERS}(?=\s){_NOT_ABBREVIATED}"
    r"(?!(?<=etc\.) [a-z])(?!(?<=\.\.\.) [a-z])\s+)"
)
_PARAGRAPH = re.compile(r"\n(?:[ \t\r]*+\n|(?<=[.!?。！？]\n)|(?<=[.!?。！？][ \r\"”]\n))\s*")
_FALLBACKS = (re.compile(r"[;:；，、\n](?:\s+|(?<=[；，、\n]))"), re.compile(r"\s+"))

_MARKER = r"(?:[•◦▪‣●·]|[-*+–—](?=\s)|\(?(?:\d\d?|[a-z])\)|\d\d?\.(?!\d)|\d\d?、|（\d\d?）|[①-⑳])"
_ITEM = re.compile(rf"^[ \t]*+{_MARKER}[ \t]*|[•◦▪‣●①-⑳][ \t]*", re.MULTILINE)
_NUMBER = re.compile(r"(?<![^\s:;,：；，。])[(（]?(\d\d?)(?:[)）、]|\.(?!\d))\s*")
_WRAPPED_LINE = 50  # A line this long that stops mid-sentence was wrapped by a program, not ended by its writer.


def passage_spans(text: str, words: float) -> list[Span]:
    """Cut a text of about `words` words at the best boundary that leaves both sides a fair length."""
    a_word = min(len(text) / max(words, 1), 12)  # Tables of figures have few words, and still need cutting.
    fewest, usual, most = (max(int(count * a_word), 1) for count in (FEWEST_WORDS, USUAL_WORDS, MOST_WORDS))
    cuts = [0]
    while len(text) - cuts[-1] > most:
        low, high = cuts[-1] + fewest, min(cuts[-1] + most, len(text) - fewest)
        aim = min(cuts[-1] + usual, (cuts[-1] + len(text)) // 2)
        for boundary in (_PARAGRAPH, _SENTENCE, *_FALLBACKS):
            if ends := [match.end() for match in boundary.finditer(text, low, high)]:
                aim = min(ends, key=lambda end: abs(end - aim))
                break
        cuts.append(aim)
    return list(_trimmed(text, pairwise([*cuts, len(text)])))


def sentence_spans(text: str) -> list[Span]:
    """Sentences, lines, bullets and numbered items, without the bullets and numbers."""
    gaps = [match.span() for match in _ITEM.finditer(text)]
    gaps += _numbered(text)
    gaps += [(match.end(), match.end()) for match in _SENTENCE.finditer(text) if not _is_ordinal(text, match)]
    if text.startswith(("- ", "* ")) and "\n" not in text:
        gaps += [match.span() for match in re.finditer(rf" \{text[0]} ", text)]
    start = 0
    for line, following in pairwise(text.split("\n")):
        start += len(line) + 1
        if len(line) < _WRAPPED_LINE or not following.strip() or (following[0].isupper() and len(line) > 100):
            gaps.append((start, start))
    spans, start = [], 0
    for gap_start, gap_end in sorted(gaps):
        spans.append((start, gap_start))
        start = max(start, gap_end)
    return list(_trimmed(text, iter([*spans, (start, len(text))])))


def _numbered(text: str) -> list[Span]:
    """Numbers within a line mark items only when they count up from 1."""
    found: list[Span] = []
    for match in _NUMBER.finditer(text):
        if int(match[1]) == len(found) + 1:
            found.append(match.span())
    return found if len(found) > 1 else []


def _is_ordinal(text: str, stop: re.Match[str]) -> bool:
    """As in "the 3. time"."""
    return text[stop.start() - 1 : stop.start()].isdigit() and text[stop.end() : stop.end() + 1].islower()


def _trimmed(text: str, spans: Iterator[Span]) -> Iterator[Span]:
    for start, end in spans:
        part = text[start:end].lstrip()
        if part:
            yield end - len(part), end - len(part) + len(part.rstrip())
