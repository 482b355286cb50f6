"""From a request for topics to a logged edit: count, train, label, then put the fit in place."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from topicexplorer.curation import health, refit
from topicexplorer.curation.collection import Collection
from topicexplorer.curation.counting import counting_for
from topicexplorer.curation.labeller import Labeller
from topicexplorer.curation.rows import move_rows, recognise
from topicexplorer.curation.state import Part, State
from topicexplorer.errors import UserError
from topicexplorer.models import model_class
from topicexplorer.models.fit import Fit
from topicexplorer.models.inputs import Counting
from topicexplorer.progress import Progress, part
from topicexplorer.project import creating, studies
from topicexplorer.project.core import BATCH_ROWS, OpenProject, Snapshot
from topicexplorer.project.stages import stage
from topicexplorer.project.storage import Settings
from topicexplorer.project.training import Trainer


@dataclass(frozen=True)
class Request:
    """`k` is a number, "auto" to choose by trying several, or None for a size that suits the collection."""

    model: str = "lda"
    k: int | str | None = None
    seed: int = 0
    keep_approved: bool = False
    settings: dict[str, Any] = field(default_factory=dict)


def trainer_for(request: Request, collection: Collection, settings: Settings, progress: Progress) -> Trainer:
    if hasattr(model_class(request.model), "absorb") and len(collection) > 3 * BATCH_ROWS:
        collection = collection.on_disk()
    counting = counting_for(collection, settings.recipe, stage(progress, 0, 1, "Counting words"))
    return Trainer(collection, counting, request.model, request.settings)


def usual_k(trainer: Trainer) -> int:
    """A number of topics that suits the size of the collection."""
    if (kind := model_class(trainer.name)).chooses_k:
        return kind().n_components
    vocabulary = trainer.counting.vocabulary
    suited = np.sqrt(vocabulary.passages) // 2
    if vocabulary.settings.items:  # A shop with few products has few kinds of basket, however many it sells.
        suited = min(suited, np.sqrt(len(vocabulary.words)))
    return int(min(np.clip(suited, 3, 30), vocabulary.passages, len(vocabulary.words)))


def fit(
    project: OpenProject, request: Request, progress: Progress, rows: tuple[list[Part], Settings] | None = None
) -> str:
    """With `rows`, those replace the project's rows and settings, in the same edit. If it fails, nothing changes."""
    before, kind, k = project.snapshot(), model_class(request.model), request.k
    parts, settings = rows or (list(before.collection.parts), before.settings)
    if isinstance(k, str) and k != "auto":
        raise UserError(f'The number of topics (k) is {k!r}. It must be a whole number, or "auto".')
    if k is not None and k != "auto":
        kind.settings()["n_components"].check("The number of topics (k)", k)
    trainer = trainer_for(request, project.collection_of(parts, settings), settings, part(progress, 0, 0.15))
    start = 0.15
    if k == "auto" and not kind.chooses_k:
        k, start = studies.run_sweep(trainer, request.seed, part(progress, start, 0.85)).best, 0.85
    elif k is None or isinstance(k, str):
        k = usual_k(trainer)
    if request.keep_approved and before.fitted:
        trainer.held = [t for t in before.topics.kept if before.topics.state.topic(t).approved]
        trainer.holding = before.topics if trainer.held else None
        if trainer.held and k <= len(trainer.held):
            raise UserError(f"{len(trainer.held)} topics are approved, so {k} leaves none to refit. Ask for more.")
    found = trainer.fit(k - len(trainer.held), request.seed, part(progress, start, 0.92))
    labelling = stage(progress, 0.92, 1, "Labelling documents")
    labeller = Labeller(found, trainer.counting, list(range(found.info.k)), [], State())
    for done, batch in enumerate(trainer.collection.batches):
        labelling(done / len(parts))
        labeller.by_row(batch)
    labelling(1)
    summary = adopt(project, found, trainer.counting, trainer.held, rows)
    if trainer.collection.huge:
        health.prepare(project.current)
    return summary


def fit_files(
    project: OpenProject, sources: creating.Sources, options: dict[str, Any], request: Request, progress: Progress
) -> str:
    """Create a project and fit it, or refit one. Other rows than it began with take their place, undoably."""
    model_class(request.model)
    if not project.storage.exists():
        creating.create(project, sources, options)
        try:
            return fit(project, request, progress)
        except UserError:
            creating.erase(project)
            raise
    before = project.snapshot()
    parts, settings = creating.import_rows(project, sources, options, before.settings)
    same = creating.holds(before.collection.parts, parts)
    try:
        summary = fit(project, request, progress, (list(before.collection.parts) if same else parts, settings))
    finally:
        creating.discard_rows(project, parts)
    return summary if same else f"{summary} to these rows, which replace the earlier ones (undo brings those back)"


def adopt(
    project: OpenProject,
    found: Fit,
    counting: Counting,
    held: list[int],
    rows: tuple[list[Part], Settings] | None = None,
) -> str:
    def change(before: Snapshot, draft: State) -> str:
        collection = project.collection_of(*rows) if rows else before.collection
        if collection.key != before.collection.key:
            draft.batches = dict(enumerate(collection.parts))
            move_rows(draft, recognise(before.collection.take(np.arange(len(before.collection))), collection))
        if [segment.fit for segment in draft.segments.values()] != [found.key]:
            refit.adopt(before.topics if before.fitted else None, draft, collection, found, counting, held)
        return f"Fitted {studies.fit_name(found)}"

    summary = project.commit(change, **vars(rows[1]) if rows else {})
    project.store.keep(found.key)  # Also mends a kept file that was damaged.
    return summary


def fits(snapshot: Snapshot) -> list[Fit]:
    """Every fit that has been the project's, the present one first."""
    if not snapshot.fitted:
        return []
    topics = snapshot.topics
    return [topics.fit_of(key) for key in dict.fromkeys([topics.fit.key, *reversed(topics.state.earlier)])]
