"""What a counting makes of a collection, before any model is fitted."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from topicexplorer.curation.collection import Collection
from topicexplorer.curation.labels import REASONS
from topicexplorer.models.inputs import Counting, Why

SHOWN_CHARACTERS = 700


@dataclass(frozen=True, eq=False)
class Summary:
    """`lengths` has each row's number of counted words. `set_aside` counts the rows that have none, by reason."""

    lengths: np.ndarray
    set_aside: dict[str, int]
    copies: int

    @property
    def usable(self) -> int:
        return int(np.count_nonzero(self.lengths))


def summarise(collection: Collection, counting: Counting) -> Summary:
    def compute() -> Summary:
        lengths, whys, hashes = [], [], []
        for batch in collection.batches:
            counts = batch.counts(counting)
            lengths.append(np.bincount(counts.rows, counts.weights(), batch.size))
            whys.append(counts.why(counts.weights()))
            texts = batch.texts(counting.recipe.columns).to_pandas()
            hashes.append(pd.util.hash_array(texts[lengths[-1] > 0].to_numpy(), categorize=False))
        reasons = np.bincount(np.concatenate(whys), minlength=len(Why))
        set_aside = {text: int(reasons[why]) for why, text in REASONS.items() if reasons[why]}
        return Summary(np.concatenate(lengths), set_aside, int(pd.Series(np.concatenate(hashes)).duplicated().sum()))

    return collection.store.memo(("summary", collection.key, counting.key), compute)


def some_passages(collection: Collection, counting: Counting, seed: int, count: int = 4) -> list[str]:
    """The openings of a few random passages that have words."""
    rng = np.random.default_rng(seed)
    batch = collection.batches[seed % len(collection.batches)]
    places = rng.permutation(np.flatnonzero(batch.counts(counting).weights()))[:count]
    texts = batch.passages(counting.recipe).texts.take(places).to_pylist()
    return [
        text if len(text) <= SHOWN_CHARACTERS else f"{text[:SHOWN_CHARACTERS].rsplit(' ', 1)[0]} …" for text in texts
    ]
