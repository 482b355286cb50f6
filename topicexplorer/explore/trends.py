"""How topics differ over time, between groups and between batches, and which differences are more than chance.

`member` is documents x topics, sparse or dense, true where a document counts for a topic. Results name a topic by its
position. Intervals are 95% ones.
"""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.special import ndtr, stdtr, stdtrit, xlogy

from topicexplorer.corpus import as_text, parse_numbers
from topicexplorer.errors import UserError
from topicexplorer.explore.periods import cut_dates, usable_times
from topicexplorer.quality.intervals import wilson

FALSE_ALARMS = 0.01
"""The share of call-outs that may be chance, and so the chance of any at all in a table of pure noise."""
SMALLEST_EFFECT = 0.05
"""In standard deviations (50% to 52.5%, or 5% to 6.1%). Among a million rows, trifles are significant too."""
MOST_GROUPS = 25
RANGES = 5
BLANK = "(blank)"


def _memberships(member: Any) -> tuple[np.ndarray, np.ndarray]:
    """The row and the topic of every true cell."""
    if sp.issparse(member):
        return member.nonzero()
    return np.divmod(np.flatnonzero(member), member.shape[1])


def tally(member: Any, codes: np.ndarray, n_groups: int) -> tuple[np.ndarray, np.ndarray]:
    """Groups x topics counts, and a column of the groups' sizes. A row whose code is -1 is left out."""
    rows, topics = _memberships(member)
    k, shifted = member.shape[1], codes.astype(np.int64) + 1
    counts = np.bincount(shifted[rows] * k + topics, minlength=(n_groups + 1) * k).reshape(n_groups + 1, k)
    return counts[1:], np.bincount(shifted, minlength=n_groups + 1)[1:, None]


def _ratio(part: Any, whole: Any) -> np.ndarray:
    return part / np.where(whole > 0, whole, np.nan)


def _share_table(groups: pd.DataFrame, counts: np.ndarray, totals: np.ndarray) -> pd.DataFrame:
    """One row a group and topic. An empty group has no share."""
    group, topic = (axis.ravel() for axis in np.indices(counts.shape))
    count, total = counts.ravel(), totals[group, 0]
    low, high = np.where(total > 0, wilson(count, np.maximum(total, 1)), np.nan)
    table = groups.iloc[group].reset_index(drop=True)
    return table.assign(topic=topic, count=count, total=total, share=_ratio(count, total), low=low, high=high)


def _discoveries(chances: np.ndarray) -> np.ndarray:
    """Which p-values pass Benjamini and Hochberg's rule. NaN never does."""
    ranked = np.sort(chances, axis=None)
    passing = ranked[ranked <= FALSE_ALARMS * np.arange(1, ranked.size + 1) / max(ranked.size, 1)]
    return chances <= passing.max(initial=-1)


def _differs(count: Any, total: Any, other_count: Any, other_total: Any) -> np.ndarray:
    """Which pairs of shares differ by more than chance, and by enough to matter.

    A likelihood-ratio test with Yates's correction: unlike chi-squared, it is not fooled by small counts.
    """
    pooled = _ratio(count + other_count, total + other_total)
    excess = count - total * pooled
    excess = np.sign(excess) * np.maximum(np.abs(excess) - 0.5, 0)
    cells = (
        (total * pooled, excess),
        (total * (1 - pooled), -excess),
        (other_total * pooled, -excess),
        (other_total * (1 - pooled), excess),
    )
    deviance = 2 * sum(xlogy(expected + off, _ratio(expected + off, expected)) for expected, off in cells)
    effect = 2 * (np.arcsin(np.sqrt(_ratio(count, total))) - np.arcsin(np.sqrt(_ratio(other_count, other_total))))
    return _discoveries(2 * ndtr(-np.sqrt(np.maximum(deviance, 0)))) & (np.abs(effect) >= SMALLEST_EFFECT)


def over_time(member: Any, dates: pd.Series, period: str) -> pd.DataFrame:
    """period_start, period_end, topic, count, total, share, low, high, partial: a row for each period and topic.

    A period includes its start and not its end. Blank dates, and strays (see `usable_times`), are left out.
    """
    codes, periods = cut_dates(dates, period)
    table = _share_table(periods, *tally(member, codes, len(periods)))
    table["partial"] = table.pop("partial")
    return table


def mix_shift(old_counts: np.ndarray, old_total: int, new_counts: np.ndarray, new_total: int) -> pd.DataFrame:
    """topic, before, after, change, called_out: each topic's share of two sets of documents."""
    old, new = np.asarray(old_counts), np.asarray(new_counts)
    before, after = _ratio(old, old_total), _ratio(new, new_total)
    table = pd.DataFrame({"topic": np.arange(len(old)), "before": before, "after": after, "change": after - before})
    return table.assign(called_out=_differs(new, new_total, old, old_total))


