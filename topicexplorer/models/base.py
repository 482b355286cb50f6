"""What every topic model has in common: settings, checks on input, and saved state."""

import copy
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from topicexplorer.errors import UserError
from topicexplorer.progress import Progress, silent

MAX_TOPICS = 1000


@dataclass(frozen=True)
class Setting:
    """One parameter of a model. The page, the command line and validation all read this."""

    default: Any
    help: str
    low: float = 0
    high: float = float("inf")
    choices: tuple[str, ...] = ()

    def check(self, name: str, value: Any) -> None:
        if self.choices:
            if value not in self.choices:
                raise UserError(f"{name} is {value!r}. Choose one of: {', '.join(self.choices)}.")
            return
        whole = isinstance(self.low, int)
        if value is None and self.default is None:
            return
        if not isinstance(value, Integral if whole else Real) or not self.low <= float(value) <= self.high:
            kind = "a whole number" if whole else "a number"
            raise UserError(f"{name} is {value!r}. It must be {kind} from {self.low:,} to {self.high:,}.")


def setting(default: Any, help: str, **limits: Any) -> Any:
    """Declare a model's parameter. An int `low` makes it a whole number; a default of None means "learn it"."""
    return field(default=default, metadata={"setting": Setting(default, help, **limits)})


def check_size(counts: sp.csr_matrix, n_topics: int) -> None:
    """Refuse more topics than there are documents or words to make them from."""
    documents, words = np.count_nonzero(np.diff(counts.indptr)), np.count_nonzero(counts.getnnz(axis=0))
    if n_topics > (most := min(documents, words)):
        raise UserError(
            f"You asked for {n_topics:,} topics, but there are only {documents:,} documents with words and "
            f"{words:,} different words. Ask for {most:,} or fewer."
        )


@dataclass(eq=False, repr=False)
class TopicModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A subclass is a dataclass of settings, with `_fit` and `_transform`.

    Everything learned is an array or a number in an attribute that ends in "_". `components_` is topics x words.
    """

    n_components: int = setting(10, "The number of topics.", low=1, high=MAX_TOPICS)
    random_state: Any = field(default=None, kw_only=True)

    version: ClassVar[int] = 1
    """Raise this when results change, so that cached fits are not mistaken for new ones."""
    signed: ClassVar[bool] = False
    """Weights and scores may be negative. Otherwise rows of `components_` and of `transform` sum to 1."""
    probabilistic: ClassVar[bool] = True
    """The model predicts words, so it has a perplexity."""
    chooses_k: ClassVar[bool] = False
    """The model decides how many topics there are, and `n_components` is only where it starts."""
    needs_embeddings: ClassVar[bool] = False
    """`fit` and `transform` also take `embeddings=`, one sentence vector a document."""
    topic_axes: ClassVar[dict[str, tuple[int, ...]]] = {"components_": (0,)}
    """For each learned array, the axes that run over topics."""

    def _fit(self, counts: sp.csr_matrix, rng: np.random.Generator, progress: Progress, **inputs: Any) -> None:
        """Learn from float32 counts with int32 sorted indices. Some rows may be empty."""
        raise NotImplementedError

    def _transform(self, counts: sp.csr_matrix, **inputs: Any) -> np.ndarray:
        """Float32 documents x topics. Each row depends on that document alone."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any = None, *, progress: Progress = silent, **inputs: Any) -> Self:
        """Learn topics from a documents x words matrix of counts."""
        self.check_settings()
        counts = self._counts(X, reset=True)
        if not counts.nnz:
            raise UserError(f"None of the {counts.shape[0]:,} documents has a word. Check the text and the filters.")
        self._fit(counts, self._rng(), progress, **inputs)
        return self

    def transform(self, X: Any, **inputs: Any) -> np.ndarray:
        """Each document's share of each topic, or its score if the model is signed."""
        check_is_fitted(self, "components_")
        return self._transform(self._counts(X, reset=False), **inputs)

    def fit_transform(self, X: Any, y: Any = None, *, progress: Progress = silent, **inputs: Any) -> np.ndarray:
        """The same as `fit` and then `transform`."""
        return self.fit(X, progress=progress, **inputs).transform(X, **inputs)

    def misfits(self, X: Any, **inputs: Any) -> np.ndarray:
        """Which documents are too far from every topic to count as a member of any."""
        return np.zeros(X.shape[0], bool)

    def correlations(self) -> np.ndarray | None:
        """Topics x topics, for a model that learns which topics go together."""
        return None

    def keeping(self, topics: np.ndarray) -> Self:
        """A copy that knows only the topics at these positions."""
        smaller = copy.copy(self)
        for name, axes in self.topic_axes.items():
            for axis in axes:
                setattr(smaller, name, np.take(getattr(smaller, name), topics, axis))
        return smaller

    def state(self) -> dict[str, np.ndarray]:
        """Everything learned, as plain arrays."""
        return {name: np.asarray(value) for name, value in vars(self).items() if name.endswith("_")}

    def restore(self, state: dict[str, np.ndarray]) -> Self:
        """Take back what `state` gave."""
        for name, value in state.items():
            setattr(self, name, value if value.ndim else value.item())
        return self

    @classmethod
    def settings(cls) -> dict[str, Setting]:
        return {each.name: each.metadata["setting"] for each in fields(cls) if "setting" in each.metadata}

    def check_settings(self) -> None:
        for name, declared in self.settings().items():
            declared.check(name, getattr(self, name))

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))

    def _counts(self, X: Any, reset: bool) -> sp.csr_matrix:
        try:
            checked = validate_data(self, X, accept_sparse="csr", dtype="numeric", reset=reset)
            check_non_negative(checked, type(self).__name__)
        except ValueError as error:
            raise UserError(str(error)) from error
        given = sp.csr_matrix(checked)
        arrays = given.data.astype(np.float32), given.indices.astype(np.int32), given.indptr.astype(np.int32)
        counts = sp.csr_matrix(arrays, shape=given.shape)
        if not counts.has_canonical_format:
            counts = counts.tocsc().tocsr()  # Sorts each row in linear time.
            counts.sum_duplicates()
        counts.eliminate_zeros()
        return counts

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
