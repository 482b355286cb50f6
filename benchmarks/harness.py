"""What all benchmarks share: the corpus folder, a stopwatch and Markdown tables."""

import argparse
import atexit
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
import psutil

T = TypeVar("T")


def arguments(description: str | None, cases: list[str]) -> argparse.Namespace:
    """Parse `CORPORA [CASE...]`. With no case named, all of them run."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpora", type=Path, help="the folder that holds 20ng.jsonl.gz and the others")
    parser.add_argument("cases", nargs="*", default=cases, help=f"any of: {', '.join(cases)}")
    return parser.parse_args()


def load(corpora: Path, name: str) -> pd.DataFrame:
    return pd.read_json(corpora / f"{name}.jsonl.gz", lines=True, dtype=False)


def scratch() -> Path:
    """A new folder that is deleted when the benchmark ends."""
    folder = tempfile.mkdtemp(prefix="topic-benchmark-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def process(*command: object) -> tuple[float, float]:
    """Run a fresh Python process. Returns its seconds, and its peak memory in MB."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen([sys.executable, *map(str, command)], stdout=subprocess.DEVNULL) as child:
        while child.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, child.memory_info().rss)
            time.sleep(0.02)
    if child.returncode:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - start, peak / 1e6


def timed(work: Callable[[], T]) -> tuple[float, T]:
    """Wall-clock seconds, and the result."""
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def show(title: str, rows: list[dict[str, Any]]) -> None:
    """Print rows as a Markdown table."""

    def cell(value: Any) -> str:
        if isinstance(value, float):
            return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}" if abs(value) < 100 else f"{value:.1f}"
        return str(value)

    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, ["---"] * len(columns), *([cell(row.get(column, "")) for column in columns] for row in rows)]
    print(f"\n### {title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)
