"""Results named by a hash of what they were made from, held in memory and as NumPy files."""

import hashlib
import os
import threading
import tokenize
import uuid
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeVar
from weakref import WeakValueDictionary

import msgspec
import numpy as np
from cachetools import LRUCache

from topicexplorer.errors import UserError

T = TypeVar("T")
Arrays = dict[str, np.ndarray]
MEMORY_BYTES = 1_500_000_000
SMALLEST_ENTRY = 100_000
"""Every entry in memory is charged at least this much, which bounds their number too."""
DAMAGED = (OSError, ValueError, EOFError, zipfile.BadZipFile, RuntimeError, SyntaxError, tokenize.TokenError)
"""What NumPy raises for a damaged archive."""


def _plain(value: np.ndarray | np.generic) -> Any:
    return value.tolist()


def digest(*parts: Any) -> str:
    """A key for anything that JSON can hold. Bytes are hashed whole, never sampled."""
    encoded = msgspec.msgpack.encode(parts, order="deterministic", enc_hook=_plain)
    return hashlib.sha256(encoded).hexdigest()[:24]


def pack(value: Any) -> np.ndarray:
    """Bytes, or a dataclass as JSON, in the form of an array."""
    return np.frombuffer(value if isinstance(value, bytes) else msgspec.json.encode(value, enc_hook=_plain), np.uint8)


def unpack(array: np.ndarray, kind: type[T]) -> T:
    return msgspec.json.decode(array.tobytes(), type=kind)


@contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[IO[bytes]]:
    """Write a file that appears whole or not at all."""
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise UserError(f"Could not write {path}: {error.strerror}. Free some space or use another folder.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _weight(value: Any, depth: int = 4) -> int:
    """Roughly the bytes that a result holds on to."""
    if hasattr(value, "nbytes"):
        return int(value.nbytes)
    if hasattr(value, "memory_usage"):
        return int(value.memory_usage().sum())
    if isinstance(value, tuple | list | dict) and len(value) > 100:
        return 100 * len(value)
    fields = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    parts = value if isinstance(value, tuple | list) else list(fields.values())
    return sum(_weight(part, depth - 1) for part in parts) if depth else 0


_memory: LRUCache[Any, Any] = LRUCache(MEMORY_BYTES, lambda value: max(_weight(value), SMALLEST_ENTRY))
_turns: WeakValueDictionary[Any, threading.RLock] = WeakValueDictionary()
_memory_lock = threading.Lock()


class Store:
    """`kept/` holds what the edit log refers to. `cache/` holds what can be computed again, and may be trimmed.

    With no folder nothing is written. With `memory` off nothing stays in memory, as work on huge collections needs.
    """

    def __init__(self, folder: Path | None = None, memory: bool = True) -> None:
        self.folder, self.memory = folder, memory

    def memo(self, key: Any, compute: Callable[[], T]) -> T:
        """`compute()`, or what it gave last time in this process. Callers must not change the result."""
        place = self.folder, key
        with _memory_lock:
            # A second thread that wants the same result waits for the first.
            turn = _turns.setdefault(place, threading.RLock())
        with turn:
            with _memory_lock:
                if place in _memory:
                    return _memory[place]
            value = compute()
            if self.memory:
                with _memory_lock, suppress(ValueError):  # Too large to hold.
                    _memory[place] = value
            return value

    def cached(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        """Like `memo`, and on disk too. A damaged file fails its checksum and is computed again."""
        return self.memo(key, lambda: self.find(key) or self.save(key, compute()))

    def has(self, key: str) -> bool:
        return any(path.exists() for path in self._paths(key))

    def find(self, key: str) -> Arrays | None:
        for path in self._paths(key):
            with suppress(*DAMAGED), np.load(path, allow_pickle=False) as file:
                arrays = dict(file)
                with suppress(OSError):
                    path.touch()
                return arrays
        return None

    def load(self, key: str) -> Arrays:
        """Something that was kept, or has just been computed."""
        with _memory_lock:
            arrays = _memory.get((self.folder, key))
        arrays = arrays or self.find(key)
        if arrays is None:
            raise UserError(
                f"The project's file kept/{key}.npz is missing or damaged. Restore it from a backup, or fit again "
                "with the same settings."
            )
        return arrays

    def save(self, key: str, arrays: Arrays, keep: bool = False) -> Arrays:
        if self.folder:
            path = self._paths(key)[0 if keep else 1]
            with suppress(*[] if keep else [UserError]), replacing(path, keep) as file:
                np.savez(file, allow_pickle=False, **arrays)
        return arrays

    def keep(self, key: str) -> None:
        """Make a cached result permanent."""
        kept, cached = self._paths(key)
        if not kept.exists() or cached.exists():
            self.save(key, self.load(key), keep=True)
            cached.unlink(missing_ok=True)

    def trim(self, most_bytes: int, spare: tuple[str, ...]) -> None:
        """Drop the longest-unused cache files beyond a size, but none whose key starts with one of `spare`."""
        files = []
        for path in self.folder.glob("cache/*") if self.folder else []:
            with suppress(OSError):
                if path.is_file() and not path.name.startswith(spare):
                    files.append((path.stat(), path))
        for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
            most_bytes -= status.st_size
            if most_bytes < 0:
                with suppress(OSError):
                    path.unlink()

    def _paths(self, key: str) -> list[Path]:
        return [self.folder / place / f"{key}.npz" for place in ("kept", "cache")] if self.folder else []


class Scratch(Store):
    """Remembers results only for as long as it lives itself."""

    def __init__(self) -> None:
        super().__init__()
        self.results: dict[Any, Any] = {}

    def memo(self, key: Any, compute: Callable[[], T]) -> T:
        if key not in self.results:
            self.results[key] = compute()
        return self.results[key]
