"""`Project`: the product in Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any, Self

import numpy as np
import pandas as pd

from topicexplorer import export
from topicexplorer.corpus import Source, Table
from topicexplorer.curation import edits, health, making, refit
from topicexplorer.errors import UserError
from topicexplorer.explore import breakdowns, grouping, lookup, mapping
from topicexplorer.export import labels_file, tables
from topicexplorer.export.model_file import read_model
from topicexplorer.models.inputs import Recipe
from topicexplorer.progress import Progress, silent
from topicexplorer.project import arrivals, borrowing, creating, fitting, studies, transfer
from topicexplorer.project.core import OpenProject
from topicexplorer.project.creating import Sources
from topicexplorer.project.stages import stage
from topicexplorer.store import replacing

Text = str | Sequence[str] | None


class Project(OpenProject):
    """A folder of documents, fits and edits. Every edit is saved at once, and returns a sentence on what it did."""

    @classmethod
    def create(cls, folder: Path | str, data: Sources, text: Text = None, **options: Any) -> Self:
        """Read a path, paths or a DataFrame into a new project.

        `options` are `id`, `date`, `language`, `baskets` and the others in docs/python.md. The rest is guessed.
        """
        project = cls(folder)
        creating.create(project, data, {"text": text, **options})
        return project

    @classmethod
    def from_spark(
        cls,
        folder: Path | str,
        rows: Any,
        text: Text = None,
        *,
        model: str = "online-lda",
        k: int | None = None,
        seed: int = 0,
        output: Path | str | None = None,
        progress: Progress = silent,
        settings: dict[str, Any] | None = None,
        **options: Any,
    ) -> Self:
        """Fit a Spark DataFrame on its cluster. The labelled rows go to Parquet at `output`, or in the project."""
        from topicexplorer.project.on_spark import fit_rows

        project, request = cls(folder), fitting.Request(model, k, seed, settings=settings or {})
        fit_rows(project, rows, "a Spark DataFrame", {"text": text, **options}, request, output, progress)
        return project

    @classmethod
    def open(cls, folder: Path | str) -> Self:
        project = cls(folder)
        if not project.storage.exists():
            raise UserError(f"There is no project in {project.folder}. Check the path, or create one there.")
        return project

    @classmethod
    def from_file(cls, folder: Path | str, file: Path | str | IO[bytes]) -> Self:
        """Unpack what `export("project", ...)` wrote."""
        project = cls(folder)
        transfer.read_project(project, file)
        return project

    def __repr__(self) -> str:
        return f"Project.open({str(self.folder)!r})"

    def configure(self, **options: Any) -> Self:
        """Change columns or word settings for the next fit. The present fit stays as it is."""
        self.change_settings(recipe=self.recipe_with(**options))
        return self

    def recipe_with(self, **options: Any) -> Recipe:
        """The settings that `configure` would save."""
        now = self.snapshot()
        kind: Any = "baskets" if now.settings.recipe.columns.items else "text"
        table = Table(now.collection.batches[0].frame(), now.settings.read, kind=kind)
        return creating.recipe_for(table, options, now.settings.recipe)

    def add_stop_words(self, *words: str) -> str:
        present = self.snapshot().settings.recipe.text.stop_words
        self.configure(stop_words=dict.fromkeys([*present, *words]))
        return f"The next fit will leave out: {', '.join(words)}"

    def vocabulary(self) -> pd.DataFrame:
        """Every word that the next fit would meet, and why it is dropped if it is."""
        return self.counting().vocabulary.table()

    def fit(
        self,
        model: str = "lda",
        k: int | str | None = None,
        seed: int = 0,
        *,
        keep_approved: bool = False,
        progress: Progress = silent,
        **settings: Any,
    ) -> Self:
        """Find topics. Those that were there before keep their ids, labels and status."""
        fitting.fit(self, fitting.Request(model, k, seed, keep_approved, settings), progress)
        return self

    def use_model(self, file: Path | str | IO[bytes] = "general") -> str:
        """Take the topics of a model file, or of the ready-made English model, with no training."""
        return borrowing.use_model(self, read_model(file))

    def sweep(self, model: str = "lda", seed: int = 0, *, progress: Progress = silent, **settings: Any) -> pd.DataFrame:
        """Try several numbers of topics. Fitting at one of them afterwards takes no training."""
        now, request = self.snapshot(), fitting.Request(model, settings=settings)
        trainer = fitting.trainer_for(request, now.collection, now.settings, stage(progress, 0, 0, "Counting words"))
        found = studies.run_sweep(trainer, seed, progress)
        table = pd.DataFrame(found.trials, dtype=float).astype({"k": int})
        return table.assign(recommended=table["k"] == found.best)

    def stability(self, *, progress: Progress = silent) -> pd.Series:
        """By topic id, the share of refits in which the topic comes back."""
        studies.check_stability(self.current, progress)
        return health.stability(self.current)

    def compare(self, folds: int = 1, *, progress: Progress = silent) -> pd.DataFrame:
        """Score the models of all the project's fits on the same held-out documents."""
        return studies.compare(self.current, fitting.fits(self.snapshot()), folds, progress)

    def rename(self, topic_id: int, label: str) -> str:
        return self.edit(edits.rename, topic_id, label)

    def note(self, topic_id: int, text: str) -> str:
        return self.edit(edits.note, topic_id, text)

    def merge(self, *topic_ids: int) -> str:
        """The first topic takes in the others."""
        return self.edit(edits.merge, *topic_ids)

    def prune(self, *topic_ids: int) -> str:
        return self.edit(edits.prune, *topic_ids)

    def restore(self, *topic_ids: int) -> str:
        """Bring back pruned or merged topics."""
        return self.edit(edits.restore, *topic_ids)

    def split(self, topic_id: int, parts: int = 2) -> str:
        return self.edit(making.split, topic_id, parts)

    def group(self, parent: str, *topic_ids: int) -> str:
        return self.edit(edits.group, parent, *topic_ids)

    def approve(self, topic_id: int, approved: bool = True) -> str:
        return self.edit(edits.approve, topic_id, approved)

    def remove_word(self, topic_id: int, word: str) -> str:
        return self.edit(edits.remove_word, topic_id, word)

    def correct(self, rows: int | Sequence[int], topic_id: int | None) -> str:
        return self.edit(edits.correct, rows, topic_id)

    def topic_from_words(self, words: Sequence[str], label: str = "") -> str:
        return self.edit(making.from_words, words, label)

    def topic_from_rows(self, rows: Sequence[int], label: str = "") -> str:
        return self.edit(making.from_rows, rows, label)

    def set_rules(self, topic_id: int, keywords: Sequence[str]) -> str:
        return self.edit(edits.set_rules, topic_id, keywords)

    def pin(self, topic_id: int, row: int, pinned: bool = True) -> str:
        return self.edit(edits.pin, topic_id, row, pinned)

    def set_threshold(self, share: float | None) -> str:
        return self.edit(edits.set_threshold, share)

    def set_folders(self, count: int) -> str:
        return self.edit(edits.set_folders, count)

    def confirm_match(self, old_topic_id: int, same: bool = True) -> str:
        return self.edit(refit.confirm_match, old_topic_id, same)

    def import_labels(self, file: Source) -> str:
        return self.edit(labels_file.import_labels, file)

    def undo(self) -> str:
        return self.step("undo")

    def redo(self) -> str:
        return self.step("redo")

    def history(self) -> pd.DataFrame:
        log = self.snapshot().history
        rows = [(entry.time, entry.summary, n in log.undone) for n, entry in enumerate(log.entries)]
        return pd.DataFrame(rows, columns=["time", "edit", "undone"])

    def topics(self, coherence: str = "npmi") -> pd.DataFrame:
        """One row a topic. `documents` of `out_of` is its size; `share` is its mean share of a document."""
        return self.current.table(health.coherence(self.current, coherence))

    def warnings(self) -> pd.DataFrame:
        """Weak topics, worst first, each with its remedy."""
        rows = [(f.topic, f.kind, f.reason, f.remedy, f.other) for f in health.flags(self.current)]
        return pd.DataFrame(rows, columns=["topic_id", "kind", "reason", "remedy", "other_topic_id"])

    def doubtful_matches(self) -> pd.DataFrame:
        """Edited topics that may have come back in the last refit. See `confirm_match`."""
        topics = self.current
        doubts = topics.state.refit.doubts if topics.state.refit else []
        rows = [(doubt.old, topics.label(doubt.old), doubt.new, topics.label(doubt.new)) for doubt in doubts]
        return pd.DataFrame(rows, columns=["old_topic_id", "old_label", "topic_id", "label"])

    def documents(self, details: bool = False) -> pd.DataFrame:
        """Every input row in order, followed by its label."""
        return pd.concat(tables.documents(self.current, details=details), ignore_index=True)

    def proportions(self) -> pd.DataFrame:
        """One row an input row, one column a kept topic's id. NaN where a row was not modelled."""
        topics = self.current
        return topics.proportions(np.arange(len(topics.collection))).reset_index(drop=True)

    def words(self) -> pd.DataFrame:
        return tables.words(self.current)

    def apply(self, data: Sources, text: Text = None, details: bool = False) -> pd.DataFrame:
        """Like `documents`, for rows that the model has not seen. The project does not change."""
        return pd.concat(arrivals.labelled(self.current, data, text, details), ignore_index=True)

    def review(self, data: Sources, text: Text = None) -> arrivals.Arrival:
        """Compare new rows with the project: see its `documents()`, `shift()` and `proposals`."""
        return arrivals.Arrival.of(self.current, data, creating.name_of(data), text)

    def add(self, data: Sources | arrivals.Arrival, proposals: Sequence[int] = (), text: Text = None) -> str:
        """Add the rows that the project lacks, and the proposed topics at these positions."""
        arrival = data if isinstance(data, arrivals.Arrival) else self.review(data, text)
        if wrong := [position for position in proposals if not 0 <= position < len(arrival.proposals)]:
            raise UserError(f"There is no proposal {wrong[0]}: these rows have {len(arrival.proposals)}.")
        return arrivals.accept(self, arrival, {position: arrival.proposals[position].label for position in proposals})

    def search(self, query: str, n: int = 10) -> pd.DataFrame:
        """The best `n` rows by words and subject together. Quoted phrases must match exactly."""
        topics = self.current
        scores = lookup.search(topics, query).scores
        return lookup.describe(topics, scores[scores > 0].nlargest(_count(n)), "score")

    def similar(self, target: int | str, n: int = 10, measure: str = "hellinger") -> pd.DataFrame:
        """The rows nearest in topics to a row, or to a text."""
        topics = self.current
        return lookup.describe(topics, lookup.similar(topics, target, measure).nsmallest(_count(n)), "distance")

    def recommend(self, items: Sequence[str], n: int = 10) -> pd.DataFrame:
        return lookup.recommend(self.current, items, _count(n))

    def ideas(self) -> pd.DataFrame:
        """Duplicate and overlapping entries: row, idea_group, representative, confirmed."""
        return grouping.ideas(self.current).members.rename_axis("row").reset_index()

    def trends(self, period: str | None = None) -> pd.DataFrame:
        return breakdowns.over_time(self.current, period)

    def compare_groups(self, column: str) -> pd.DataFrame:
        return breakdowns.by_column(self.current, column)

    def map(self, *, progress: Progress = silent) -> pd.DataFrame:
        """x and y by row number."""
        return mapping.positions(self.current, stage(progress, 0, 1, "Drawing the map")).copy()

    def export(self, kind: str, file: Path | str, **options: Any) -> None:
        """Write one of `topicexplorer.export.EXPORTS`, or the whole "project". The file appears whole or not at all."""
        with replacing(Path(file).expanduser()) as opened:
            self.write(kind, opened, **options)

    def write(self, kind: str, file: IO[bytes], **options: Any) -> None:
        """Like `export`, to an open file."""
        if kind == "project":
            transfer.write_project(self, file)
        else:
            export.write(kind, self.current, file, **options)


def _count(n: int) -> int:
    if not isinstance(n, int | np.integer) or n < 1:
        raise UserError(f"The number of results is {n!r}. It must be a whole number from 1 up.")
    return int(n)
