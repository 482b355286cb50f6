"""The rows that search, neighbours and groups work on: all of them, or a sample of a huge collection."""

import numpy as np

from topicexplorer.curation.collection import IN_MEMORY_ROWS
from topicexplorer.curation.topics import Topics


def rows_of(topics: Topics) -> np.ndarray:
    return topics.store.memo(("working rows", len(topics.collection)), lambda: topics.collection.sample(IN_MEMORY_ROWS))


def shares_of(topics: Topics) -> np.ndarray:
    """Those rows x kept topics."""
    return topics.store.memo(("working shares", topics.shares_key), lambda: topics.shares(rows_of(topics)))
