"""The command line. Each command imports what it needs when it runs, so that `--help` is instant."""

import re
import runpy
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from topicexplorer.errors import UserError
from topicexplorer.export import EXPORTS
from topicexplorer.models.registry import MODELS

if TYPE_CHECKING:
    from topicexplorer.progress import Progress

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)

Inputs = Annotated[list[Path], Argument(metavar="INPUT...", help="Files, folders or ZIP archives.")]
Folder = Annotated[Path, Argument(metavar="DIR", help="A project's folder.")]
Output = Annotated[Path, Option("--output", "-o", metavar="FILE", help="The file to write.")]
Text = Annotated[list[str] | None, Option(metavar="COL", help="The column with the text. Repeat it for several.")]
Spark = Annotated[str | None, Option(metavar="MASTER_URL", help="Do the work on Apache Spark.")]
Words = list[str] | None


def _say(text: str) -> None:
    """Documents may hold control characters, which a terminal would obey."""
    print(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text), flush=True)


@contextmanager
def _progress_bar() -> Iterator["Progress"]:
    from rich import progress as bars
    from rich.console import Console

    columns = bars.TextColumn("{task.description}"), bars.BarColumn(), bars.TimeRemainingColumn()
    with bars.Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Working", total=1)
        yield lambda done, preview=None: bar.update(task, completed=done, description=getattr(preview, "stage", None))


def _pairs(given: Words, option: str) -> list[tuple[str, str]]:
    for pair in given or ():
        if "=" not in pair:
            raise UserError(f"{option} takes NAME=VALUE, but was given {pair!r}.")
    return [(name, value) for name, _, value in (pair.partition("=") for pair in given or ())]


def _number_if_it_is(text: str) -> Any:
    if re.fullmatch(r"-?\d+", text):
        return int(text)
    return float(text) if re.fullmatch(r"-?\d*\.?\d+(e-?\d+)?", text) else text


@app.callback(invoke_without_command=True)
def open_app(
    context: typer.Context,
    port: Annotated[int | None, Option(help="The app's port.")] = None,
    address: Annotated[str | None, Option(help="Listen here. Any but a local address needs sign-in.")] = None,
    browser: Annotated[bool, Option(help="Open the app in a browser.")] = True,
) -> None:
    """Find, name and export the topics in your documents. With no command, opens the app."""
    if context.invoked_subcommand is None:
        from topicexplorer.shipped_files import APP

        options = {"port": port, "address": address, "headless": None if browser else "true"}
        sys.argv = ["streamlit", "run", str(APP), *(f"--server.{n}={v}" for n, v in options.items() if v is not None)]
        runpy.run_module("streamlit", run_name="__main__")


@app.command()
def fit(
    inputs: Inputs,
    project: Annotated[Path, Option(metavar="DIR", help="The project's folder, new or existing.")],
    text: Text = None,
    id: Annotated[str | None, Option(metavar="COL", help="The column that identifies a row.")] = None,
    date: Annotated[str | None, Option(metavar="COL", help="The column with the date.")] = None,
    language: Annotated[str | None, Option(metavar="CODE", help="Such as en or de. Detected if left out.")] = None,
    baskets: Annotated[bool, Option("--baskets", help="Rows are baskets of items, not texts.")] = False,
    model: Annotated[str | None, Option(metavar="NAME", help=f"One of: {', '.join(MODELS)}. Default: lda.")] = None,
    k: Annotated[str | None, Option("-k", metavar="N|auto", help="The number of topics.")] = None,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same topics.")] = 0,
    setting: Annotated[Words, Option("--set", metavar="NAME=VALUE", help="One of the model's settings.")] = None,
    keep_approved: Annotated[bool, Option("--keep-approved", help="Hold approved topics fixed.")] = False,
    day_first: Annotated[bool | None, Option("--day-first/--month-first", help="How to read 03/04/2026.")] = None,
    split: Annotated[str | None, Option(metavar="none|passages|sentences", help="How to cut up documents.")] = None,
    stack: Annotated[bool | None, Option("--stack/--join", help="Model text columns apart, or as one.")] = None,
    where: Annotated[Words, Option(metavar="COL=VALUE", help="Fit only these rows. Repeat for more values.")] = None,
    stop_word: Annotated[Words, Option(metavar="WORD", help="A word to leave out.")] = None,
    keep_word: Annotated[Words, Option(metavar="WORD", help="A word to count whatever the filters say.")] = None,
    synonyms: Annotated[Words, Option(metavar="A,B", help="Words to count as one, shown as the first.")] = None,
    non_answer: Annotated[Words, Option(metavar="TEXT", help="Replaces the list of answers such as N/A.")] = None,
    min_documents: Annotated[int | None, Option(metavar="N", help="Drop words in fewer documents.")] = None,
    max_share: Annotated[float | None, Option(metavar="0-1", help="Drop words in more of the documents.")] = None,
    word_forms: Annotated[bool | None, Option(help="Count a word's forms together.")] = None,
    phrases: Annotated[bool | None, Option(help="Find phrases such as 'credit card'.")] = None,
    drop_boilerplate: Annotated[
        bool | None, Option("--drop-boilerplate/--keep-boilerplate", help="Ignore repeated footers.")
    ] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="Such as utf-8 or cp1252.")] = None,
    separator: Annotated[str | None, Option(metavar="CHARACTER", help="What separates the cells.")] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None,
    header_row: Annotated[int | None, Option(metavar="N", help="Where the header starts.")] = None,
    header_rows: Annotated[int | None, Option(metavar="N", help="How many rows the header has.")] = None,
    one_document_a: Annotated[str | None, Option(metavar="file|line|paragraph", help="For plain text.")] = None,
    order_column: Annotated[str | None, Option(metavar="COL", help="A long basket table's order.")] = None,
    item_column: Annotated[str | None, Option(metavar="COL", help="A long basket table's item.")] = None,
    quantity_column: Annotated[str | None, Option(metavar="COL", help="A long basket table's quantity.")] = None,
    spark: Spark = None,
) -> None:
    """Read documents into a project and find their topics."""
    given = dict(locals())
    from topicexplorer.project import creating, fitting
    from topicexplorer.project.facade import Project

    filters: dict[str, list[str]] = {}
    for column, value in _pairs(where, "--where"):
        filters.setdefault(column, []).append(value)
    options = {
        name: given.get(name) for name in creating.READ_OPTIONS | creating.COLUMN_OPTIONS | creating.WORD_OPTIONS
    }
    options |= {"stop_words": stop_word, "keep_words": keep_word, "non_answers": non_answer, "where": filters or None}
    options["synonyms"] = synonyms and [[word.strip() for word in group.split(",")] for group in synonyms]
    settings = {name: _number_if_it_is(value) for name, value in _pairs(setting, "--set")}
    model = model or ("online-lda" if spark else "lda")
    request = fitting.Request(model, k and _number_if_it_is(k.lower()), seed, keep_approved, settings)
    opened = Project(project)
    with _progress_bar() as progress:
        if spark:
            from topicexplorer.project.on_spark import fit_files

            summary = fit_files(opened, spark, inputs, options, request, progress)
        else:
            summary = fitting.fit_files(opened, inputs, options, request, progress)
    now = opened.snapshot()
    for name, reason in now.settings.skipped:
        _say(f"Skipped {name}: {reason}")
    _say(f"{summary}. {now.topics.answers:,} of {len(now.collection):,} rows have an answer.")
    _say("  id documents  NPMI  label")
    for topic in now.topics.table().query("status == 'kept'").sort_values("documents", ascending=False).itertuples():
        _say(f"{topic.topic_id:>4} {topic.documents:>9,} {topic.coherence:>5.2f}  {topic.label:<36}  {topic.top_words}")


