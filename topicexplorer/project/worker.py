"""The worker process. It reads one JSON message a line, runs each job in a thread, and writes back progress."""

import json
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from importlib import import_module
from typing import Any

from topicexplorer.errors import Cancelled, UserError

REPORT_SECONDS = 0.2


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches the server, whose end closes our input.
    # Anything that a library prints must not end up among the messages.
    channel, lock = os.fdopen(os.dup(1), "w"), threading.Lock()
    os.dup2(2, 1)
    wanted: set[int] = set()

    def send(**news: Any) -> None:
        with lock:
            print(json.dumps(news), file=channel, flush=True)

    def run(number: int, folder: str, task: str, arguments: dict[str, Any]) -> None:
        reported, stage = 0.0, ""

        def progress(done: float, preview: Callable[[], Any] | None = None, /) -> None:
            nonlocal reported, stage
            if number not in wanted:
                raise Cancelled
            if time.monotonic() - reported > REPORT_SECONDS or getattr(preview, "stage", stage) != stage:
                stage, topics = getattr(preview, "stage", stage), preview() if preview else []
                send(number=number, done=float(min(done, 1)), stage=stage, **{"topics": topics} if topics else {})
                reported = time.monotonic()

        try:
            loaded.wait()
            message = import_module("topicexplorer.project.tasks").run(task, folder, progress, arguments)
            send(number=number, state="done", done=1, message=message or "")
        except Cancelled:
            pass
        except UserError as error:
            send(number=number, state="failed", message=str(error))
        except Exception as error:
            traceback.print_exc()
            send(number=number, state="failed", message=f"Something went wrong ({error!r}). Nothing was lost.")
        wanted.discard(number)

    def warm_up() -> None:
        try:
            tasks = import_module("topicexplorer.project.tasks")
        finally:
            loaded.set()
        tasks.warm_up(lambda: bool(wanted))

    loaded = threading.Event()
    threading.Thread(target=warm_up, daemon=True).start()
    for line in sys.stdin:
        message = json.loads(line)
        if "task" in message:
            wanted.add(message["number"])
            threading.Thread(target=run, kwargs=message, daemon=True).start()
        else:
            wanted.discard(message["number"])
    os._exit(0)


if __name__ == "__main__":
    main()
