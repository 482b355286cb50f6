"""A project's topics by date, group, number and import, out of the rows that have an answer."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from topicexplorer.corpus import as_text, parse_numbers
from topicexplorer.curation.collection import Collection
from topicexplorer.curation.topics import Topics
from topicexplorer.errors import UserError
from topicexplorer.explore import periods, trends
from topicexplorer.store import digest

MOST_COLUMNS = 6
SPARK_POINTS = 12


def _rows(topics: Topics, among: np.ndarray | None) -> np.ndarray:
    return np.flatnonzero(topics.labels.answered if among is None else topics.labels.answered & among)


def dates_of(topics: Topics, among: np.ndarray | None = None) -> pd.Series:
    dates = topics.collection.dates()
    if dates is None:
        raise UserError("This project has no date column. Choose one on the Data page.")
    return dates.iloc[_rows(topics, among)]


def over_time(topics: Topics, period: str | None = None, among: np.ndarray | None = None) -> pd.DataFrame:
    dates = dates_of(topics, among)
    members = topics.members[dates.index]
    return topics.with_labels(trends.over_time(members, dates, period or periods.choose_period(dates)))


def movers(topics: Topics, among: np.ndarray | None = None) -> pd.DataFrame:
    dates = dates_of(topics, among)
    return topics.with_labels(trends.movers(topics.members[dates.index], dates))


def sparklines(topics: Topics) -> dict[int, list[float]]:
    """Each kept topic's share in a few stretches of time with equally many documents, or nothing without dates."""

    def compute() -> dict[str, np.ndarray]:
        if topics.collection.clear_dates() is None or len(dates := dates_of(topics).dropna()) < 20:
            return {"shares": np.zeros((0, 0))}
        times, count = dates.to_numpy().view(int), np.clip(len(dates) // (10 * len(topics.kept) + 1), 3, SPARK_POINTS)
        edges = np.unique(np.quantile(times, np.arange(1, count) / count, method="lower"))
        stretch = np.full(len(topics.collection), -1)
        stretch[dates.index] = np.searchsorted(edges, times)
        counts, totals = trends.tally(topics.members, stretch, stretch.max() + 1)
        return {"shares": (counts / totals).T if len(totals) > 1 else np.zeros((0, 0))}

    key = digest("sparklines", topics.labels_key, topics.collection.columns)
    return dict(zip(topics.kept, topics.store.cached(key, compute)["shares"].tolist(), strict=False))


def groups_of(collection: Collection, column: str) -> pd.Series:
    if column not in collection.names:
        raise UserError(f"There is no column called “{column}”. The columns are: {', '.join(collection.names)}.")
    return collection.store.memo(("groups", collection.key, column), lambda: trends.grouped(collection.column(column)))


def by_column(topics: Topics, column: str, among: np.ndarray | None = None) -> pd.DataFrame:
    rows = _rows(topics, among)
    return topics.with_labels(trends.by_group(topics.members[rows], groups_of(topics.collection, column).iloc[rows]))


def means(topics: Topics, column: str, among: np.ndarray | None = None) -> pd.DataFrame:
    rows = _rows(topics, among)
    numbers = parse_numbers(topics.collection.column(column)).iloc[rows]
    return topics.with_labels(trends.topic_means(topics.members[rows], numbers))


def other_columns(collection: Collection) -> list[str]:
    columns = collection.columns
    return [name for name in collection.names if name not in (*columns.text, columns.id, columns.date)]


def _glance(collection: Collection) -> dict[str, pd.Series]:
    """The filled cells of a few thousand rows, for judging what kind of column each is."""

    def read() -> dict[str, pd.Series]:
        frame = collection.batches[0].frame()
        frame = frame.iloc[:: len(frame) // 3000 + 1]
        cells = {name: as_text(frame[name]) for name in other_columns(collection) if name in frame}
        return {name: column[column != ""] for name, column in cells.items()}

    return collection.store.memo(("glance", collection.key, collection.columns), read)


def grouping_columns(collection: Collection) -> list[str]:
    """Columns that sort rows into a few named groups, such as a region, the likeliest first."""

    def suits(cells: pd.Series) -> bool:
        return 1 < cells.nunique() <= min(60, len(cells) / 5) and cells.str.len().mean() < 50

    found = {name: cells for name, cells in _glance(collection).items() if suits(cells)}
    numeric = number_columns(collection)
    found = {name: cells for name, cells in found.items() if name not in numeric or cells.nunique() <= 10}
    return sorted(found, key=lambda name: (name in numeric, found[name].nunique()))[:MOST_COLUMNS]


def number_columns(collection: Collection) -> list[str]:
    def find() -> list[str]:
        glance = _glance(collection).items()
        return [name for name, cells in glance if cells.nunique() > 1 and parse_numbers(cells).notna().mean() > 0.9]

    return collection.store.memo(("numbers", collection.key, collection.columns), find)


@dataclass(eq=False)
class Change:
    """`table` has topic_id, label, before, after, change and called_out, the largest change first."""

    old_name: str
    old_total: int
    new_name: str
    new_total: int
    table: pd.DataFrame


def latest_against_previous(topics: Topics) -> Change | None:
    """The last import against the one before it."""
    names = {part.arrival: part.name for part in topics.collection.parts}
    if len(names) < 2 or not topics.kept:
        return None
    old, new = list(names)[-2:]
    rows = [_rows(topics, topics.collection.arrivals == arrival) for arrival in (old, new)]
    sizes = [np.ravel(topics.members[each].sum(axis=0)) for each in rows]
    table = topics.with_labels(trends.mix_shift(sizes[0], len(rows[0]), sizes[1], len(rows[1])))
    return Change(
        names[old], len(rows[0]), names[new], len(rows[1]), table.sort_values("change", key=abs, ascending=False)
    )
