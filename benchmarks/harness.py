"""What all benchmarks share: the corpus folder, a stopwatch and Markdown tables."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

T = TypeVar("T")


def arguments(description: str | None, cases: list[str]) -> argparse.Namespace:
    """Parse `CORPORA [CASE...]`. With no case named, all of them run."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpora", type=Path, help="the folder that holds 20ng.jsonl.gz and the others")
    parser.add_argument("cases", nargs="*", default=cases, help=f"any of: {', '.join(cases)}")
    return parser.parse_args()


def load(corpora: Path, name: str) -> pd.DataFrame:
    return pd.read_json(corpora / f"{name}.jsonl.gz", lines=True, dtype=False, convert_dates=False)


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
