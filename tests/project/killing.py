"""A process that fits, edits and imports without end, and a killer that checks what it confirmed."""

import itertools
import multiprocessing
import time

import numpy as np

from tests.feedback import feedback
from topicexplorer import Project


def work(folder, turn, pipe):
    project = Project.open(folder)
    for step in itertools.count():
        kept, serial = project.current.kept, 1000 * turn + step
        pipe.send(None)
        actions = [
            lambda: project.rename(kept[0], f"Name {serial}"),  # noqa: B023
            lambda: project.add(feedback(5, seed=serial, first_id=1000 + 5 * serial)),  # noqa: B023
            lambda: project.correct(serial % 90, kept[-1]),  # noqa: B023
            lambda: project.fit(k=3, seed=serial, max_iter=60),  # noqa: B023
        ]
        actions[(turn + step) % len(actions)]()
        entries = project.snapshot().history.entries
        pipe.send((len(entries) - 1, entries[-1]))


def kill_at_random(project, times):
    """Returns the number of confirmed changes. Fails if one is lost, or the project does not open whole."""
    context = multiprocessing.get_context(
        "forkserver" if "forkserver" in multiprocessing.get_all_start_methods() else "spawn"
    )
    if context.get_start_method() == "forkserver":
        context.set_forkserver_preload(["topicexplorer.project.tasks"])
    rng, confirmed = np.random.default_rng(0), {}
    for turn in range(times):
        receiver, sender = context.Pipe(duplex=False)
        child = context.Process(target=work, args=(project.folder, turn, sender))
        child.start()
        sender.close()
        for _ in range(1 + 2 * rng.integers(5)):
            confirmed.update([news] if (news := receiver.recv()) else [])
        time.sleep(rng.exponential(0.05))
        child.kill()
        child.join()
        try:
            while True:
                confirmed.update([news] if (news := receiver.recv()) else [])
        except (EOFError, OSError):
            pass
        reopened = Project.open(project.folder)
        entries = reopened.snapshot().history.entries
        assert all(entries[position] == entry for position, entry in confirmed.items())
        assert reopened.documents()["topic_id"].count() == reopened.topics()["documents"].sum() > 0
    return len(confirmed)
