"""Sources to one table, whole or a chunk at a time."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import fields, replace
from itertools import chain, islice

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from topicexplorer.corpus import limits
from topicexplorer.corpus.baskets import as_baskets
from topicexplorer.corpus.cells import TEXT, as_text, cell_text, text_array, unique_names
from topicexplorer.corpus.names import folded
from topicexplorer.corpus.readers import pieces_of
from topicexplorer.corpus.readers.counts import with_vocabularies
from topicexplorer.corpus.sources import STREAM_ERRORS, File, explained, files_in
from topicexplorer.corpus.table import Piece, ReadOptions, Source, Table
from topicexplorer.errors import UserError

_GUESS = ReadOptions()


def read(sources: Source | Sequence[Source], options: ReadOptions = _GUESS) -> Table:
    """Every row of every source, in order. A file that cannot be read is listed in `skipped`, unless none can be."""
    given = _listed(sources)
    frames = [source for source in given if isinstance(source, pd.DataFrame)]
    if len(frames) == len(given):
        table = Table(_from_frames(frames))
    else:
        gathered = _Gathered()
        table = gathered.table(list(gathered.rows(given, options, hold=None)))
    wanted = options.baskets or options.order_column or options.item_column or table.kind == "baskets"
    return as_baskets(table, options) if wanted and table.kind != "counts" else table


def read_chunks(sources: Source | Sequence[Source], options: ReadOptions, rows: int) -> Iterator[Table]:
    """The rows that `read` gives, at most `rows` at a time. Each chunk has every column and skipped file so far."""
    if rows < 1:
        raise UserError(f"A chunk cannot have {rows} rows. Ask for at least 1.")
    given = _listed(sources)
    in_memory = all(isinstance(source, pd.DataFrame) for source in given)
    # The lines of one order may be anywhere in a file.
    if in_memory or options.baskets or options.order_column or options.item_column:
        whole = read(given, options)
        for start in range(0, len(whole.frame), rows):
            yield replace(whole, frame=whole.frame.iloc[start : start + rows].reset_index(drop=True))
        return
    gathered, waiting, count = _Gathered(), [], 0
    for cells in gathered.rows(given, options, hold=3):
        waiting.append(cells)
        count += len(cells)
        while count > rows:  # The last chunk waits for the end, so that it lists every skipped file.
            joined = gathered.joined(waiting)
            yield gathered.table([joined.slice(0, rows)])
            waiting, count = [joined.slice(rows)], count - rows
    yield gathered.table(waiting)


def _listed(sources: Source | Sequence[Source]) -> list[Source]:
    given = list(sources) if isinstance(sources, Iterable) and not isinstance(sources, Source | bytes) else [sources]
    if not given:
        raise UserError("No file was given. Add at least one.")
    return given


class _Gathered:
    """What the files read so far have in common: their columns, what was assumed, and what was skipped."""

    def __init__(self) -> None:
        self.names: dict[str, None] = {}
        self.spellings: dict[str, str] = {}
        self.about = Table(pd.DataFrame())

    def rows(self, sources: list[Source], options: ReadOptions, hold: int | None) -> Iterator[pa.Table]:
        """A file that fails within its first `hold` pieces (None: all) is skipped. After that it is too late."""
        skipped = self.about.skipped
        with ExitStack() as stack:
            found = [
                [source] if isinstance(source, pd.DataFrame) else files_in(source, len(sources) > 1, stack, skipped)
                for source in sources
            ]
            files = with_vocabularies([file for file in chain(*found) if isinstance(file, File)])
            wanted = set(map(id, files))
            for source in chain(*found):
                if isinstance(source, pd.DataFrame):
                    frame = _from_frames([source])
                    yield self._add(Piece(pa.table({name: text_array(frame[name]) for name in frame})))
                elif id(source) in wanted:
                    source.alone = len(files) + len(skipped) == 1
                    pieces = _checked_pieces(source, options)
                    try:
                        held = list(islice(pieces, hold))
                    except UserError as error:
                        skipped.append((source.label, str(error)))
                        continue
                    yield from map(self._add, chain(held, pieces))
        if not self.names:
            reasons = " ".join(reason for _, reason in skipped[:3]) or "The folder holds no files. Choose another."
            raise UserError(f"None of the {len(skipped):,} files could be read. {reasons}" if skipped[1:] else reasons)

    def _add(self, piece: Piece) -> pa.Table:
        """Note what the piece assumed, and spell its columns as earlier files did."""
        about, own = self.about, piece.cells.column_names
        if not self.names:
            about.kind = piece.kind
        if piece.assumed != about.assumed:
            unset = [field.name for field in fields(ReadOptions) if getattr(about.assumed, field.name) is None]
            about.assumed = replace(about.assumed, **{name: getattr(piece.assumed, name) for name in unset})
        about.assumed = replace(about.assumed, baskets=True) if about.kind == "baskets" else about.assumed
        about.sheets += [sheet for sheet in piece.sheets if sheet not in about.sheets]
        about.questions = piece.questions | about.questions
        names = [name if name in self.names else self.spellings.get(folded(name), name) for name in own]
        names = names if len(set(names)) == len(names) else own
        for name in names:
            self.names[name] = None
            self.spellings.setdefault(folded(name), name)
        limits.check_columns("The files together", len(self.names))
        return piece.cells.rename_columns(names)

    def joined(self, parts: list[pa.Table]) -> pa.Table:
        joined = pa.concat_tables(parts, promote_options="default")
        present = set(joined.column_names)
        columns = (joined[name] if name in present else pa.nulls(len(joined), TEXT) for name in self.names)
        return pa.table([cells.fill_null("") if cells.null_count else cells for cells in columns], list(self.names))

    def table(self, parts: list[pa.Table]) -> Table:
        frame = self.joined(parts).combine_chunks().to_pandas()
        return replace(self.about, frame=frame, skipped=list(self.about.skipped), sheets=list(self.about.sheets))


def _checked_pieces(file: File, options: ReadOptions) -> Iterator[Piece]:
    count = 0
    try:
        for piece in pieces_of(file, options):
            if not len(piece.cells):
                continue
            _check_lengths(piece.cells, f"“{file.label}”", count)
            count += len(piece.cells)
            if file.folder:
                name = unique_names([*piece.cells.column_names, "folder"])[-1]
                folders = pa.repeat(pa.scalar(file.folder, TEXT), len(piece.cells))
                piece = replace(piece, cells=piece.cells.append_column(name, folders))
            yield piece
    except STREAM_ERRORS as error:
        raise UserError(explained(file, error)) from error
    if not count:
        raise UserError(
            f"“{file.label}” has no documents: it is empty, or only a header. Choose a file with some text."
        )


def _check_lengths(cells: pa.Table, where: str, rows_before: int) -> None:
    if cells.get_total_buffer_size() <= limits.MAX_DOCUMENT_CHARACTERS:
        return
    for column in cells.columns:
        if (pc.max(pc.binary_length(column)).as_py() or 0) > limits.MAX_DOCUMENT_CHARACTERS:
            lengths = pc.utf8_length(column).fill_null(0).to_numpy()
            limits.check_document(f"Row {rows_before + lengths.argmax() + 1:,} of {where}", lengths.max())


def _from_frames(frames: list[pd.DataFrame]) -> pd.DataFrame:
    frame = pd.concat([_named(frame) for frame in frames], ignore_index=True)
    if frame.empty:
        raise UserError("The DataFrame is empty. Give one with a row for each document.")
    for name in frame:
        if not _storable(frame[name]):
            frame[name] = as_text(frame[name])
        if pd.api.types.is_string_dtype(frame[name]):
            _check_lengths(pa.table({name: pa.array(frame[name], TEXT)}), "the DataFrame", 0)
    return frame


def _named(frame: pd.DataFrame) -> pd.DataFrame:
    """An index with a name is data, such as an id or a date."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = (" ".join(map(cell_text, name)).strip() if isinstance(name, tuple) else cell_text(name) for name in frame)
    return frame.set_axis(unique_names(names), axis="columns")


def _storable(column: pd.Series) -> bool:
    try:
        kind = pa.array(column, from_pandas=True).type
    except (pa.ArrowException, TypeError, ValueError, OverflowError):
        return False
    return "struct" not in str(kind)  # Parquet would give each dict every other dict's keys.
