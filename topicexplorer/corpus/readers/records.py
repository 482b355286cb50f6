"""JSON and JSON Lines. Arrow reads blocks of flat, regular records; Python reads any other."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from topicexplorer.corpus import limits
from topicexplorer.corpus.cells import TEXT, arrow_text, cell_text, strings, unique_names
from topicexplorer.corpus.decoding import blocks, decode, encoding_of, occurrences, whole_text
from topicexplorer.corpus.headers import is_known_name
from topicexplorer.corpus.names import TEXT_WORDS
from topicexplorer.corpus.sources import File
from topicexplorer.corpus.table import Piece, ReadOptions
from topicexplorer.errors import UserError

Record = dict[str, Any]
_BETWEEN = re.compile(r"(?:[\s,\ufeff\x1e\x1a\0]+|(?://|```).*)*+")  # Comments and code fences too.


class _Decimal(float):
    """A number that remembers how it was typed: 1.50 is not 1.5."""

    def __init__(self, typed: str) -> None:
        self.typed = typed


_DECODER = json.JSONDecoder(parse_float=_Decimal, parse_constant=lambda _: None, strict=False)
_ARROW_TYPES = {str: TEXT, int: pa.int64(), bool: pa.bool_(), _Decimal: pa.float64()}


def read(file: File, options: ReadOptions) -> Iterator[Piece]:
    encoding = encoding_of(file, options.encoding, search=False)
    assumed = ReadOptions(encoding)
    if not _has_a_record_a_line(file, encoding):
        values = _values(file, whole_text(file, encoding, limits.MAX_UPLOAD_BYTES), 0)
        yield Piece(_table(file, _records_in(values[0]) if len(values) == 1 else values, {}), assumed)
        return
    types: dict[str, set[type]] = {}
    lines_before = 0
    for block in blocks(file, encoding):
        cells = _by_arrow(block, types)
        if cells is None:
            cells = _table(file, _values(file, decode(block), lines_before), types)
        lines_before += occurrences(block, "\n")
        yield Piece(cells, assumed)


def _has_a_record_a_line(file: File, encoding: str) -> bool:
    """By content, because each kind is often given the other's name."""
    if re.match(rb"\W*?\[\s*\{", file.head) and not file.head.lstrip().startswith(b"{"):
        return False
    source = blocks(file, encoding)
    lines = (line for block in source for line in block.splitlines() if line.strip())
    try:
        _DECODER.decode(decode(next(lines, b"")))
    except (ValueError, RecursionError):
        return False
    return next(lines, None) is not None


def _values(file: File, text: str, lines_before: int) -> list[Any]:
    values, place = [], 0
    try:
        while (place := _BETWEEN.match(text, place).end()) < len(text):  # type: ignore[union-attr]
            value, place = _DECODER.raw_decode(text, place)
            values.append(value)
    except json.JSONDecodeError as error:
        start = max(text.rfind("\n", 0, max(error.pos - 1, 0)) + 1, error.pos - 60)
        raise UserError(
            f"Line {lines_before + error.lineno:,} of “{file.label}” is not valid JSON, near "
            f"“{text[start : error.pos + 20].strip()}”. Mend that line, or export the file again."
        ) from None
    except (ValueError, RecursionError):
        raise UserError(f"“{file.label}” has a value too deeply nested or too long to read. Export it again.") from None
    return values


