"""A row's text, and the passages of it that a model sees."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from topicexplorer.corpus.boundaries import MOST_WORDS, passage_spans, sentence_spans
from topicexplorer.corpus.cells import TEXT, strings, text_array, word_counts
from topicexplorer.corpus.columns import Columns, Split
from topicexplorer.corpus.items import item_lines
from topicexplorer.corpus.names import find_name


@dataclass
class Passages:
    """Sorted by row, with at least one passage (perhaps empty) for every row."""

    row: np.ndarray  # int32
    column: np.ndarray  # int16: the place in Columns.text when columns are stacked, and otherwise 0
    start: np.ndarray  # int32, in characters of the row's text
    end: np.ndarray  # int32
    texts: pa.LargeStringArray

    def __len__(self) -> int:
        return len(self.row)


def row_texts(frame: pd.DataFrame, columns: Columns) -> pa.LargeStringArray:
    """Each row's filled text cells with a blank line between them. For baskets, one item a line."""
    return _joined(_cells(frame, columns), _gap(columns))


def split_passages(frame: pd.DataFrame, columns: Columns) -> Passages:
    """Cut every row as `columns` says. A row's passages depend on that row alone."""
    cells, gap = _cells(frame, columns), _gap(columns)
    split = "none" if columns.items else columns.split
    if not columns.stack or len(cells) == 1:
        return _split(_joined(cells, gap), split)
    lengths = np.array([pc.utf8_length(texts).to_numpy() for texts in cells])
    steps = np.where(lengths > 0, lengths + len(gap), 0)
    offsets = (np.cumsum(steps, axis=0) - steps).T.ravel()
    wanted = lengths > 0
    wanted[0] |= ~wanted.any(axis=0)
    places = np.flatnonzero(wanted.T)
    rows, sources = np.divmod(places, len(cells))
    cut = _split(pa.concat_arrays(cells).take(sources * len(frame) + rows), split)
    shift = offsets[places][cut.row].astype(np.int32)
    return Passages(
        rows[cut.row].astype(np.int32), sources[cut.row].astype(np.int16), cut.start + shift, cut.end + shift, cut.texts
    )


def _cells(frame: pd.DataFrame, columns: Columns) -> list[pa.LargeStringArray]:
    cells = [text_array(frame[find_name(name, frame)]) for name in columns.text]
    return [item_lines(texts, columns.item_separator) for texts in cells] if columns.items else cells


def _gap(columns: Columns) -> str:
    return "\n" if columns.items else "\n\n"


def _joined(cells: list[pa.LargeStringArray], gap: str) -> pa.LargeStringArray:
    def join(left: pa.Array, right: pa.Array) -> pa.Array:
        both = pc.and_(pc.not_equal(left, ""), pc.not_equal(right, ""))
        return pc.binary_join_element_wise(left, right, pc.if_else(both, pa.scalar(gap, TEXT), pa.scalar("", TEXT)))

    return reduce(join, cells)


def _split(texts: pa.LargeStringArray, split: Split) -> Passages:
    lengths = pc.utf8_length(texts).to_numpy().astype(np.int32)
    if split == "none" or not len(texts):
        zeros = np.zeros(len(texts), np.int32)
        return Passages(np.arange(len(texts), dtype=np.int32), zeros.astype(np.int16), zeros, lengths, texts)
    words = word_counts(texts, start=8 * MOST_WORDS) if split == "passages" else lengths
    spans, parts = [], []
    for row, cell in enumerate(texts):
        text = cell.as_py()
        for start, end in (passage_spans(text, words[row]) if split == "passages" else sentence_spans(text)) or [
            (0, 0)
        ]:
            spans.append((row, start, end))
            parts.append(text[start:end])
    rows, starts, ends = np.array(spans, np.int32).T.copy()
    return Passages(rows, np.zeros(len(rows), np.int16), starts, ends, strings(parts))
