"""How often each term occurs in a chunk of a collection, in a form that adds up over chunks."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa

from topicexplorer.compute import over_rows
from topicexplorer.text.plan import Plan
from topicexplorer.text.reader import PARTS, Reader, Reading
from topicexplorer.text.scan import Texts, as_arrow
from topicexplorer.text.scan_kernels import FIRST_FORM
from topicexplorer.text.settings import Why
from topicexplorer.text.token_kernels import tally

MOST_ROWS = 500_000
# `documents` is shared out among a term's rows, so that only their sum means anything. `inside` counts tokens in
# mid-sentence, and `capitals` those of them that start with a capital.
SUMS = ("count", "documents", "inside", "capitals")


@dataclass(frozen=True)
class Survey:
    """One row for each spelling: `spelling`, `term`, `why` and the SUMS. Past MOST_ROWS, the rarest terms go."""

    rows: pa.Table
    passages: int  # those with any word, kept or not

    def to_bytes(self) -> bytes:
        table = self.rows.replace_schema_metadata({"passages": str(self.passages)})
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
            writer.write_table(table)
        return bytes(sink.getvalue())

    @classmethod
    def from_bytes(cls, data: bytes) -> "Survey":
        table = pa.ipc.open_stream(data).read_all()
        return cls(table.replace_schema_metadata(), int(table.schema.metadata[b"passages"]))


@lru_cache(4)
def reader_for(plan: Plan) -> Reader:
    return Reader(plan)


def survey(texts: Texts, plan: Plan) -> Survey:
    """Survey one chunk."""
    return survey_of(reader_for(plan).read(as_arrow(texts)))


def merge(surveys: Iterable[Survey]) -> Survey:
    """The survey of all the chunks together. Only two are in memory at a time."""
    remaining = iter(surveys)
    total = next(remaining)
    for other in remaining:
        rows = pa.concat_tables([total.rows, other.rows])
        rows = rows.group_by(["spelling", "term", "why"], use_threads=False).aggregate([(s, "sum") for s in SUMS])
        rows = rows.rename_columns({f"{name}_sum": name for name in SUMS}).select(total.rows.column_names)
        total = Survey(_bounded(rows), total.passages + other.passages)
    return total


def grouped(column: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """A column's distinct values, and each row's place among them."""
    encoded = as_arrow(column).dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy()


def entry_sums(reading: Reading, term_ids: np.ndarray) -> tuple[np.ndarray, int]:
    """The SUMS (4 x entries), and the number of passages with any word."""
    scanned, entries = reading.scan, reading.entries
    groups = (2 * term_ids + (reading.whys != Why.KEPT))[entries].astype(np.int32)
    total, passages = np.zeros((len(entries), 3), np.int64), 0
    for counts, worded in over_rows(
        lambda first, last: tally(scanned.ids, scanned.gaps, scanned.starts[first : last + 1], groups),
        scanned.starts,
        PARTS,
    ):
        total += counts
        passages += worded
    columns = (*total.T, total[:, 2] * reading.capitals)
    return np.array([np.bincount(entries, column, len(term_ids)) for column in columns], np.int64), passages


def survey_of(reading: Reading) -> Survey:
    terms = as_arrow(reading.terms)
    sums, passages = entry_sums(reading, grouped(terms)[1])
    columns = {"spelling": as_arrow(reading.spellings), "term": terms, "why": reading.whys}
    rows = pa.table(columns | dict(zip(SUMS, sums, strict=True)))
    return Survey(_bounded(rows[FIRST_FORM:].filter(sums[0, FIRST_FORM:] > 0)), passages)


def _bounded(rows: pa.Table) -> pa.Table:
    if len(rows) <= MOST_ROWS:
        return rows
    term_ids = grouped(rows["term"])[1]
    documents = np.bincount(term_ids, rows["documents"].to_numpy())[term_ids]
    return rows.take(np.sort(np.lexsort((term_ids, -documents))[:MOST_ROWS]))
