"""A collapsed Gibbs sampler for topic assignments, under priors that the caller may change between sweeps.

A token's topic is the argmax of log(n_dk + α_k) + log(n_kw + β) − log(n_k + Vβ) + Gumbel noise, which is a draw
from its conditional distribution. The logarithms are kept as int16, so one instruction scores 32 topics.
Documents are cut into blocks that fit a core's cache. Each block passes through the vocabulary just behind the
block before it, so threads never share a row and the result is that of a single thread. Only n_k is a sweep old.
"""

import numpy as np
import scipy.sparse as sp
from scipy.special import digamma, gammaln

from topicexplorer.compute import in_parallel, thread_count
from topicexplorer.models import gibbs_kernels as kernels
from topicexplorer.models.gibbs_kernels import LANES, LOGS, SCALE, Side
from topicexplorer.models.simd import SCORE_LANES, aligned_zeros

TOKENS_A_CELL = 512
BLOCK_BYTES = 800_000
LARGEST_COUNT = 255
SMALLEST_ALPHA = 1e-4
UNUSED = -16_000
"""The score of a topic that must never win."""


def _blocks(weights: np.ndarray, size: int) -> np.ndarray:
    """Cut rows into consecutive blocks of about equal weight."""
    ends = np.cumsum(weights, dtype=np.float64)
    return np.minimum((ends - weights / 2) * size // ends[-1], size - 1).astype(np.int32)


class Sampler:
    """The state of one chain. No token is drawn into a topic that is marked `closed`.

    `alpha` (α) has one weight a topic; `beta` (β) is one weight for all words.
    """

    def __init__(self, counts: sp.csr_matrix, alpha: np.ndarray, beta: float, rng: np.random.Generator) -> None:
        self.rng, self.alpha, self.beta = rng, alpha, beta
        self.n_topics, self.n_words = len(alpha), counts.shape[1]
        self.width = self.n_topics + -self.n_topics % SCORE_LANES
        whole = sp.csr_matrix((np.ceil(counts.data).astype(np.int32), counts.indices, counts.indptr), counts.shape)
        by_word = whole.tocsc()
        self.lengths = whole @ np.ones(self.n_words, np.int32)
        self.frequencies = frequencies = by_word.T @ np.ones(len(self.lengths), np.int32)
        tokens = int(self.lengths.sum())
        in_cache = -(-len(self.lengths) * self.width * 4 // BLOCK_BYTES)
        doc_blocks = max(in_cache + -in_cache % 4, 4) if tokens > 32 * TOKENS_A_CELL else 1
        word_blocks = int(np.clip(tokens // (doc_blocks * TOKENS_A_CELL), 1, 32))
        self.grid = doc_blocks, word_blocks
        places = _blocks(self.lengths, doc_blocks) * word_blocks, _blocks(frequencies, word_blocks)
        self.cells, docs, words, self.damped = kernels.arrange(
            by_word.indptr, by_word.indices, by_word.data, *places, doc_blocks * word_blocks
        )
        # Tokens are taken out of the counts a batch at a time. Small collections would miss them.
        self.batch = int(np.clip(tokens // 256, 1, LANES))
        count_type = np.uint16 if max(self.lengths.max(), frequencies.max()) < 1 << 16 else np.uint32
        self.docs = self._side(docs, len(self.lengths), count_type)
        self.words = self._side(words, self.n_words, count_type)
        self.sides = self.docs, self.words
        self.topics = rng.integers(self.n_topics, size=tokens, dtype=np.uint16)
        self.sizes = np.bincount(self.topics, minlength=self.n_topics)
        self.closed = np.zeros(self.n_topics, bool)
        self.noise = (SCALE * rng.gumbel(size=1 << 16)).astype(np.float32)
        self._heated = 0.0, self.noise
        self._recount(1)

    def _side(self, rows: np.ndarray, n_rows: int, count_type: type) -> Side:
        counts, logs = (aligned_zeros(n_rows, self.width, kind).ravel() for kind in (count_type, np.int16))
        return Side(rows * np.uint32(self.width), counts, logs, np.ones(self.width, np.float32))

    def _recount(self, step: int) -> None:
        self.docs.prior[: self.n_topics], self.words.prior[: self.n_topics] = self.alpha, self.beta
        in_parallel(lambda side: kernels.recount(self.sides[side], self.topics, step, LOGS), 2)

    def set_priors(self, alpha: np.ndarray, beta: float) -> None:
        self.alpha, self.beta = alpha, beta
        self._recount(0)

    def start_over(self, alpha: np.ndarray) -> None:
        """Count afresh, after `topics` was changed from outside."""
        self.alpha = alpha
        self.sizes = np.bincount(self.topics, minlength=self.n_topics)
        self.docs.counts[:] = self.words.counts[:] = 0
        self._recount(1)

    def sweep(self, temperature: float = 1.0) -> None:
        """Redraw every token's topic, from its conditional distribution to the power 1/temperature."""
        topic_logs, mass = np.full(self.width, UNUSED, np.int16), self.n_words * self.beta
        topic_logs[: self.n_topics] = np.where(self.closed, UNUSED, -SCALE * np.log(self.sizes + mass))
        if temperature != self._heated[0]:
            self._heated = temperature, (self.noise * np.float32(temperature)).astype(np.int16)
        noise = self._heated[1]
        seeds = self.rng.integers(2**63, size=self.grid, dtype=np.uint64)
        finished = np.zeros(self.grid[1] + 1, np.int64)
        shared = self.docs, self.words, self.topics, self.cells, self.batch, topic_logs, noise, seeds, LOGS, finished

        def work(thread: int) -> np.ndarray:
            sizes = np.zeros(self.width, np.int64)
            kernels.sweep(*shared, sizes)
            return sizes[: self.n_topics]

        self.sizes = np.sum(in_parallel(work, min(thread_count(), *self.grid)), axis=0)

    def histograms(self) -> list[np.ndarray]:
        """For documents and for words: `[k, n]` is how many of them have n tokens of topic k."""

        def work(side: int) -> np.ndarray:
            tokens = np.zeros((self.n_topics, LARGEST_COUNT + 1), np.int64)
            kernels.histogram(self.sides[side], self.topics, tokens)
            used = np.flatnonzero(tokens.any(axis=0))[-1] + 1
            return tokens[:, :used] / np.maximum(np.arange(used), 1)

        return in_parallel(work, 2)

    @property
    def word_counts(self) -> np.ndarray:
        """Words x topics (n_kw), as a view."""
        return self.words.counts.reshape(-1, self.width)[:, : self.n_topics]


def tables(histogram: np.ndarray, prior: np.ndarray | float) -> np.ndarray:
    """For each topic, Σ prior·(ψ(n + prior) − ψ(prior)): the expected number of draws that came from the prior."""
    weight = np.reshape(prior, (-1, 1))
    steps = weight / (weight + np.arange(histogram.shape[1] - 1))
    return np.sum(histogram[:, 1:] * np.cumsum(steps, axis=1), axis=1)


def exposure(totals: np.ndarray, mass: float) -> float:
    """Σ ψ(total + mass) − ψ(mass): the denominator of Minka's fixed point for a Dirichlet prior."""
    values, repeats = np.unique(totals, return_counts=True)
    return float(repeats @ (digamma(values + mass) - digamma(mass)))


def evidence(histogram: np.ndarray, prior: np.ndarray | float, totals: np.ndarray, mass: float) -> float:
    """The log probability of counts under a Dirichlet prior of total `mass`, given each group's total."""
    weight = np.reshape(prior, (-1, 1))
    rising = np.cumsum(np.log(weight + np.arange(histogram.shape[1] - 1)), axis=1)
    values, repeats = np.unique(totals, return_counts=True)
    return float(np.sum(histogram[:, 1:] * rising) - repeats @ (gammaln(values + mass) - gammaln(mass)))
