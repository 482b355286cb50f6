"""Dates as people and programs write them, with one reading for a whole column."""

import datetime
import re
import unicodedata
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from topicexplorer.corpus.cells import text_array
from topicexplorer.errors import UserError

_NAT = np.datetime64("NaT", "us")
_CLOCK = (
    r"(?i)^(?P<before>.*?)(?:T|\b)(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?(?:,\d+)?"
    r"[\s\p{Zs}]*(?:(?P<half>[ap])\.?m\b\.?)?\s*(?:Z\b|(?:UTC|GMT)?[-+]\d\d?(?::?\d\d)?\b)?(?P<after>.*)$"
)
_DAY_AND_MONTH = re.compile(r"(?:[^\W\d]+\.?,? )?(\d\d?) ?([-/. ]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)\b\D{0,8}")
# English, German, French, Spanish, Italian, Portuguese, Dutch and Russian, without accents. Any start of one counts.
_MONTHS = (
    "january januar janvier enero gennaio janeiro januari января январь",
    "february februar fevrier febrero febbraio fevereiro februari февраля февраль",
    "march marz mrz mars marzo marco maart mrt марта",
    "april avril abril aprile апреля апрель",
    "may mai mayo maggio maio mei мая маи",
    "june juni juin junio giugno junho июня июнь",
    "july juli juillet julio luglio julho июля июль",
    "august aout agosto augustus августа",
    "september septembre septiembre settembre setembro сентября сентябрь",
    "october oktober octobre octubre ottobre outubro октября октябрь",
    "november novembre noviembre novembro ноября ноябрь",
    "december dezember decembre diciembre dicembre dezembro декабря декабрь",
)
_MONTH_OF = {
    name[:length]: month
    for month, names in enumerate(_MONTHS, 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
}


class AmbiguousDates(UserError):
    """Only the user can say whether the day or the month comes first."""


def parse_dates(column: pd.Series, day_first: bool | None = None) -> pd.Series:
    """Naive datetimes, NaT where a cell is blank or no date. A time stays as written, and its zone is dropped."""
    if pd.api.types.is_datetime64_any_dtype(column) and not isinstance(column.dtype, pd.ArrowDtype):
        return column.dt.tz_localize(None).dt.as_unit("us")
    coded = text_array(column).dictionary_encode()
    dates = _parse(pc.utf8_trim_whitespace(coded.dictionary), day_first, str(column.name or "the dates"))
    return pd.Series(dates[coded.indices.to_numpy()], index=column.index, name=column.name)


def day_comes_first(column: pd.Series) -> bool | None:
    """What the column itself shows. None if it does not say, or contradicts itself."""
    values = pc.unique(text_array(column))
    values = values.filter(pc.match_substring_regex(values, r"^\D*\d\d?\D"))
    try:
        return _order(pc.unique(_without_clock(values)[0]).to_pylist(), None, "")
    except AmbiguousDates:
        return None


def share_of_dates(values: pa.Array, numbers: bool) -> float:
    """The share of `values` that are dates in either order. Bare numbers count only with `numbers`."""
    if not len(values):
        return 0
    days = _without_clock(values)[0].to_pylist()
    written = np.array([bool(_day(day, True) or _day(day, False)) for day in days])
    return float(np.mean(written | (numbers & ~np.isnat(_from_numbers(values)))))


def _parse(values: pa.Array, day_first: bool | None, name: str) -> np.ndarray:
    with suppress(pa.ArrowInvalid):
        return pc.if_else(pc.equal(values, ""), None, values).cast(pa.timestamp("us")).to_numpy(zero_copy_only=False)
    dates = _from_numbers(values)
    rest = np.isnat(dates)
    days, clock = _without_clock(values.filter(rest))
    # A million moments fall on a few thousand days, and only those are parsed in Python.
    coded = days.dictionary_encode()
    written = coded.dictionary.to_pylist()
    order = bool(_order(written, day_first, name))
    parsed = np.array([_day(day, order) or _NAT for day in written], "datetime64[us]")
    dates[rest] = parsed[coded.indices.to_numpy()] + clock
    return dates


def _from_numbers(values: pa.Array) -> np.ndarray:
    """Years, yyyymm, yyyymmdd, Excel's days and Unix time, which for real dates are all of different sizes."""
    numeric = pc.match_substring_regex(values, r"^\d{4,19}([.,]\d+)?$")
    plain = pc.if_else(numeric, pc.replace_substring(values, ",", "."), None)
    numbers = plain.cast(pa.float64()).to_numpy(zero_copy_only=False)
    dates = np.full(len(values), _NAT)
    for low, high, form in ((1e3, 2200, "%Y"), (1e5, 220013, "%Y%m"), (1e7, 2.2e7, "%Y%m%d"), (1.9e13, 2.2e13, "")):
        if (chosen := (numbers >= low) & (numbers < high) & (numbers == np.floor(numbers))).any():
            digits = numbers[chosen].astype(np.int64).astype(str)
            dates[chosen] = pd.to_datetime(digits, format=form or "%Y%m%d%H%M%S", errors="coerce").as_unit("us")
    excel = (numbers >= 10_000) & (numbers < 80_000)
    dates[excel] = np.datetime64("1899-12-30") + np.round(numbers[excel] * 86_400).astype("timedelta64[s]")
    if (unix := (numbers >= 1e8) & np.isnat(dates)).any():
        a_second = 1000.0 ** np.floor(np.log10(np.median(numbers[unix]) / 1e8) / 3)
        unix &= numbers / a_second < 5e9
        dates[unix] = np.round(numbers[unix] * (1e6 / a_second)).astype(np.int64).astype("datetime64[us]")
    return dates


def _without_clock(values: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """Each value's day as written, and its time of day."""
    parts = pc.extract_regex(values, _CLOCK)

    def number(name: str) -> np.ndarray:
        digits = pc.struct_field(parts, name)
        return pc.if_else(pc.equal(digits, ""), None, digits).cast(pa.float64()).fill_null(0).to_numpy()

    half = pc.utf8_lower(pc.struct_field(parts, "half")).fill_null("").to_numpy(zero_copy_only=False)
    hours = np.where(half == "", number("hour"), number("hour") % 12 + 12 * (half == "p"))
    seconds = hours * 3600 + number("minute") * 60 + number("second")
    around = (pc.struct_field(parts, "before"), pc.struct_field(parts, "after"), pa.scalar(" ", values.type))
    days = pc.utf8_trim_whitespace(pc.coalesce(pc.binary_join_element_wise(*around), values))
    return days, np.round(seconds * 1e6).astype("timedelta64[us]")


def _order(days: list[str], day_first: bool | None, name: str) -> bool | None:
    """Whether the day comes first in dates such as 03/04/2026. None if it makes no difference."""
    found = [(int(match[1]), int(match[3]), match) for day in days if (match := _DAY_AND_MONTH.fullmatch(day))]
    days_first = [match[0] for first, second, match in found if 31 >= first > 12 >= second]
    months_first = [match[0] for first, second, match in found if 31 >= second > 12 >= first]
    if day_first is not None:
        agreeing, against = (days_first, months_first) if day_first else (months_first, days_first)
        if against and not agreeing:
            chosen, other = ("day", "month") if day_first else ("month", "day")
            raise UserError(f"“{against[0]}” in “{name}” cannot have the {chosen} first. Choose {other} first.")
        return day_first
    if days_first and months_first:
        raise AmbiguousDates(
            f"“{name}” has both “{days_first[0]}” and “{months_first[0]}”. Say whether the day or the month comes "
            "first; dates written the other way will count as missing."
        )
    if days_first or months_first:
        return bool(days_first)
    # Wherever dates are written with full stops, the day comes first.
    open_ones = [match for first, second, match in found if first != second and 0 < first <= 12 >= second > 0]
    if unsure := [match[0] for match in open_ones if match[2] != "."]:
        raise AmbiguousDates(
            f"Dates in “{name}”, such as “{unsure[0]}”, can be read two ways. "
            "Say whether the day or the month comes first."
        )
    return True if open_ones else None


def _day(text: str, day_first: bool) -> datetime.date | None:
    if len(text) > 50:
        return None
    try:
        if match := _DAY_AND_MONTH.fullmatch(text):
            day, month = (match[1], match[3]) if day_first else (match[3], match[1])
            return datetime.date(_year(match[4]), int(month), int(day))
        if match := re.fullmatch(r"(\d{4})\W?W(\d\d?)(?:-(\d))?", text):
            return datetime.date.fromisocalendar(int(match[1]), int(match[2]), int(match[3] or 1))
        if re.fullmatch(r"(?i)\d{4}\W?Q[1-4]|Q[1-4]\W?\d{4}", text):
            before, after = re.split("[Qq]", text)
            return datetime.date(int(before[:4] or after[-4:]), 3 * int(after[0]) - 2, 1)
        if match := re.fullmatch(r"(\d{4}) ?[-/.年년] ?(\d\d?)(?: ?[-/.月월] ?(\d\d?)\D{0,8}|[月월])?", text):
            return datetime.date(int(match[1]), int(match[2]), int(match[3] or 1)) if match[1] < "2200" else None
        if match := re.fullmatch(r"(\d\d?)[-/.]([12]\d{3})", text):
            return datetime.date(int(match[2]), int(match[1]), 1)
        return _named_day(text)
    except ValueError:
        return None


def _named_day(text: str) -> datetime.date | None:
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    words, numbers = re.findall(r"[^\W\d]+", plain.casefold()), re.findall(r"\d+", plain)
    months = [_MONTH_OF[word] for word in words if word in _MONTH_OF]
    if not months or len(words) > 4 or not 1 <= len(numbers) <= 2:
        return None
    year = numbers.pop(0 if len(numbers[0]) == 4 else -1)
    if len(year) != 4 and not (len(year) == 2 and (numbers or "-" in text)):
        return None
    # The last, because a weekday may come first, and "mar" is Tuesday in three languages.
    return datetime.date(_year(year), months[-1], int(numbers[0][:3]) if numbers else 1)


def _year(digits: str) -> int:
    return int(digits) if len(digits) == 4 else datetime.datetime.strptime(digits, "%y").year
