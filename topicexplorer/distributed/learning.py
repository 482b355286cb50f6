"""Vocabulary and online training on the executors. The driver only merges what they send back."""

import io
from collections.abc import Callable, Iterator
from functools import reduce
from itertools import pairwise
from operator import add
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from pyspark.sql import DataFrame, SparkSession, functions

from topicexplorer.distributed.rows import ROW, frames
from topicexplorer.models.inputs import Batch, Counting, Recipe
from topicexplorer.models.online_lda import Statistics, statistics
from topicexplorer.progress import Progress
from topicexplorer.text import Plan, Survey, Vocabulary, merge, survey

PILES = 1000
"""Each row falls at random into one of this many piles. A step reads a range of them."""
STEP_DOCUMENTS_A_CORE = 5000
FEWEST_STEPS = 8
PASSAGES = "pile int, words array<int>, counts array<float>"


def _results(rows: DataFrame, work: Callable[[Iterator[pa.RecordBatch]], bytes]) -> list[bytes]:
    """What `work` makes of each partition."""

    def run(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        yield pa.record_batch({"result": pa.array([work(batches)], pa.binary())})

    return [result for result in rows.mapInArrow(run, "result binary").toArrow()["result"].to_pylist() if result]


def learn_vocabulary(rows: DataFrame, recipe: Recipe, plan: Plan) -> Vocabulary:
    def work(batches: Iterator[pa.RecordBatch]) -> bytes:
        return merge(survey(Batch.loose(frame).passages(recipe).texts, plan) for frame in frames(batches)).to_bytes()

    return Vocabulary.from_survey(merge(map(Survey.from_bytes, _results(rows, work))), plan)


def _as_batch(matrix: sp.csr_matrix, piles: np.ndarray) -> pa.RecordBatch:
    lists = [
        pa.ListArray.from_arrays(matrix.indptr.astype(np.int32), values) for values in (matrix.indices, matrix.data)
    ]
    return pa.record_batch([pa.array(piles, pa.int32()), *lists], ["pile", "words", "counts"])


def _as_matrix(batch: pa.RecordBatch, words: int) -> sp.csr_matrix:
    starts = np.asarray(batch["words"].offsets)
    arrays = np.array(batch["counts"].flatten()), np.array(batch["words"].flatten()), starts - starts[0]
    return sp.csr_matrix(arrays, (batch.num_rows, words))


def counted(rows: DataFrame, counting: Counting, seed: int) -> DataFrame:
    """One row for each passage that has words, cached on the executors."""
    sent, key = rows.sparkSession.sparkContext.broadcast(counting.arrays(portable=True)), counting.key

    def count(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        own = Counting.from_arrays(key, sent.value)
        for frame in frames(batches):
            counts = Batch.loose(frame).counts(own)
            used = np.diff(counts.matrix.indptr) > 0
            yield _as_batch(counts.matrix[used], frame[ROW].to_numpy()[counts.rows[used]])

    pile = functions.pmod(functions.xxhash64(ROW, functions.lit(seed)), functions.lit(PILES))
    # In order of pile, so that a step's filter can pass over whole cached blocks.
    return rows.withColumn(ROW, pile).sortWithinPartitions(ROW).mapInArrow(count, PASSAGES).persist()


def distributed(spark: SparkSession, counts: sp.csr_matrix) -> DataFrame:
    """A matrix on the driver, in the form that `counted` gives."""
    table = pa.Table.from_batches([_as_batch(counts, np.zeros(counts.shape[0], np.int32))])
    return spark.createDataFrame(table, PASSAGES).repartition(spark.sparkContext.defaultParallelism)


def e_step(passages: DataFrame, model: Any) -> Statistics | None:
    """The statistics of some passages under an online model, or None if there are none."""
    sent, words = passages.sparkSession.sparkContext.broadcast(model.e_step_inputs()), model.n_features_in_

    def work(batches: Iterator[pa.RecordBatch]) -> bytes:
        file, found = io.BytesIO(), None
        for batch in filter(len, batches):
            more = statistics(sent.value, _as_matrix(batch, words))
            found = more if found is None else found + more
        if found is not None:
            np.savez(file, **vars(found))
        return file.getvalue()

    def received(result: bytes) -> Statistics:
        return Statistics(
            **{name: array if array.ndim else array.item() for name, array in np.load(io.BytesIO(result)).items()}
        )

    results = _results(passages, work)
    sent.destroy()
    return reduce(add, map(received, results)) if results else None


def train(passages: DataFrame, model: Any, sample: sp.csr_matrix, progress: Progress) -> None:
    """Start the model from a sample on the driver, then take large steps over every passage."""
    total, cores = passages.count(), passages.sparkSession.sparkContext.defaultParallelism
    model.start(sample, total)
    size = max(min(STEP_DOCUMENTS_A_CORE * cores, total / FEWEST_STEPS), model.batch_size)
    bounds = np.linspace(0, PILES, int(np.clip(total // size, 1, PILES)) + 1).astype(int).tolist()
    steps = list(pairwise(bounds)) * model.passes_over(total)
    for done, (first, last) in enumerate(steps):
        progress(done / len(steps), lambda: model.components_)
        if found := e_step(passages.where(f"pile >= {first} and pile < {last}"), model):
            model.absorb(found)