@app.command()
def export(
    project: Folder,
    what: Annotated[str, Argument(metavar="WHAT", help=f"One of: {', '.join(EXPORTS)}, project.")],
    output: Output,
    proportions: Annotated[bool, Option("--proportions", help="With documents: add every topic's share.")] = False,
) -> None:
    """Write labels, rows, a workbook, a report, the model or the whole project to a file."""
    from topicexplorer.project.facade import Project

    Project.open(project).export(what, output, **{"proportions": proportions} if what == "documents" else {})


@app.command()
def apply(
    source: Annotated[Path, Argument(metavar="DIR|MODEL_FILE", help="A project, a model file, or 'general'.")],
    inputs: Inputs,
    output: Output,
    text: Text = None,
    add: Annotated[bool, Option("--add", help="Also add the rows that the project lacks to it.")] = False,
    spark: Spark = None,
) -> None:
    """Label new rows with curated topics, without refitting."""
    from topicexplorer.project.facade import Project
    from topicexplorer.project.portable import Model

    if any(output.resolve() == path.resolve() for path in (source, *inputs)):
        raise UserError(f"{output} is one of the inputs, and would be overwritten. Choose another name.")
    model = Model(Project.open(source).current) if source.is_dir() or add else Model.open(source)
    if spark:
        from topicexplorer.project.on_spark import apply_files

        apply_files(model.curated, spark, inputs, text, output)
    else:
        model.apply_to_file(inputs, output, text)
    if add:
        _say(Project.open(source).add(inputs, text=text))


@app.command()
def search(
    project: Folder,
    query: Annotated[str, Argument(metavar="QUERY", help='Words; a "quoted phrase" must match exactly.')],
    n: Annotated[int, Option("-n", metavar="N", help="How many results.")] = 10,
) -> None:
    """Find documents by words and subject. Prints each one's row (from 0), score, topic and text."""
    from topicexplorer.project.facade import Project

    hits = Project.open(project).search(query, n).fillna({"topic_label": "no topic"})
    for hit in hits.itertuples():
        _say(f"{hit.row:>7}  {hit.score:.3f}  [{hit.topic_label}]  {' '.join(hit.text.split())[:160]}")
    if hits.empty:
        _say("No document matches.")


@app.command("import")
def import_file(
    project: Folder, file: Annotated[Path, Argument(help="An exported project, or an edited topics CSV.")]
) -> None:
    """Unpack an exported project into a new folder, or bring edited labels into an existing one."""
    from topicexplorer.project.facade import Project

    if Project(project).storage.exists():
        _say(Project(project).import_labels(file))
    else:
        Project.from_file(project, file)


@app.command()
def watch(
    project: Folder,
    folder: Annotated[Path, Argument(metavar="FOLDER", help="Where new files arrive.")],
    once: Annotated[bool, Option("--once", help="Take the files that are there, then stop.")] = False,
    spark: Spark = None,
) -> None:
    """Add files as they arrive, labelling them and updating an online model."""
    from topicexplorer.project.facade import Project

    if spark:
        from topicexplorer.project.on_spark import watch_folder

        watch_folder(Project.open(project), spark, folder, _say, once)
    else:
        from topicexplorer.project import watching

        watching.watch(Project.open(project), folder, _say, once)


def main() -> None:
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="topicexplorer")
    except UserError as error:
        sys.exit(f"Error: {error}")
