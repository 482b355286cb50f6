"""CSV and TSV. Python reads the first block and any irregular one; Arrow reads the rest."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from topicexplorer.corpus import limits
from topicexplorer.corpus.baskets import basket_lines, looks_like_baskets
from topicexplorer.corpus.cells import TEXT
from topicexplorer.corpus.decoding import blocks, decode, encoding_of, occurrences
from topicexplorer.corpus.headers import Header, Row, body_table, columns_of, filled, find_header
from topicexplorer.corpus.readers.dialect import SEPARATORS, Dialect, dialect_of
from topicexplorer.corpus.sources import File
from topicexplorer.corpus.table import Piece, ReadOptions
from topicexplorer.errors import UserError


def read(file: File, options: ReadOptions) -> Iterator[Piece]:
    encoding = encoding_of(file, options.encoding)
    first, rest = first_block(file, encoding)
    yield from read_blocks(file, options, encoding, first, rest)


def first_block(file: File, encoding: str) -> tuple[str, Iterator[bytes]]:
    """Enough text to guess from, and the blocks after it."""
    rest = blocks(file, encoding)
    first = b""
    for block in rest:
        first += block
        if len(first) > 1 << 17 and first.count(b"\n") + first.count(b"\r") > 10:
            break
    text = decode(first).removesuffix("\x1a")
    if text.startswith("```") and (fenced := re.fullmatch(r"(?s)```\w*\r?\n(.*\n)```\s*", text)):
        return fenced[1], rest  # Pasted from a chat.
    return text, rest


def read_blocks(file: File, options: ReadOptions, encoding: str, first: str, rest: Iterator[bytes]) -> Iterator[Piece]:
    separator = options.separator
    if hint := re.match(r'"?sep=([,;|\t])"?[,;\t]*(\r\n?|\n)', first):  # Excel's way to name the separator.
        separator, first = separator or hint[1], first[hint.end() :]
    dialect = dialect_of(first, separator, needed=0.6)
    following = next(rest, None)
    rest = chain([following] if following else [], rest)
    if options.baskets or options == ReadOptions(encoding=options.encoding):
        listing = dialect if separator is not None else basket_dialect(first, dialect)
        sample = listing.rows(first, most=1000)[0]
        if (options.baskets or looks_like_baskets(sample)) and (lines := basket_lines(sample, options, file.label)):
            assumed = _assumed(encoding, listing, lines.start, lines.header_rows)
            skip = lines.start + lines.header_rows
            for block in _row_blocks(listing, chain([first.encode()], rest)):
                yield Piece(lines.table(block[skip:]), assumed, kind="baskets")
                skip = 0
            return
    rows, unfinished = dialect.rows(first, last=following is None)
    if unfinished and len(rows) < 3:
        rows, unfinished = dialect.rows(first + decode(next(rest)), last=False)
    if not any(map(filled, rows)):
        return
    limits.check_columns(file.label, max(map(len, rows)))
    header = find_header(rows, options, file.label)
    if dialect.separator != "," and _has_row_numbers(header, rows[header.end :][:300]):
        header = replace(header, names=["", *header.names])
    body = _Body(file, dialect, header, rows)
    assumed = _assumed(encoding, dialect, header.start, header.rows)
    for columns in chain([body.fitted(rows[header.end :])], body.columns(unfinished.encode(), rest)):
        cells = body_table(columns, header)
        if not dialect.separator and not header.rows and cells.num_columns:
            cells = cells.rename_columns(["text", *cells.column_names[1:]])
        yield Piece(cells, assumed, questions=header.questions_by_name())


def basket_dialect(sample: str, table: Dialect) -> Dialect:
    """Lines of differing length agree on no separator, so it is the one that most of them have."""
    if table.separator:
        return table
    lines = sample.splitlines()[:1000]
    having = {mark: sum(mark in line for line in lines) for mark in SEPARATORS}
    return Dialect(next(mark for mark in having if having[mark] >= max(having.values()) / 2))


def _has_row_numbers(header: Header, rows: list[Row]) -> bool:
    """R writes no name over them, which leaves the header one cell short."""
    numbered = all(len(row) == len(header.names) + 1 and row[0].isdigit() and row[-1][:1].strip() for row in rows)
    return bool(header.rows) and len(rows) > 1 and numbered


def _assumed(encoding: str, dialect: Dialect, start: int, header_rows: int) -> ReadOptions:
    return ReadOptions(encoding, dialect.separator, header_row=start + 1, header_rows=header_rows)


def _row_blocks(dialect: Dialect, source: Iterator[bytes]) -> Iterator[list[Row]]:
    unfinished = ""
    for block in source:
        rows, unfinished = dialect.rows(unfinished + decode(block), last=len(unfinished) > limits.MAX_LINE_BYTES)
        yield rows
    yield dialect.rows(unfinished)[0]


class _Body:
    """The rows under a header, each brought to the table's width."""

    def __init__(self, file: File, dialect: Dialect, header: Header, first_rows: list[Row]) -> None:
        self.file, self.dialect, self.seen = file, dialect, header.end
        sample = [row for row in first_rows[header.end :][:300] if filled(row)]
        self.named = bool(header.rows)
        self.width = len(header.names) or max(map(len, sample), default=1)
        regular = [row for row in sample if len(row) == self.width] or sample
        self.wordiest = max(
            range(self.width), key=lambda at: sum("".join(row[at : at + 1]).count(" ") for row in regular)
        )

    def columns(self, unfinished: bytes, source: Iterator[bytes]) -> Iterator[Sequence[pa.Array]]:
        for block in source:
            block = unfinished + block
            end = _last_row_end(block)
            if columns := self._by_arrow(memoryview(block)[:end]):
                unfinished = block[end:]
                self.seen += len(columns[0])
                yield columns
            else:
                rows, text = self.dialect.rows(decode(block), last=len(unfinished) > limits.MAX_LINE_BYTES)
                unfinished = text.encode()
                yield self.fitted(rows)
        yield self.fitted(self.dialect.rows(decode(unfinished))[0])

    def _by_arrow(self, block: memoryview) -> list[pa.ChunkedArray] | None:
        """None unless the block is regular. Arrow would let a stray quote swallow the rows after it."""
        from pyarrow import csv

        mark = self.dialect.separator or "\x1f"
        if self.dialect.padded or self.dialect.backslashes or not block:
            return None
        ends = rf"\x{ord(mark):02x}\r\n"
        cell = rf'(?:"(?:[^"]|"")*"|[^"{ends}][^{ends}]*)?'
        whole = pa.array([block], pa.large_binary())
        if not pc.match_substring_regex(whole, rf"\A(?:{cell}[{ends}])*{cell}\z")[0].as_py():
            return None
        names = [str(place) for place in range(self.width)]
        try:
            return csv.read_csv(
                pa.BufferReader(whole[0].as_buffer()),
                csv.ReadOptions(column_names=names, block_size=len(block) + 1, use_threads=False),
                csv.ParseOptions(delimiter=mark, newlines_in_values=True),
                csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT)),
            ).columns
        except pa.ArrowInvalid:
            return None

    def fitted(self, rows: list[Row]) -> list[pa.Array]:
        for place, row in enumerate(rows):
            if len(row) > self.width:
                rows[place] = self._narrowed(row, self.seen + place + 1)
        self.seen += len(rows)
        rows = [*filter(any, rows), [""] * self.width]  # The empty row gives every column, and is dropped later.
        self.file.budget.check(8 * len(rows) * max(map(len, rows)))
        return columns_of(rows)

    def _narrowed(self, row: Row, number: int) -> Row:
        """Mend a row whose text has separators and no quotes, where it is plain which ones those are."""
        extra, mark = len(row) - self.width, self.dialect.separator or "\x1f"
        if not filled(row[self.width :]) and not any(cell[:1] == " " and cell.strip() for cell in row[1:]):
            return row[: self.width]
        spaced = [place for place, cell in enumerate(row) if place and cell[:1] == " "]
        if len(spaced) == extra:
            for place in reversed(spaced):
                row[place - 1 : place + 1] = [row[place - 1] + mark + row[place]]
            return row
        if not filled(row[self.width :]):
            return row[: self.width]
        if not self.named:
            limits.check_columns(self.file.label, len(row))
            return row
        at = self.wordiest
        if at == self.width - 1 and (" " in row[at] or not row[at].isascii() or self.width <= 2):
            return [*row[:at], mark.join(row[at:])]
        raise UserError(
            f"Row {number:,} of “{self.file.label}” has {len(row)} cells, but the header has {self.width}: "
            f"“{mark.join(row)[:80]}”. Put quotes round any cell that contains “{mark}”, or choose another separator."
        )


def _last_row_end(block: bytes) -> int:
    """The last line end that is not within quotes, if quotes come in pairs."""
    end, inside = len(block), occurrences(block, '"') % 2
    for _ in range(10_000):
        if not inside or not end:
            break
        before = block.rfind(b"\n", 0, end - 1) + 1
        end, inside = before, (inside + block.count(b'"', before, end)) % 2
    return end
