"""LDA learned a batch at a time, by stochastic collapsed variational inference.

A step is `model.absorb(statistics(model.e_step_inputs(), batch))`. `statistics` may run anywhere, on any pieces of
the batch, and the results be added. A step touches only the words of its batch.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse as sp
from scipy.optimize import linear_sum_assignment

from topicexplorer.compute import kernel
from topicexplorer.errors import UserError
from topicexplorer.models.base import TopicModel, check_size, setting
from topicexplorer.models.expectation import expected_tables, explained, word_prior, word_weights
from topicexplorer.models.fold_in import fold_in, normalised, topic_tokens
from topicexplorer.models.gibbs import SMALLEST_ALPHA, exposure
from topicexplorer.models.simd import padded
from topicexplorer.models.starting import first_guess
from topicexplorer.progress import Progress, part, silent

START_SWEEPS = 40
START_TOKENS = 2_000_000
START_DOCUMENTS_A_TOPIC = 50
RESTART_GROWTH = 1.5
"""A young stream starts afresh each time that it has grown by this factor."""
GROWTH = 1 / 3
"""While reading its collection, the model remembers this much more for each document, so early guesses fade."""


@dataclass(frozen=True, eq=False)
class Statistics:
    """What some documents say about the topics. Those of separate documents add up."""

    words: np.ndarray
    """The ids of the words that occur, ascending."""
    word_counts: np.ndarray
    """`words` x topics: expected tokens."""
    tables: np.ndarray
    """For each topic, the expected number of times that a document drew it from the prior."""
    exposure: float
    """Σ ψ(length + Σα) − ψ(Σα). The best α is `tables / exposure`."""
    documents: int
    """How many have a word."""

    def __add__(self, other: "Statistics") -> "Statistics":
        words = np.union1d(self.words, other.words)
        word_counts = np.zeros((len(words), len(self.tables)), np.float32)
        for each in (self, other):
            word_counts[np.searchsorted(words, each.words)] += each.word_counts
        totals = self.tables + other.tables, self.exposure + other.exposure, self.documents + other.documents
        return Statistics(words, word_counts, *totals)


def statistics(inputs: dict[str, np.ndarray], counts: sp.csr_matrix) -> Statistics:
    """The E-step for a documents x words matrix, given `OnlineLDA.e_step_inputs()`."""
    if counts.shape[1] > len(inputs["word_counts"]):
        raise UserError(
            f"The documents have {counts.shape[1]:,} words but the model knows {len(inputs['word_counts']):,}. "
            "Call grow() first."
        )
    words = np.flatnonzero(counts.getnnz(axis=0))
    positions = np.empty(counts.shape[1], np.int32)
    positions[words] = np.arange(len(words))
    arrays = counts.data.astype(np.float32), positions[counts.indices], counts.indptr.astype(np.int32)
    batch = sp.csr_matrix(arrays, shape=(counts.shape[0], len(words)))
    beta, scale = float(inputs["topic_word_prior"]), float(inputs["scale"])
    weights = word_weights(inputs["word_counts"], words, inputs["topic_sizes"], beta, scale)
    return _expect(batch, words, weights, inputs["doc_topic_prior"])


def _expect(batch: sp.csr_matrix, words: np.ndarray, weights: np.ndarray, prior: np.ndarray) -> Statistics:
    """`batch` has a column, and `weights` a padded row, for each of `words`."""
    tokens = topic_tokens(batch, weights[:, : len(prior)].T, prior)
    tokens = tokens[used := np.diff(batch.indptr) > 0]
    votes = padded(np.zeros((len(used), len(prior)), np.float32))
    votes[used, : len(prior)] = prior.astype(np.float32) + tokens * tokens / (tokens + np.float32(0.5))
    word_counts = np.ascontiguousarray(explained(batch.T.tocsr(), weights, votes)[:, : len(prior)])
    lengths = batch @ np.ones(len(words), np.float32)
    exposed = exposure(lengths.astype(np.float64), prior.sum())
    return Statistics(words, word_counts, expected_tables(tokens, prior), exposed, len(tokens))


def _documents(counts: sp.csr_matrix) -> int:
    return int(np.count_nonzero(np.diff(counts.indptr)))


@kernel
def _add_rows(target: np.ndarray, rows: np.ndarray, source: np.ndarray, scale: float, totals: np.ndarray) -> None:
    """`target[rows] += scale * source`, and `totals += source.sum(axis=0)`."""
    for i in range(len(rows)):
        into, origin = target[rows[i]], source[i]
        for k in range(len(totals)):
            into[k] += scale * origin[k]
            totals[k] += origin[k]


@dataclass(eq=False, repr=False)
class OnlineLDA(TopicModel):
    """LDA for collections that are too large for memory, or still growing.

    The model is a fading sum of `Statistics`, worth `remembered_` documents. Its expected counts (n_kw) are
    `scale_ * word_counts_`, words x topics, so that fading is one multiplication. A subclass may override
    `_update_prior`, and between steps add or drop topics along `topic_axes`.
    """

    batch_size: int = setting(256, "The number of documents in one step.", low=1, high=10_000_000)
    passes: int = setting(3, "How many times the collection is read.", low=1, high=1000)
    memory: int = setting(
        200_000, "About how many recent documents shape the topics. Fewer follows change sooner.", low=10, high=10**12
    )

    topic_axes: ClassVar = {"word_counts_": (1,), "topic_sizes_": (0,), "tables_": (0,), "doc_topic_prior_": (0,)}

    @property
    def components_(self) -> np.ndarray:
        """Topics x words, worked out when asked for."""
        return normalised(self.word_counts_.T + np.float32(self.topic_word_prior_ / self.scale_))

    def start(self, sample_counts: Any, n_documents: int, *, progress: Progress = silent) -> Self:
        """Begin from a random sample of a collection of `n_documents`. Only a bounded part of it is used."""
        self.check_settings()
        sample = self._counts(sample_counts, reset=True)
        if not sample.nnz:
            raise UserError(f"None of the first {sample.shape[0]:,} documents has a word. Start with some that do.")
        self._release()
        self._start(sample, n_documents, self._rng(), progress)
        return self

    def e_step_inputs(self) -> dict[str, np.ndarray]:
        """All that `statistics` needs. These are the model's own arrays, so they hold until the next `absorb`."""
        names = "word_counts", "scale", "topic_sizes", "topic_word_prior", "doc_topic_prior"
        return {name: np.asarray(getattr(self, f"{name}_")) for name in names}

    def absorb(self, batch: Statistics, *, new: bool = False) -> Self:
        """Take one step. `new` says that the documents are additions to the collection that `start` was told of.

        The step is the batch's share of what is remembered, which grows to the collection's size or `memory`.
        """
        if not batch.documents:
            return self
        size = batch.documents
        self.n_documents_ += size if new else 0
        wanted = min(self.remembered_ + (size if new else GROWTH * size), self.n_documents_, self.memory)
        # However large the batch, up to half of what is remembered stands for the documents outside it.
        kept = max(wanted - size, min(self.remembered_ / 2, self.n_documents_ - size))
        self._add(batch, fade=max(kept / self.remembered_, 1e-3))
        self._update_prior()
        if self.scale_ <= 0.5:
            self._settle()
        return self

    def passes_over(self, n_documents: int) -> int:
        """Fewer than `passes` if the collection is so large that its first documents are forgotten before its end."""
        return min(self.passes, -(-2 * self.memory // max(n_documents, 1)))

    def grow(self, n_words: int) -> Self:
        """Make room for words added to the end of the vocabulary."""
        if n_words < self.n_features_in_:
            raise UserError(f"The vocabulary cannot shrink from {self.n_features_in_:,} words to {n_words:,}.")
        self.word_counts_: np.ndarray = np.pad(self.word_counts_, ((0, n_words - self.n_features_in_), (0, 0)))
        self.n_features_in_: int = n_words
        self.__dict__.pop("feature_names_in_", None)
        return self

    def partial_fit(self, X: Any, y: None = None, *, progress: Progress = silent) -> Self:
        """Learn from more documents, in one pass.

        A model that begins this way has seen too little to settle on topics, and perhaps only one subject. So it
        keeps its first documents, and starts afresh from them each time that they have grown by half, until they
        make a full sample. Topics keep their positions as far as they can be matched.
        """
        self.check_settings()
        counts = self._counts(X, reset=not hasattr(self, "steps_"))
        if not hasattr(self, "steps_"):
            self.start(X, _documents(counts), progress=part(progress, 0, 0.5))
            self.read(counts, part(progress, 0.5, 1), new=False)
            if not self.chooses_k:  # A model that adds topics as they arrive has no need to start afresh.
                self._hold(counts, counts.nnz)
        elif hasattr(self, "early_counts_"):
            self._warm_up(counts, progress)
        else:
            self.read(counts, progress, new=True)
        return self

    def state(self) -> dict[str, np.ndarray]:
        """Everything needed to resume exactly. Copied, because steps change the arrays in place."""
        return {name: value.copy() for name, value in super().state().items()}

    def restore(self, state: dict[str, np.ndarray]) -> Self:
        self._release()
        return super().restore({name: np.array(value, order="C") for name, value in state.items()})

    def _fit(self, counts: sp.csr_matrix, rng: np.random.Generator, progress: Progress, **inputs: Any) -> None:
        check_size(counts, self.n_components)
        self._release()
        self._start(counts, _documents(counts), rng, part(progress, 0, 0.25))
        for done in range(self.passes):
            self.read(counts, part(part(progress, 0.25, 1), done / self.passes, (done + 1) / self.passes), new=False)

    def _transform(self, counts: sp.csr_matrix, **inputs: Any) -> np.ndarray:
        return fold_in(counts, self.components_, self.doc_topic_prior_)

    def _start(self, counts: sp.csr_matrix, n_documents: int, rng: np.random.Generator, progress: Progress) -> None:
        order = rng.permutation(np.flatnonzero(np.diff(counts.indptr)))
        affordable = np.searchsorted(np.cumsum(np.ravel(counts.sum(axis=1))[order], dtype=np.float64), START_TOKENS)
        sample = counts[order[: max(int(affordable), START_DOCUMENTS_A_TOPIC * self.n_components)]]
        k = self.n_components
        if min(sample.shape[0], np.count_nonzero(sample.getnnz(axis=0))) >= k:
            guess = first_guess(sample, k, START_SWEEPS, rng, progress)
            topics, self.doc_topic_prior_ = guess.components_, np.asarray(guess.doc_topic_prior_, np.float64)
        else:
            topics, self.doc_topic_prior_ = normalised(rng.random((k, sample.shape[1]))), np.full(k, 1 / k)
        first = _expect(sample, np.arange(sample.shape[1]), padded(topics.T), self.doc_topic_prior_)
        self.word_counts_, self.scale_ = first.word_counts, 1.0
        self.topic_sizes_ = first.word_counts.sum(axis=0, dtype=np.float64)
        self.tables_, self.exposure_, self.remembered_ = first.tables, first.exposure, float(first.documents)
        self.topic_word_prior_ = word_prior(first.word_counts, word_prior(first.word_counts))
        self.n_documents_, self.steps_, self.seed_ = int(n_documents), 0, int(rng.integers(2**31))

    def _warm_up(self, counts: sp.csr_matrix, progress: Progress) -> None:
        held = self.early_counts_, self.early_words_, self.early_starts_
        early = sp.vstack([sp.csr_matrix(held, (len(self.early_starts_) - 1, counts.shape[1])), counts], "csr")
        if early.nnz >= RESTART_GROWTH * self.early_used_ or self._is_full(early):
            self._restart(early, progress)
            self._hold(early, early.nnz)
        else:
            self.read(counts, progress, new=True)
            self._hold(early, self.early_used_)

    def _is_full(self, early: sp.csr_matrix) -> bool:
        return bool(early.data.sum() >= START_TOKENS or early.shape[0] >= self.memory)

    def _hold(self, early: sp.csr_matrix, used: int) -> None:
        """Keep a stream's first documents until there are enough. The last start saw `used` of their entries."""
        self.early_counts_, self.early_words_, self.early_starts_ = early.data, early.indices, early.indptr
        self.early_used_ = used
        if self._is_full(early):
            self._release()

    def _release(self) -> None:
        for name in [name for name in vars(self) if name.startswith("early_")]:
            delattr(self, name)

    def _restart(self, early: sp.csr_matrix, progress: Progress) -> None:
        before, rng = self.components_, np.random.default_rng(self.seed_)
        self._start(early, _documents(early), rng, part(progress, 0, 0.5))
        self.read(early, part(progress, 0.5, 1), new=False)
        overlaps = np.einsum("aw,bw->ab", np.sqrt(before), np.sqrt(self.components_))
        self.__dict__.update(vars(self.keeping(linear_sum_assignment(overlaps, maximize=True)[1])))

    def read(self, counts: sp.csr_matrix, progress: Progress, new: bool) -> None:
        """One pass in batches of equal size, shuffled so that a file sorted by subject does as well as any other."""
        order = np.random.default_rng([self.seed_, self.steps_]).permutation(counts.shape[0])
        batches = np.array_split(order, -(-len(order) // self.batch_size))
        for done, rows in enumerate(batches, start=1):
            self.absorb(statistics(self.e_step_inputs(), counts[rows]), new=new)
            progress(done / len(batches), lambda: self.components_)

    def _add(self, batch: Statistics, fade: float) -> None:
        self.scale_ *= fade
        self.topic_sizes_ = fade * self.topic_sizes_
        words = batch.words.astype(np.int32)
        _add_rows(self.word_counts_, words, batch.word_counts, np.float32(1 / self.scale_), self.topic_sizes_)
        self.tables_ = fade * self.tables_ + batch.tables
        self.exposure_ = fade * self.exposure_ + batch.exposure
        self.remembered_ = fade * self.remembered_ + batch.documents
        self.steps_ += 1

    def _update_prior(self) -> None:
        """Set `doc_topic_prior_` (α) from `tables_` and `exposure_`."""
        self.doc_topic_prior_ = np.maximum(self.tables_ / self.exposure_, SMALLEST_ALPHA)

    def _settle(self) -> None:
        """The only work on every word, done once each time that the counts have faded by half."""
        self.word_counts_ *= np.float32(self.scale_)
        self.scale_ = 1.0
        self.topic_word_prior_ = word_prior(self.word_counts_, self.topic_word_prior_)