def movers(member: Any, dates: pd.Series) -> pd.DataFrame:
    """topic, direction, early_share, late_share, change, called_out, late_from: the call-outs first, largest first.

    The later half of the documents, dated `late_from` or after, is compared with the earlier half. The direction is
    "rising" or "falling" only where the change is called out, and otherwise "steady".
    """
    times, used = usable_times(dates)
    moments, sizes = np.unique(times[used], return_counts=True)
    earlier = np.cumsum(sizes) - sizes
    middle = moments[np.argmin(np.abs(earlier - used.sum() / 2))]
    counts, totals = tally(member, np.where(used, times >= middle, -1), 2)
    table = mix_shift(counts[0], totals[0, 0], counts[1], totals[1, 0])
    table = table.rename(columns={"before": "early_share", "after": "late_share"})
    table.insert(1, "direction", np.where(table.called_out, np.where(table.change > 0, "rising", "falling"), "steady"))
    table["late_from"] = np.datetime64(int(middle), "s")
    return table.iloc[np.lexsort((-table.change.abs(), ~table.called_out))].reset_index(drop=True)


def _ranges(values: pd.Series, numbers: np.ndarray, sizes: np.ndarray) -> pd.Series:
    """Name each distinct value by its range, in order. The ranges hold about equal numbers of rows."""
    order = np.argsort(numbers, kind="stable")
    values, sizes = values.iloc[order], sizes[order]
    if len(values) <= MOST_GROUPS:
        return values
    ranges = values.groupby((np.cumsum(sizes) - sizes / 2) * RANGES // sizes.sum())
    low, high = ranges.transform("first"), ranges.transform("last")
    return low.where(low == high, low + " to " + high)


def grouped(column: pd.Series) -> pd.Series:
    """Each row's group, as an ordered categorical with few enough groups to compare.

    Numbers keep their order, and many of them become ranges. Other values go largest first, the smallest in "Other".
    """
    codes, distinct = pd.factorize(as_text(column).str.strip())
    values, sizes = pd.Series(distinct, dtype=str), np.bincount(codes, minlength=len(distinct))
    numbers, filled = parse_numbers(values).to_numpy(), (values != "").to_numpy()
    numeric = np.isfinite(numbers)
    are_codes = values.str.match(r"0\d").any()  # Postcodes and account numbers have no order.
    if sizes[numeric].sum() > 0.8 * sizes[filled].sum() and not are_codes:
        names = _ranges(values[numeric], numbers[numeric], sizes[numeric])
    else:
        largest = values[filled].iloc[np.argsort(-sizes[filled], kind="stable")]
        names = largest if len(largest) <= MOST_GROUPS else largest.iloc[: MOST_GROUPS - 1]
    rest = "All others" if (names == "Other").any() else "Other"
    every = names.reindex(values.index).fillna(rest).where(filled, BLANK)
    order = pd.Index(list(dict.fromkeys([*names, *every[filled], *every[~filled]])), dtype=str)
    groups = pd.Categorical.from_codes(order.get_indexer(every)[codes], order, ordered=True)
    return pd.Series(groups, index=column.index, name=column.name)


def by_group(member: Any, groups: pd.Series) -> pd.DataFrame:
    """group, topic, count, total, share, low, high, called_out: a row for each group and topic.

    `groups` is any column, or what `grouped` made of one. A group is called out where it differs from all the rest.
    """
    ready = isinstance(groups.dtype, pd.CategoricalDtype) and groups.cat.ordered and not groups.hasnans
    named = (groups if ready else grouped(groups)).cat
    counts, totals = tally(member, named.codes.to_numpy(), len(named.categories))
    called_out = _differs(counts, totals, counts.sum(axis=0) - counts, totals.sum() - totals)
    table = _share_table(pd.DataFrame({"group": named.categories}), counts, totals)
    return table.assign(called_out=called_out.ravel())[table.total > 0].reset_index(drop=True)


def topic_means(member: Any, numbers: pd.Series | np.ndarray) -> pd.DataFrame:
    """topic, n, total, mean, low, high, called_out: how many of a topic's documents have a number, its sum and mean.

    A topic is called out where its mean differs from that of all the other documents.
    """
    values = np.asarray(numbers, float)
    known = np.isfinite(values)
    if not known.any():
        raise UserError(f"None of the {len(values):,} documents has a number in this column. Choose another column.")
    present = values[known]
    shifted = present - present[0]  # Exactly 0 for a constant column, which rounding would otherwise make vary.
    centre, overall = present[0] + shifted.mean(), shifted.var()
    rows, topics = _memberships(member)
    rows, topics, k = rows[known[rows]], topics[known[rows]], member.shape[1]
    offsets = values[rows] - centre
    n, total, excess, squares = (np.bincount(topics, each, k) for each in (None, values[rows], offsets, offsets**2))
    mean, freedom = _ratio(total, n), np.where(n > 1, n - 1, np.nan)

    # Three equal ratings do not prove a topic unanimous, so one document's worth of the overall spread is mixed in.
    variance = _ratio(np.maximum(squares - _ratio(excess**2, n), 0) + overall, n)
    margin = stdtrit(freedom, 0.975) * np.sqrt(_ratio(variance, n))
    low, high = np.clip([mean - margin, mean + margin], present.min(), present.max())

    # A skewed column, such as votes, fools a test that trusts a small topic's own spread.
    others = len(present) - n
    gap = np.abs(_ratio(excess, n) + _ratio(excess, others))
    error = np.sqrt(_ratio(np.maximum(variance, overall), n) + _ratio(overall, others))
    called_out = _discoveries(2 * stdtr(freedom, -_ratio(gap, error))) & (gap >= SMALLEST_EFFECT * np.sqrt(overall))
    columns = {"n": n, "total": total, "mean": mean, "low": low, "high": high, "called_out": called_out}
    return pd.DataFrame({"topic": np.arange(k), **columns})
