"""How long the analyst waits: page actions in a real browser, commands and methods, at three sizes."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from benchmarks.harness import arguments, load, process, scratch, show, timed
from tests.browser.app import Tab, launch, serving
from topicexplorer import Project

SIZES = {"600": "polis_bowling_green", "20000": "20ng", "100000": "imdb"}
QUIET = 0.25


@contextmanager
def browser() -> Iterator[Any]:
    with sync_playwright() as playwright:
        yield launch(playwright)


def waited(tab: Tab, action: Callable[[], object]) -> float:
    """From the last input event until the script has finished and the page has stopped changing, by its own clock."""
    tab.page.evaluate("""() => {
        window.watching?.disconnect();
        for (const kind of ['pointerup', 'keydown'])
            document.addEventListener(kind, () => window.acted = performance.now(), true);
        window.watching = new MutationObserver(changes => {
            window.changed = performance.now();
            if (changes.some(change => !change.target.closest('canvas'))) window.drawn = window.changed;
        });
        const canvas = CanvasRenderingContext2D.prototype, write = window.fillText ??= canvas.fillText;
        canvas.fillText = function (...given) { window.drawn = performance.now(); write.apply(this, given); };
        const app = document.querySelector('[data-testid=stApp]');
        window.watching.observe(app, {attributeFilter: ['data-test-script-state']});
        window.watching.observe(document.querySelector('[data-testid=stMain]'), {childList: true, subtree: true});
    }""")
    action()
    tab.settle(QUIET)
    return float(tab.page.evaluate("Math.max(window.changed - window.acted, 0) / 1000"))


def drawn(tab: Tab) -> float:
    """The part of the last wait that shows. A table's hidden copy for screen readers follows 0.2 s later."""
    return float(tab.page.evaluate("Math.max(window.drawn - window.acted, 0) / 1000"))


def timings(tab: Tab, turn: int) -> dict[str, float]:
    times = {}
    for name, action in actions(tab, turn):
        times[name] = waited(tab, action)
        if name in ("merge", "prune"):
            times[f"{name}, until the table is drawn"] = drawn(tab)
    return times


def actions(tab: Tab, turn: int) -> Iterator[tuple[str, Callable[[], object]]]:
    """Each turn edits and reads other things, so that a warm action is not just a cached answer.

    What happens between two yields only sets the scene, and is not timed.
    """
    query = ("school teacher", "police crime", "water park")[turn]
    yield "open Data", lambda: tab.go("Data")
    yield "Data: words", lambda: tab.tab("Words")
    yield "Data: rows", lambda: tab.tab("Rows")
    yield "open Model", lambda: tab.go("Model")
    yield "open Topics", lambda: tab.go("Topics")
    yield "rename", lambda: tab.rename_in_table(turn, f"Name {turn}")
    yield "tick a topic", lambda: tab.tick(3)
    yield "merge", lambda: tab.tick(4).click("Merge")
    yield "prune", lambda: tab.tick(5).click("Prune")
    yield "undo", lambda: tab.click("Undo")
    yield "open Topic", lambda: tab.go("Topic")
    yield "next topic", lambda: tab.click("Next")
    yield "Topic: probably missed", lambda: tab.tab("Probably missed")
    yield "Topic: quotes", lambda: tab.tab("Note and quotes")
    yield "preview a split", lambda: tab.click("Split")
    tab.page.keyboard.press("Escape")
    yield "open Documents", lambda: tab.go("Documents")
    yield "search", lambda: tab.type("Search", query)
    yield "read a document", lambda: tab.main.get_by_text("Read", exact=True).nth(turn + 1).click()
    yield "more like this", lambda: tab.open("More like this")
    yield "correct a label", lambda: tab.choose("This document's topic", "No topic")
    yield "open Map", lambda: tab.go("Map")
    yield "lasso", lambda: tab.lasso((0.2, 0.2), (0.7, 0.2), (0.7, 0.7 + turn / 20), (0.2, 0.7))
    yield "light up a search", lambda: tab.type("Light up", query)
    yield "Map: topics", lambda: tab.tab("Topics")
    yield "Map: which go together", lambda: tab.tab("Which go together")
    yield "open Trends", lambda: tab.go("Trends")
    yield "Trends: by group", lambda: tab.tab("By group")
    yield "open Groups", lambda: tab.go("Groups").sees("A group means")
    yield "open Export", lambda: tab.go("Export")
    yield "download the topics", lambda: tab.download("Download topics")
    yield "open New data", lambda: tab.go("New data")
    yield "open Projects", lambda: tab.go("Projects")


def collection(corpora: Path, size: str) -> Path:
    """The corpus as CSV, with a made-up date and region."""
    frame, rng = load(corpora, SIZES[size])[["id", "text"]], np.random.default_rng(0)
    dates = pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(365, size=len(frame)), "D")
    frame.assign(date=dates, region=rng.choice(list("NESW"), len(frame))).to_csv(
        file := scratch() / "rows.csv", index=False
    )
    return file


