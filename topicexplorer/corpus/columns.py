"""Which column is the text, which the id and which the date."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from topicexplorer.corpus.cells import sample_of, share_matching, text_array, word_counts
from topicexplorer.corpus.dates import day_comes_first, parse_dates, share_of_dates
from topicexplorer.corpus.items import item_separator
from topicexplorer.corpus.names import DATE_WORDS, ID_WORDS, TEXT_WORDS, find_name, listed, name_words, says
from topicexplorer.corpus.table import Table
from topicexplorer.errors import UserError

Split = Literal["none", "passages", "sentences"]
# A typical document longer than this covers several subjects. News, reviews and abstracts are well below it.
LONG_WORDS = 1000
# A handful of documents is too few to find topics in, so they are split much sooner.
FEW_DOCUMENTS, FEW_LONG_WORDS = 30, 300


class NoFreeText(UserError):
    """No column reads as free text. The user may still name one."""


@dataclass(frozen=True)
class Columns:
    """The part that each column plays."""

    text: tuple[str, ...]
    id: str | None = None
    date: str | None = None
    day_first: bool | None = None
    stack: bool = False  # With several text columns: False joins them, True models each cell on its own.
    split: Split = "none"
    items: bool = False
    item_separator: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", tuple(self.text))  # JSON gives back a list.


def guess_columns(
    table: Table,
    text: str | Sequence[str] | None = None,
    id: str | None = None,
    date: str | None = None,
    day_first: bool | None = None,
    stack: bool = False,
    split: Split | None = None,
) -> Columns:
    """Check the names that are given, in any letter case, and guess the rest. "" says there is no id, or no date."""
    frame, items = table.frame, table.kind != "text"

    def real(name: str) -> str:
        return find_name(name, frame, aliases=table.questions)

    if split is not None and split not in get_args(Split):
        raise UserError(f"Documents cannot be split into “{split}”. Choose none, passages or sentences.")
    named = [str(text)] if isinstance(text, str | int) and text != "" else list(text or ())
    if named:
        texts = tuple(dict.fromkeys(map(real, named)))
    else:
        texts = (table.assumed.item_column or "items",) if items else _guess_text(table)
    others = [name for name in frame if name not in texts]
    date = _guess_date(frame, others) if date is None else _checked_date(frame, real(date)) if date else None
    if id is None:
        id = table.assumed.order_column or _guess_id(frame, [name for name in others if name != date])
    if date and day_first is None:
        day_first = day_comes_first(frame[date])
    elif date:
        parse_dates(frame[date], day_first)
    split = "none" if items else split or _guess_split(frame, texts)
    separator = item_separator(sample_of(frame[texts[0]])) if items else None
    return Columns(texts, real(id) if id else None, date, day_first, stack, split, items, separator)


def text_columns(table: Table) -> list[str]:
    """The columns that read as free text, the likeliest first."""
    amounts = {name: _free_text(table.frame[name]) for name in table.frame}
    return sorted((name for name in amounts if amounts[name]), key=lambda name: -amounts[name])


def _free_text(column: pd.Series) -> float:
    """How many words of distinct free text a sample holds. 0 for choices, names, codes and dates."""
    if column.dtype.kind in "biufmM":
        return 0
    cells = sample_of(column, 1000)
    distinct = pc.unique(cells)
    counts = word_counts(distinct, start=120)
    if not counts.any() or (counts.mean() < 6 and share_of_dates(distinct[:30], numbers=False) > 0.8):
        return 0
    words, name = name_words(str(column.name)), str(column.name)
    named = bool(words) and words[-1] in TEXT_WORDS
    varied = len(distinct) > 20 or len(distinct) > len(cells) / 2
    proper_names = counts.mean() < 4 and share_matching(distinct, r"^(\p{Lu}[\pL'’.-]*,? ?)+$") > 0.7
    # Choices from a list are short, and written as labels are: with a capital and no full stop.
    labels = share_matching(distinct, r"^[\p{Lu}\d].*[^.!?]$") > 0.7
    prose = counts.mean() >= (6 if labels else 3) or (counts.mean() >= 1.5 and varied and not proper_names)
    if not prose and not (named and (varied or counts.mean() >= 2 or len(words) == 1)):
        return 0
    lists = share_matching(distinct, r'^(\["|\[\{|\{")')
    return float(counts.sum() * (3 if named else 1.5 if says(name, TEXT_WORDS) else 1) * (1.01 - lists))


def _guess_text(table: Table) -> tuple[str, ...]:
    frame, found = table.frame, text_columns(table)
    if not found:
        if len(frame.columns) == 1:
            return (frame.columns[0],)
        raise NoFreeText(
            "No column holds free text: they all look like choices, numbers, names or dates. Topics need written "
            f"answers or documents. To use a column anyway, choose it as the text. The columns are: {listed(frame)}."
        )

    def has_text(name: str) -> np.ndarray:
        return (frame[name].notna() & (frame[name].astype("str") != "")).to_numpy()

    # Files that call their text by different names leave columns that are never filled together.
    chosen, covered = found[:1], has_text(found[0])
    for name in found[1:]:
        if not covered.all() and not (covered & (rows := has_text(name))).any():
            chosen, covered = [*chosen, name], covered | rows
    return tuple(name for name in frame if name in chosen)


def _guess_id(frame: pd.DataFrame, names: list[str]) -> str | None:
    def promise(name: str) -> int:
        words = name_words(name)
        if words == ["id"]:
            return 3
        if not (words == ["file"] or (0 < len(words) <= 3 and words[-1] in ID_WORDS)):
            return 0
        cells = sample_of(frame[name], 5000)
        return 1 + (words[-1] == "id") if len(pc.unique(cells)) >= 0.98 * min(len(frame), 5000) else 0

    promises = {name: promise(name) for name in names}
    return max((name for name in names if promises[name]), key=promises.__getitem__, default=None)


def _guess_date(frame: pd.DataFrame, names: list[str]) -> str | None:
    def promise(name: str) -> tuple[bool, ...]:
        words, cells = name_words(name), sample_of(frame[name], 200)
        named = len(words) <= 4 and says(name, DATE_WORDS) and not says(name, ID_WORDS | {"spent", "taken", "seconds"})
        # Five digits under "time" are a duration, not one of Excel's days.
        numbers = named and (
            says(name, frozenset({"date", "datum", "fecha"})) or share_matching(cells, r"^\d{5}\b") < 0.5
        )
        if share_of_dates(pc.utf8_slice_codeunits(cells, 0, 80), numbers) < (0.6 if named else 0.9):
            return ()
        side_issue = says(name, frozenset({"birth", "dob", "born", "updated", "modified", "due"}))
        return not side_issue, 2 * len(cells) > min(len(frame), 200), words != ["year"], named, words == ["date"]

    promises = {name: promise(name) for name in names}
    return max((name for name in names if promises[name]), key=promises.__getitem__, default=None)


def _checked_date(frame: pd.DataFrame, name: str) -> str:
    cells = sample_of(frame[name])
    if len(cells) and not share_of_dates(cells[:200], numbers=True):
        raise UserError(
            f"“{name}” holds “{cells[0].as_py()[:60]}”, which is not a date. "
            "Choose a column of dates such as 2026-03-25, or none."
        )
    return name


def _guess_split(frame: pd.DataFrame, texts: tuple[str, ...]) -> Split:
    rows = frame.iloc[:: len(frame) // 300 + 1]
    words = np.sum([word_counts(text_array(rows[name])) for name in texts], axis=0)
    limit = FEW_LONG_WORDS if len(frame) < FEW_DOCUMENTS else LONG_WORDS
    return "passages" if words.any() and np.median(words[words > 0]) > limit else "none"
