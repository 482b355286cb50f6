"""Putting a new fit in place of the old, so that topics that come back keep their ids and all that hangs on them."""

from dataclasses import replace

import numpy as np

from topicexplorer.curation import edits, steps
from topicexplorer.curation.collection import Collection
from topicexplorer.curation.labeller import Labeller
from topicexplorer.curation.making import add_step
from topicexplorer.curation.state import Doubt, Earlier, Refit, Segment, State, Topic
from topicexplorer.curation.topics import Topics
from topicexplorer.errors import UserError
from topicexplorer.models.fit import Fit
from topicexplorer.models.fold_in import normalised
from topicexplorer.models.inputs import Counting
from topicexplorer.quality import Matching, match_topics

COMPARED_ROWS = 30_000


def adopt(
    old: Topics | None, state: State, collection: Collection, fit: Fit, counting: Counting, held: list[int]
) -> None:
    """Make `fit` label all of `collection`. The `held` topics keep their words, beside the new fit's."""
    if old is None:
        state.segments = {0: Segment(fit.key, counting.key, state.new_ids(fit.info.k))}
        return
    state.earlier[old.fit.key] = Earlier(old.labeller.owners, list(state.steps))
    state.refit = Refit(words={topic_id: old.top_words(topic_id) for topic_id in old.ids})
    for topic in state.topics.values():
        topic.suggested = ""
    if earlier := state.earlier.get(fit.key):
        owners, state.steps = earlier.owners, list(earlier.steps)
    else:
        owners = _carry_over(
            old, state, collection, Labeller(fit, counting, list(range(fit.info.k)), [], State()), held
        )
        if held:
            add_step(old, state, old.distributions(held), old.words, made=held)
    state.steps = [replace(step, first_batch=0) for step in state.steps]
    state.segments = {0: Segment(fit.key, counting.key, owners)}
    now = Topics(state, collection).ids
    state.refit.matched = [topic_id for topic_id in now if topic_id in old.ids]
    state.refit.new = [topic_id for topic_id in now if topic_id not in old.ids]
    state.refit.vanished = [topic_id for topic_id in old.ids if topic_id not in now]


def _match(old: Labeller, new: Labeller, collection: Collection) -> Matching:
    """Positions are those of the labellers' strands."""
    rows = list(collection.scatter(collection.sample(COMPARED_ROWS)))
    shares = [
        np.vstack([each.by_row(collection.batches[n], pruning=False)["shares"][inside] for n, _, inside in rows])
        for each in (old, new)
    ]
    before = steps.translated(old.distributions, old.counting.vocabulary.words, new.counting.vocabulary)
    return match_topics(normalised(before), new.distributions, *shares)


def _carry_over(old: Topics, state: State, collection: Collection, new: Labeller, held: list[int]) -> list[int]:
    """The topic id for each new component. Drops from `state.steps` those that no longer apply."""
    assert state.refit is not None
    ids = old.labeller.strands
    matching = _match(replace(old.labeller, made=[]), new, collection)
    pairs = [pair for pair in matching.pairs if state.resolve(ids[pair.old]) not in held]
    owner = {pair.new: ids[pair.old] for pair in pairs if pair.sure}
    again = _match(old.labeller, new, collection).pairs if state.steps else []
    found = {ids[pair.old]: pair.new for pair in again if pair.sure and state.resolve(ids[pair.old]) not in held}
    earlier_steps, state.steps = state.steps, []
    for step in earlier_steps:
        # A topic that the analyst made gives way to the model's own, if the model now finds it.
        free = {t: found[t] for t in step.made if t in found and owner.get(found[t]) in (None, *step.sources)}
        present = {*owner.values(), *(made for kept in state.steps for made in kept.made)}
        orphaned = step.sources and not present & set(step.sources)
        if len(free) == len(step.made) or orphaned or any(state.resolve(made) in held for made in step.made):
            owner = {place: t for place, t in owner.items() if t not in step.sources}
            owner |= {place: made for made, place in free.items()}
        else:
            state.steps.append(step)
    owners = [owner.get(place) or state.new_ids(1)[0] for place in range(new.fit.info.k)]
    state.refit.splits = {ids[parent]: [owners[part] for part in parts] for parent, parts in matching.splits.items()}
    state.refit.doubts = [
        Doubt(ids[pair.old], owners[pair.new], pair.score)
        for pair in pairs
        if not pair.sure and pair.new not in owner and state.topic(ids[pair.old]) != Topic()
    ]
    return owners


def confirm_match(topics: Topics, state: State, old_id: int, same: bool) -> str:
    """Settle a doubtful match. If it is the same subject, the new topic becomes the old one."""
    doubt = next((doubt for doubt in (state.refit.doubts if state.refit else []) if doubt.old == old_id), None)
    if state.refit is None or doubt is None:
        raise UserError(f"There is no doubtful match for topic {old_id}.")
    state.refit.doubts.remove(doubt)
    if not same:
        return f"Said that {edits.named(topics, [doubt.new])} is not {edits.named(topics, [old_id])}"
    for strands in [segment.owners for segment in state.segments.values()] + [step.sources for step in state.steps]:
        strands[:] = [old_id if strand == doubt.new else strand for strand in strands]
    state.change(doubt.new).merged_into = old_id  # So that its corrections and rules follow.
    state.refit.new = [topic_id for topic_id in state.refit.new if topic_id != doubt.new]
    state.refit.vanished = [topic_id for topic_id in state.refit.vanished if topic_id != old_id]
    state.refit.matched.append(old_id)
    return f"Carried {edits.named(topics, [old_id])} over to the new fit"
