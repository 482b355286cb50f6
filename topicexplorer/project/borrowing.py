"""Giving a project the topics of a model file, with no training."""

from dataclasses import replace

import numpy as np

from topicexplorer.curation.curated import CuratedModel
from topicexplorer.curation.state import Segment, State
from topicexplorer.errors import UserError
from topicexplorer.models.fit import Fit
from topicexplorer.models.inputs import Counting
from topicexplorer.project.core import OpenProject, Snapshot
from topicexplorer.store import digest


def use_model(project: OpenProject, model: CuratedModel) -> str:
    """The model's topics take the place of any present ones, under new ids. Undo brings those back."""

    def change(before: Snapshot, draft: State) -> str:
        counting = _counted_here(model, before)
        fit = Fit(
            digest("borrowed", counting.key),
            replace(model.fit.info, counting=counting.key, borrowed=True),
            model.fit.state,
        )
        ids = dict(
            zip(
                theirs := sorted({*model.labeller.strands, *model.state.topics}),
                draft.new_ids(len(theirs)),
                strict=True,
            )
        )
        project.store.cached(counting.key, counting.arrays)
        project.store.cached(fit.key, fit.arrays)
        draft.segments = {0: Segment(fit.key, counting.key, [ids[owner] for owner in model.labeller.owners])}
        draft.steps, draft.refit, draft.threshold = [], None, model.state.threshold
        for step, _ in model.labeller.made:
            project.store.save(key := digest(fit.key, step.weights), model.load(step.weights))
            made, sources = ([ids[t] for t in strands if t in ids] for strands in (step.made, step.sources))
            draft.steps.append(replace(step, weights=key, made=made, sources=sources))
        for topic_id, topic in model.state.topics.items():
            draft.topics[ids[topic_id]] = replace(topic, merged_into=ids.get(topic.merged_into or 0))
        return f"Took {len(model.kept)} topics from a model file"

    return project.commit(change)


def _counted_here(model: CuratedModel, now: Snapshot) -> Counting:
    """The model's vocabulary, with this project's columns and its own word frequencies."""
    recipe, vocabulary = now.settings.recipe, model.counting.vocabulary
    if recipe.columns.items != model.baskets:
        raise UserError("One of the model and this project is of baskets, and the other of texts. They must be alike.")
    key = digest("borrowed", now.collection.key, recipe.key, vocabulary.words, model.fit.weights.tobytes())
    matrices = (batch.counts(Counting(key, recipe, vocabulary)).matrix for batch in now.collection.batches)
    uses, documents = np.sum([(np.ravel(each.sum(axis=0)), each.getnnz(axis=0)) for each in matrices], axis=0).astype(
        int
    )
    if not uses.any():
        raise UserError("The model knows none of these documents' words. Are they in another language?")
    return Counting(key, recipe, replace(vocabulary, frequencies=uses, document_counts=documents))
