"""Runs the Gibbs sampler to convergence, learning the priors on the way, and averages what it then draws.

Plain Gibbs sampling mixes slowly because a word's repeats in a document hold each other in place. A little heat
and a stronger word prior loosen that hold, and reach in about 150 sweeps what takes it 1,000.
"""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from topicexplorer.compute import in_parallel
from topicexplorer.models import gibbs_kernels as kernels
from topicexplorer.models.gibbs import SMALLEST_ALPHA, Sampler, evidence, exposure, tables
from topicexplorer.models.moves import Moves
from topicexplorer.progress import Progress

SEARCH_HEAT, DRAW_HEAT = 1.13, 1.07
LOOSENING, LOOSEST = 0.11, 0.15
"""While sampling, the word prior weighs about this share of an average topic's tokens, up to this much a word."""
CONTRAST = 1.25, 1.4
"""While sampling, α is raised to a power in this range (higher for few topics), so general words gather sooner in
a few topics and leave the rest."""
MOST_ALPHA = 0.15
"""Σα stays below this share of a document's length. Before topics have formed, the best-fitting α is one so large
that every document has the same mix, and from there they never would."""
BLURRED_HEAT, FLATTENING = 0.95, 0.5
"""While α presses on that limit the topics are too faint for heat, and contrast would let one swallow the rest."""
STRIDE = 8
"""Sweeps between updates of the priors."""
EXCHANGES = 24, 48, 96, 144
"""After these sweeps, topics are split and merged, for as long as that finds something to do."""
THINNING = 2
SETTLED = 0.06
FEWEST_SWEEPS = 88, 192
CHEAP_DRAWS = 5e7
"""A small collection is swept until it has had this many draws, since that takes no time."""


@dataclass
class Estimate:
    """Mean counts (n_kw, topics x words) and the learned priors."""

    word_counts: np.ndarray
    alpha: np.ndarray
    beta: float


class Chain:
    """`beta` fixes the word prior; None learns it."""

    def __init__(self, counts: sp.csr_matrix, n_topics: int, rng: np.random.Generator, beta: float | None = None):
        self.fixed_beta = beta
        loose = min(LOOSENING * float(counts.data.sum()) / (n_topics * counts.shape[1]), LOOSEST)
        self.beta = self.loose_beta = beta or loose
        self.alpha = np.full(n_topics, min(0.1, 5 / n_topics))
        self.sampler = Sampler(counts, self.alpha, self.beta, rng)
        self.most_alpha = MOST_ALPHA * (float(np.mean(self.sampler.lengths[self.sampler.lengths > 0])) + 2)
        self.sweeps, self.blurred = 0, False

    def preview(self) -> np.ndarray:
        return self.sampler.word_counts.T

    def learn_priors(self) -> float:
        """Minka's fixed point. Returns the spread: distinct (document, topic) and (word, topic) pairs a token."""
        sampler = self.sampler
        docs, words = sampler.histograms()
        for _ in range(3):
            alpha = tables(docs, self.alpha) / exposure(sampler.lengths, self.alpha.sum())
            self.blurred = alpha.sum() > self.most_alpha
            self.alpha = np.maximum(alpha * min(1, self.most_alpha / alpha.sum()), SMALLEST_ALPHA)
            mass = tables(words, self.beta).sum() / exposure(sampler.sizes, sampler.n_words * self.beta)
            self.beta = self.fixed_beta or float(np.clip(mass / sampler.n_words, 1e-4, 1e3))
        power = FLATTENING if self.blurred else np.clip(1.15 + 4 / len(self.alpha), *CONTRAST)
        contrasted = self.alpha**power * (self.alpha.sum() / np.sum(self.alpha**power))
        sampler.set_priors(np.maximum(contrasted, SMALLEST_ALPHA), self.loose_beta**0.8 * self.beta**0.2)
        return float(docs.sum() + words.sum()) / len(sampler.topics)

    def moves(self, credit: float = 1) -> Moves:
        return Moves(self.sampler, self.alpha, self.beta, credit)

    def search(self, most: int, progress: Progress, exchanging: bool = True) -> None:
        """Sweep until the spread fell by less than `SETTLED` over the last third of the sweeps."""
        fewest = min(np.clip(CHEAP_DRAWS / len(self.sampler.topics), *FEWEST_SWEEPS), most)
        spreads: list[float] = []
        for sweep in range(1, most + 1):
            self.sampler.sweep(BLURRED_HEAT if self.blurred else SEARCH_HEAT)
            self.sweeps += 1
            progress(sweep / min(max(fewest, 112, sweep + STRIDE), most), self.preview)
            if sweep % STRIDE == 0:
                spreads.append(self.learn_priors())
                if sweep >= fewest and spreads[max(2 * len(spreads) // 3 - 1, 0)] < (1 + SETTLED) * spreads[-1]:
                    return
                if exchanging and sweep in EXCHANGES and sweep + STRIDE <= most:
                    exchanging = bool(self.moves().exchange()) or sweep < fewest / 2

    def estimate(self, sweeps: int, progress: Progress) -> Estimate:
        """Average the counts of every other sweep."""
        total = np.zeros((self.sampler.n_words, self.sampler.width), np.float32)
        counts = self.sampler.words.counts.reshape(total.shape)
        halves = np.array_split(total, 2), np.array_split(counts, 2)
        for left in range(sweeps - 1, -1, -1):
            self.sampler.sweep(BLURRED_HEAT if self.blurred else DRAW_HEAT)
            self.sweeps += 1
            progress(1 - left / sweeps, self.preview)
            if left % THINNING == 0:
                in_parallel(lambda half: kernels.accumulate(halves[0][half], halves[1][half]), 2)
            if left % (2 * STRIDE) == 0:
                self.learn_priors()
        total /= -(-sweeps // THINNING)
        return Estimate(total[:, : len(self.alpha)].T, self.alpha, self.beta)

    def log_probability(self) -> float:
        """Of the words and their present topics, under the learned priors."""
        sampler = self.sampler
        docs, words = sampler.histograms()
        of_words = evidence(words, self.beta, sampler.sizes, sampler.n_words * self.beta)
        return of_words + evidence(docs, self.alpha, sampler.lengths, self.alpha.sum())
