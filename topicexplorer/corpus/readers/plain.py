"""Plain text, with one document a file, a line or a paragraph."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from statistics import median

import pyarrow as pa
import pyarrow.compute as pc

from topicexplorer.corpus import limits
from topicexplorer.corpus.baskets import looks_like_baskets
from topicexplorer.corpus.cells import TEXT, strings
from topicexplorer.corpus.decoding import decode, encoding_of
from topicexplorer.corpus.headers import find_header, is_known_name
from topicexplorer.corpus.readers import delimited
from topicexplorer.corpus.readers.dialect import Dialect, dialect_of
from topicexplorer.corpus.sources import File
from topicexplorer.corpus.table import Piece, ReadOptions, Unit
from topicexplorer.errors import UserError

_BREAKS = {"line": r"\n", "paragraph": r"\n[ \t]*\n"}


def read(file: File, options: ReadOptions) -> Iterator[Piece]:
    encoding = encoding_of(file, options.encoding)
    first, rest = delimited.first_block(file, encoding)
    if options.baskets or (options.one_document_a is None and _is_table(file, first, options)):
        yield from delimited.read_blocks(file, options, encoding, first, rest)
        return
    unit = options.one_document_a or (_guess_unit(first) if file.alone else "file")
    yield from documents(file, chain([first], map(decode, rest)), unit, encoding)


def documents(file: File, parts: Iterable[str], unit: Unit, encoding: str | None = None) -> Iterator[Piece]:
    """Cut a file's text, given in consecutive `parts`, into documents."""
    found = False
    for texts in _cut(file, parts, unit):
        texts = pc.utf8_trim_whitespace(texts)
        texts = texts.filter(pc.not_equal(texts, ""))
        found = found or len(texts) > 0
        names = {"file": pa.repeat(pa.scalar(file.name, TEXT), len(texts))} if unit == "file" or not file.alone else {}
        yield Piece(pa.table(names | {"text": texts}), ReadOptions(encoding, one_document_a=unit))
    if not found:
        raise UserError(f"“{file.label}” is empty: it has no text. Choose a file with some text.")


def _cut(file: File, parts: Iterable[str], unit: Unit) -> Iterator[pa.Array]:
    unfinished = ""
    for part in parts:
        unfinished += part.replace("\r\n", "\n").replace("\r", "\n")
        if unit != "file":
            texts = pc.split_pattern_regex(strings([unfinished]), _BREAKS[unit]).flatten()
            unfinished = texts[-1].as_py()
            yield texts[:-1]
        limits.check_document(f"“{file.label}”" if unit == "file" else f"A {unit} of “{file.label}”", len(unfinished))
    yield strings([unfinished])


def _is_table(file: File, sample: str, options: ReadOptions) -> bool:
    """Spreadsheets save tables as .txt too."""
    if options.separator is not None or options.header_row or options.header_rows:
        return True
    top = sample[:1000].strip().splitlines()[:1]
    if not file.alone:  # Among many documents, only a header on the first line makes a table.
        cells = re.split(r"[\t;|,]", "".join(top))
        if len(cells) < 2 or not any(is_known_name(cell.strip('"')) for cell in cells):
            return False
    elif top and is_known_name(top[0].strip('"')) and _guess_unit(sample) == "line":
        return True
    dialect = dialect_of(sample, None, needed=0.9)
    if not dialect.separator:
        return looks_like_baskets(delimited.basket_dialect(sample, Dialect("")).rows(sample, most=1000)[0])
    rows = dialect.rows(sample, most=300)[0]
    if dialect.separator == "\t":  # Unless the tabs only indent paragraphs.
        return 2 * sum(bool(row[0].strip()) for row in rows if row) > sum(map(bool, rows)) or "\t" in "".join(top)
    return find_header(rows, options, file.label).rows > 0 or all(row[0].isdigit() for row in rows if row)


def _guess_unit(sample: str) -> Unit:
    """Lines, unless blank lines set off small groups of them, or a program has wrapped them."""
    lines = [line.strip() for line in re.split(r"\r\n?|\n", sample.strip())[:2000]]
    inner = [line for line, following in pairwise(lines) if line and following]
    if not inner:
        return "line"
    groups = sum(map(bool, lines)) - len(inner)
    longest = max(map(len, inner))
    wrapped = (
        45 <= longest <= 130
        and median(map(len, inner)) > 0.8 * longest
        and sum(line[-1] in '.!?。！？"”' for line in inner) < 0.3 * len(inner)
        and sum(map(sample.count, (". ", ".\n", ".\r", "。"))) > len(inner) / 10
    )
    if groups == 1:
        return "file" if wrapped and len(inner) > 3 else "line"
    return "paragraph" if wrapped or (groups > 2 and len(inner) <= 3 * groups) else "line"
