"""Cut a column of dates into periods that suit it."""

import numpy as np
import pandas as pd

from topicexplorer.errors import UserError

PERIODS = {  # NumPy's unit, how many of them make a period, and a shift (1 January 1970 was a Thursday).
    "hour": ("h", 1, 0),
    "day": ("D", 1, 0),
    "week": ("D", 7, 3),
    "month": ("M", 1, 0),
    "quarter": ("M", 3, 0),
    "year": ("Y", 1, 0),
    "decade": ("Y", 10, 0),
}
MOST_PERIODS = 2000
_DAY = 86_400
_STRAYS = ((0.2, 20 * 365 * _DAY), (0.02, 31 * _DAY))
"""Up to this share of the dates at either end are strays, if at least this many seconds lie between them and the rest.
A placeholder such as 1970 may be common, but a small second wave of a survey is no mistake."""


def usable_times(dates: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each row's time in seconds, and which rows to use: those with a date that is not a stray."""
    moments = dates.to_numpy("datetime64[s]")
    times, dated = moments.view(np.int64), ~np.isnat(moments)
    kept = np.sort(times[dated])
    if not len(kept):
        raise UserError(f"None of the {len(dates):,} documents has a date. Choose another date column.")
    for share, least_gap in _STRAYS:
        spare = max(int(share * len(kept)), int(len(kept) >= 20))
        gaps = np.flatnonzero(np.diff(kept) > max(2 * (kept[-1 - spare] - kept[spare]), least_gap)) + 1
        kept = kept[gaps[gaps <= spare].max(initial=0) : gaps[gaps >= len(kept) - spare].min(initial=len(kept))]
    return times, dated & (times >= kept[0]) & (times <= kept[-1])


def _numbers(times: np.ndarray, period: str) -> np.ndarray:
    unit, step, shift = PERIODS[period]
    return (times.view("datetime64[s]").astype(f"datetime64[{unit}]").view(np.int64) + shift) // step


def _starts(numbers: np.ndarray, period: str) -> np.ndarray:
    unit, step, shift = PERIODS[period]
    return (numbers * step - shift).view(f"datetime64[{unit}]").astype("datetime64[s]").view(np.int64)


def _resolution(times: np.ndarray) -> str:
    """The longest period of which the dates say nothing finer: "month" if they all fall on the first of one."""
    if (times % _DAY).any():
        return "hour"
    days = pd.unique(times)
    for period in ("year", "quarter", "month"):
        numbers = _numbers(days, period)
        at_an_end = (days == _starts(numbers, period)).all() or (days + _DAY == _starts(numbers + 1, period)).all()
        if at_an_end:
            return period
    return "day"


def _lengths(times: np.ndarray) -> dict[str, int]:
    """How many periods the times span, for each period that they can fill."""
    names, ends = list(PERIODS), np.array([times.min(), times.max()])
    return {name: int(np.ptp(_numbers(ends, name))) + 1 for name in names[names.index(_resolution(times)) :]}


def period_choices(dates: pd.Series) -> list[str]:
    """The periods worth offering, shortest first. `choose_period` is always among them."""
    times, used = usable_times(dates)
    lengths = _lengths(times[used])
    return [name for name, length in lengths.items() if 1 < length <= MOST_PERIODS] or [choose_period(dates)]


def choose_period(dates: pd.Series) -> str:
    """The shortest period that leaves a readable number of points, each with enough documents behind it."""
    times, used = usable_times(dates)
    lengths = _lengths(times[used])
    most = np.clip(used.sum() // 30, 12, 60)
    chosen = next(iter(lengths))
    for name, length in lengths.items():
        if lengths[chosen] > most and length >= 3:
            chosen = name
    return chosen


def cut_dates(dates: pd.Series, period: str) -> tuple[np.ndarray, pd.DataFrame]:
    """Each row's period (-1 for a blank or stray date), and the periods: period_start, period_end, partial.

    A period includes its start and not its end. It is partial if the data starts or stops well inside it.
    """
    if period not in PERIODS:
        raise UserError(f"The period is {period!r}. Choose one of: {', '.join(PERIODS)}.")
    times, used = usable_times(dates)
    times = times[used]
    ends = np.array([times.min(), times.max()])
    first, last = _numbers(ends, period)
    if last - first >= MOST_PERIODS:
        raise UserError(f"These dates span {last - first + 1:,} {period}s, too many to draw. Choose a longer period.")
    edges = _starts(np.arange(first, last + 2), period)
    codes = np.full(len(used), -1)
    codes[used] = _numbers(times, period) - first

    resolution = _resolution(times)
    opens, closes = _starts(_numbers(ends, resolution) + np.array([0, 1]), resolution)
    lengths = np.diff(edges)
    missing = np.maximum(opens - edges[:-1], 0) + np.maximum(edges[1:] - closes, 0)
    ordinary_lull = 3 * (closes - opens) / len(times)
    bounds = edges.view("datetime64[s]")
    partial = missing > np.maximum(0.1 * lengths, ordinary_lull)
    return codes, pd.DataFrame({"period_start": bounds[:-1], "period_end": bounds[1:], "partial": partial})
