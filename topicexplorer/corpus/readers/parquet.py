"""Parquet."""

from collections.abc import Iterator

import pyarrow as pa

from topicexplorer.corpus.cells import arrow_text, unique_names
from topicexplorer.corpus.sources import File, opened_as
from topicexplorer.corpus.table import Piece, ReadOptions

_ROWS_A_PIECE = 4096


def read(file: File, options: ReadOptions) -> Iterator[Piece]:
    from pyarrow import parquet

    with opened_as(file, "Parquet"), file.seekable() as stream:
        # Without a buffer size, a whole row group is read at once, and that may be the whole file.
        source = parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        groups = map(source.metadata.row_group, range(source.num_row_groups))
        stated = sum(group.total_byte_size for group in groups)
        file.budget.spend(stated)
        for batch in source.iter_batches(_ROWS_A_PIECE, use_threads=False):
            # Repeated values are stored once, so the stated size can be far too low.
            file.budget.spend(max(0, batch.nbytes - stated))
            stated = max(0, stated - batch.nbytes)
            batch.validate(full=True)
            table = pa.table(batch.columns, names=unique_names(batch.schema.names))
            while any(pa.types.is_struct(kind) for kind in table.schema.types):
                table = table.flatten()
            names = unique_names(table.column_names)
            kept = [place for place, name in enumerate(names) if not name.startswith("__index_level_")]
            yield Piece(pa.table({names[place]: arrow_text(table.column(place)) for place in kept}))
