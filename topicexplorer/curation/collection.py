"""A project's batches as one table, read a batch at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from topicexplorer.corpus import Columns, as_text, parse_dates
from topicexplorer.curation.state import Part
from topicexplorer.errors import UserError
from topicexplorer.models.inputs import Batch
from topicexplorer.store import Store, digest

IN_MEMORY_ROWS = 200_000
"""Beyond this many rows, batches are read from disk whenever they are needed."""


@dataclass(frozen=True, eq=False)
class Collection:
    """`read(key, columns)` loads a stored batch. Rows are numbered from 0, in order of arrival."""

    parts: Sequence[Part]
    read: Callable[[str, list[str] | None], pd.DataFrame]
    store: Store
    name: str
    columns: Columns
    sample_of: int | None = None

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum([0, *(part.rows for part in self.parts)])

    def __len__(self) -> int:
        return int(self.starts[-1])

    @property
    def huge(self) -> bool:
        """Whether it is worked through a batch at a time, and never held whole."""
        return len(self) > IN_MEMORY_ROWS or not self.store.memory

    @cached_property
    def key(self) -> str:
        return digest([part.key for part in self.parts])

    @cached_property
    def batches(self) -> list[Batch]:
        store = Store(self.store.folder, memory=False) if self.huge else self.store

        def batch(part: Part) -> Batch:
            return Batch(part.key, part.rows, lambda: self.read(part.key, None), store)

        return [batch(part) for part in self.parts]

    def on_disk(self) -> "Collection":
        """The same rows, with nothing held in memory."""
        return replace(self, store=Store(self.store.folder, memory=False))

    @cached_property
    def names(self) -> list[str]:
        """Every column that any import had."""
        firsts = [self.batches[n] for n in np.unique([part.arrival for part in self.parts], return_index=True)[1]]
        found = (self.store.memo(("names", batch.key), lambda: list(batch.frame())) for batch in firsts)  # noqa: B023
        return list(dict.fromkeys(name for names in found for name in names))

    @cached_property
    def arrivals(self) -> np.ndarray:
        """For each row, which import it came in."""
        return np.repeat([part.arrival for part in self.parts], np.diff(self.starts))

    def scatter(self, rows: np.ndarray) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """For each batch that has any of the rows: its position, their places in `rows`, their places in it."""
        homes = np.searchsorted(self.starts, rows, side="right") - 1
        for position in np.unique(homes):
            places = np.flatnonzero(homes == position)
            yield int(position), places, rows[places] - self.starts[position]

    def take(self, rows: np.ndarray) -> pd.DataFrame:
        """These rows in this order, indexed by row number."""
        pieces = [
            self.batches[position].frame().iloc[inside].set_axis(places)
            for position, places, inside in self.scatter(rows)
        ]
        frame = pd.concat(pieces).sort_index() if pieces else self.batches[0].frame().iloc[:0]
        return frame.reindex(columns=self.names).set_axis(rows)

    def texts(self, rows: np.ndarray, columns: Columns) -> list[str]:
        found = np.empty(len(rows), object)
        for position, places, inside in self.scatter(rows):
            found[places] = self.batches[position].texts(columns).take(pa.array(inside)).to_pylist()
        return found.tolist()

    def _cells(self, parts: Sequence[Part], name: str) -> pd.Series:
        cells = [self.read(part.key, [name]).get(name, pd.Series([""] * part.rows)) for part in parts]
        return pd.concat([as_text(piece) for piece in cells], ignore_index=True)

    def column(self, name: str) -> pd.Series:
        """One column as text."""
        return self.store.memo(("column", self.key, name), lambda: self._cells(self.parts, name))

    def dates(self) -> pd.Series | None:
        """Each import's dates are read on their own, since next month's file may spell them differently."""
        columns = self.columns
        if (name := columns.date) is None:
            return None

        def parse(arrival: int) -> np.ndarray:
            parts = [part for part in self.parts if part.arrival == arrival]
            key = digest("dates", [part.key for part in parts], name, columns.day_first)
            return self.store.cached(
                key, lambda: {"dates": parse_dates(self._cells(parts, name), columns.day_first).to_numpy("M8[s]")}
            )["dates"]

        return pd.Series(np.concatenate([parse(arrival) for arrival in dict.fromkeys(p.arrival for p in self.parts)]))

    def clear_dates(self) -> pd.Series | None:
        """The dates, if there are any and they can be read without asking."""
        try:
            dates = self.dates()
        except UserError:
            return None
        return dates if dates is not None and dates.nunique() > 1 else None

    def row_names(self, rows: np.ndarray, prefix: str = "id ") -> list[str]:
        """What people call these rows: their ids, or else their places counting from 1."""
        ids = as_text(self.take(rows)[self.columns.id]) if self.columns.id else [""] * len(rows)
        return [prefix + given if given else f"row {row + 1}" for given, row in zip(ids, rows, strict=True)]

    def sample(self, most: int) -> np.ndarray:
        """All row numbers, or a fixed random `most` of them in order."""
        if len(self) <= most:
            return np.arange(len(self))
        return np.sort(np.random.default_rng(0).choice(len(self), most, replace=False))
