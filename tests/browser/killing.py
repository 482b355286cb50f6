"""Kills the real server or its worker while a browser has it fit, edit or import."""

import itertools
import time
from collections import Counter, defaultdict
from contextlib import suppress

import numpy as np
import psutil

from tests.browser.app import Tab, serving
from tests.feedback import feedback
from topicexplorer import Project


def fit(tab, turn, folder):
    tab.go("Model").open("Advanced")
    seed = tab.page.get_by_role("spinbutton", name="Seed")
    seed.fill(str(turn + 1)), seed.press("Enter")
    tab.settle().button("Find topics").click()


def edit(tab, turn, folder):
    label = tab.go("Topic").page.get_by_role("textbox", name="Label")
    label.fill(f"Name {turn}"), label.press("Enter")


def add(tab, turn, folder):
    feedback(9, seed=turn + 1, first_id=10_000 + 10 * turn).to_csv(file := folder / f"more-{turn}.csv", index=False)
    tab.go("New data").upload(file).button("Add to the project").click()


def create(tab, turn, folder):
    feedback(3000, seed=turn).to_csv(file := folder / "other.csv", index=False)
    tab.go("Projects").page.locator("input[type=file]").first.set_input_files(file)


# The victim, what it is doing, and about how many seconds that takes.
PLANS = [
    ("worker", fit, 1),
    ("server", edit, 0.06),
    ("worker", fit, 1),
    ("server", add, 0.15),
    ("worker", edit, 0.06),
    ("server", fit, 1),
    ("worker", fit, 1),
    ("server", create, 0.6),
]


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def check(home, log, shown):
    """Every project opens whole. The main one has its earlier `log`, and the last change that the page had `shown`."""
    for database in home.glob("projects/*/project.sqlite"):
        if (other := Project(database.parent)).storage.exists() and other.folder.name != "main":
            assert len(other.snapshot().collection.take(np.arange(3000))) == 3000
    project = Project.open(home / "projects" / "main")
    entries = project.snapshot().history.entries
    assert entries[: len(log)] == log and len(entries) <= len(log) + 1
    assert shown in ("", *(entry.summary for entry in entries[len(log) - 1 :]))
    assert project.documents()["topic_id"].count() == project.topics()["documents"].sum() > 0
    return entries


def kill_app(browser, home, times):
    """Returns, by victim and action, how often the kill came before the change was saved and how often after."""
    project = Project.create(home / "projects" / "main", feedback(3000)).fit(k=3)
    rng, log, outcomes = np.random.default_rng(0), project.snapshot().history.entries, defaultdict(Counter)
    turns = enumerate(itertools.islice(itertools.cycle(PLANS), times))
    while sum(counts.total() for counts in outcomes.values()) < times:
        with serving(home) as (address, server):
            tab = Tab(browser, address)
            for turn, (victim, action, seconds) in turns:
                tab.visit("topics?project=main").sees("topics in")
                before = len(log) + len(list(home.glob("projects/*")))
                action(tab, turn, home)
                # A fit's clock starts when the worker has loaded, or most kills would find it doing nothing.
                while action is fit and tab.page.get_by_text("Getting ready").or_(tab.button("Find topics")).count():
                    time.sleep(0.02)
                time.sleep(rng.uniform(0, seconds))
                workers = psutil.Process(server.pid).children()
                for process in workers if victim == "worker" else [server]:
                    process.kill()
                deadline = time.monotonic() + 20
                while not all(map(has_ended, workers)):
                    assert time.monotonic() < deadline, "a worker outlived the app"
                    time.sleep(0.02)
                tab.settle() if victim == "worker" else server.wait()
                sidebar = tab.page.get_by_test_id("stSidebar").get_by_text("Last: ").all_inner_texts()
                log = check(home, log, "".join(sidebar).replace("\u2060", "").removeprefix("Last: "))
                saved = len(log) + len(list(home.glob("projects/*"))) > before
                outcomes[victim, action.__name__]["after saving" if saved else "before saving"] += 1
                if victim == "server":
                    break
            tab.page.context.close()
    return outcomes
