"""Paths, folders, uploads and archives to a flat list of files. Nothing is ever unpacked to disk."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow as pa

from topicexplorer.corpus import limits
from topicexplorer.corpus.table import Upload
from topicexplorer.errors import UserError

# What reading the bytes of a missing, locked, damaged or oddly packed file raises.
STREAM_ERRORS = (OSError, EOFError, zlib.error, zipfile.BadZipFile)
_SYSTEM_FILE = re.compile(r"\.[^.]|~\$|__MACOSX$|Thumbs\.db$|desktop\.ini$")
_OFFICE_PARTS = {
    "word/document.xml": ".docx",
    "xl/workbook.xml": ".xlsx",
    "xl/workbook.bin": ".xlsb",
    "ppt/presentation.xml": ".pptx",
}
_OFFICE_SUFFIXES = {".docx", ".xlsx", ".xlsm", ".xlsb", ".ods", ".odt", ".odp", ".pptx", ".epub", ".pages", ".numbers"}


@dataclass
class Budget:
    """What one file that the user gave may still expand to, shared by everything packed inside it."""

    name: str
    allowed: float
    spent: int = 0
    files: int = 0

    def check(self, size: float) -> None:
        limits.check_expansion(self.name, size, self.allowed)

    def spend(self, size: int, files: int = 0) -> None:
        self.spent += size
        self.files += files
        self.check(self.spent)
        if self.files > limits.MAX_ARCHIVE_FILES:
            raise UserError(
                f"“{self.name}” holds more than {limits.MAX_ARCHIVE_FILES:,} files. Split it into smaller archives."
            )


@dataclass
class File:
    """One file that can be opened any number of times."""

    name: str
    folder: str  # Below the folder or archive that the user gave, with / between levels.
    suffix: str  # In lower case, and without .gz.
    open: Callable[[], IO[bytes]]
    budget: Budget
    path: Path | None = None
    alone: bool = True
    vocabulary: "File | None" = None

    @property
    def label(self) -> str:
        return f"{self.folder}/{self.name}" if self.folder else self.name

    @cached_property
    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(512)

    def read(self) -> bytes:
        with self.open() as stream:
            # In steps, so that an expansion is stopped as it passes its limit.
            return b"".join(iter(partial(stream.read, limits.MEGABYTE), b""))

    def seekable(self) -> IO[bytes]:
        """A packed file can only seek by unpacking itself again, so it is held in memory."""
        stream = self.open()
        if self.path or isinstance(stream, io.BytesIO):
            return stream
        stream.close()
        return io.BytesIO(self.read())


@contextmanager
def opened_as(file: File, what: str) -> Iterator[None]:
    """Blame the file for whatever a format's library raises: none of them lists its errors."""
    try:
        yield
    except (UserError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # A panic in a Rust library is not an Exception.
        raise UserError(
            f"“{file.label}” could not be opened as {what}. It may be damaged or protected by a password: "
            "open it in its own program and save a fresh copy."
        ) from error


def explained(file: File, error: Exception) -> str:
    if isinstance(error, UserError):
        return str(error)
    cause = getattr(error, "strerror", None) or "it is damaged or incomplete"
    return f"“{file.label}” could not be read ({cause}). Check the file, or get a fresh copy."


def file_at(path: Path, folder: str = "") -> File:
    budget = Budget(path.name, limits.allowed_expansion(path.stat().st_size))
    return File(_printable(path.name), _printable(folder), path.suffix.lower(), lambda: path.open("rb"), budget, path)


def files_in(
    source: Path | str | Upload, among_others: bool, stack: ExitStack, skipped: list[tuple[str, str]]
) -> list[File]:
    """Every file in a source, in a fixed order. `stack` keeps archives open; what cannot be opened joins `skipped`."""
    return [file for found in _given(source, among_others) for file in _unpacked(found, 0, stack, skipped)]


def _given(source: Path | str | Upload, among_others: bool) -> Iterator[File]:
    if isinstance(source, Upload):
        if len(source.data) > limits.MAX_UPLOAD_BYTES:
            raise UserError(
                f"“{source.name}” is {limits.size_in_words(len(source.data))}, and the limit for an upload is "
                f"{limits.size_in_words(limits.MAX_UPLOAD_BYTES)}. Split it, or use the command line."
            )
        *folders, name = _parts(source.name) or ["upload"]
        budget = Budget(name, min(limits.allowed_expansion(len(source.data)), limits.MAX_EXPANDED_BYTES))
        yield File(name, "/".join(folders), _suffix(name), partial(io.BytesIO, source.data), budget)
        return
    if not isinstance(source, str | os.PathLike):
        raise UserError(f"Documents cannot be read from a {type(source).__name__}. Give a path or a DataFrame.")
    path = Path(os.path.expanduser(source))
    if os.path.isfile(path):
        yield file_at(path)
    elif source and os.path.isdir(path):
        for folder, folders, names in os.walk(path):
            folders[:] = sorted((name for name in folders if not _SYSTEM_FILE.match(name)), key=_natural)
            below = (path.name,) * among_others + Path(folder).relative_to(path).parts
            for name in sorted(names, key=_natural):
                if not _SYSTEM_FILE.match(name) and os.path.isfile(Path(folder, name)):
                    yield file_at(Path(folder, name), "/".join(below))
    else:
        raise UserError(f"There is no file or folder at “{str(source)[:200]}”. Check the path.")


def _unpacked(file: File, depth: int, stack: ExitStack, skipped: list[tuple[str, str]]) -> list[File]:
    try:
        gzipped, zipped = file.head.startswith(b"\x1f\x8b"), file.head.startswith((b"PK\x03\x04", b"PK\x05\x06"))
        if not (gzipped or zipped):
            return [file]
        if depth >= limits.MAX_ARCHIVE_DEPTH:
            raise UserError(
                f"“{file.label}” is packed more than {limits.MAX_ARCHIVE_DEPTH} archives deep. Unpack it first."
            )
        if gzipped:
            return _unpacked(_gunzipped(file), depth + 1, stack, skipped)
        with opened_as(file, "a ZIP archive" if file.suffix not in _OFFICE_SUFFIXES else "an Office file"):
            office = _office_suffix(file)
            if office:
                return [replace(file, suffix=office)]
            archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(file.seekable())))
        return [
            found for inner in _members(file, archive, depth) for found in _unpacked(inner, depth + 1, stack, skipped)
        ]
    except (UserError, *STREAM_ERRORS) as error:
        if depth and file.budget.spent > file.budget.allowed:
            raise  # The whole archive is refused, not each of its files in turn.
        skipped.append((file.label, explained(file, error)))
        return []


