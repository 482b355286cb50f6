"""New rows: labelling them with the curated topics, seeing what changed, and adding them to the project."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from topicexplorer.corpus import ReadOptions, Table, guess_columns, read_chunks
from topicexplorer.curation import making, novelty
from topicexplorer.curation.curated import CuratedModel, beside, renamed
from topicexplorer.curation.labels import Labels
from topicexplorer.curation.rows import recognise
from topicexplorer.curation.state import State
from topicexplorer.curation.topics import Topics
from topicexplorer.errors import UserError
from topicexplorer.explore.trends import mix_shift
from topicexplorer.models.inputs import Batch, Counting
from topicexplorer.project.core import BATCH_ROWS, OpenProject, Snapshot
from topicexplorer.project.creating import Sources
from topicexplorer.store import Scratch, digest
from topicexplorer.wording import plural


class MissingText(UserError):
    """New rows lack the text column. The user may name another."""


def column_names(model: CuratedModel, table: Table, text: str | Sequence[str] | None, guess: bool) -> dict[str, str]:
    """The table's names for the model's columns, found in any letter case. `text` names the text outright."""
    columns, folded = model.counting.recipe.columns, {name.strip().casefold(): name for name in table.frame.columns}
    wanted = [*columns.text, columns.id, columns.date, *(model.counting.recipe.where or ())]
    names = {name if name in table.frame else folded.get(name.strip().casefold()): name for name in wanted if name}
    found = {theirs: ours for theirs, ours in names.items() if theirs}
    if text is None and set(columns.text) & set(found.values()):
        return found
    if text is None and not guess and len(table.frame.columns) and table.kind == "text":
        raise MissingText(
            f"The new rows have no column called “{columns.text[0]}”. Their columns are: "
            f"{', '.join(table.frame.columns)}. Say which one holds the text."
        )
    given = guess_columns(table, text=text).text
    if len(given) > len(columns.text):
        raise UserError(f"The topics were made from {len(columns.text)} text column(s), but {len(given)} were given.")
    others = {theirs: ours for theirs, ours in found.items() if ours not in columns.text}
    return others | dict(zip(given, columns.text, strict=False))


def new_tables(model: CuratedModel, sources: Sources) -> Iterator[Table]:
    return read_chunks(sources, ReadOptions(baskets=model.baskets), BATCH_ROWS)


def labelled(
    model: CuratedModel, sources: Sources, text: str | Sequence[str] | None = None, details: bool = False
) -> Iterator[pd.DataFrame]:
    """New rows with their labels, a batch at a time. A model with no project behind it guesses the text column."""
    names = None
    for table in new_tables(model, sources):
        names = names or column_names(model, table, text, guess=not isinstance(model, Topics))
        yield model.apply(table.frame, names, details)


@dataclass(eq=False)
class Arrival:
    """A new file beside the project. `frame` has only the rows that the project lacks; `known` counts the others."""

    topics: Topics
    name: str
    frame: pd.DataFrame
    known: int

    @classmethod
    def of(cls, topics: Topics, sources: Sources, name: str, text: str | Sequence[str] | None = None) -> "Arrival":
        tables = list(new_tables(topics, sources))
        ours = {column.casefold(): column for column in topics.collection.names}
        names = {
            theirs: ours.get(theirs.casefold(), theirs) for theirs in tables[0].frame if theirs not in ours.values()
        }
        names = {old: new for old, new in names.items() if new not in tables[0].frame}
        frame = pd.concat([table.frame for table in tables], ignore_index=True)
        frame = renamed(frame, names | column_names(topics, tables[0], text, guess=False))
        fresh = recognise(frame, topics.collection) < 0
        return cls(topics, name, frame[fresh].reset_index(drop=True), int((~fresh).sum()))

    @cached_property
    def batch(self) -> Batch:
        content = pd.util.hash_pandas_object(self.frame.astype(str), index=False).to_numpy().tobytes()
        return Batch(digest(content, list(self.frame)), len(self.frame), lambda: self.frame, Scratch())

    @cached_property
    def labels(self) -> Labels:
        return self.topics.label_batch(self.batch)

    @cached_property
    def poor(self) -> np.ndarray:
        """Which rows the topics do not cover."""
        return novelty.poor_fits(self.topics, self.batch, self.labels.why)

    @cached_property
    def counting(self) -> Counting:
        return novelty.extended_counting(self.topics, self.batch)

    @cached_property
    def proposals(self) -> list[novelty.Proposal]:
        return novelty.propose(self.topics, self.batch, self.counting) if len(self.frame) else []

    def documents(self) -> pd.DataFrame:
        added = self.topics.label_columns(self.labels, np.arange(len(self.frame)), details=True)
        return beside(self.frame, added.assign(poor_fit=self.poor))

    def shift(self) -> pd.DataFrame:
        """topic_id, label, before, after, change, called_out."""
        topics, kept = self.topics, self.topics.kept
        old, new = (np.array([each.sizes.get(t, 0) for t in kept]) for each in (topics.labels, self.labels))
        return topics.with_labels(mix_shift(old, topics.answers, new, int(self.labels.answered.sum())))


def append(project: OpenProject, before: Snapshot, draft: State, arrival: Arrival) -> int:
    """List an arrival's rows in a draft. Returns the position of their first batch."""
    if before.collection.key != arrival.topics.collection.key or before.topics.fit.key != arrival.topics.fit.key:
        raise UserError("The project's rows or fit changed while these rows were being read. Add them again.")
    for topic_id in before.topics.ids:
        if not draft.topic(topic_id).label:
            draft.change(topic_id).suggested = before.topics.label(topic_id)
    first = len(draft.batches)
    parts = project.store_rows([arrival.frame], arrival.name, before.collection.parts[-1].arrival + 1)
    draft.batches |= dict(enumerate(parts, start=first))
    return first


def accept(project: OpenProject, arrival: Arrival, chosen: dict[int, str]) -> str:
    """Add the rows, and the proposals at the `chosen` positions under those labels. Old rows keep their labels."""

    def change(before: Snapshot, draft: State) -> str:
        first, counting = append(project, before, draft, arrival), arrival.counting
        if chosen:
            project.store.cached(counting.key, counting.arrays)
            draft.segments[first] = replace(draft.segment_at(first), counting=counting.key)
            weights = np.array([arrival.proposals[position].weights for position in chosen])
            made = making.add_step(before.topics, draft, weights, counting.vocabulary.words, first_batch=first)
            for topic_id, label in zip(made, chosen.values(), strict=True):
                draft.change(topic_id).label = label.strip()
        new = f" and {plural(len(chosen), 'new topic')}" if chosen else ""
        return f"Added {len(arrival.frame):,} rows{new} from {arrival.name}"

    return project.commit(change) if len(arrival.frame) else f"All {arrival.known:,} rows are in the project already"
