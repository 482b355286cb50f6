"""Fitting, applying and watching on Apache Spark. What comes of it is an ordinary project."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pyarrow as pa
import scipy.sparse as sp

from topicexplorer.corpus import ReadOptions, Table
from topicexplorer.curation.curated import CuratedModel
from topicexplorer.curation.sample import Sample
from topicexplorer.distributed import session
from topicexplorer.errors import UserError
from topicexplorer.models import MODELS, model_class
from topicexplorer.models.fit import Fit
from topicexplorer.models.inputs import Counting
from topicexplorer.progress import Progress
from topicexplorer.project import arrivals, creating, fitting, watching
from topicexplorer.project.core import OpenProject
from topicexplorer.project.stages import stage
from topicexplorer.project.training import Trainer
from topicexplorer.store import digest
from topicexplorer.text import make_plan

PROJECT_ROWS = 50_000
"""A larger collection's project holds a random sample of this many rows. The model learns from them all."""
LABELLED = "labelled.parquet"


def _check(project: OpenProject, request: fitting.Request) -> None:
    if not hasattr(model_class(request.model), "absorb"):
        raise UserError(f"{MODELS[request.model].title} cannot be trained on Spark. Choose online-lda or hdp.")
    if isinstance(request.k, str):
        raise UserError(f"On Spark the number of topics must be a number, not {request.k!r}. Choose it on a sample.")
    if project.storage.exists():
        raise UserError(f"{project.folder} holds a project already. A fit on Spark needs a new folder.")


def _address(output: Path | str) -> str:
    return output if isinstance(output, str) and "://" in output else f"file:{Path(output).resolve().as_posix()}"


def fit_files(
    project: OpenProject,
    master: str,
    inputs: Sequence[Path],
    options: dict[str, Any],
    request: fitting.Request,
    progress: Progress,
) -> str:
    _check(project, request)
    spark = session.start(master)
    from topicexplorer.distributed.rows import read_files

    reading = {name: value for name in creating.READ_OPTIONS if (value := options.get(name)) is not None}
    rows, assumed = read_files(spark, inputs, ReadOptions(**reading))
    others = {name: value for name, value in options.items() if name not in creating.READ_OPTIONS}
    name = creating.name_of(list(inputs))
    return fit_rows(project, rows, name, others | {"baskets": assumed.baskets}, request, None, progress)


def fit_rows(
    project: OpenProject,
    rows: Any,
    name: str,
    options: dict[str, Any],
    request: fitting.Request,
    output: Path | str | None,
    progress: Progress,
) -> str:
    from topicexplorer.distributed import learning
    from topicexplorer.distributed import rows as on_rows

    _check(project, request)
    with session.explained_errors(), creating.all_or_nothing(project):
        stage(progress, 0, 0, "Reading")(0)
        rows = on_rows.spread(rows)
        frame, total = on_rows.sample(rows, PROJECT_ROWS)
        creating.create(project, frame, options, source=name, sample_of=total if total > len(frame) else None)
        now, start = project.snapshot(), time.perf_counter()
        collection, recipe = now.collection, now.settings.recipe
        stage(progress, 0.1, 0.1, "Counting words")(0)
        plan = make_plan(pa.chunked_array([batch.passages(recipe).texts for batch in collection.batches]), recipe.text)
        counting = Counting(digest("spark", now.version), recipe, learning.learn_vocabulary(rows, recipe, plan))
        trainer = Trainer(collection, counting, request.model, request.settings)
        model = trainer.estimator(fitting.usual_k(trainer) if request.k is None else int(request.k), request.seed)
        passages = learning.counted(rows, counting, request.seed)
        finding = stage(progress, 0.3, 0.9, "Finding topics", counting.vocabulary.words)
        learning.train(passages, model, Sample.of(collection, counting).matrix, finding)
        passages.unpersist()
        found: Fit = trainer.as_fit(model, time.perf_counter() - start)
        project.store.save(counting.key, counting.arrays())
        project.store.save(found.key, found.arrays())
        summary = fitting.adopt(project, found, counting, [])
    stage(progress, 0.9, 0.9, "Labelling every document")(0)
    with session.explained_errors():
        place = output or project.folder / LABELLED
        on_rows.labelled(rows, project.current, {}).write.parquet(_address(place))
        rows.unpersist()
    return f"{summary} on Spark, and labelled all {total:,} rows in {place}"


def apply_rows(model: CuratedModel, rows: Any, text: str | Sequence[str] | None) -> Any:
    from topicexplorer.distributed.rows import labelled

    kind: Any = "baskets" if model.baskets else "text"
    head = Table(rows.limit(2000).toArrow().to_pandas(), kind=kind)
    return labelled(rows, model, arrivals.column_names(model, head, text, guess=True))


def apply_files(
    model: CuratedModel, master: str, inputs: Sequence[Path], text: Sequence[str] | None, output: Path
) -> None:
    if output.exists():
        raise UserError(f"{output} exists already. Spark writes a new folder of Parquet files, so choose a new name.")
    spark = session.start(master)
    from topicexplorer.distributed.rows import read_files, spread

    with session.explained_errors():
        rows, _ = read_files(spark, inputs, ReadOptions(baskets=model.baskets))
        apply_rows(model, spread(rows), text).write.parquet(_address(output))


def watch_folder(project: OpenProject, master: str, folder: Path, say: Callable[[str], None], once: bool) -> None:
    """Structured Streaming finds the files, and the executors take the E-steps.

    The project's log knows every file by its content, so a batch that Spark replays changes nothing.
    """
    folder, spark = watching.checked_folder(project, folder, say), session.start(master)
    from topicexplorer.distributed import learning

    def learn(model: Any, counts: sp.csr_matrix) -> None:
        if model.chooses_k:
            model.discover(counts)
        model.absorb(learning.e_step(learning.distributed(spark, counts), model), new=True)

    def take(batch: Any, batch_id: int) -> None:
        named = (Path(url2pathname(urlsplit(row.path).path)) for row in batch.select("path").collect())
        waiting, inbox = [path for path in named if watching.is_wanted(path, folder)], watching.Inbox()
        while waiting := [path for path in waiting if path not in inbox.handled and path.exists()]:
            watching.take_all(project, inbox.poll(waiting)[0], folder, say, learn)
            time.sleep(watching.POLL_SECONDS)

    schema = "path string, modificationTime timestamp, length long, content binary"
    files = spark.readStream.format("binaryFile").schema(schema).options(recursiveFileLookup=True, maxFileAge="36500d")
    stream = files.load(_address(folder)).select("path").writeStream.foreachBatch(take)
    stream = stream.option("checkpointLocation", _address(project.folder / "cache" / f"stream-{digest(str(folder))}"))
    with session.explained_errors():
        stream.trigger(**{"availableNow": True} if once else {"processingTime": "1 second"}).start().awaitTermination()
