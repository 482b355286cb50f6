"""Document completion: a model sees half of an unseen document's words, and predicts the other half."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import scipy.sparse as sp

from topicexplorer.models.fold_in import as_distributions, predicted
from topicexplorer.models.nearest import unit_rows

if TYPE_CHECKING:
    from topicexplorer.models.base import TopicModel

MOST_TESTED = 4000
UNIFORM = 1e-3
"""Mixed into every prediction, so that one word of zero weight is not infinitely bad."""
SMOOTHINGS = 2.0 ** np.arange(-4, 7)
"""Tokens' worth of the average document that may be added to a document's shares. Each model gets its best."""


@dataclass(frozen=True)
class Split:
    """`train` and `test` are row numbers. `shown` and `hidden` are the two halves of the test documents."""

    train: np.ndarray
    test: np.ndarray
    shown: sp.csr_matrix
    hidden: sp.csr_matrix

    @property
    def tokens(self) -> np.ndarray:
        """How many words are hidden in each test document."""
        return lengths_of(self.hidden)


def lengths_of(counts: sp.csr_matrix) -> np.ndarray:
    return (counts @ np.ones(counts.shape[1], np.float32)).astype(float)


def splits(counts: sp.csr_matrix, folds: int, rng: np.random.Generator) -> list[Split]:
    """Cross-validation folds, or with `folds=1` one split that tests on a fifth of the documents."""
    usable = rng.permutation(np.flatnonzero(lengths_of(counts) >= 2))
    tests = np.array_split(usable, folds) if folds > 1 else [usable[: min(len(usable) // 5, MOST_TESTED)]]
    return [_split(counts, np.sort(test), rng) for test in tests]


def _split(counts: sp.csr_matrix, test: np.ndarray, rng: np.random.Generator) -> Split:
    train = np.setdiff1d(np.arange(counts.shape[0]), test)
    whole = counts[test].astype(np.float32)
    # No model can predict a word that it never saw, so such words would only add noise.
    whole.data = np.ceil(whole.data) * (counts[train].getnnz(axis=0) > 0)[whole.indices]
    shown = whole.copy()
    shown.data = rng.binomial(whole.data.astype(int), 0.5).astype(np.float32)
    hidden = whole - shown
    shown.eliminate_zeros()
    return Split(train, test, shown, hidden)


def surprise(model: "TopicModel", split: Split) -> np.ndarray:
    """For each test document, minus the log probability of its hidden words, by the model's own inference."""
    hidden = split.hidden.tocoo()
    if not hidden.nnz:
        return np.zeros(len(split.test))
    topics, shares = as_distributions(model.components_), as_distributions(model.transform(split.shown))
    own, average = predicted(split.hidden, shares, topics), (shares.mean(axis=0) @ topics)[hidden.col]
    seen = lengths_of(split.shown)[hidden.row]

    def losses(smoothing: float) -> np.ndarray:
        chances = (seen * own + smoothing * average) / (seen + smoothing)
        return -hidden.data * np.log((1 - UNIFORM) * chances + UNIFORM / topics.shape[1])

    return np.bincount(hidden.row, min(map(losses, SMOOTHINGS), key=np.sum), len(split.test))


def frequency_surprise(training: sp.csr_matrix, split: Split) -> np.ndarray:
    """The same for no topics at all: every word is expected as often as in the training documents."""
    frequencies = lengths_of(training.T)
    return np.asarray(split.hidden @ -np.log(np.maximum(frequencies, 1) / max(frequencies.sum(), 1)))


def repeatable_scores(model: "TopicModel", split: Split) -> float:
    """How many of a signed model's topics score the two halves of a document alike: the sum of their correlations."""
    if len(split.test) < 3:
        return np.nan
    halves = [model.transform(half) for half in (split.shown, split.hidden)]
    first, second = (unit_rows((scores - scores.mean(axis=0)).T) for scores in halves)
    return max(float((first * second).sum()), 0)


def perplexity(surprises: np.ndarray, tokens: np.ndarray) -> float:
    """As if choosing each hidden word among this many equally likely ones. NaN when nothing was hidden."""
    return float(np.exp(surprises.sum() / tokens.sum())) if tokens.sum() else np.nan


def paired_gap(first: np.ndarray, second: np.ndarray, tokens: np.ndarray) -> tuple[float, float]:
    """How much more surprised `first` is than `second`, per word, and its standard error.

    The words of one document are not independent, so the error treats documents as the units.
    """
    documents = np.count_nonzero(tokens)
    if documents < 2:
        return np.nan, np.nan
    gap = (first - second).sum() / tokens.sum()
    residuals = first - second - gap * tokens
    return float(gap), float(np.sqrt(residuals @ residuals * documents / (documents - 1)) / tokens.sum())