def _office_suffix(file: File) -> str | None:
    """Charge a ZIP to its budget, and say if it is really an Office file. zipfile never yields more than is stated."""
    with file.seekable() as stream, zipfile.ZipFile(stream) as archive:
        entries, names = archive.infolist(), set(archive.namelist())
    file.budget.allowed = min(file.budget.allowed, limits.MAX_EXPANDED_BYTES)
    file.budget.spend(sum(entry.file_size for entry in entries), len(entries))
    found = next((suffix for part, suffix in _OFFICE_PARTS.items() if part in names), None)
    return found or (file.suffix if file.suffix in _OFFICE_SUFFIXES else None)


def _members(file: File, archive: zipfile.ZipFile, depth: int) -> Iterator[File]:
    entries = [(_parts(entry.filename), entry) for entry in archive.infolist() if not entry.filename.endswith("/")]
    entries = [(parts, entry) for parts, entry in entries if parts and not any(map(_SYSTEM_FILE.match, parts))]
    if not entries:
        raise UserError(f"“{file.label}” holds no files. Add your documents to it.")
    # Zipping a folder puts everything under that folder's name, which tells no two files apart.
    wrapped = all(len(parts) > 1 and parts[0] == entries[0][0][0] for parts, _ in entries)
    above = _parts(file.folder) + ([PurePosixPath(file.name).stem] if depth else [])
    for parts, entry in sorted(entries, key=lambda pair: [_natural(part) for part in pair[0]]):
        folder = "/".join(above + parts[wrapped:-1])
        yield File(parts[-1], folder, _suffix(parts[-1]), partial(_open_member, file, archive, entry), file.budget)


def _open_member(file: File, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    # zipfile expands bzip2 and LZMA with no bound on memory, whatever size the entry states.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UserError(f"“{file.label}” is packed in an unusual way. Unpack it first, or zip it again normally.")
    with opened_as(file, "a ZIP archive"):
        return archive.open(entry)


def _gunzipped(file: File) -> File:
    charged = 0

    def charge(expanded: int, packed: int) -> None:
        nonlocal charged
        limits.check_expansion(file.label, expanded, limits.allowed_expansion(packed))
        file.budget.spend(max(0, expanded - charged))  # A second reading of the same bytes is free.
        charged = max(charged, expanded)

    suffix = _suffix(re.sub(r"(?i)(\.gz|\.gzip)+$", "", file.name))
    return replace(file, suffix=suffix, path=None, open=lambda: io.BufferedReader(_Gunzip(file.open(), charge)))


class _Gunzip(io.RawIOBase):
    """gzip does not state its size reliably, so it is measured as it comes out."""

    def __init__(self, packed: IO[bytes], charge: Callable[[int, int], None]) -> None:
        self.packed, self.charge, self.expanded = packed, charge, 0
        self.stream = pa.CompressedInputStream(packed, "gzip")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self.stream.readinto(buffer)
        self.expanded += size
        # A stream inside another stream cannot tell its place, and the outer one is measured already.
        self.charge(self.expanded, self.packed.tell() if self.packed.seekable() else self.expanded)
        return size

    def close(self) -> None:
        self.stream.close()
        super().close()


def _parts(name: str) -> list[str]:
    return [part for part in re.split(r"[/\\]", _printable(name)) if part not in ("", ".", "..")]


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()


def _natural(name: str) -> tuple[str, str]:
    """Sort 2.txt before 10.txt."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name
