"""How long work reports on itself, and how it is stopped."""

from collections.abc import Callable
from typing import Any, Protocol


class Progress(Protocol):
    """Called several times a second. It raises `Cancelled` to stop the work."""

    def __call__(self, done: float, preview: Callable[[], Any] | None = None, /) -> None:
        """`done` runs from 0 to 1. `preview` builds the result so far (for a model, topics x words) if asked."""


def silent(done: float, preview: Callable[[], Any] | None = None, /) -> None:
    """Report to nobody."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """The callback for a step that takes the whole job from `start` to `end`."""
    return lambda done, preview=None: progress(start + done * (end - start), preview)
