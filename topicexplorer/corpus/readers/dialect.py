"""Delimited text to rows, and which separator a file uses."""

import csv
import io
from collections import Counter
from dataclasses import dataclass

from topicexplorer.corpus import limits
from topicexplorer.corpus.headers import MOST_TITLE_ROWS, Row, could_be_names, filled, is_known_name

SEPARATORS = "\t;|,"  # In a tie, the one less likely to be part of the text wins.
_SAMPLE_ROWS = 300
_NO_SEPARATOR = "\x1f"

csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.MAX_LINE_BYTES))


@dataclass(frozen=True)
class Dialect:
    separator: str  # "" for a file of one column.
    padded: bool = False  # A space follows each separator.
    backslashes: bool = False  # A quote within quotes is \" rather than "".

    def rows(self, text: str, last: bool = True, most: int | None = None) -> tuple[list[Row], str]:
        """The rows, and the text of an unfinished one. A quote that does not enclose a cell is part of the text."""
        lines = io.StringIO(text, newline="").readlines()
        rows: list[Row] = []
        done = 0
        while done < len(lines) and len(rows) != most:
            start = done
            reader = csv.reader(
                map(lines.__getitem__, range(start, len(lines))),
                delimiter=self.separator or _NO_SEPARATOR,
                skipinitialspace=self.padded,
                escapechar="\\" if self.backslashes else None,
                strict=True,
            )
            try:
                for row in reader:
                    rows.append(row)
                    done = start + reader.line_num
                    if len(rows) == most:
                        break
            except csv.Error as error:
                if not last and "end of data" in str(error):
                    break
                rows.append(self._loose_row(lines[done].rstrip("\r\n")))
                done += 1
        return rows, "".join(lines[done:])

    def _loose_row(self, line: str) -> Row:
        """A line whose quotes are not doubled or not closed. A cell is quoted if a later part ends the quote."""
        parts = line.split(self.separator or _NO_SEPARATOR)
        closers = [place for place, part in enumerate(parts) if part.rstrip().endswith('"')][::-1]
        row, place = [], 0
        while place < len(parts):
            part = parts[place]
            while closers and closers[-1] < place + (part.strip() == '"'):
                closers.pop()
            if part.startswith('"') and closers and (closers[-1] == place or part.count('"') % 2):
                row.append(self.separator.join(parts[place : closers[-1] + 1]).rstrip()[1:-1].replace('""', '"'))
                place = closers[-1]
            else:
                row.append(part)
            place += 1
        return row


def dialect_of(sample: str, separator: str | None, needed: float) -> Dialect:
    """The separator that at least the share `needed` of rows agree on, unless one is given."""
    backslashes = '\\"' in sample and _keeps_quotes_shut(sample)
    options = [Dialect(mark, False, backslashes) for mark in (SEPARATORS if separator is None else [separator])]
    options += [Dialect(option.separator, True, backslashes) for option in options if option.separator in (",", ";")]
    agreeing = {option: _agreement(option, sample, needed) for option in options}
    best = max(options, key=agreeing.__getitem__)
    return best if agreeing[best] or separator is not None else Dialect("", False, backslashes)


def _keeps_quotes_shut(sample: str) -> bool:
    """Whether \\" is an escape: it is in quoted text, and never doubled or at the end of a cell as a path's is."""
    after = [part[:1] for part in sample.split('\\"')[1:]]
    inside = sum(letter not in f'"\r\n{SEPARATORS}' for letter in after)
    return 3 * inside >= len(after) and sample.count('"') > len(after) and ' ""' not in sample


def _agreement(dialect: Dialect, sample: str, needed: float) -> float:
    """How many rows fit a table in this dialect, or 0 if it is not one."""
    mark = dialect.separator
    if not mark or mark not in sample or (dialect.padded and f"{mark} " not in sample):
        return 0
    rows = [row for row in dialect.rows(sample, most=_SAMPLE_ROWS)[0] if filled(row)]
    prose_mark = mark in ",;"
    # In "late, and wet" the comma is the writer's own, as the space after it shows.
    tight = [1 + sum(not (prose_mark and _continues(cell)) for cell in row[1:]) for row in rows]
    widths = {width for width, _ in Counter(tight).most_common(2)} | set(tight[:MOST_TITLE_ROWS])
    best = 0.0
    for width in widths - {1}:
        start = tight.index(width)
        named = could_be_names(rows[start])
        if start > MOST_TITLE_ROWS or (start and (prose_mark or start > 3) and not (named and rows[start + 1 :])):
            continue
        if start and is_known_name(mark.join(rows[0])) and not any(map(is_known_name, rows[start])):
            continue
        fits = [
            1 if width in (count, len(row)) else 0.8 if named and 1 < count < width else 0.3 * (named and count > 1)
            for count, row in zip(tight[start:], rows[start:], strict=True)
        ]
        if dialect.padded and not (named and any(map(is_known_name, rows[start]))):
            continue
        if named and 2 * sum(map(is_known_name, rows[start])) >= width:
            best = max(best, sum(fits) + 0.5)
        elif sum(fits) >= needed * len(fits) and len(fits) > start / 4 and (len(fits) > 2 or needed < 0.9):
            best = max(best, sum(fits))
    if dialect.padded:  # Only a header that is itself padded shows that the spaces are not the text's.
        top = next((line for line in sample.splitlines() if mark in line and could_be_names(line.split(mark))), "")
        return best + 0.1 if best and 0 < top.count(mark) == top.count(f"{mark} ") else 0
    return best


def _continues(cell: str) -> bool:
    return cell[:1] == " " and not cell.isspace()
