"""The Excel workbook."""

from collections.abc import Iterable
from itertools import chain
from typing import IO, Any

import pandas as pd
import xlsxwriter

from topicexplorer.corpus import as_text
from topicexplorer.curation.topics import Topics
from topicexplorer.errors import UserError
from topicexplorer.explore import breakdowns
from topicexplorer.export import tables
from topicexplorer.export.method import method
from topicexplorer.export.quotes import quotes

MOST_ROWS, MOST_COLUMNS, LONGEST_CELL = 1_048_575, 16_384, 32_767
CUT = " … [cut: too long for Excel]"
_PERCENT = {"share", "topic_share", "pruned_share", "percent_of_documents", "low", "high"}
_PLAIN_NUMBER = r"|-?(?:0|[1-9]\d{0,10})(?:\.\d{0,3}[1-9])?"
"""Numbers that Excel shows exactly as they were typed. 007 and 1.50 stay text."""


def _cells(column: pd.Series) -> tuple[list[Any], bool]:
    """A column's values, with None for blanks, and whether they are numbers."""
    if not pd.api.types.is_numeric_dtype(column) or pd.api.types.is_bool_dtype(column):
        text = as_text(column)
        if not text.str.fullmatch(_PLAIN_NUMBER).all():
            text = text.mask(text.str.len() > LONGEST_CELL, text.str[: LONGEST_CELL - len(CUT)] + CUT)
            return [cell or None for cell in text.tolist()], False
        column = pd.to_numeric(text.replace("", None))
    return column.astype(object).where(column.notna(), None).tolist(), True


def _add_sheet(book: Any, name: str, frames: Iterable[pd.DataFrame], wrap: bool = True) -> None:
    sheet, row = book.add_worksheet(name), 0
    heading = book.add_format({"bold": True, "bottom": 1, "bg_color": "#EEF2F7", "text_wrap": True, "valign": "top"})
    plain = book.add_format({"text_wrap": wrap, "valign": "top"})
    percent = book.add_format({"num_format": "0.0%", "valign": "top"})
    for frame in frames:
        columns = [_cells(frame[title]) for title in frame]
        if row == 0:
            for place, (title, (values, numeric)) in enumerate(zip(frame, columns, strict=True)):
                longest = max((len(str(value)) for value in values[:200] if value and not numeric), default=0)
                width = min(max(longest, min(len(title), 22), 8) + 2, 70)
                sheet.set_column(place, place, width, percent if numeric and title in _PERCENT else plain)
                sheet.write_string(0, place, title, heading)
        # Naming the type of every cell is what keeps text from becoming a formula or a link.
        writers = [sheet.write_number if numeric else sheet.write_string for _, numeric in columns]
        for cells in zip(*(values for values, _ in columns), strict=True):
            row += 1
            for place, value in enumerate(cells):
                if value is not None:
                    writers[place](row, place, value)
        sheet.autofilter(0, 0, row, max(len(columns) - 1, 0))
    sheet.freeze_panes(1, 0)


def write_workbook(topics: Topics, file: IO[bytes]) -> None:
    collection = topics.collection
    if len(collection) > MOST_ROWS or len(collection.names) + len(topics.kept) + 12 > MOST_COLUMNS:
        raise UserError(f"These {len(collection):,} rows are more than an Excel sheet holds. Export them as CSV.")
    codebook = topics.table().sort_values(["status", "documents"], ascending=[True, False])
    codebook.insert(4, "percent_of_documents", codebook["documents"] / max(topics.answers, 1))
    said = [(t, topics.label(t), q.text, q.row_name, q.pinned) for t in topics.kept for q in quotes(topics, t)]
    columns = breakdowns.grouping_columns(collection)
    groups = [breakdowns.by_column(topics, column).assign(column=column) for column in columns if topics.kept]
    dated = collection.clear_dates() is not None and topics.kept

    def nothing(what: str) -> list[pd.DataFrame]:
        return [pd.DataFrame({"note": [f"The data has no {what}."]})]

    with xlsxwriter.Workbook(file, {"constant_memory": True, "nan_inf_to_errors": True, "use_zip64": True}) as book:
        _add_sheet(book, "Codebook", [codebook.round({"coherence": 3})])
        _add_sheet(book, "Coded rows", tables.documents(topics, details=True, flags=True), wrap=False)
        _add_sheet(book, "Trends", [breakdowns.over_time(topics)] if dated else nothing("dates that can be read"))
        ordered = (table[list(chain(["column", "group"], table.columns.drop(["column", "group"])))] for table in groups)
        _add_sheet(book, "Groups", ordered if groups else nothing("column that sorts rows into a few groups"))
        _add_sheet(book, "Quotes", [pd.DataFrame(said, columns=["topic_id", "label", "quote", "row_id", "pinned"])])
        _add_sheet(book, "Method", [pd.DataFrame(method(topics).items(), columns=["item", "detail"])])
