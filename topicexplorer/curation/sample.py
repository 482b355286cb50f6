"""A bounded sample of passages, for the measures and edits that need tokens."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from topicexplorer.curation.collection import Collection
from topicexplorer.models.inputs import Batch, Counting, join_tokens, take_passages
from topicexplorer.store import digest
from topicexplorer.text import Tokens

SAMPLE_PASSAGES = 30_000
SAMPLE_BATCHES = 400


@dataclass(eq=False)
class Sample:
    """Passages that have words. Each is known by its batch, its place in that batch, and its row in the project."""

    key: str
    tokens: Tokens
    matrix: sp.csr_matrix
    batch: np.ndarray
    place: np.ndarray
    row: np.ndarray

    @staticmethod
    def key_for(collection: Collection, counting: Counting) -> str:
        return digest("sample", collection.key, counting.key)

    @classmethod
    def of(cls, collection: Collection, counting: Counting) -> "Sample":
        key = cls.key_for(collection, counting)

        def draw() -> dict[str, np.ndarray]:
            rng, pieces, origins = np.random.default_rng(0), [], []
            positions = np.sort(rng.permutation(len(collection.parts))[:SAMPLE_BATCHES])
            rows = sum(collection.parts[position].rows for position in positions)
            for position in positions:
                batch = collection.batches[position]
                counts = batch.counts(counting)
                quota = -(-SAMPLE_PASSAGES * batch.size // rows)
                places = np.sort(rng.permutation(np.flatnonzero(counts.weights()))[:quota])
                pieces.append(take_passages(counts.tokens, places))
                origins.append(
                    [np.full(len(places), position), places, counts.rows[places] + collection.starts[position]]
                )
            return {**vars(join_tokens(pieces)), "origins": np.hstack(origins)}

        def build() -> "Sample":
            arrays = dict(collection.store.find(key) or collection.store.save(key, draw()))
            origins = arrays.pop("origins")
            tokens = Tokens(**arrays)
            return cls(key, tokens, tokens.matrix(len(counting.vocabulary.words)), *origins)

        return collection.store.memo(key, build)

    def inputs(self, collection: Collection, of: Callable[[Batch], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
        """The sampled passages' part of a model's other inputs."""
        pieces: dict[str, list[np.ndarray]] = {}
        for position in np.unique(self.batch):
            for name, values in of(collection.batches[position]).items():
                pieces.setdefault(name, []).append(values[self.place[self.batch == position]])
        return {name: np.vstack(values) for name, values in pieces.items()}
