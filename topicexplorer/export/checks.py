"""Checks on stored models and projects, which may be damaged, newer than this program, or from anyone."""

import zipfile
import zlib

import numpy as np

from topicexplorer.curation.curated import CuratedModel
from topicexplorer.errors import UserError
from topicexplorer.store import DAMAGED

LARGEST_BYTES = 20_000_000_000
UNREADABLE = (*DAMAGED, zlib.error, LookupError, TypeError, AttributeError, ArithmeticError, MemoryError)
"""All that a damaged file can raise while it is being read."""


def check_format(version: int, newest: int, what: str) -> None:
    if version > newest:
        raise UserError(
            f"{what} has format version {version}, and this Topic Explorer reads up to {newest}. Upgrade to open it."
        )


def check_archive(archive: zipfile.ZipFile, ratio: int) -> None:
    """Refuse an archive that would unpack to far more than one of ours can."""
    packed, unpacked = (sum(getattr(m, size) for m in archive.infolist()) for size in ("compress_size", "file_size"))
    if unpacked > min(LARGEST_BYTES, ratio * packed + 100_000_000):
        raise UserError(f"That file would unpack to {unpacked / 1e6:,.0f} MB, which no export of its size does.")


def check_model(model: CuratedModel) -> None:
    """Make sure that the arrays agree in shape, since compiled code does not check its indices."""
    labeller = model.labeller
    fit, estimator = labeller.fit, labeller.fit.estimator
    shapes = [np.shape(getattr(estimator, name))[axis] for name, axes in estimator.topic_axes.items() for axis in axes]
    topics, words = estimator.components_.shape
    if {*shapes, topics, len(fit.weights), len(labeller.owners)} != {fit.info.k}:
        raise ValueError("its arrays disagree on the number of topics")
    if not words == fit.weights.shape[1] == estimator.n_features_in_ <= len(model.words):
        raise ValueError("its arrays disagree on the number of words")
    if any(len(step.made) != len(weights) for step, weights in labeller.made) or not model.suggestions:
        raise ValueError("its edits do not match its topics")