def pages(file: Path) -> dict[str, str]:
    home = scratch()
    project = Project.create(home / "projects" / "p", file).fit()
    project.map()
    with browser() as chromium, serving(home) as (address, _):
        tab = Tab(chromium, address).visit().settle(5)
        turns = [timings(tab, turn) for turn in range(3)]
    return {name: f"{max(turns[1][name], turns[2][name]):.2f} ({first:.1f})" for name, first in turns[0].items()}


def commands_and_methods(file: Path) -> dict[str, float]:
    folder, out, new = scratch(), scratch() / "out", scratch() / "new.csv"
    pd.read_csv(file)[:500].assign(id=range(500)).to_csv(new, index=False)
    commands = {
        "fit": ("fit", file, "--project", folder),
        **{
            f"export {kind}": ("export", folder, kind, "-o", out)
            for kind in ("documents", "workbook", "report", "model")
        },
        "apply, 500 rows": ("apply", folder, new, "-o", out),
        "search, first": ("search", folder, "school teacher"),
        "search, again": ("search", folder, "police crime"),
    }
    times = {f"`topicexplorer {name}`": process("-m", "topicexplorer", *given)[0] for name, given in commands.items()}
    times["`Project.create`"], project = timed(lambda: Project.create(scratch(), file))
    plain = "fit", "vocabulary", "topics", "warnings", "documents", "proportions", "words", "trends", "map", "ideas"
    methods = {name: getattr(project, name) for name in plain} | {
        "compare_groups": lambda: project.compare_groups("region"),
        "search": lambda: project.search("school teacher"),
        "similar": lambda: project.similar(0),
        "apply": lambda: project.apply(new),
        "review": lambda: project.review(new).proposals,
        "stability": project.stability,
    }
    edits = {
        "rename": lambda: project.rename(1, "Named"),
        "merge": lambda: project.merge(2, 3),
        "prune": lambda: project.prune(4),
        "restore": lambda: project.restore(4),
        "split": lambda: project.split(5),
        "topic_from_rows": lambda: project.topic_from_rows(range(20)),
        "correct": lambda: project.correct(range(20, 40), 1),
        "set_rules": lambda: project.set_rules(1, ["school*"]),
        "undo": project.undo,
        "add": lambda: project.add(new),
    }
    times |= {f"`{name}`": timed(method)[0] for name, method in methods.items()}
    return times | {
        f"`{name}`, then `topics`": timed(lambda e=edit: (e(), project.topics()))[0] for name, edit in edits.items()
    }


def opening_times(project: Path) -> list[dict[str, object]]:
    home = scratch()
    (home / "projects").mkdir()
    shutil.move(project, home / "projects" / "p")
    with browser() as chromium, serving(home) as (address, _):
        tab, rows = Tab(chromium, address).visit().settle(5), []
        for visit in ("first", "again"):
            rows.append({"visit": visit, "s": waited(tab, lambda: tab.go("Topics"))})
            tab.go("Projects")
    return rows


def start() -> None:
    rows = [{"step": "`topicexplorer --help`", "s": min(process("-m", "topicexplorer", "--help")[0] for _ in range(3))}]
    with browser() as chromium:
        for fresh in (False, True):
            os.environ.update({"NUMBA_CACHE_DIR": str(scratch()), "XDG_CACHE_HOME": str(scratch())} if fresh else {})
            began = time.perf_counter()
            with serving(scratch()) as (address, _):
                tab = Tab(chromium, address)
                tab.page.goto(address)
                tab.button("Try the sample").wait_for()
                rows += [] if fresh else [{"step": "launch to first page", "s": time.perf_counter() - began}]
                tab.button("Try the sample").click()
                tab.button("Find topics").click()
                tab.page.get_by_test_id("stDataFrame").wait_for()
                title = "launch to the sample's topics" + ", with nothing compiled yet" * fresh
                rows.append({"step": title, "s": time.perf_counter() - began})
    show("Starting", rows)


def main() -> None:
    options = arguments(__doc__, [*SIZES, "methods", "start"])
    files = {f"{int(size):,}": collection(options.corpora, size) for size in SIZES if size in options.cases}
    tables = {"Page actions: seconds once warm (the first time)": pages} if files else {}
    tables |= (
        {"Commands, as whole processes, and methods: seconds": commands_and_methods}
        if "methods" in options.cases
        else {}
    )
    for title, measure in tables.items():
        show(
            title,
            pd.DataFrame({size: measure(file) for size, file in files.items()})
            .reset_index(names="")
            .to_dict("records"),
        )
    if "start" in options.cases:
        start()


if __name__ == "__main__":
    main()
