"""Fit a model at several numbers of topics, and score each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import scipy.sparse as sp

from topicexplorer.errors import UserError
from topicexplorer.models.fold_in import as_distributions
from topicexplorer.progress import Progress, part, silent
from topicexplorer.quality.cooccurrence import document_npmi
from topicexplorer.quality.held_out import (
    frequency_surprise,
    paired_gap,
    perplexity,
    repeatable_scores,
    splits,
    surprise,
)
from topicexplorer.quality.matching import comes_back, shared_documents
from topicexplorer.quality.weights import diversity, mean_available, top_words

if TYPE_CHECKING:
    from topicexplorer.models.base import TopicModel

Fitter = Callable[..., "TopicModel"]
"""`fit(counts, k, seed)`, and `embeddings=` for a model that needs them."""
CANDIDATES = 8
MOST_TOPICS = 120
SAMPLE = 2000


@dataclass(frozen=True, eq=False)
class Trial:
    """One number of topics. `model` is an ordinary fit to every document, ready to adopt.

    `perplexity` and `stability` come from a second fit with another seed, which leaves some documents out.
    """

    k: int
    model: "TopicModel" = field(repr=False)
    coherence: float
    perplexity: float
    diversity: float
    stability: float
    top: np.ndarray = field(repr=False)
    """Topics x 10 word ids."""
    shares: np.ndarray = field(repr=False)
    """For a sample of documents, the same in every trial of a sweep."""
    gain: float = field(repr=False)
    """Log likelihood per held-out word, beyond that of word frequencies alone. A signed model has a stand-in."""
    gain_error: float = field(repr=False)


def candidate_ks(counts: sp.csr_matrix) -> list[int]:
    """Eight numbers of topics in even ratio, or fewer when the collection cannot hold that many."""
    documents, words = (int(np.count_nonzero(counts.getnnz(axis=axis))) for axis in (1, 0))
    high = max(int(min(2.5 * np.sqrt(documents), documents / 3, words / 3, MOST_TOPICS)), min(documents, words, 2), 1)
    low = min(high, 2 if high < 30 else 3 if high < 100 else 5)
    ks = [low]
    while ks[-1] < high:
        ratio = (high / ks[-1]) ** (1 / (CANDIDATES - len(ks)))
        ks.append(max(round(ks[-1] * ratio), ks[-1] + 1))
    return [5 * round(k / 5) if 30 < k < high else k for k in ks]


class Trials:
    """Runs trials that share their held-out documents, so that they can be compared."""

    def __init__(self, counts: sp.csr_matrix, fit: Fitter, seed: int, embeddings: np.ndarray | None) -> None:
        self.counts, self.fit, self.seed, self.embeddings = sp.csr_matrix(counts), fit, seed, embeddings
        rng = np.random.default_rng(seed)
        (self.split,) = splits(self.counts, 1, rng)
        self.training = self.counts[self.split.train]
        self.baseline = frequency_surprise(self.training, self.split)
        self.sample = np.sort(rng.permutation(np.flatnonzero(self.counts.getnnz(axis=1)))[:SAMPLE])

    def _inputs(self, rows: np.ndarray | slice) -> dict[str, np.ndarray]:
        return {} if self.embeddings is None else {"embeddings": self.embeddings[rows]}

    def _test(self, refit: "TopicModel") -> tuple[float, float, float]:
        """A trial's perplexity, gain and gain_error."""
        if refit.needs_embeddings:  # Half a document has no embedding.
            return np.nan, np.nan, np.nan
        if refit.signed:
            # K equally real topics gain about this much in log likelihood, so one scale serves both kinds of model.
            return np.nan, np.log1p(repeatable_scores(refit, self.split)) / 2, 0
        surprises, tokens = surprise(refit, self.split), self.split.tokens
        shown = perplexity(surprises, tokens) if refit.probabilistic else np.nan
        return shown, *paired_gap(self.baseline, surprises, tokens)

    def run(self, k: int, progress: Progress) -> Trial:
        progress(0)
        model = self.fit(self.counts, k, self.seed, **self._inputs(slice(None)))
        progress(0.55)
        # Changing the documents as well as the seed also tests models that have no randomness.
        refit_k = min(k, np.count_nonzero(self.training.getnnz(axis=1)))
        refit = self.fit(self.training, refit_k, self.seed + 1, **self._inputs(self.split.train))
        topics = as_distributions(model.components_, model.signed)
        top = top_words(topics)
        held_out_perplexity, gain, gain_error = self._test(refit)
        shares = model.transform(self.counts[self.sample], **self._inputs(self.sample))
        progress(1)
        return Trial(
            k=k,
            model=model,
            coherence=mean_available(document_npmi(top, self.counts)),
            perplexity=held_out_perplexity,
            diversity=diversity(top),
            stability=float(comes_back(topics, as_distributions(refit.components_, model.signed)).mean()),
            top=top,
            shares=as_distributions(shares, model.signed),
            gain=gain,
            gain_error=gain_error,
        )


def sweep(
    counts: sp.csr_matrix,
    fit: Fitter,
    ks: Sequence[int] | None = None,
    progress: Progress = silent,
    *,
    seed: int = 0,
    embeddings: np.ndarray | None = None,
) -> Iterator[Trial]:
    """Yield a trial for each number of topics as it is done, smallest first. Each costs two fits."""
    trials = Trials(counts, fit, seed, embeddings)
    chosen = candidate_ks(trials.counts) if ks is None else sorted(set(map(int, ks)))
    if not chosen:
        raise UserError("No numbers of topics were given to try. Give at least one.")
    for step, k in enumerate(chosen):
        yield trials.run(k, part(progress, step / len(chosen), (step + 1) / len(chosen)))


def lineage(trials: Sequence[Trial]) -> pd.DataFrame:
    """How documents move from each trial's main topics to those of the next larger: the links of a Sankey chart.

    `share` is of all documents; `of_parent` and `of_child` are of the two topics' own. Trickles are left out,
    but every topic keeps its largest link each way.
    """
    columns = ["from_k", "from_topic", "to_k", "to_topic", "share", "of_parent", "of_child"]
    rows = []
    for coarse, fine in pairwise(sorted(trials, key=lambda trial: trial.k)):
        shared = shared_documents(coarse.shares, fine.shares)
        parents, children = shared.sum(axis=1), shared.sum(axis=0)
        largest = (shared == shared.max(axis=0)) | (shared == shared.max(axis=1, keepdims=True))
        for i, j in np.argwhere((shared > 0) & (largest | (shared >= 0.25 * children))):
            rows.append((coarse.k, i, fine.k, j, *shared[i, j] / np.array([parents.sum(), parents[i], children[j]])))
    return pd.DataFrame(rows, columns=columns)
