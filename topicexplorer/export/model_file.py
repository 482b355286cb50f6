"""A curated model as one file: NumPy arrays in a ZIP, with its text settings and labels but no documents."""

import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from topicexplorer.curation.curated import CuratedModel
from topicexplorer.curation.state import State, Topic
from topicexplorer.errors import UserError
from topicexplorer.shipped_files import GENERAL_MODEL
from topicexplorer.store import DAMAGED, Scratch, pack, unpack

FORMAT = 1
LARGEST_BYTES = 20_000_000_000
UNREADABLE = (*DAMAGED, zlib.error, LookupError, TypeError, AttributeError, ArithmeticError, MemoryError)
"""All that a damaged file can raise while it is being read."""


def write_model(model: CuratedModel, file: IO[bytes]) -> None:
    """Notes, quotes and corrections stay behind, since they can repeat what documents say."""
    state, segment = model.state, model.state.segment_at(max(model.state.segments))
    said = {
        topic_id: replace(topic, note="", quotes=[], verdicts={}, quiz=[])
        for topic_id, topic in ({t: Topic() for t in model.ids} | state.topics).items()
    }
    said |= {topic_id: replace(said[topic_id], label=model.label(topic_id)) for topic_id in model.ids}
    steps = [replace(step, first_batch=0) for step in state.steps]
    portable = State(segments={0: segment}, steps=steps, topics=said, threshold=state.threshold)
    stored = {step.weights: model.load(step.weights) for step in steps}
    stored |= {segment.fit: model.fit.arrays(), segment.counting: model.counting.arrays(portable=True)}
    arrays = {f"{key}/{name}": array for key, each in stored.items() for name, array in each.items()}
    np.savez_compressed(file, allow_pickle=False, format=np.array(FORMAT), state=pack(portable), **arrays)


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


def read_model(file: Path | str | IO[bytes]) -> CuratedModel:
    """The name "general" stands for the ready-made model."""
    if str(file) == "general" and not Path("general").is_file():
        file = GENERAL_MODEL
    try:
        with np.load(file, allow_pickle=False) as archive:
            check_archive(archive.zip, ratio=100)
            if (version := int(archive["format"])) > FORMAT:
                raise UserError(f"That model file has format version {version}. Upgrade Topic Explorer to open it.")
            arrays = dict(archive)

        def load(key: str) -> dict[str, np.ndarray]:
            return {name.removeprefix(f"{key}/"): array for name, array in arrays.items() if name.startswith(f"{key}/")}

        model = CuratedModel(unpack(arrays["state"], State), load, Scratch())
        check_model(model)
    except UserError:
        raise
    except UNREADABLE as error:
        reason = (
            error.strerror
            if isinstance(error, OSError) and error.strerror
            else "it is damaged, or another kind of file"
        )
        raise UserError(f"{getattr(file, 'name', file)} cannot be read as a Topic Explorer model: {reason}.") from error
    return model
