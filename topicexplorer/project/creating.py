"""From files to a project's first rows and settings."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields, replace
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from topicexplorer.corpus import ReadOptions, Source, Table, Upload, guess_columns, parse_dates, read_chunks
from topicexplorer.corpus.names import find_name
from topicexplorer.curation.history import Entry, difference
from topicexplorer.curation.state import Part, State
from topicexplorer.errors import UserError
from topicexplorer.models.inputs import Recipe
from topicexplorer.project.core import BATCH_ROWS, OpenProject, now
from topicexplorer.project.storage import DATABASE, SUBFOLDERS, Settings
from topicexplorer.text import TextSettings

Sources: TypeAlias = Source | Sequence[Source]
READ_OPTIONS = {each.name for each in fields(ReadOptions)}
COLUMN_OPTIONS = {"text", "id", "date", "day_first", "stack", "split"}
WORD_OPTIONS = {each.name for each in fields(TextSettings)} - {"items"}


def name_of(sources: Sources) -> str:
    """What to call an import."""
    given: Any = sources if isinstance(sources, list | tuple) else [sources]
    if not given or isinstance(given[0], pd.DataFrame):
        return "a table"
    first = given[0].name if isinstance(given[0], Upload) else Path(given[0]).name
    return first if len(given) == 1 else f"{first} and {len(given) - 1} more"


def _listed(values: Any) -> tuple[Any, ...]:
    return (values,) if isinstance(values, str | int | float) else tuple(values)


def recipe_for(table: Table, options: dict[str, Any], base: Recipe | None = None) -> Recipe:
    """Check the options against the table. What is not given comes from `base`, or is guessed."""
    if unknown := options.keys() - COLUMN_OPTIONS - WORD_OPTIONS - {"where"}:
        known = ", ".join(sorted(COLUMN_OPTIONS | WORD_OPTIONS | {"where"}))
        raise UserError(f"There is no option called {min(unknown)!r}. The options are: {known}.")
    chosen = {name: options[name] for name in COLUMN_OPTIONS & options.keys()}
    if base:
        old = base.columns
        kept = {"text": old.text, "stack": old.stack, "split": None if "text" in chosen else old.split}
        kept |= {name: column if (column := getattr(old, name)) in table.frame else "" for name in ("id", "date")}
        chosen = kept | {"day_first": None if "date" in chosen else old.day_first} | chosen
    columns = guess_columns(table, **chosen)
    words = {name: options[name] for name in WORD_OPTIONS & options.keys()}
    words |= {name: _listed(words[name]) for name in {"stop_words", "keep_words", "non_answers"} & words.keys()}
    words |= {"synonyms": tuple(map(_listed, words["synonyms"]))} if "synonyms" in words else {}
    words |= {"language": words["language"] or None} if "language" in words else {}
    where = options.get("where", base.where if base else None) or {}
    real = {name: find_name(name, table.frame) for name in where}
    return Recipe(
        columns,
        replace(base.text if base else TextSettings(), items=columns.items, **words),
        {real[name]: tuple(map(str, _listed(values))) for name, values in where.items()} or None,
    )


def import_rows(
    project: OpenProject, sources: Sources, options: dict[str, Any], base: Settings | None = None
) -> tuple[list[Part], Settings]:
    """Read and store rows a batch at a time. Columns are guessed from the first batch."""
    given = {name: value for name, value in options.items() if value is not None}
    reading = {name: given.pop(name) for name in READ_OPTIONS & given.keys()}
    reading["baskets"] = bool(reading.get("baskets") or (base and base.read.baskets))
    tables = read_chunks(sources, ReadOptions(**reading), BATCH_ROWS)
    seen = [next(tables)]
    recipe = recipe_for(seen[0], given, base.recipe if base else None)
    if given.get("date"):
        parse_dates(seen[0].frame[recipe.columns.date], recipe.columns.day_first)
    assumed, sheets, skipped = seen[0].assumed, tuple(seen[0].sheets), {}

    def frames() -> Iterator[pd.DataFrame]:
        for table in chain([seen.pop()], tables):
            skipped.update(dict.fromkeys(table.skipped))
            yield table.frame

    parts = project.store_rows(frames(), name_of(sources), arrival=0)
    return parts, Settings(base.name if base else project.folder.name, recipe, assumed, sheets, tuple(skipped))


def create(project: OpenProject, sources: Sources, options: dict[str, Any], source: str = "", **settings: Any) -> None:
    """Make a project. Asking again for one that has these very rows is harmless, so a script can be run twice."""
    if project.storage.exists():
        before = project.snapshot()
        parts, found = import_rows(project, sources, options)
        if not holds(before.collection.parts, parts):
            discard_rows(project, parts)
            raise UserError(f"{project.folder} holds a project with other rows. Open that, or choose another folder.")
        if any(value not in (None, False) for value in options.values()):
            project.change_settings(recipe=found.recipe)
        return
    with all_or_nothing(project):
        parts, found = import_rows(project, sources, options)
        parts = [replace(part, name=source or part.name) for part in parts]
        summary = f"Read {sum(part.rows for part in parts):,} rows from {parts[0].name}"
        first = Entry("fixed", summary, now(), difference(State(), State(batches=dict(enumerate(parts)))))
        project.storage.initialise(replace(found, **settings), [first])


@contextmanager
def all_or_nothing(project: OpenProject) -> Iterator[None]:
    """Claim a folder for a new project. If filling it fails, the folder is left as it was found."""
    if project.storage.exists():
        raise UserError(f"{project.folder} holds a project already. Choose another folder.")
    existed = project.folder.exists()
    project.storage.claim()
    try:
        yield
    except BaseException:
        erase(project, and_folder=not existed)
        raise


def holds(present: Sequence[Part], parts: Sequence[Part]) -> bool:
    """Whether these are the rows that the project began with."""
    return [part.key for part in present if part.arrival == 0] == [part.key for part in parts]


def discard_rows(project: OpenProject, parts: Sequence[Part]) -> None:
    """Delete stored rows that no entry in the log refers to."""
    logged = repr([entry.patch.get("batches") for entry in project.snapshot().history.entries])
    for part in parts:
        if part.key not in logged:
            project.storage.rows_path(part.key).unlink(missing_ok=True)


def erase(project: OpenProject, and_folder: bool = True) -> None:
    """Delete a project's own files, and nothing else that is in its folder."""
    (project.folder / DATABASE).unlink(missing_ok=True)
    for name in SUBFOLDERS:
        shutil.rmtree(project.folder / name, ignore_errors=True)
    if and_folder:
        with suppress(OSError):
            project.folder.rmdir()