def _records_in(value: Any) -> list[Any]:
    """The rows of a whole JSON document, in the shapes that programs write them."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    inner = list(value.values())
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        names = unique_names(map(cell_text, value["columns"]))
        return [dict(zip(names, row, strict=False)) if isinstance(row, list) else row for row in value["data"]]
    if any(key.lower() in TEXT_WORDS and isinstance(one, str) and len(one) > 40 for key, one in value.items()):
        return [value]
    if wrapped := max(_lists_of_records(value, 3), key=len, default=None):
        return wrapped
    if len(inner) > 1 and all(isinstance(one, list) and len(one) == len(inner[0]) for one in inner):
        return [dict(zip(value, row, strict=True)) for row in zip(*inner, strict=True)]
    if inner and all(isinstance(one, dict) for one in inner):
        if all(key.isdigit() for key in inner[0]) or (
            any(map(is_known_name, value)) and not any(map(is_known_name, inner[0]))
        ):
            return [{name: one.get(key) for name, one in value.items()} for key in inner[0]]  # By column, from pandas.
        return [one if "id" in one else {"id": key} | one for key, one in value.items()]
    if all(isinstance(one, str) for one in inner) and len(inner) > 2 and not any(map(is_known_name, value)):
        return [{"id": key, "text": one} for key, one in value.items()]
    lists = [(key, one) for key, one in value.items() if isinstance(one, list)]
    if len(lists) == 1 and not any(key.lower() in TEXT_WORDS for key in value if key != lists[0][0]):
        return [{lists[0][0]: one} for one in lists[0][1]]
    return [value]


def _lists_of_records(value: Record, depth: int) -> Iterator[list[Any]]:
    for one in value.values():
        if isinstance(one, list) and one and isinstance(one[0], dict):
            yield one
        elif isinstance(one, dict) and depth and len(value) < 20:
            yield from _lists_of_records(one, depth - 1)


def _flat(record: Record, prefix: str = "", depth: int = 4) -> Record:
    """{"user": {"name": ...}} becomes the column user.name. An object of quantities stays one cell."""
    flat: Record = {}
    for key, value in record.items():
        if isinstance(value, dict) and depth and key not in ("items", "products", "basket"):
            flat |= _flat(value, f"{prefix}{key}.", depth - 1)
        else:
            flat[prefix + key] = value
    return flat


def _table(file: File, values: list[Any], types: dict[str, set[type]]) -> pa.Table:
    """Also notes in `types` what each key has held."""
    records = [one if isinstance(one, dict) else {"items" if isinstance(one, list) else "text": one} for one in values]
    flat = [_flat(record) if dict in map(type, record.values()) else record for record in records]
    keys = list(dict.fromkeys(chain.from_iterable(flat)))
    limits.check_columns(file.label, len(keys))
    file.budget.check(8 * len(keys) * len(flat))  # Records that share no keys make a huge, empty table.
    for key, kind in dict.fromkeys((key, type(value)) for record in records for key, value in record.items()):
        types.setdefault(key, set()).update({kind} - {type(None)})
    columns = [[_typed(record.get(key)) for record in flat] for key in keys]
    return pa.table([strings(column) for column in columns], names=unique_names(keys))


def _typed(value: Any) -> str:
    if type(value) is str:
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    return value.typed if isinstance(value, _Decimal) else cell_text(value)


def _by_arrow(block: bytes, types: dict[str, set[type]]) -> pa.Table | None:
    """None unless the block has the keys and types of those before. Arrow's own guesses would rewrite dates."""
    from pyarrow import json as arrow_json

    kinds = {key: _Decimal if seen == {int, _Decimal} else next(iter(seen), str) for key, seen in types.items()}
    mixed = any(len(seen) > 1 and seen != {int, _Decimal} for seen in types.values())
    if not kinds or mixed or not set(kinds.values()) <= set(_ARROW_TYPES):
        return None
    try:
        schema = pa.schema({key: _ARROW_TYPES[kind] for key, kind in kinds.items()})
        table = arrow_json.read_json(
            pa.BufferReader(block),
            arrow_json.ReadOptions(block_size=len(block) + 1, use_threads=False),
            arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        )
        table.validate(full=True)
        columns = [
            _as_typed(block, key, table[key]) if kind is _Decimal else table[key].cast(TEXT)
            for key, kind in kinds.items()
        ]
    except (pa.ArrowInvalid, UnicodeError):
        return None
    return (
        None
        if any(one is None for one in columns)
        else pa.table([arrow_text(one) for one in columns], names=unique_names(kinds))
    )


def _as_typed(block: bytes, key: str, numbers: pa.ChunkedArray) -> pa.Array | None:
    """The digits of a key's numbers. Within a string every quote is escaped, so only the key itself can match."""
    lines = pc.split_pattern(pa.array([block.strip()], pa.large_binary()), "\n").flatten()
    found = pc.extract_regex(lines, rf'[{{,]\s*"\Q{key}\E"\s*:\s*(?P<digits>-?\d[-+.\deE]*)')
    digits = pc.struct_field(found, "digits").cast(TEXT)
    return digits if (len(digits), digits.null_count) == (len(numbers), numbers.null_count) else None
