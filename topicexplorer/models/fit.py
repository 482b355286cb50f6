"""One trained model, in the same form whatever the model."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from topicexplorer.models.fold_in import as_distributions
from topicexplorer.models.inputs import Batch, Counting
from topicexplorer.models.registry import model_class
from topicexplorer.store import Arrays, pack, unpack

if TYPE_CHECKING:
    from topicexplorer.models.base import TopicModel


@dataclass(frozen=True)
class FitInfo:
    """How a fit was made. A `borrowed` one came from a model file.

    `masked` lists the words hidden from the encoder, and is None if there is no encoder.
    """

    model: str
    parameters: dict[str, Any]
    counting: str
    k: int
    signed: bool
    seconds: float = 0
    masked: tuple[int, ...] | None = None
    parent: str | None = None
    borrowed: bool = False


class Inference(NamedTuple):
    """For each passage: its shares, a signed model's scores, and whether it fits no topic."""

    shares: np.ndarray
    scores: np.ndarray | None
    misfit: np.ndarray


@dataclass(frozen=True, eq=False)
class Fit:
    """Never changes. The estimator is rebuilt only to infer, so showing topics does not load scikit-learn."""

    key: str
    info: FitInfo
    state: Arrays

    @classmethod
    def of(cls, key: str, name: str, model: "TopicModel", counting: Counting, **details: Any) -> Self:
        info = FitInfo(name, model.get_params(), counting.key, len(model.components_), model.signed, **details)
        state = model.state()
        return cls(key, info, state if "components_" in state else {**state, "weights": model.components_})

    @classmethod
    def from_arrays(cls, key: str, arrays: Arrays) -> Self:
        return cls(key, unpack(arrays["info"], FitInfo), {name: arrays[name] for name in arrays.keys() - {"info"}})

    def arrays(self) -> Arrays:
        return {"info": pack(self.info), **self.state}

    def new_estimator(self) -> "TopicModel":
        """A copy that may be trained further."""
        state = {name: array.copy() for name, array in self.state.items() if name[-1] == "_" != name[0]}
        return model_class(self.info.model)(**self.info.parameters).restore(state)

    @cached_property
    def estimator(self) -> "TopicModel":
        return self.new_estimator()

    @property
    def weights(self) -> np.ndarray:
        """Topics x words, signed if the model is. An online model derives them, so they are stored beside its state."""
        return self.state["components_" if "components_" in self.state else "weights"]

    @cached_property
    def distributions(self) -> np.ndarray:
        return as_distributions(self.weights, self.info.signed)

    def inputs(self, batch: Batch, counting: Counting) -> dict[str, np.ndarray]:
        """What the model needs besides counts, a row a passage."""
        return {} if self.info.masked is None else {"embeddings": batch.embeddings(counting, self.info.masked)}

    def infer(self, counts: sp.csr_matrix, keep: np.ndarray, **inputs: np.ndarray) -> Inference:
        """Infer over the components marked in `keep`; the others get zero. Words newer than the fit are ignored."""
        values = np.zeros((counts.shape[0], self.info.k), np.float32)
        if not keep.any() or not len(values):
            return Inference(values, None, np.zeros(len(values), bool))
        known = counts if counts.shape[1] == self.weights.shape[1] else counts[:, : self.weights.shape[1]]
        model = self.estimator if keep.all() else self.estimator.keeping(np.flatnonzero(keep))
        found = model.transform(known, **inputs)
        misfit = self.estimator.misfits(known, **inputs)
        if not inputs:
            misfit = misfit | (np.diff(known.indptr) == 0)
        if keep.all() and not self.info.signed:
            return Inference(found, None, misfit)
        values[:, keep] = found
        if not self.info.signed:
            return Inference(values, None, misfit)
        shares = np.zeros_like(values)
        shares[:, keep] = as_distributions(found, signed=True)
        return Inference(shares, values, misfit | ~found.any(axis=1))
