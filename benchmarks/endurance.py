"""Killing the app at random moments, and ten browsers at once."""

import threading
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.harness import arguments, scratch, show
from benchmarks.pages import browser
from tests.browser.app import Tab, serving
from tests.browser.killing import kill_app
from topicexplorer import Project

KILLS = 200
BROWSERS, MINUTES = 10, 10
PAGES = ["Topics", "Topic", "Documents", "Map", "Trends", "Groups", "Export", "Data", "Model"]


def app_kills(corpora: Path) -> None:
    with browser() as chromium:
        outcomes = kill_app(chromium, scratch(), KILLS)
    rows = [{"killed": victim, "during": action, **counts} for (victim, action), counts in sorted(outcomes.items())]
    show(f"{KILLS} kills of the app. After each, every project opened with every confirmed change", rows)


def crowd(corpora: Path) -> None:
    home, counts, errors = scratch(), [], []
    Project.create(home / "projects" / "p", corpora / "cfpb.jsonl.gz").fit().map()

    def visitor(address: str, seed: int, until: float) -> None:
        rng = np.random.default_rng(seed)
        with browser() as chromium:
            tab = Tab(chromium, address).visit()
            while time.monotonic() < until:
                try:
                    tab.go(title := rng.choice(PAGES))
                    if title == "Topic":
                        tab.click("Next").type("Label", f"Name {rng.integers(10**6)}")
                    counts.append(title)
                except Exception as error:
                    errors.append(error)
                    tab.visit()

    with serving(home) as (address, server):
        until, memory = time.monotonic() + 60 * MINUTES, []
        threads = [threading.Thread(target=visitor, args=(address, n, until)) for n in range(BROWSERS)]
        for thread in threads:
            thread.start()
        for _ in range(MINUTES):
            time.sleep(59)
            memory.append(round(psutil.Process(server.pid).memory_info().rss / 1e6))
        for thread in threads:
            thread.join()
    row = {"page visits": len(counts), "errors": len(errors), "server MB, each minute": ", ".join(map(str, memory))}
    show(f"{BROWSERS} browsers on one cfpb project for {MINUTES} minutes", [row])
    print(*(str(error)[:300] for error in errors[:5]), sep="\n")


CASES = {"app-kills": app_kills, "crowd": crowd}

if __name__ == "__main__":
    options = arguments(__doc__, list(CASES))
    for case in options.cases:
        CASES[case](options.corpora)
