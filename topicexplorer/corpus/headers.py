"""Where a table starts among its first rows, and what its columns are called."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import zip_longest
from statistics import median

import pyarrow as pa
import pyarrow.compute as pc

from topicexplorer.corpus.cells import strings, unique_names
from topicexplorer.corpus.names import KNOWN_WORDS, OTHER_WORDS, TEXT_WORDS, name_words, says
from topicexplorer.corpus.table import ReadOptions
from topicexplorer.errors import UserError

Row = list[str]
MOST_TITLE_ROWS = 30
_SAMPLE_ROWS = 200
# A number, a date, a time or a code such as A-1042: never the name of a column, bar a year.
_FIGURE = re.compile(r"[-+($€£]?\d[\d\s.,:/%+)TZ-]*([AP]M)?|[A-Za-z]{1,4}[-_]?\d{3,}|\w{3},? .*\d\d:\d\d.*")
_UNIT = re.compile(r"[-–$€£¥%]|[A-Z]{3}|\(.{1,8}\)|\[.{1,8}\]|kg|km|cm|min|days|years")
_SURVEY_LABELS = {"Response", "Open-Ended Response", "Other (please specify)"}


@dataclass(frozen=True)
class Header:
    start: int  # The row where the table starts, from 0.
    rows: int
    top: Row  # The first header row as it was typed.
    names: list[str]  # "" where a column has none.
    questions: list[str]

    @property
    def end(self) -> int:
        return self.start + self.rows

    def questions_by_name(self) -> dict[str, str]:
        return {name: asked for name, asked in zip(unique_names(self.names), self.questions, strict=False) if asked}


def filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def is_figure(cell: str) -> bool:
    return len(cell) < 50 and _FIGURE.fullmatch(cell.strip()) is not None


def is_known_name(cell: str) -> bool:
    words = name_words(cell)
    return 0 < len(words) <= 3 and all(word in KNOWN_WORDS for word in words) and cell.strip()[-1] not in ".!"


def _known_names(row: Row) -> int:
    return sum(map(is_known_name, row))


def could_be_names(row: Row) -> bool:
    """Whether a row reads as a header on its own, with no look at what is below."""
    cells = [cell.strip() for cell in row if cell.strip()]
    if not cells or 2 * _known_names(cells) >= len(cells):
        return bool(cells)
    return not any(is_figure(cell) for cell in cells) and 2 * sum(map(_is_statement, cells)) < len(cells)


def _is_statement(cell: str) -> bool:
    return not cell.endswith(("?", ":", "？")) and (cell.count(" ") >= 4 or cell.endswith((".", "!", "。", "！")))


def find_header(rows: Sequence[Row], options: ReadOptions, name: str) -> Header:
    """`rows` are the first rows of a file, empty ones included. What `options` leaves open is guessed."""
    start = _after_titles(rows) if options.header_row is None else options.header_row - 1
    if start >= len(rows):
        raise UserError(f"“{name}” has no row {start + 1} near its top. Choose the row that has the column names.")
    top = rows[start]
    below = [[cell.strip() for cell in row] for row in rows[start + 1 : start + _SAMPLE_ROWS]]
    count = options.header_rows
    if count is None:
        named = options.header_row is not None or _is_header([cell.strip() for cell in top], below)
        count = 1 + _further_header_rows(top, below) if named else 0
    if count == 0:
        return Header(start, 0, [], [], [])
    second = below[0] if count > 1 and below else []
    questions = [cell if cell not in _SURVEY_LABELS else "" for cell in second]
    return Header(start, count, top, _names([cell.strip() for cell in top], second), questions)


def _after_titles(rows: Sequence[Row]) -> int:
    counts = [filled(row) for row in rows[:_SAMPLE_ROWS]]
    first = next((place for place, count in enumerate(counts) if count), None)
    if first is None:
        return next((place for place, row in enumerate(rows) if filled(row)), 0)
    widest = max(counts)
    for place in range(first + 1, min(first + MOST_TITLE_ROWS, len(counts) - 1)):
        above, row = max(counts[first:place]), rows[place]
        if widest == 1:
            apart = not counts[place - 1] or "".join(rows[place - 1]).startswith("#")
            if apart and is_known_name("".join(row)) and not is_known_name("".join(rows[first])):
                return place
        elif counts[place] > above:
            named = could_be_names(row) and _is_header([cell.strip() for cell in row], rows[place + 1 : _SAMPLE_ROWS])
            apart = not counts[place - 1] and 2 * above <= widest + 1
            details = above == 2 and widest > 3 and not could_be_names(rows[first])
            groups = counts[place] == widest and _known_names(row) > max(_known_names(rows[place - 1]), widest / 3)
            if named and (above == 1 or apart or details or groups):
                if 2 * counts[place] > widest or counts[place] > 2:
                    return place
            elif 2 * counts[place] > widest:
                break
        elif counts[place] == widest and above == widest:
            break
    return first


def _columns(top: Row, below: Sequence[Row]) -> list[tuple[str, list[str]]]:
    """Each cell of `top` with the filled cells under it."""
    columns = zip_longest(top, *(row for row in below if row != top), fillvalue="")
    return [(cell, [value for value in under if value]) for cell, *under in columns]


def _mostly_figures(cells: list[str]) -> bool:
    return bool(cells) and sum(map(is_figure, cells[:30])) >= 0.9 * len(cells[:30])


def _is_header(top: Row, below: Sequence[Row]) -> bool:
    columns = [(cell, under) for cell, under in _columns(top, below) if cell or under]
    if len(columns) == 1:
        return _is_lone_header(*columns[0])
    if [cell for cell in top if cell] == [str(place) for place in range(filled(top))]:
        return True  # As pandas names columns that have no names.
    evidence = 0
    for cell, under in columns:
        if not cell:
            continue
        if is_figure(cell):
            is_year = re.fullmatch(r"(19|20)\d\d", cell) and not any(len(value) == 4 for value in under[:5])
            evidence -= 0 if is_year else 2
        elif cell in under:
            evidence -= 1
        elif is_known_name(cell) or (_mostly_figures(under) and len(cell) > 1):
            evidence += 2 + 2 * len(columns) * (is_known_name(cell) and _mostly_figures(under))
        elif _is_statement(cell):  # A prompt is shorter than its answers, and has no full stop.
            evidence -= cell[-1] in ".!。！" or not under or len(cell) > 0.7 * median(map(len, under))
        elif under and 3 * len(cell) < median(map(len, under)):
            evidence += 1
    return evidence >= 0


def _is_lone_header(cell: str, under: list[str]) -> bool:
    """With one column there is little to go on, and a wrong yes loses a document."""
    if is_known_name(cell):
        return True
    if not under or cell in under:
        return False
    if cell.endswith(("?", ":", "？")):
        return sum(value.endswith(cell[-1]) for value in under) < 0.1 * len(under)
    if _is_statement(cell) or 2 * len(cell) > median(map(len, under)):
        return False
    return (" " not in cell and cell.isascii()) or says(cell, TEXT_WORDS | OTHER_WORDS)


def _further_header_rows(top: Row, below: Sequence[Row]) -> int:
    """Survey tools put questions or choices in a second row, and Qualtrics its own ids in a third."""
    for place, row in enumerate(below[:2]):
        if any(cell.startswith("ImportId", 2) for cell in row):
            return place + 1
    if len(below) < 2 or not filled(below[0]) or any(map(is_figure, below[0])):
        return 0
    return int(_is_second_header(top, below[0], below[1:]))


def _is_second_header(top: Row, row: Row, below: Sequence[Row]) -> bool:
    """A wrong yes loses somebody's answer, so one weak sign is never enough."""
    columns = _columns(row, below)
    fresh = [(cell, under) for cell, under in columns if cell and cell not in under]
    if any(cell in _SURVEY_LABELS for cell, _ in fresh):
        return True
    over_figures = sum(_mostly_figures(under) and len(cell) > 3 for cell, under in fresh)
    asked = sum(
        cell.endswith(("?", "？")) and sum(value.endswith(cell[-1]) for value in under) <= 0.1 * len(under)
        for cell, under in fresh
    )
    pairs = list(zip(top, row, strict=False))
    echoed = sum(name_words(cell) == name_words(name) != [] and not re.search(r"\d", cell) for name, cell in pairs)
    if over_figures + echoed + min(asked, 1) >= 2 or (asked >= 2 and 2 * asked >= len(columns)):
        return True
    if asked and len(fresh) == len(columns) > 1 and all(is_known_name(cell) or cell[-1] == "?" for cell, _ in fresh):
        return True
    no_id = not row[0] and _mostly_figures(columns[0][1]) and len(columns[0][1]) >= 0.9 * len(below)
    spans = any(cell and not name.strip() for name, cell in pairs[1:])
    units = all(_UNIT.fullmatch(cell) and _mostly_figures(under) for cell, under in columns if cell)
    return no_id and (spans or units or (asked > 0 and len(fresh) == len(columns) - 1))


