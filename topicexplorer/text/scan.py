"""Texts to numbered surface forms. This is the only code that reads every byte, and it knows no language."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate, pairwise
from threading import get_ident
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa

from topicexplorer.compute import in_parallel
from topicexplorer.progress import Progress, silent
from topicexplorer.text.characters import UNSPACED_RANGES, character_kinds
from topicexplorer.text.scan_kernels import (
    ADJACENT,
    BEGIN,
    END,
    FIRST_FORM,
    GAP,
    number_tokens,
    scan_items,
    scan_prose,
)
from topicexplorer.text.settings import TextSettings

T = TypeVar("T", bound=Hashable)
Texts: TypeAlias = pa.Array | pa.ChunkedArray | Sequence[str]

CHUNK_BYTES = 1 << 21
UNSPACED = re.compile(
    "[" + "".join(f"{chr(first)}-{chr(last)}" for first, last in (*UNSPACED_RANGES, (0x20000, 0x3FFFF))) + "]"
)
_NOT_A_WORD = re.compile(r"[\W_]+")


@dataclass
class Scan:
    """Passages as tokens. Passage p has tokens `starts[p]` to `starts[p + 1]`."""

    forms: list[str]  # as written; the first FIRST_FORM are blank and stand for clutter, by Why
    ids: np.ndarray  # int32, each token's form
    gaps: np.ndarray  # uint8, what stands before each token
    starts: np.ndarray
    places: np.ndarray | None  # tokens x 2, bytes from the start of the first passage

    def passage_of_tokens(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


def as_arrow(texts: Texts) -> pa.LargeStringArray:
    """One Arrow array, blank where a text is missing."""
    if not isinstance(texts, pa.Array | pa.ChunkedArray):
        try:
            texts = pa.array(texts, pa.large_string(), from_pandas=True)
        except UnicodeEncodeError:  # Half of an emoji, as left by cutting a text short.
            texts = pa.array([(text or "").encode(errors="replace") for text in texts], pa.large_string())
    if texts.type != pa.large_string():
        texts = texts.cast(pa.large_string())
    if isinstance(texts, pa.ChunkedArray):
        texts = texts.combine_chunks()
    return texts.fill_null("") if texts.null_count else texts


def buffers(texts: pa.LargeStringArray) -> tuple[np.ndarray, np.ndarray]:
    """The UTF-8 bytes, not copied, and where each text starts in them."""
    _, offset_buffer, data_buffer = texts.buffers()
    offsets = np.zeros(1, np.int64)
    if len(texts):
        offsets = np.frombuffer(offset_buffer, np.int64, len(texts) + 1, 8 * texts.offset)
    data = np.frombuffer(data_buffer or b"", np.uint8)[offsets[0] : offsets[-1]]
    data.flags.writeable = False  # Kernels are compiled once for each kind of array.
    return data, offsets - offsets[0]


def numbered(values: Iterable[T]) -> tuple[list[T], np.ndarray]:
    """The distinct values in order of first appearance, and each value's place among them."""
    index: dict[T, int] = {}
    ids = np.array([index.setdefault(value, len(index)) for value in values], np.int32)
    return list(index), ids


def hashed(words: Sequence[str]) -> np.ndarray:
    """A 64-bit hash of each word, the same on every machine."""
    data, offsets = buffers(as_arrow(words))
    tokens = np.zeros((len(words), 4), np.int64)
    tokens[:, BEGIN], tokens[:, END] = offsets[:-1], offsets[1:]
    ids, _, hashes = number_tokens(data, tokens)
    return hashes[ids - FIRST_FORM]


def scan(
    texts: pa.LargeStringArray, settings: TextSettings, *, places: bool = False, progress: Progress = silent
) -> Scan:
    """Cut texts into tokens, in chunks on all cores."""
    data, offsets = buffers(texts)
    set_aside = _non_answers(texts, np.diff(offsets), () if settings.items else settings.non_answers)
    kinds, caller = character_kinds(), get_ident()
    cuts = [0, *sorted(set(offsets.searchsorted(range(CHUNK_BYTES, len(data), CHUNK_BYTES)).tolist())), len(texts)]

    def scan_chunk(chunk: int) -> tuple[Any, ...]:
        first, last = cuts[chunk : chunk + 2]
        if get_ident() == caller:  # A callback may hold things that belong to its own thread.
            progress(chunk / len(cuts))
        bounds = offsets[first : last + 1]
        tokens = np.empty((bounds[-1] - bounds[0], 4), np.int64)  # Pages that stay unwritten cost nothing.
        if settings.items:
            starts = scan_items(data, bounds, tokens)
        else:
            starts = scan_prose(data, bounds, set_aside[first:last], kinds, tokens)
        tokens = tokens[: starts[-1]]
        ids, firsts, _ = number_tokens(data, tokens)
        return ids, tokens[firsts], tokens[:, GAP].astype(np.uint8), np.diff(starts), tokens[:, :2] if places else None

    ids, examples, gaps, lengths, spans = zip(*in_parallel(scan_chunk, len(cuts) - 1), strict=True)
    forms, all_ids = _common_ids(data, ids, examples)
    starts = np.concatenate([[0], *lengths]).cumsum()
    result = Scan(forms, all_ids, np.concatenate(gaps), starts, np.concatenate(spans) if places else None)
    return result if settings.items else _split_unspaced(result)


