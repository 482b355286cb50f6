"""A curated model as one file: NumPy arrays in a ZIP, with its text settings and labels but no documents."""

from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from topicexplorer.curation.curated import CuratedModel
from topicexplorer.curation.state import State, Topic
from topicexplorer.errors import UserError
from topicexplorer.export.checks import UNREADABLE, check_archive, check_format, check_model
from topicexplorer.shipped_files import GENERAL_MODEL
from topicexplorer.store import Scratch, pack, unpack

FORMAT = 1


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


def read_model(file: Path | str | IO[bytes]) -> CuratedModel:
    """The name "general" stands for the ready-made model."""
    if str(file) == "general" and not Path("general").is_file():
        file = GENERAL_MODEL
    try:
        with np.load(file, allow_pickle=False) as archive:
            check_archive(archive.zip, ratio=100)
            check_format(int(archive["format"]), FORMAT, "That model file")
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
