"""Find, name and export the topics in a collection of documents."""

from importlib import import_module
from typing import Any

from topicexplorer.errors import UserError

__version__ = "0.1.0"
__all__ = ["Model", "Project", "UserError"]
_HOMES = {"Model": "portable", "Project": "facade"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `topicexplorer --help` does not wait for pandas.
    if name in _HOMES:
        return getattr(import_module(f"topicexplorer.project.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
