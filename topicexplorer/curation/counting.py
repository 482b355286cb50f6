"""Learning a collection's vocabulary, once for each recipe."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from topicexplorer.curation.collection import Collection
from topicexplorer.errors import UserError
from topicexplorer.models.inputs import Counting, Recipe, slice_tokens
from topicexplorer.progress import Progress, silent
from topicexplorer.store import Arrays, digest
from topicexplorer.text import SAMPLE_BYTES, Survey, Vocabulary, count, make_plan, merge, survey

VERSION = 1
"""Raise this when the same texts and settings would give other counts."""


def _surveyed(collection: Collection, recipe: Recipe, progress: Progress) -> Vocabulary:
    """One batch in memory at a time: a sample of each decides the plan, and then each is surveyed."""
    batches, rng, sample = collection.batches, np.random.default_rng(0), []
    for done, batch in enumerate(batches):
        progress(0.2 * done / len(batches))
        texts = batch.passages(recipe).texts
        wanted = SAMPLE_BYTES * len(texts) // (len(batches) * texts.nbytes) + 1
        sample.append(texts.take(np.sort(rng.permutation(len(texts))[:wanted])))
    plan = make_plan(pa.chunked_array(sample), recipe.text)

    def surveys() -> Iterator[Survey]:
        for done, batch in enumerate(batches):
            progress(0.2 + 0.8 * done / len(batches))
            yield survey(batch.passages(recipe).texts, plan)

    return Vocabulary.from_survey(merge(surveys()), plan)


def counting_for(collection: Collection, recipe: Recipe, progress: Progress = silent) -> Counting:
    key = digest("counting", VERSION, collection.key, recipe.key, collection.huge)

    def learn() -> Arrays:
        if recipe.where and all(recipe.left_out(batch.frame()).all() for batch in collection.batches):
            wanted = "; ".join(f"{name} is {' or '.join(values)}" for name, values in recipe.where.items())
            raise UserError(f"No row matches the filter ({wanted}). Change the filter, or remove it.")
        if collection.huge:
            return Counting(key, recipe, _surveyed(collection, recipe, progress)).arrays()
        texts = [batch.passages(recipe).texts for batch in collection.batches]
        vocabulary, tokens = count(pa.chunked_array(texts), recipe.text, progress)
        counting, first = Counting(key, recipe, vocabulary), 0
        for batch, own in zip(collection.batches, texts, strict=True):
            batch.counts(counting, slice_tokens(tokens, first, first + len(own)))
            first += len(own)
        return counting.arrays()

    arrays = collection.store.cached(key, learn)
    return collection.store.memo(("counting", key), lambda: Counting.from_arrays(key, arrays))
