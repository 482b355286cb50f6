"""The app's side of the worker process: starting jobs, following them, and cancelling them.

Jobs belong to the server, not to a page, so they outlive a rerun or a closed tab. The worker ends when its
standard input closes, which happens however the server ends.
"""

import itertools
import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from cachetools import LRUCache

REMEMBERED_JOBS = 1000


@dataclass(eq=False)
class Job:
    number: int
    arguments: dict[str, Any]
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    done: float = 0
    stage: str = "Getting ready"
    topics: list[list[str]] = field(default_factory=list)
    message: str = ""
    marks: list[tuple[float, float]] = field(default_factory=list)

    @property
    def running(self) -> bool:
        return self.state == "running"

    def update(self, news: dict[str, Any]) -> None:
        vars(self).update(news)
        self.marks = [*self.marks[-20:], (time.monotonic(), self.done)]

    def seconds_left(self) -> float | None:
        """At the recent pace, once there is one."""
        if len(self.marks) < 3 or self.marks[-1][1] <= self.marks[0][1]:
            return None
        (start, before), (end, now) = self.marks[0], self.marks[-1]
        return (1 - now) * (end - start) / (now - before)


class Worker:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._process: subprocess.Popen[str] | None = None
        self._running: dict[int, Job] = {}
        self._latest: LRUCache[tuple[Path, str], Job] = LRUCache(REMEMBERED_JOBS)
        self._numbers = itertools.count()

    def wake(self) -> None:
        """Start the process unless it is running. It loads and compiles while the analyst chooses a file."""
        with self._lock:
            if self._process is None:
                # The package may be a checkout that is not installed.
                paths = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "topicexplorer.project.worker"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
                )
                threading.Thread(target=self._listen, args=(self._process,), daemon=True).start()

    def start(self, folder: Path, task: str, arguments: dict[str, Any]) -> Job:
        with self._lock:
            if (present := self.job(folder, task)) and present.running:
                if present.arguments == arguments:
                    return present
                self.cancel(present)
            self.wake()
            job = Job(next(self._numbers), arguments)
            self._running[job.number] = self._latest[folder, task] = job
            self._send({"number": job.number, "folder": str(folder), "task": task, "arguments": arguments})
            return job

    def job(self, folder: Path, task: str) -> Job | None:
        with self._lock:
            return self._latest.get((folder, task))

    def cancel(self, job: Job) -> None:
        with self._lock:
            if self._running.pop(job.number, None):
                job.state = "cancelled"
                self._send({"number": job.number})

    def cancel_all(self, folder: Path) -> None:
        with self._lock:
            for (place, _), job in list(self._latest.items()):
                if place == folder:
                    self.cancel(job)

    def _send(self, message: dict[str, Any]) -> None:
        if self._process and self._process.stdin:
            with suppress(OSError):  # The worker has died, which `_listen` is about to report.
                print(json.dumps(message), file=self._process.stdin, flush=True)

    def _listen(self, process: subprocess.Popen[str]) -> None:
        for line in process.stdout or ():
            with self._lock, suppress(json.JSONDecodeError):
                news = json.loads(line)
                if job := self._running.get(news["number"]):
                    job.update(news)
                    if not job.running:
                        del self._running[job.number]
        process.wait()
        with self._lock:
            message = "The work stopped unexpectedly, perhaps for lack of memory. Nothing was lost. Try again."
            for job in self._running.values():
                job.update({"state": "failed", "message": message})
            self._process, self._running = None, {}


WORKER = Worker()
