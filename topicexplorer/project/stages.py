"""Progress as people see it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from topicexplorer.progress import Progress, part


@dataclass(frozen=True)
class Status:
    """A preview that names what is being done. Calling it lists a few words of the topics so far, if there are any."""

    stage: str
    weights: Callable[[], Any] | None
    words: list[str] | None

    def __call__(self) -> list[list[str]]:
        if self.weights is None or self.words is None:
            return []
        return [[self.words[word] for word in np.argsort(row)[:-7:-1]] for row in self.weights()[:12]]


def stage(progress: Progress, start: float, end: float, title: str, words: list[str] | None = None) -> Progress:
    """Like `part`, with a `Status` as the preview."""
    inner = part(progress, start, end)
    return lambda done, preview=None: inner(done, Status(title, preview, words))
