"""Cells as text and as numbers."""

import datetime
import json
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

TEXT = pa.large_string()
# Scripts that put no space between words, by how many characters make a word.
_DENSE = {r"[\p{Han}\p{Hiragana}\p{Katakana}]": 1.7, r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]": 4.5}


def cell_text(value: Any) -> str:
    """One value as a person would type it. Lists and dicts become JSON."""
    if isinstance(value, str):
        return value
    if isinstance(value, np.ndarray | tuple | set | frozenset):
        value = sorted(value, key=str) if isinstance(value, set | frozenset) else list(value)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, skipkeys=True, default=_inner_value)
    if value is None or pd.isna(value) is True:
        return ""
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0")  # pandas turns whole numbers into floats when one is missing.
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _inner_value(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.number | np.bool_) else cell_text(value)


def strings(values: Sequence[str]) -> pa.LargeStringArray:
    try:
        return pa.array(values, TEXT)
    except UnicodeEncodeError:  # Half of an emoji, left by a program that cut a text short.
        return pa.array([value.encode(errors="replace") for value in values], TEXT)


def text_table(columns: dict[str, Sequence[str]]) -> pa.Table:
    return pa.table({name: strings(values) for name, values in columns.items()})


def arrow_text(values: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Any Arrow column as text with no nulls."""
    kind = values.type
    if pa.types.is_dictionary(kind):
        return arrow_text(values.cast(kind.value_type))
    if pa.types.is_timestamp(kind):
        written = pc.local_timestamp(values).cast(TEXT)
        values = pc.replace_substring_regex(written, r"( 00:00:00)?(\.0+)?$", "", max_replacements=1)
    elif pa.types.is_floating(kind):
        values = strings([cell_text(value) for value in values.to_numpy(zero_copy_only=False)])
    elif not (pa.types.is_integer(kind) or kind in (TEXT, pa.string(), pa.string_view(), pa.date32())):
        values = strings([cell_text(value) for value in values.to_pylist()])
    values = values.cast(TEXT)
    return values.fill_null("") if values.null_count else values


def text_array(column: pd.Series) -> pa.LargeStringArray:
    """A column of any type as one Arrow array of text."""
    if column.dtype == object or isinstance(column.dtype, pd.PeriodDtype | pd.IntervalDtype | pd.SparseDtype):
        return strings([cell_text(value) for value in column])
    try:
        values = arrow_text(pa.array(column, from_pandas=True))
    except (pa.ArrowException, UnicodeError):
        return text_array(column.astype(object))
    if isinstance(values, pa.ChunkedArray):
        return values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    return values


def as_text(column: pd.Series) -> pd.Series:
    """A column of any type as str, blank where a value is missing."""
    return pd.Series(pd.array(text_array(column), dtype="str"), index=column.index, name=column.name)


def sample_of(column: pd.Series, size: int = 2000) -> pa.LargeStringArray:
    """The filled cells, trimmed, among rows drawn from the whole column: the same rows of any column as long."""
    if len(column) > size:
        column = column.iloc[np.sort(np.random.default_rng(0).choice(len(column), size, replace=False))]
    values = pc.utf8_trim_whitespace(text_array(column))
    return values.filter(pc.not_equal(values, ""))


def share_matching(values: pa.Array, pattern: str) -> float:
    return pc.mean(pc.match_substring_regex(values, pattern)).as_py() or 0.0


def word_counts(texts: pa.Array, start: int = 400) -> np.ndarray:
    """About how many words each text has, in any script, judging by its first `start` characters."""
    heads = pc.utf8_slice_codeunits(texts, 0, start)
    words = pc.count_substring_regex(heads, r"\pL\S*").to_numpy().astype(float)
    if not pc.all(pc.string_is_ascii(heads)).as_py():
        for script, characters in _DENSE.items():
            words += pc.count_substring_regex(heads, script).to_numpy() / characters
    return words * np.maximum(pc.utf8_length(texts).to_numpy() / start, 1)


def unique_names(names: Iterable[str]) -> list[str]:
    """Column names with none blank and no two alike."""
    taken: dict[str, None] = {}
    copies: dict[str, int] = {}
    for place, given in enumerate(names, 1):
        name = base = given.encode(errors="replace").decode() if given.strip() else f"column {place}"
        while name in taken:
            copies[base] = copies.get(base, 1) + 1
            name = f"{base} ({copies[base]})"
        taken[name] = None
    return list(taken)


def parse_numbers(column: pd.Series) -> pd.Series:
    """Floats, NaN where a cell is not a number. The column as a whole decides whether a comma marks decimals."""
    if pd.api.types.is_numeric_dtype(column):
        return column.astype("float64")
    coded = text_array(column).dictionary_encode()
    values = pc.replace_substring_regex(coded.dictionary, r"[\s\p{Zs}\p{Sc}%'’]", "")
    values = pc.replace_substring_regex(values, r"^\((.*)\)$|^−(.*)$|^(.*\d)-$", r"-\1\2\3")
    written = r"^[-+]?(\d{{1,3}}({0}\d{{2,3}})*{0}\d{{3}}({1}\d*)?|\d+({1}\d*)?|{1}\d+)([eE][-+]?\d+)?$"
    with_point = pc.match_substring_regex(values, written.format(",", r"\."))
    with_comma = pc.match_substring_regex(values, written.format(r"\.", ","))
    fits, thousands, decimal = with_point, ",", "."
    if with_comma.true_count > with_point.true_count:
        fits, thousands, decimal = with_comma, ".", ","
    plain = pc.replace_substring(pc.replace_substring(values, thousands, ""), decimal, ".")
    numbers = pc.if_else(fits, plain, None).cast(pa.float64()).take(coded.indices)
    return pd.Series(numbers.to_numpy(zero_copy_only=False), index=column.index, name=column.name, dtype="float64")
