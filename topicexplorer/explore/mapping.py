"""Where a project's rows lie on the map. Only a refit moves them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from topicexplorer.curation.topics import Topics
from topicexplorer.explore.layout import layout, place
from topicexplorer.progress import Progress, silent
from topicexplorer.store import Arrays, digest

MOST_POINTS = 100_000
SHARES_WEIGHT = np.float32(0.3)


def _keys(topics: Topics) -> list[str]:
    """The map as it stood after each import."""
    first, keys, parts = topics.state.segment_at(0), [], topics.collection.parts
    for arrival in dict.fromkeys(part.arrival for part in parts):
        keys.append(f"{first.fit}-{digest('map', [part.key for part in parts if part.arrival <= arrival])}")
    return keys


def _features(topics: Topics, rows: np.ndarray) -> np.ndarray:
    """Rows' shares under the first fit alone, with no edit applied. Zeros for a row that has none.

    A model that clusters gives all of a topic's documents nearly the same shares, which would pile them on one
    spot. So its embeddings are added, to spread each topic out by meaning.
    """
    labeller, pieces = replace(topics.labeller_at(0), made=[]), []
    for position, _, inside in topics.collection.scatter(rows if len(rows) else np.zeros(1, int)):
        batch = topics.collection.batches[position]
        shares = labeller.by_row(batch, pruning=False)["shares"][inside]
        if (vectors := labeller.row_embeddings(batch)) is not None:
            shares = np.hstack([SHARES_WEIGHT * shares, vectors[inside] * shares.any(axis=1, keepdims=True)])
        pieces.append(shares)
    return np.vstack(pieces)[: len(rows)]


def is_drawn(topics: Topics) -> bool:
    return topics.store.has(_keys(topics)[-1])


def positions(topics: Topics, progress: Progress = silent) -> pd.DataFrame:
    """x and y by row, for rows that have shares. Rows that came after the map was drawn are placed onto it."""
    keys, collection = _keys(topics), topics.collection

    def draw() -> Arrays:
        rows = collection.sample(MOST_POINTS)
        earlier = next(((n, found) for n in range(len(keys) - 1)[::-1] if (found := topics.store.find(keys[n]))), None)
        if earlier:
            rows = rows[collection.arrivals[rows] > np.unique(collection.arrivals)[earlier[0]]]
        shares = _features(topics, rows)
        rows, shares = rows[shares.any(axis=1)], shares[shares.any(axis=1)]
        if not earlier:
            return {"rows": rows, "points": layout(shares, progress=progress)}
        old = earlier[1]
        points = place(shares, _features(topics, old["rows"]), old["points"])
        return {"rows": np.concatenate([old["rows"], rows]), "points": np.vstack([old["points"], points])}

    found = topics.store.cached(keys[-1], draw)
    return pd.DataFrame(found["points"], found["rows"], ["x", "y"])
