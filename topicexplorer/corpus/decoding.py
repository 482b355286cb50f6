"""Bytes to text."""

import codecs
import io
from collections.abc import Iterator
from functools import partial

import numpy as np

from topicexplorer.corpus import limits
from topicexplorer.corpus.sources import File
from topicexplorer.errors import UserError

FIRST_BLOCK_BYTES = 1 << 18  # Enough to guess a layout from, and little enough to go through in Python.
BLOCK_BYTES = 8 * limits.MEGABYTE
_SAMPLE_BYTES = 1 << 16


def encoding_of(file: File, named: str | None, search: bool = True) -> str:
    """The encoding that the user named, or else chardet's. With `search`, it is shown the first part beyond ASCII."""
    if named:
        try:
            "a".encode(named)
        except (LookupError, ValueError):
            raise UserError(f"“{named}” is not an encoding. Try utf-8, cp1252 or utf-16.") from None
        return named
    import chardet

    with file.open() as stream:
        parts = iter(lambda: stream.read(_SAMPLE_BYTES) + stream.readline(_SAMPLE_BYTES), b"")
        sample = next(parts, b"")
        if search and sample.isascii() and b"\0" not in sample[:100]:  # NULs so early are UTF-16.
            sample = next((part for part in parts if not part.isascii()), sample)
    found = chardet.detect(sample, prefer_superset=not sample.isascii())["encoding"]
    if found is None:
        raise UserError(
            f"“{file.label}” is not text, nor in a format that can be read. Save it as CSV, Excel, text, Word or PDF."
        )
    return "utf-8" if found == "ascii" else codecs.lookup(found).name


def blocks(file: File, encoding: str) -> Iterator[bytes]:
    """The file as UTF-8, in blocks that end where a line ends. Bytes that are UTF-8 already are not checked."""
    rest, first = b"", True
    for part in _as_utf8(file, encoding):
        if first:
            part, first = part.removeprefix(codecs.BOM_UTF8), False
        part = part.replace(b"\0", b"")  # Padding, from fixed-width exports.
        # A \r at the very end may be half of a \r\n.
        cut = part.rfind(b"\n") + 1 or part.rfind(b"\r", 0, -1) + 1
        if cut:
            yield b"".join((rest, memoryview(part)[:cut]))
            rest = b""
        rest += part[cut:]
        if len(rest) > limits.MAX_LINE_BYTES:
            raise UserError(
                f"“{file.label}” has a line longer than {limits.size_in_words(limits.MAX_LINE_BYTES)}, the limit for "
                "one line. Save it with one document a line."
            )
    if rest:
        yield rest


def _as_utf8(file: File, encoding: str) -> Iterator[bytes]:
    with file.open() as stream:
        if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
            yield stream.read(FIRST_BLOCK_BYTES)
            yield from iter(partial(stream.read, BLOCK_BYTES), b"")
            return
        text = io.TextIOWrapper(stream, encoding, errors="replace", newline="")
        try:
            yield text.read(FIRST_BLOCK_BYTES).encode(errors="replace")
            while part := text.read(BLOCK_BYTES):
                yield part.encode(errors="replace")
        except UnicodeError:
            raise UserError(f"“{file.label}” is not in {encoding}. Choose another encoding.") from None


def occurrences(block: bytes, character: str) -> int:
    """Several times faster than bytes.count."""
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(character)))


def decode(block: bytes) -> str:
    """One damaged character is marked as such, and does not cost the whole file."""
    return block.decode(errors="replace")


def whole_text(file: File, encoding: str, most_bytes: int) -> str:
    parts, size = [], 0
    for part in _as_utf8(file, encoding):
        parts.append(part)
        size += len(part)
        if size > most_bytes:
            raise UserError(
                f"“{file.label}” is larger than {limits.size_in_words(most_bytes)}, the limit for its format. "
                "Split it, or save it as CSV or JSON Lines."
            )
    return decode(b"".join(parts)).removeprefix("\ufeff")