def _common_ids(
    data: np.ndarray, ids: Sequence[np.ndarray], examples: Sequence[np.ndarray]
) -> tuple[list[str], np.ndarray]:
    """Join chunks that each numbered their own forms, given an example token of each form."""
    tokens = np.concatenate(examples)
    common, firsts, _ = number_tokens(data, tokens)
    view = data.data
    places = zip(tokens[firsts, BEGIN].tolist(), tokens[firsts, END].tolist(), strict=True)
    forms = [""] * FIRST_FORM + [str(view[begin:end], "utf-8", "replace") for begin, end in places]
    form_cuts, token_cuts = ([0, *accumulate(map(len, parts))] for parts in (examples, ids))
    joined = np.empty(token_cuts[-1], np.int32)

    def renumber(chunk: int) -> None:
        new = np.concatenate([np.arange(FIRST_FORM, dtype=np.int32), common[form_cuts[chunk] : form_cuts[chunk + 1]]])
        new.take(ids[chunk], out=joined[token_cuts[chunk] : token_cuts[chunk + 1]], mode="clip")

    in_parallel(renumber, len(ids))
    return forms, joined


def _bare(answer: str) -> str:
    return _NOT_A_WORD.sub("", answer.lower()) or answer.strip()


@cache
def _bare_answers(answers: tuple[str, ...]) -> tuple[frozenset[str], int]:
    """The answers without case or punctuation, and how many bytes one may take with them."""
    return frozenset(map(_bare, answers)), max((len(answer.encode()) + 12 for answer in answers), default=0)


def _non_answers(texts: pa.LargeStringArray, sizes: np.ndarray, answers: tuple[str, ...]) -> np.ndarray:
    bare, longest = _bare_answers(answers)
    found = np.zeros(len(texts), np.bool_)
    short = np.flatnonzero((sizes > 0) & (sizes <= longest))
    if len(short):
        found[short] = [_bare(text) in bare for text in texts.take(short).to_pylist()]
    return found


@lru_cache(1 << 17)
def _segments(run: str) -> tuple[str, ...]:
    from icu4py.breakers import WordBreaker

    return tuple(WordBreaker(run, "und"))


def _split_unspaced(whole: Scan) -> Scan:
    """Cut runs of Chinese, Japanese, Thai and the like into words, each distinct run once."""
    runs = [i for i, form in enumerate(whole.forms) if not form.isascii() and UNSPACED.match(form)]
    if not runs:
        return whole
    split = [_segments(whole.forms[run]) for run in runs]
    pieces, piece_ids = numbered(piece for parts in split for piece in parts)
    sizes = np.zeros(len(whole.forms), np.int32)
    sizes[runs] = [len(parts) for parts in split]
    # Only the runs' tokens are worked on, since one Chinese name may stand among millions of English words.
    at = np.flatnonzero((sizes > 0)[whole.ids])
    repeats = sizes[whole.ids[at]]
    owner = np.repeat(at, repeats)
    step = np.arange(len(owner)) - np.repeat(repeats.cumsum() - repeats, repeats)
    piece = (sizes.cumsum() - sizes)[whole.ids[owner]] + step
    later = step > 0

    def spliced(old: np.ndarray, new: np.ndarray) -> np.ndarray:
        old[at] = new[~later]
        return np.insert(old, owner[later] + 1, new[later], axis=0)

    places = whole.places
    if places is not None:
        within = [pair for parts in split for pair in pairwise([0, *accumulate(len(p.encode()) for p in parts)])]
        places = spliced(places, places[owner, :1] + np.array(within)[piece])
    ids = spliced(whole.ids, len(whole.forms) + piece_ids[piece])
    gaps = spliced(whole.gaps, np.where(later, ADJACENT, whole.gaps[owner]))
    forms = ["" if size else form for form, size in zip(whole.forms, sizes.tolist(), strict=True)]
    return Scan(forms + pieces, ids, gaps, whole.starts + owner[later].searchsorted(whole.starts), places)
