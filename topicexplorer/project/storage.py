"""A project's folder: SQLite for the settings and the edit log, Parquet for the rows."""

import io
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from topicexplorer.corpus import ReadOptions
from topicexplorer.curation.history import Entry, History
from topicexplorer.errors import UserError
from topicexplorer.export.checks import check_format
from topicexplorer.models.inputs import Recipe
from topicexplorer.store import digest, replacing

FORMAT = 1
DATABASE = "project.sqlite"
SUBFOLDERS = "rows", "kept", "cache", "uploads"
LOCK_SECONDS = 600


@dataclass(frozen=True)
class Settings:
    """`recipe` is for the next fit. `sample_of` is the size of the whole collection, if these rows are a sample."""

    name: str
    recipe: Recipe
    read: ReadOptions
    sheets: tuple[str, ...] = ()
    skipped: tuple[tuple[str, str], ...] = ()
    sample_of: int | None = None


class Storage:
    """Every call opens its own connection, so threads and processes can share a project."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def exists(self) -> bool:
        """A folder whose first import was cut short holds no project."""
        if not (self.folder / DATABASE).is_file():
            return False
        with self.connection() as database:
            version = database.execute("PRAGMA user_version").fetchone()[0]
        check_format(version, FORMAT, f"The project in {self.folder}")
        return bool(version)

    def claim(self) -> None:
        """Mark the folder as ours, unless that would mix our files with someone else's."""
        taken = [name for name in SUBFOLDERS if (self.folder / name).exists()]
        if taken and not (self.folder / DATABASE).exists():
            raise UserError(f"{self.folder} already has something called “{taken[0]}”. Choose an empty folder.")
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / DATABASE).touch()
        except OSError as error:
            raise UserError(f"Could not make a project in {self.folder}: {error.strerror}.") from error

    def initialise(self, settings: Settings, entries: list[Entry]) -> None:
        with self.transaction() as database:
            database.execute("CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)")
            database.execute("CREATE TABLE log (position INTEGER PRIMARY KEY, entry TEXT NOT NULL)")
            database.execute("INSERT INTO settings VALUES ('identity', ?)", (uuid.uuid4().hex,))
            self.write_settings(database, settings)
            for entry in entries:
                self.append(database, entry)
            database.execute(f"PRAGMA user_version = {FORMAT}")

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        address = f"{(self.folder / DATABASE).as_uri()}?mode=rw"
        try:
            with closing(sqlite3.connect(address, LOCK_SECONDS, isolation_level=None, uri=True)) as database:
                yield database
        except (sqlite3.Error, msgspec.DecodeError) as error:
            raise UserError(
                f"Could not use the project in {self.folder}: {error}. Nothing was changed. "
                "Check that the folder is there and the disk has room."
            ) from error

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """One writer at a time. Others wait; readers do not."""
        with self.connection() as database:
            database.execute("BEGIN IMMEDIATE")
            yield database
            database.execute("COMMIT")

    def version(self) -> tuple[str, int, str]:
        """Changes whenever the project does: its identity, the log's length, and its settings."""
        with self.connection() as database:
            values = dict(database.execute("SELECT name, value FROM settings"))
            return values["identity"], database.execute("SELECT count(*) FROM log").fetchone()[0], values["settings"]

    def settings(self) -> Settings:
        with self.connection():
            return msgspec.json.decode(self.version()[2], type=Settings)

    def history(self, count: int = -1) -> History:
        with self.connection() as database:
            rows = database.execute("SELECT entry FROM log ORDER BY position LIMIT ?", (count,))
            return History([msgspec.json.decode(entry, type=Entry) for (entry,) in rows])

    @staticmethod
    def write_settings(database: sqlite3.Connection, settings: Settings) -> None:
        database.execute("REPLACE INTO settings VALUES ('settings', ?)", (msgspec.json.encode(settings).decode(),))

    @staticmethod
    def append(database: sqlite3.Connection, entry: Entry) -> None:
        database.execute("INSERT INTO log (entry) VALUES (?)", (msgspec.json.encode(entry).decode(),))

    def rows_path(self, key: str) -> Path:
        return self.folder / "rows" / f"{key}.parquet"

    def write_rows(self, frame: pd.DataFrame) -> str:
        """Store a batch under a hash of its content."""
        table, buffer = pa.Table.from_pandas(frame, preserve_index=False), io.BytesIO()
        pq.write_table(table, buffer, compression="lz4", write_statistics=False, write_page_checksum=True)
        key = digest(buffer.getbuffer())
        with replacing(self.rows_path(key)) as file:
            file.write(buffer.getbuffer())
        return key

    def read_rows(self, key: str, columns: list[str] | None) -> pd.DataFrame:
        try:
            with pq.ParquetFile(self.rows_path(key), page_checksum_verification=True) as file:
                present = columns and [name for name in columns if name in file.schema_arrow.names]
                return file.read(present).to_pandas()
        except (OSError, pa.ArrowException) as error:
            raise UserError(f"{self.rows_path(key)} is missing or damaged. Restore it from a backup.") from error