def _names(top: Row, second: Row) -> list[str]:
    """A question that spans columns is written once, over its choices. Each of them is named for both."""
    if not second:
        return top
    pairs = list(zip_longest(top, second, fillvalue=""))
    names, question = [], ""
    for (name, choice), following in zip(pairs, [*pairs[1:], ("", "")], strict=True):
        question = name or question
        spans = choice and (not name or (following[1] and not following[0]))
        names.append(" - ".join(filter(None, (question, choice))) if spans else name)
    return names


def columns_of(rows: Sequence[Row]) -> list[pa.Array]:
    return [strings(column) for column in zip_longest(*rows, fillvalue="")]


def body_table(columns: Sequence[pa.Array | pa.ChunkedArray], header: Header) -> pa.Table:
    """Name the columns. Leave out empty rows, repeats of the header, and columns with no name and no cells."""
    columns = [*columns, *[strings([""] * (len(columns[0]) if columns else 0))] * (len(header.names) - len(columns))]
    given = header.names + [""] * (len(columns) - len(header.names))
    blanks = [pc.or_(pc.equal(column, ""), pc.utf8_is_space(column)) for column in columns]
    dropped = reduce(pc.and_, blanks)
    if filled(header.top) > 1:
        repeats = (pc.equal(column, strings([name])[0]) for column, name in zip(columns, header.top, strict=False))
        dropped = pc.or_(dropped, reduce(pc.and_, repeats))
    kept = [place for place, blank in enumerate(blanks) if given[place] or not pc.all(blank, min_count=0).as_py()]
    table = pa.table(columns, names=unique_names(given)).select(kept)
    return table.filter(pc.invert(dropped)) if pc.any(dropped).as_py() else table
