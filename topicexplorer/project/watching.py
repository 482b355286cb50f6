"""Taking files into a project as they arrive.

A file's rows, the updated model and the note that the file was taken are one entry in the edit log. So a restart
at any moment neither loses a file nor counts it twice.
"""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import scipy.sparse as sp

from topicexplorer.curation.state import Segment, State
from topicexplorer.errors import UserError
from topicexplorer.models.fit import Fit
from topicexplorer.project import arrivals
from topicexplorer.project.core import OpenProject, Snapshot
from topicexplorer.store import digest

POLL_SECONDS = 0.5
QUIET_SECONDS = 2
UNFINISHED_QUIET_SECONDS = 15
"""How long a file of lines must rest if its last line has no line break, and so may be cut short."""
LINE_FORMATS = {".csv", ".tsv", ".txt", ".jsonl", ".ndjson"}
DRAFTS = {".tmp", ".part", ".partial", ".crdownload", ".download", ".swp"}
Learner = Callable[[Any, sp.csr_matrix], Any]


def is_wanted(path: Path, folder: Path) -> bool:
    hidden = any(name.startswith((".", "~", "_")) for name in path.relative_to(folder).parts)
    return not hidden and path.suffix.lower() not in DRAFTS and path.is_file()


def _being_written() -> set[str]:
    """The files that some program on this machine has open for writing, as far as we are allowed to see."""
    processes = psutil.process_iter(["open_files"])
    return {f.path for each in processes for f in each.info["open_files"] or () if getattr(f, "mode", "w") != "r"}


class Inbox:
    """Knows when a file has stopped changing. A copy can carry an old date, so only our own clock is trusted."""

    def __init__(self) -> None:
        self.seen: dict[Path, tuple[tuple[int, int], float]] = {}
        self.handled: dict[Path, tuple[int, int]] = {}

    def poll(self, paths: list[Path]) -> tuple[list[Path], bool]:
        """The files that are newly ready, oldest first, and whether others are still settling."""
        quiet, settling = [], False
        for path in paths:
            with suppress(FileNotFoundError):
                status = path.stat()
                mark = status.st_mtime_ns, status.st_size
                if self.seen.get(path, (None,))[0] != mark:
                    self.seen[path] = mark, time.monotonic()
                if self.handled.get(path) != mark:
                    if time.monotonic() - self.seen[path][1] >= self._rest(path, status.st_size):
                        quiet.append(path)
                    else:
                        settling = True
        busy = _being_written() if quiet else set()
        ready = sorted(
            (path for path in quiet if str(path) not in busy), key=lambda path: (self.seen[path][0][0], path)
        )
        self.handled |= {path: self.seen[path][0] for path in ready}
        return ready, settling

    @staticmethod
    def _rest(path: Path, size: int) -> float:
        if path.suffix.lower() not in LINE_FORMATS or size < 2:
            return QUIET_SECONDS
        with path.open("rb") as file:
            file.seek(-2, 2)
            return QUIET_SECONDS if b"\n" in file.read() else UNFINISHED_QUIET_SECONDS


def _updated(arrival: arrivals.Arrival, learn: Learner) -> Fit | None:
    """The online model after it has read the new rows, or None if the model is not an online one."""
    old = arrival.topics.fit
    if not hasattr(old.estimator, "absorb"):
        return None
    start, counting = time.perf_counter(), arrival.counting
    counts, model = arrival.batch.counts(counting).matrix, old.new_estimator().grow(len(counting.vocabulary.words))
    if counts.nnz:
        learn(model, counts[np.diff(counts.indptr) > 0])
    seconds = time.perf_counter() - start
    return Fit.of(digest(old.key, counting.key), old.info.model, model, counting, seconds=seconds, parent=old.key)


def take(project: OpenProject, path: Path, name: str, learn: Learner) -> str | None:
    """Add one file. Returns what was done, or None if a file with this very content was taken before."""
    with path.open("rb") as file:
        content = hashlib.file_digest(file, "sha256").hexdigest()[:24]

    def change(before: Snapshot, draft: State) -> str:
        if content in draft.received:
            return ""
        draft.received[content] = True
        arrival = arrivals.Arrival.of(before.topics, path, name)
        if not len(arrival.frame):
            return f"{name} has no rows that the project lacks"
        first = arrivals.append(project, before, draft, arrival)
        if fit := _updated(arrival, learn):
            project.store.save(arrival.counting.key, arrival.counting.arrays(), keep=True)
            project.store.save(fit.key, fit.arrays(), keep=True)
            owners = draft.segment_at(first).owners
            draft.segments[first] = Segment(
                fit.key, arrival.counting.key, owners + draft.new_ids(fit.info.k - len(owners))
            )
        return f"Added {len(arrival.frame):,} rows from {name}"

    return None if content in project.snapshot().history.state.received else project.commit(change, fixed=True) or None


def take_all(project: OpenProject, paths: list[Path], folder: Path, say: Callable[[str], None], learn: Learner) -> None:
    """A file that cannot be read is reported, and tried again when it changes or the watch restarts."""
    for path in paths:
        name = path.relative_to(folder).as_posix()
        try:
            if summary := take(project, path, name, learn):
                say(summary)
        except (UserError, OSError) as error:
            say(f"Skipped {name}: {error}")


def checked_folder(project: OpenProject, folder: Path, say: Callable[[str], None]) -> Path:
    folder = folder.resolve()
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Make it first, or check the path.")
    if project.folder.is_relative_to(folder):
        raise UserError(f"The project is inside {folder}, so it would read its own files. Watch another folder.")
    online = hasattr(project.current.fit.estimator, "absorb")
    say(f"Watching {folder}." + " New rows get labels, but only online-lda and hdp learn from them." * (not online))
    return folder


def watch(project: OpenProject, folder: Path, say: Callable[[str], None], once: bool = False) -> None:
    folder, inbox = checked_folder(project, folder, say), Inbox()
    while True:
        ready, settling = inbox.poll([path for path in folder.rglob("*") if is_wanted(path, folder)])
        take_all(project, ready, folder, say, lambda model, counts: model.partial_fit(counts))
        if once and not settling:
            return
        time.sleep(POLL_SECONDS)
