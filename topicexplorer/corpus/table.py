"""What goes into reading, and what comes out."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import pandas as pd
import pyarrow as pa

from topicexplorer.errors import UserError

Kind = Literal["text", "baskets", "counts"]
Unit = Literal["file", "line", "paragraph"]


@dataclass(frozen=True)
class Upload:
    """A file held in memory, or pasted text. The name's ending says what format it is."""

    name: str
    data: bytes = field(repr=False)


Source = Path | str | Upload | pd.DataFrame


@dataclass(frozen=True)
class ReadOptions:
    """How to read. None means guess."""

    encoding: str | None = None
    separator: str | None = None  # One character, or "" for a file of one column.
    sheet: str | None = None
    header_row: int | None = None  # Where the table starts, counting from 1 as a spreadsheet does.
    header_rows: int | None = None  # 0 for a table with no header.
    one_document_a: Unit | None = None
    baskets: bool = False
    order_column: str | None = None
    item_column: str | None = None
    quantity_column: str | None = None  # "" for none.

    def __post_init__(self) -> None:
        if self.separator and (len(self.separator.encode()) != 1 or self.separator in '"\r\n\0'):
            raise UserError(f"“{self.separator}” cannot separate columns. Give one character, such as , or ; or a tab.")
        if self.header_row is not None and self.header_row < 1:
            raise UserError(f"The header cannot be in row {self.header_row}. Rows are counted from 1.")
        if self.header_rows is not None and self.header_rows < 0:
            raise UserError(f"A table cannot have {self.header_rows} header rows. Give 0 if it has no header.")
        if self.one_document_a not in (None, "file", "line", "paragraph"):
            raise UserError(f"There cannot be one document a “{self.one_document_a}”. Choose file, line or paragraph.")


@dataclass
class Table:
    """The user's rows. From files, every cell is a str as it was typed, and "" if blank."""

    frame: pd.DataFrame
    assumed: ReadOptions = field(default_factory=ReadOptions)  # With several files, for the first to need each.
    sheets: list[str] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)  # (file, reason)
    kind: Kind = "text"
    questions: dict[str, str] = field(default_factory=dict)  # By column, from a survey's second header row.


@dataclass
class Piece:
    """Consecutive rows of one file, as a reader yields them. Every column is large_string, with no nulls."""

    cells: pa.Table
    assumed: ReadOptions = field(default_factory=ReadOptions)
    sheets: list[str] = field(default_factory=list)
    kind: Kind = "text"
    questions: dict[str, str] = field(default_factory=dict)
