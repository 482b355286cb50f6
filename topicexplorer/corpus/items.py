"""A basket written in one cell: a list, an object of quantities, or items with a separator between them."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from topicexplorer.corpus import limits
from topicexplorer.corpus.cells import cell_text, share_matching, strings

_SEPARATORS = "\n\t|;,，、"
_BRACKETED = r"(?s)^\s*(\[.*\]|\{.*\}|\(\s*['\"].*\))\s*$"
_NEEDS_QUOTES = re.compile(rf"[{_SEPARATORS}]|^[\[{{(]")


def write_items(items: Sequence[str]) -> str:
    """As a person would write them where that is unmistakable, and otherwise as JSON."""
    return cell_text(list(items)) if any(map(_NEEDS_QUOTES.search, items)) else ", ".join(items)


def list_share(cells: pa.Array) -> float:
    """The share of cells that hold several items."""
    return share_matching(cells, rf"{_BRACKETED}|[\n\t|;，、]|\D,|,\D|,.*,")


def item_separator(cells: pa.Array) -> str:
    """What separates items in these cells. A name may hold a comma, so a rarer mark wins unless it is a stray."""
    plain = cells.filter(pc.invert(pc.match_substring_regex(cells, _BRACKETED)))
    shares = {mark: pc.mean(pc.match_substring(plain, mark)).as_py() or 0 for mark in _SEPARATORS}
    if most := max(shares.values()):
        return next(mark for mark, share in shares.items() if share >= most / 2)
    return " " if share_matching(plain, r"^\S*\d( +\S*\d)*$") > 0.9 and share_matching(plain, " ") else ","


def item_lines(cells: pa.LargeStringArray, separator: str | None) -> pa.LargeStringArray:
    """Each cell's items, trimmed, one a line. With no `separator`, any usual one parts them."""
    marks = "".join(f"\\x{{{ord(mark):x}}}" for mark in separator or _SEPARATORS)
    lines = pc.replace_substring_regex(cells, rf"[\s\p{{Zs}}]*[{marks}\r\n][{marks}\s\p{{Zs}}]*", "\n")
    bracketed = pc.match_substring_regex(cells, _BRACKETED)
    if bracketed.true_count:
        parsed = [_bracketed_lines(cell.strip()) for cell in cells.filter(bracketed).to_pylist()]
        lines = pc.replace_with_mask(lines, bracketed, strings(parsed))
    # Two items that look the same are the same.
    return pc.utf8_trim_whitespace(
        pc.replace_substring_regex(pc.utf8_normalize(lines, "NFC"), r"[\t\p{Zs}]{2,}|\xa0", " ")
    )


def _bracketed_lines(cell: str) -> str:
    value = _literal(cell)
    pairs = value.items() if isinstance(value, dict) else ((item, 1) for item in value)
    lines, length = [], 0
    for item, quantity in pairs:
        if name := " ".join(cell_text(item).split()):
            repeats = max(round(quantity), 1) if isinstance(quantity, int | float) and 0 < quantity < 1e18 else 0
            length += (len(name) + 1) * repeats
            limits.check_document(f"The basket {cell[:40]}…", length)
            lines.append(f"{name}\n" * repeats)
    return "".join(lines)


def _literal(cell: str) -> Any:
    """JSON, or what Python prints for a list, or {milk,bread} as R and PostgreSQL print one."""
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        pass
    if len(cell) < 100_000:
        try:
            with warnings.catch_warnings(action="ignore"):
                value = ast.literal_eval(re.sub(r"'\s+'", "', '", cell))  # NumPy prints no commas.
            return sorted(value, key=str) if isinstance(value, set) else [value] if isinstance(value, str) else value
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            pass
    return [item.strip(" '\"") for item in cell[1:-1].split(",")]
