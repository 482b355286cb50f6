"""Recognising rows that a project has already."""

from contextlib import suppress

import numpy as np
import pandas as pd

from topicexplorer.corpus import as_text, parse_dates
from topicexplorer.curation.collection import Collection
from topicexplorer.curation.state import State
from topicexplorer.errors import UserError
from topicexplorer.store import digest

DISTINCTIVE_CHARACTERS = 60


def _fingerprints(frame: pd.DataFrame, names: list[str], dates: np.ndarray | None) -> np.ndarray:
    cells = pd.DataFrame({name: as_text(column).str.strip() for name, column in frame.reindex(columns=names).items()})
    return pd.util.hash_pandas_object(cells.assign(_date=dates), index=False, categorize=False).to_numpy()


def _numbered(prints: np.ndarray) -> pd.MultiIndex:
    """Copies pair off in order, so a second "N/A" is new unless the collection has two."""
    return pd.MultiIndex.from_arrays([prints, pd.Series(prints).groupby(prints).cumcount()])


def recognise(frame: pd.DataFrame, collection: Collection) -> np.ndarray:
    """Each row's number in the collection, or -1 if it is new.

    Rows are the same if their text, id and date are. Other cells, such as a status or a count of votes, change
    between exports; they count only where there is no id and no date. Without an id, a short text may be the same
    by chance ("good", "whole milk"), so it is recognised only if the file plainly repeats an earlier one.
    """
    columns = collection.columns
    marks = [name for name in (columns.id, columns.date) if name is not None and name in frame]
    names = list(dict.fromkeys([*columns.text, *marks] if marks else [n for n in collection.names if n in frame]))
    old_dates, dates = collection.clear_dates() if columns.date in marks else None, None
    if old_dates is not None and len(names) > 1:
        with suppress(UserError):  # Dates that cannot be read are compared as they are spelt.
            dates = parse_dates(frame[columns.date], columns.day_first).to_numpy("M8[s]")
            names.remove(str(columns.date))

    def of_batch(position: int) -> np.ndarray:
        batch, (first, last) = collection.batches[position], collection.starts[position : position + 2]
        own = None if dates is None else np.asarray(old_dates)[first:last]
        key = digest("fingerprints", batch.key, names, own is not None and (columns.date, columns.day_first))
        return batch.store.cached(key, lambda: {"prints": _fingerprints(batch.frame(), names, own)})["prints"]

    known = np.concatenate([of_batch(position) for position in range(len(collection.batches))])
    found: np.ndarray = _numbered(known).get_indexer(_numbered(_fingerprints(frame, names, dates)))
    if columns.id not in marks and not _repeats_earlier(found, collection):
        lengths = sum(as_text(frame[name]).str.len().to_numpy() for name in columns.text if name in frame)
        found[(lengths < DISTINCTIVE_CHARACTERS) | np.full(len(found), columns.items)] = -1
    return found


def _repeats_earlier(found: np.ndarray, collection: Collection) -> bool:
    """Whether nearly all of the file is known, or it has nearly all of an earlier import."""
    sizes = np.bincount(collection.arrivals)
    repeated = np.bincount(collection.arrivals[found[found >= 0]], minlength=len(sizes))
    return bool(np.mean(found >= 0) >= 0.9 or (repeated >= np.maximum(0.9 * sizes, 2)).any())


def move_rows(state: State, moved: np.ndarray) -> None:
    """Renumber the rows that edits refer to. `moved` gives each old row's new number, or -1."""

    def renumbered(by_row: dict) -> dict:
        return {int(moved[row]): value for row, value in by_row.items() if moved[row] >= 0}

    state.corrections, state.ideas = renumbered(state.corrections), renumbered(state.ideas)
    for topic in state.topics.values():
        topic.verdicts, topic.quotes = renumbered(topic.verdicts), list(renumbered(dict.fromkeys(topic.quotes)))
