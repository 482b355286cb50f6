"""Texts to counts: tokens, languages, word forms, phrases and the vocabulary."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from topicexplorer.text.settings import LANGUAGES, NON_ANSWERS, Reason, TextSettings

if TYPE_CHECKING:
    from topicexplorer.text.counting import SAMPLE_BYTES, count, make_plan
    from topicexplorer.text.plan import Plan
    from topicexplorer.text.surveys import Survey, merge, survey
    from topicexplorer.text.vocabulary import Span, Tokens, Vocabulary

__all__ = [
    "LANGUAGES", "NON_ANSWERS", "SAMPLE_BYTES", "Plan", "Reason", "Span", "Survey", "TextSettings", "Tokens",
    "Vocabulary", "count", "make_plan", "merge", "survey",
]  # fmt: skip

_MODULES = {
    "counting": ("SAMPLE_BYTES", "count", "make_plan"),
    "plan": ("Plan",),
    "surveys": ("Survey", "merge", "survey"),
    "vocabulary": ("Span", "Tokens", "Vocabulary"),
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that a page which only shows the settings does not wait for numba.
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
