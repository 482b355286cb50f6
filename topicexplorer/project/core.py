"""An open project: what it holds now, and the one way to change it."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from cachetools import LRUCache

from topicexplorer.curation.collection import Collection
from topicexplorer.curation.counting import counting_for
from topicexplorer.curation.edits import Edit
from topicexplorer.curation.history import Entry, History, difference
from topicexplorer.curation.state import Part, State
from topicexplorer.curation.topics import Topics
from topicexplorer.errors import UserError
from topicexplorer.models.inputs import Counting
from topicexplorer.project.storage import Settings, Storage
from topicexplorer.store import Store

BATCH_ROWS = 25_000
CACHE_BYTES = 2_000_000_000
CACHE_BYTES_A_ROW = 5_000


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass(eq=False)
class Snapshot:
    """The project at one moment."""

    version: tuple[str, int, str]
    settings: Settings
    history: History
    collection: Collection

    @cached_property
    def topics(self) -> Topics:
        return Topics(self.history.state, self.collection)

    @property
    def fitted(self) -> bool:
        return bool(self.history.state.segments)

    @property
    def out_of_date(self) -> bool:
        """Whether the columns or the word settings have changed since the fit."""
        return self.fitted and self.topics.counting.recipe.key != self.settings.recipe.key


_latest: LRUCache[Path, Snapshot] = LRUCache(8)
_latest_lock = threading.Lock()


class OpenProject:
    """Holds no state of its own, so it always sees what other tabs and processes have done."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder).expanduser().resolve()
        self.storage, self.store = Storage(self.folder), Store(self.folder)

    def snapshot(self) -> Snapshot:
        version = self.storage.version()
        with _latest_lock:
            known = _latest.get(self.folder)
        if known is None or known.version != version:
            settings, history = self.storage.settings(), self.storage.history(version[1])
            known = Snapshot(version, settings, history, self.collection_of(history.state.batches.values(), settings))
            with _latest_lock:
                _latest[self.folder] = known
        return known

    @property
    def current(self) -> Topics:
        """The fit with every edit applied."""
        return self.snapshot().topics

    def counting(self) -> Counting:
        """The words that the next fit would count."""
        now = self.snapshot()
        return counting_for(now.collection, now.settings.recipe)

    def collection_of(self, parts: Iterable[Part], settings: Settings) -> Collection:
        about = settings.name, settings.recipe.columns, settings.sample_of
        return Collection(list(parts), self.storage.read_rows, self.store, *about)

    def store_rows(self, frames: Iterable[pd.DataFrame], name: str, arrival: int) -> list[Part]:
        """Write rows to disk. They are part of the project once an edit lists them."""
        pieces = (frame.iloc[n : n + BATCH_ROWS] for frame in frames for n in range(0, len(frame), BATCH_ROWS))
        return [Part(self.storage.write_rows(piece), len(piece), name, arrival) for piece in pieces]

    def commit(self, change: Callable[[Snapshot, State], str], fixed: bool = False, **settings: Any) -> str:
        """Run `change` on the latest state and log the difference, with any new `settings`, all or nothing."""
        with self.storage.transaction() as database:
            before = self.snapshot()
            draft = before.history.draft()
            summary = change(before, draft)
            if patch := difference(before.history.state, draft):
                for key in stored_keys(draft) - stored_keys(before.history.state):
                    self.store.keep(key)
                first_fit = draft.segments and not before.fitted
                self.storage.append(database, Entry("fixed" if fixed or first_fit else "edit", summary, now(), patch))
            if settings:
                self.storage.write_settings(database, replace(before.settings, **settings))
        self.trim_cache()
        return summary

    def trim_cache(self) -> None:
        """Bring the cache within its limit. The present fit's shares and map are spared."""
        now = self.snapshot()
        spare = tuple(segment.fit for segment in now.history.state.segments.values())
        self.store.trim(max(CACHE_BYTES, CACHE_BYTES_A_ROW * len(now.collection)), spare)

    def edit(self, edit: Edit, *arguments: Any) -> str:
        """Make one of the edits in `topicexplorer.curation`. Returns a sentence on what it did."""
        return self.commit(lambda before, draft: edit(before.topics, draft, *arguments))

    def preview(self, edit: Edit, *arguments: Any) -> Topics:
        """The topics as they would be after an edit, which is not made."""
        before = self.snapshot()
        draft = before.history.draft()
        edit(before.topics, draft, *arguments)
        return Topics(draft, before.collection)

    def change_settings(self, **settings: Any) -> None:
        self.commit(lambda before, draft: "", **settings)

    def step(self, direction: Literal["undo", "redo"]) -> str:
        with self.storage.transaction() as database:
            entry = self.snapshot().history.next_up(direction)
            if entry is None:
                raise UserError(f"There is nothing to {direction}.")
            summary = f"{'Undid' if direction == 'undo' else 'Redid'}: {entry.summary}"
            self.storage.append(database, Entry(direction, summary, now()))
        return summary


def stored_keys(state: State) -> set[str]:
    """The fits, vocabularies and weights that a state needs."""
    segments = state.segments.values()
    return {*(s.fit for s in segments), *(s.counting for s in segments), *(step.weights for step in state.steps)}
