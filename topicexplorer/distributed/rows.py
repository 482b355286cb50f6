"""Rows as a Spark DataFrame: reading files on the executors, sampling, and labelling."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession, functions
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from topicexplorer.corpus import ReadOptions, as_text, read_chunks
from topicexplorer.curation.curated import CuratedModel
from topicexplorer.errors import UserError
from topicexplorer.export.model_file import read_model, write_model

ROW = "input_position"
"""A column that rises with a row's place in the input. Spark does not keep rows in order; sorting by this does."""
CHUNK_ROWS = 10_000
TABLES = {".csv", ".tsv", ".jsonl", ".ndjson", ".parquet"}


def _pieces(inputs: Sequence[Path]) -> list[list[str]]:
    """What each task reads: one table, or all the inputs if they are anything else."""
    found = [sorted(p for p in path.rglob("[!._]*") if p.is_file()) if path.is_dir() else [path] for path in inputs]
    files = [path.resolve() for paths in found for path in paths]
    if files and all(TABLES & {suffix.lower() for suffix in path.suffixes} for path in files):
        return [[str(path)] for path in files]
    return [[str(path.resolve()) for path in inputs]]


def read_files(spark: SparkSession, inputs: Sequence[Path], options: ReadOptions) -> tuple[DataFrame, ReadOptions]:
    """The rows, and what was assumed. The executors run our own readers, so they must see the same paths."""
    pieces = _pieces(inputs)
    head = next(read_chunks(pieces[0], options, 100))
    names = list(head.frame.columns)
    schema = pa.schema([*((name, pa.string()) for name in names), (ROW, pa.int64())])

    def read(tasks: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for task in (task for batch in tasks for task in batch["id"].to_pylist()):
            first = task << 40
            for table in read_chunks(pieces[task], options, CHUNK_ROWS):
                if extra := [name for name in table.frame if name not in names]:
                    raise UserError(f"{pieces[task][0]} has a column “{extra[0]}” that the first rows lack.")
                cells = [
                    pa.array(as_text(column), pa.string()) for _, column in table.frame.reindex(columns=names).items()
                ]
                yield from pa.Table.from_arrays(
                    [*cells, pa.array(first + np.arange(len(table.frame)))], schema=schema
                ).to_batches()
                first += len(table.frame)

    return spark.range(len(pieces), numPartitions=len(pieces)).mapInArrow(read, from_arrow_schema(schema)), head.assumed


def spread(rows: DataFrame) -> DataFrame:
    """Numbered, and shared among the cores by that number, so that a lost partition is rebuilt the same."""
    numbered = rows if ROW in rows.columns else rows.withColumn(ROW, functions.monotonically_increasing_id())
    return numbered.repartition(max(rows.sparkSession.sparkContext.defaultParallelism, 2), ROW).persist()


def sample(rows: DataFrame, most: int) -> tuple[pd.DataFrame, int]:
    """Up to `most` random rows in input order, and how many there are in all."""
    total = rows.count()
    if total > most:
        rows = rows.where(functions.pmod(functions.xxhash64(ROW), functions.lit(total)) < most)
    return rows.toArrow().sort_by(ROW).drop_columns(ROW).slice(0, most).to_pandas(), total


def frames(batches: Iterator[pa.RecordBatch]) -> Iterator[pd.DataFrame]:
    return (batch.to_pandas() for batch in batches if batch.num_rows)


def labelled(rows: DataFrame, model: CuratedModel, names: dict[str, str]) -> DataFrame:
    """The rows, followed by their labels. The model travels as its model file."""
    file = io.BytesIO()
    write_model(model, file)
    sent: Any = rows.sparkSession.sparkContext.broadcast(file.getvalue())
    own, count = to_arrow_schema(rows.schema), len(rows.columns)
    blank = pd.DataFrame({name: [""] for name in rows.columns})
    example = read_model(io.BytesIO(file.getvalue())).apply(blank, names, details=True)
    kinds = {
        "topic_id": pa.int64(),
        "topic_share": pa.float64(),
        "pruned_share": pa.float64(),
        "weak_label": pa.bool_(),
    }
    added = [pa.field(name, kinds.get(name, pa.string())) for name in example.columns[count:]]
    schema = pa.schema([*(field.with_name(name) for field, name in zip(own, example.columns, strict=False)), *added])

    def label(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        curated = read_model(io.BytesIO(sent.value))
        for batch in filter(len, batches):
            result = curated.apply(batch.to_pandas(), names, details=True)
            labels = [pa.array(result[field.name], field.type, from_pandas=True) for field in added]
            yield pa.RecordBatch.from_arrays([*batch.columns, *labels], schema=schema)

    return rows.mapInArrow(label, from_arrow_schema(schema))
