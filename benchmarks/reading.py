"""Reading and counting a corpus, with word forms and phrases on, beside scikit-learn's plain CountVectorizer."""

import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.harness import arguments, load, show, timed


def ours(path: Path) -> tuple[float, float, int]:
    """Seconds to read, seconds to count, and the number of words."""
    from topicexplorer.corpus import guess_columns, read, split_passages
    from topicexplorer.text import count

    def texts() -> Any:
        table = read(path)
        return split_passages(table.frame, guess_columns(table, text="text", split="none")).texts

    def matrix(passages: Any) -> Any:
        vocabulary, tokens = count(passages)
        return tokens.matrix(len(vocabulary.words))

    matrix(["Load the kernels before the clock starts."])
    reading, passages = timed(texts)
    counting, counts = timed(lambda: matrix(passages))
    return reading, counting, counts.shape[1]


def peer(path: Path) -> tuple[float, float, int]:
    import pandas as pd
    from sklearn.feature_extraction.text import CountVectorizer

    reading, frame = timed(lambda: pd.read_json(path, lines=True))
    counting, counts = timed(lambda: CountVectorizer().fit_transform(frame["text"]))
    return reading, counting, counts.shape[1]


def measured(tool: Any, path: Path) -> dict[str, Any]:
    reading, counting, words = tool(path)
    row = {"read (s)": reading, "count (s)": counting, "both (s)": reading + counting, "words": words}
    if sys.platform == "linux":  # Unlike getrusage, this starts afresh in a spawned process.
        row["peak (MB)"] = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) // 1024
    return row


def main() -> None:
    options = arguments(__doc__, ["imdb", "20ng"])
    for name in options.cases:
        frame, rows = load(options.corpora, name), []
        for step in (10, 1):
            with (
                TemporaryDirectory() as folder,
                ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
            ):
                path = Path(folder) / "corpus.jsonl"
                frame[::step].to_json(path, orient="records", lines=True)
                theirs, mine = (pool.submit(measured, tool, path).result() for tool in (peer, ours))
            gains = {f"speed-up, {part}": theirs[f"{part} (s)"] / mine[f"{part} (s)"] for part in ("count", "both")}
            size = {"documents": len(frame[::step])}
            rows += [{"tool": "CountVectorizer", **size, **theirs}, {"tool": "Topic Explorer", **size, **mine, **gains}]
        show(f"Reading and counting {name}", rows)


if __name__ == "__main__":
    main()
