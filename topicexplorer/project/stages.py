"""Progress as people see it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from topicexplorer.progress import Progress, part


def stage(progress: Progress, start: float, end: float, title: str, words: list[str] | None = None) -> Progress:
    """Like `part`, with a preview for people: what is being done and, given the `words`, the topics so far."""
    inner = part(progress, start, end)

    def report(done: float, preview: Callable[[], Any] | None = None, /) -> None:
        def describe() -> dict[str, Any]:
            if preview is None or words is None:
                return {"stage": title}
            weights = np.asarray(preview()[:12], np.float32)
            return {"stage": title, "topics": [[words[w] for w in np.argsort(-row)[:6]] for row in weights]}

        inner(done, describe)

    return report
