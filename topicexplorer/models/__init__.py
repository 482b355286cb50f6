"""Topic models as scikit-learn estimators on a documents x words count matrix."""

from typing import Any

from topicexplorer.models.registry import MODELS, model_class

_ENTRIES = {entry.path.split(".")[1]: entry for entry in MODELS.values()}
__all__ = ["MODELS", "model_class"]
__all__ += list(_ENTRIES)


def __getattr__(name: str) -> Any:
    if name in _ENTRIES:
        return _ENTRIES[name].load()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
