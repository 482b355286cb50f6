"""CSV that a spreadsheet opens rightly, and in which no cell runs as a formula."""

import codecs
import re
from collections.abc import Iterable
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from topicexplorer.corpus import as_text
from topicexplorer.errors import UserError

_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_NUMBER = r"^\s*[+-]?[\d.,]*(?:[eE][+-]?\d+)?%?\s*$"


def guarded(cells: pd.Series) -> pd.Series:
    """Put an apostrophe before text that a spreadsheet would run. Numbers such as -5 are left alone."""
    risky = cells.str.contains(_FORMULA)
    return cells.mask(risky & ~cells.str.contains(_NUMBER), "'" + cells) if risky.any() else cells


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and re.match(_FORMULA, cell[1:]) else cell


def write_csv(frames: Iterable[pd.DataFrame], file: IO[bytes]) -> None:
    """The frames one under another. The byte order mark tells Excel that it is UTF-8."""
    file.write(codecs.BOM_UTF8)
    names = None
    for frame in frames:
        options = pyarrow.csv.WriteOptions(include_header=names is None, eol="\r\n")
        names = list(frame.columns) if names is None else names
        if extra := [name for name in frame if name not in names]:
            raise UserError(f"Some of the rows have a column “{extra[0]}” that the first lack. Do each file by itself.")
        columns = [
            pa.array(cells if pd.api.types.is_numeric_dtype(cells) else guarded(as_text(cells)).replace("", None))
            for _, cells in frame.reindex(columns=names).items()
        ]
        header = guarded(pd.Series(names, dtype=str)).tolist()
        pyarrow.csv.write_csv(pa.Table.from_arrays(columns, header), file, options)
