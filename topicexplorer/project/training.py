"""Training a model on a collection. The same data and settings never train twice."""

import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp

from topicexplorer.curation import steps
from topicexplorer.curation.collection import Collection
from topicexplorer.curation.sample import Sample
from topicexplorer.curation.topics import Topics
from topicexplorer.errors import UserError
from topicexplorer.models import model_class
from topicexplorer.models.fit import Fit
from topicexplorer.models.inputs import Counting
from topicexplorer.progress import Progress, silent
from topicexplorer.project.out_of_core import train_from_disk
from topicexplorer.project.stages import stage
from topicexplorer.store import Arrays, digest
from topicexplorer.text.encoder import encoder_status

if TYPE_CHECKING:
    from topicexplorer.models.base import TopicModel

SHORT_TEXT_WORDS = 15
"""Below this median number of counted words, a text says too little for the models that count."""


def recommended_model(collection: Collection, counting: Counting) -> tuple[str, str]:
    """A model's name, and why it suits these texts."""
    if collection.huge:
        return "online-lda", "This collection is large, and this model reads it a piece at a time."
    lengths = np.diff(Sample.of(collection, counting).tokens.starts)
    if counting.recipe.columns.items:
        return "lda", "It finds the sets of items that go together."
    if np.median(lengths) >= SHORT_TEXT_WORDS or len(lengths) < 100:
        return "lda", "It is quick, and suits texts like these."
    if counting.language == "en" or encoder_status(counting.language).downloaded:
        return "semantic", "These texts are short, so grouping by meaning does much better than counting words."
    return "lda", "It needs no download. These texts are short, so Semantic may do better."


@dataclass(eq=False)
class Trainer:
    """One model with its settings, on one counting of a collection.

    With `holding`, it learns only from what the `held` topics of those `Topics` leave unexplained.
    """

    collection: Collection
    counting: Counting
    name: str
    settings: dict[str, Any] = field(default_factory=dict)
    holding: Topics | None = None
    held: list[int] = field(default_factory=list)

    def estimator(self, k: int, seed: int) -> "TopicModel":
        kind = model_class(self.name)
        if unknown := self.settings.keys() - kind.settings().keys():
            known = ", ".join(sorted(kind.settings().keys() - {"n_components"})) or "none"
            raise UserError(f"{self.name} has no setting called {min(unknown)!r}. Its settings are: {known}.")
        if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**32:
            raise UserError(f"The seed is {seed!r}. It must be a whole number from 0 to {2**32 - 1:,}.")
        kind.settings()["n_components"].check("The number of topics (k)", k)
        model = kind(**self.settings | {"n_components": int(k), "random_state": int(seed)})
        model.check_settings()
        return model

    def key(self, k: int, seed: int) -> str:
        model = self.estimator(k, seed)
        encoder = encoder_status(self.counting.language).name if model.needs_embeddings else None
        held = self.holding and (self.holding.labeller.key(), self.holding.labeller.gathering(self.held))
        return digest(
            self.collection.key, self.counting.key, self.name, model.version, model.get_params(), encoder, held
        )

    @cached_property
    def masked(self) -> tuple[int, ...] | None:
        needed = model_class(self.name).needs_embeddings
        return tuple(self.counting.vocabulary.everywhere_names()) if needed else None

    def data(self, progress: Progress = silent) -> tuple[sp.csr_matrix, dict[str, np.ndarray]]:
        """The counts of the passages that have words, and the model's other inputs for them."""
        matrices, vectors = [], []
        for position, batch in enumerate(self.collection.batches):
            counts = batch.counts(self.counting)
            matrix, usable = counts.matrix, counts.weights(rare_too=self.masked is not None) > 0
            if self.masked:
                matrix = sp.csr_matrix(matrix.multiply(~np.isin(np.arange(matrix.shape[1]), self.masked)))
            if self.holding:
                matrix, usable = self._unexplained(self.holding, position, matrix, usable)
            matrices.append(matrix if usable.all() else matrix[usable])
            if self.masked is not None:
                first, last = self.collection.starts[position : position + 2] / len(self.collection)
                reading = stage(progress, first, last, "Reading the texts for meaning")
                vectors.append(batch.embeddings(self.counting, self.masked, reading)[usable])
        whole = matrices[0] if len(matrices) == 1 else sp.vstack(matrices, format="csr")
        return whole, {"embeddings": np.vstack(vectors)} if vectors else {}

    def _unexplained(
        self, old: Topics, position: int, matrix: sp.csr_matrix, usable: np.ndarray
    ) -> tuple[sp.csr_matrix, np.ndarray]:
        """Thin each count by the part that the held topics explain, and leave out passages that are mostly theirs."""
        batch, labeller = self.collection.batches[position], old.labeller
        shares = labeller.by_row(batch)["shares"][batch.counts(self.counting).rows]
        topics = steps.translated(labeller.distributions, old.words, self.counting.vocabulary)
        theirs = labeller.strands_of(self.held)
        rest = steps.rounded(matrix - steps.portion(matrix, shares, topics, theirs))
        return rest, usable & (shares[:, theirs].sum(axis=1) < 0.5)

    def fit(self, k: int, seed: int, progress: Progress = silent) -> Fit:
        key = self.key(k, seed)

        def train() -> Arrays:
            start, model = time.perf_counter(), self.estimator(k, seed)
            reading = 0.7 if model.needs_embeddings else 0
            finding = stage(progress, reading, 1, "Finding topics", self.counting.vocabulary.words)
            if self.collection.huge and hasattr(model, "absorb") and not self.holding:
                train_from_disk(model, self.collection, self.counting, key, finding)
            else:
                counts, inputs = self.data(lambda done, preview=None: progress(done * reading, preview))
                model.fit(counts, progress=finding, **inputs)
            return self.as_fit(model, time.perf_counter() - start).arrays()

        return Fit.from_arrays(key, self.collection.store.cached(key, train))

    def as_fit(self, model: "TopicModel", seconds: float) -> Fit:
        key = self.key(model.n_components, model.random_state)
        return Fit.of(key, self.name, model, self.counting, seconds=seconds, masked=self.masked)
