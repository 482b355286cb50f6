"""Workbooks: XLSX, XLSB, XLS and ODS."""

import re
import zipfile
from collections.abc import Iterator
from functools import partial
from typing import Any

from topicexplorer.corpus import limits
from topicexplorer.corpus.baskets import basket_lines
from topicexplorer.corpus.cells import cell_text
from topicexplorer.corpus.headers import body_table, columns_of, filled, find_header
from topicexplorer.corpus.names import find_name
from topicexplorer.corpus.sources import File, opened_as
from topicexplorer.corpus.table import Piece, ReadOptions
from topicexplorer.errors import UserError

_SURELY_DATA_ROWS = 50


def read(file: File, options: ReadOptions) -> Iterator[Piece]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with opened_as(file, "a workbook"), file.seekable() as stream:
        if file.head.startswith(b"PK"):
            _check_extent(file, zipfile.ZipFile(stream))
            stream.seek(0)
        book = CalamineWorkbook.from_filelike(stream)
        about = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in about]
        if options.sheet is None:
            sheet = _main_sheet(book, [one.name for one in about if one.visible == SheetVisibleEnum.Visible] or names)
        else:
            sheet = _sheet(book, find_name(options.sheet, names, f"sheet in “{file.label}” called"))
        _check_cells(file, sheet.height * sheet.width)
        values = sheet.to_python(preserve_errors=True)
    above: list[list[str]] = [[]] * (sheet.start[0] if sheet.start else 0)
    rows = above + [[value if type(value) is str else _typed(value) for value in row] for row in values]
    if not any(map(filled, rows)):
        return
    if options.baskets and (lines := basket_lines(rows, options, file.label)):
        assumed = ReadOptions(sheet=sheet.name, header_row=lines.start + 1, header_rows=lines.header_rows)
        yield Piece(lines.table(rows[lines.start + lines.header_rows :]), assumed, names, "baskets")
        return
    header = find_header(rows, options, file.label)
    assumed = ReadOptions(sheet=sheet.name, header_row=header.start + 1, header_rows=header.rows)
    cells = body_table(columns_of([*rows[header.end :], [""]]), header)
    yield Piece(cells, assumed, names, questions=header.questions_by_name())


def _sheet(book: Any, name: str) -> Any:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _main_sheet(book: Any, names: list[str]) -> Any:
    """The first sheet, unless it is a cover or a summary before a much longer one."""
    chosen = _sheet(book, names[0])
    for name in names[1:]:
        if chosen.height >= _SURELY_DATA_ROWS:
            break
        sheet = _sheet(book, name)
        chosen = sheet if sheet.height > 2 * chosen.height else chosen
    return chosen


def _typed(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return cell_text(float(f"{value:.15g}")) if value % 1 else cell_text(value)  # Excel shows 15 digits.
    return cell_text(getattr(value, "value", value))  # An error such as #N/A keeps its text in `value`.


def _check_extent(file: File, archive: zipfile.ZipFile) -> None:
    """calamine allocates the whole rectangle, so one cell in the far corner would end the process."""
    for name in archive.namelist():
        if not name.endswith(".xml"):
            continue
        rows, columns = 1, 26
        with archive.open(name) as part:
            before = b""
            for block in iter(partial(part.read, limits.MEGABYTE), b""):
                block, before = before + block, block[-100:]
                # Only far cells that hold something matter; formatting often runs to the edge of the sheet.
                for letters, digits in re.findall(rb' r="(?=[A-Z]{2}|[A-Z]\d{4})([A-Z]+)(\d+)"[^>/]*>', block):
                    rows = max(rows, int(digits))
                    if len(letters) > 1:
                        columns = max(columns, _column_number(letters))
        _check_cells(file, rows * columns)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _check_cells(file: File, cells: int) -> None:
    if cells > limits.MAX_SHEET_CELLS:
        raise UserError(
            f"A sheet of “{file.label}” spans {cells:,} cells, and the limit is {limits.MAX_SHEET_CELLS:,}. "
            "Delete any stray cells far from the table, or save the sheet as CSV."
        )
