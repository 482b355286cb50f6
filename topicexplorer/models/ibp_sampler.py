"""A Gibbs sampler for topics under Indian buffet masks, with a fixed number of slots.

Document d may use topic k if B_dk = 1, which has chance π_k, and topic k may use word v if C_kv = 1, which has chance
ρ_v. Then θ_d ~ Dirichlet(αB_d) and φ_k ~ Dirichlet(βC_k), both integrated out. Given u_d ~ Beta(αΣB_d, N_d) and
t_k ~ Beta(βΣC_k, n_k), the masks' entries are independent, so a token's topic is drawn with both masks summed out.

Documents and words are cut into blocks, and threads work on cells that share neither. They see each other's changes to
n_k one round late. A small collection is one cell, and there the chain is exact.
"""

from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
import scipy.sparse as sp
from scipy.special import expit, gammaln, logit

from topicexplorer.compute import in_parallel, over_rows
from topicexplorer.models import ibp_kernels as kernels
from topicexplorer.models.ibp_kernels import Side
from topicexplorer.models.simd import padded

TOKENS_A_CELL = 5000
MOST_BLOCKS = 8
PROPOSALS = 6


class Buffet:
    """A three-parameter IBP's law for a column's chance x of being on, cut off below ε and put on a grid.

    Its density in logit x is x^−σ (1 − x)^(c + σ). Each of `shapes`, (ε, σ, c), is equally likely beforehand.
    """

    def __init__(self, points: int, shapes: list[tuple[float, float, float]]) -> None:
        floor, discount, strength = np.array(shapes).T[:, :, None]
        self.logits = np.linspace(logit(floor.min()), logit(0.999), points)
        chances = expit(self.logits)
        laws = chances**-discount * (1 - chances) ** (strength + discount) * (self.logits > logit(floor) - 1e-9)
        self.laws = laws / laws.sum(axis=1, keepdims=True)

    def draw(self, sums: np.ndarray, rows: int, rng: np.random.Generator) -> np.ndarray:
        """Each column's odds, given that it is on in `sums` of `rows` rows, after drawing a shape."""
        repeats = np.bincount(sums)
        values = np.flatnonzero(repeats)
        logs = np.outer(values, self.logits) - rows * np.logaddexp(0, self.logits)
        likelihood = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -300))
        evidence = np.einsum("m,ms->s", repeats[values], np.log(np.einsum("mg,sg->ms", likelihood, self.laws)))
        ends = np.cumsum(likelihood * self.laws[np.argmax(evidence + rng.gumbel(size=len(evidence)))], axis=1)
        # Each distinct sum's cumulative law is lifted by its rank, so that one search serves all columns.
        ends = ends / ends[:, -1:] + np.arange(len(values))[:, None]
        ranks = (np.cumsum(repeats > 0) - 1)[sums]
        points = np.searchsorted(ends.ravel(), ranks + rng.random(len(sums)), "right") % len(self.logits)
        return np.exp(self.logits)[points]


@dataclass(frozen=True)
class Priors:
    """The laws of π and of ρ, and the equally likely values of α and of β."""

    topics: Buffet
    words: Buffet
    alphas: np.ndarray
    betas: np.ndarray


PRIORS = Priors(
    Buffet(512, list(product([1e-3], [0, 0.25, 0.5], [0.5, 1, 2, 4, 8]))),
    Buffet(64, list(product([0.002, 0.005, 0.01, 0.02, 0.05], [0, 0.25, 0.5, 0.75], [0.5, 1, 2, 4]))),
    np.geomspace(0.01, 10, 91),
    np.geomspace(0.01, 10, 91),
)


def _log_beta(a: np.ndarray, b: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The logarithm of a draw from Beta(a, b), which itself underflows when a is small."""
    first = np.log(rng.standard_gamma(a + 1)) - rng.standard_exponential(len(a)) / a
    return first - np.logaddexp(first, np.log(rng.standard_gamma(b) + 1e-300))


def _blocks(weights: np.ndarray, count: int) -> np.ndarray:
    """Deal rows into consecutive blocks of about equal weight."""
    return np.minimum((np.cumsum(weights) - weights) * count // weights.sum(), count - 1).astype(np.uint8)


class MaskedSampler:
    """One chain, started from another model's `shares` (documents x slots) and `topics` (slots x words).

    Every document must have a token. A slot whose shares are all 0 starts empty.
    """

    def __init__(
        self,
        counts: sp.csr_matrix,
        shares: np.ndarray,
        topics: np.ndarray,
        rng: np.random.Generator,
        priors: Priors = PRIORS,
    ) -> None:
        self.rng, self.priors, self.slots = rng, priors, len(topics)
        self.alpha, self.beta = (float(values[len(values) // 2]) for values in (priors.alphas, priors.betas))
        repeats = np.ceil(counts.data).astype(np.int64)
        self.lengths = np.add.reduceat(repeats, counts.indptr[:-1])
        self.blocks = int(np.clip(np.sqrt(repeats.sum() / TOKENS_A_CELL) // 2 * 2, 1, MOST_BLOCKS))
        docs = np.repeat(np.arange(counts.shape[0], dtype=np.uint32), self.lengths)
        words = np.repeat(counts.indices.astype(np.uint32), repeats)
        word_blocks = _blocks(np.bincount(words), self.blocks)
        cells = _blocks(self.lengths, self.blocks)[docs] * np.uint8(self.blocks) + word_blocks[words]
        order = np.argsort(cells, kind="stable")
        self.cells = np.append(0, np.cumsum(np.bincount(cells, minlength=self.blocks**2)))
        self.docs, self.words = self._side(docs[order], counts.shape[0]), self._side(words[order], counts.shape[1])
        self.topics = np.empty(len(order), np.uint16)
        kernels.first_topics(self.docs, self.words, padded(shares), padded(topics.T), self.topics, self._seed())
        self.sizes = np.bincount(self.topics, minlength=self.docs.counts.shape[1])
        self._draw_masks()  # With odds of 0, the masks are on just where there are tokens.
        self._draw_chances()

    def _side(self, rows: np.ndarray, n_rows: int) -> Side:
        counts = padded(np.broadcast_to(np.float32(0), (n_rows, self.slots)))
        return Side(rows, counts, np.zeros(n_rows, np.float32), np.zeros(counts.shape[1], np.float32), np.float32(0))

    def _seed(self) -> np.uint32:
        return self.rng.integers(2**32, dtype=np.uint32)

    def sweep(self, learn: bool = True) -> None:
        """Redraw everything once; α and β only if `learn`."""
        self._draw_tokens(self._draw_auxiliaries())
        self._draw_masks()
        if learn:
            sizes = self.sizes[: self.slots]
            self.alpha = self._draw_prior(self.docs, self.priors.alphas, self.alpha, self.doc_masks, self.lengths)
            self.beta = self._draw_prior(
                self.words, self.priors.betas, self.beta, self.topic_masks[sizes > 0], sizes[sizes > 0]
            )
        self._draw_chances()

    def _draw_auxiliaries(self) -> tuple[np.ndarray, np.ndarray]:
        """Draw u and t, and set the sides' odds from them. Returns the two forms of each topic's third factor."""
        self.docs = self.docs._replace(prior=np.float32(self.alpha))
        self.words = self.words._replace(prior=np.float32(self.beta))
        log_u = _log_beta(self.alpha * self.doc_masks, self.lengths, self.rng)
        log_t = _log_beta(
            self.beta * np.maximum(self.topic_masks, 1), np.maximum(self.sizes[: self.slots], 1), self.rng
        )
        self.docs.row_odds[:], self.docs.topic_odds[: self.slots] = np.exp(self.alpha * log_u), self.topic_odds
        damping = np.exp(self.beta * log_t) * (self.topic_masks > 0)
        self.words.row_odds[:], self.words.topic_odds[: self.slots] = self.word_odds, damping
        values, repeats = np.unique(self.words.row_odds, return_counts=True)
        odds = np.outer(damping, values)
        open_words = (odds / (1 + odds) * repeats).sum(axis=1)
        occupied, vacant = padded(np.array([-np.expm1(log_t), (damping > 0) / (self.beta * open_words + 1e-30)]))
        return occupied, vacant

    def _draw_tokens(self, scales: tuple[np.ndarray, np.ndarray]) -> None:
        seed = self._seed()

        def work(shift: int, block: int) -> np.ndarray:
            cell, sizes = block * self.blocks + (block + shift) % self.blocks, self.sizes.astype(np.int32)
            kernels.redraw(self.docs, self.words, self.topics, self.cells[cell : cell + 2], sizes, scales, seed)
            return sizes - self.sizes

        for shift in range(self.blocks):
            self.sizes += np.sum(in_parallel(partial(work, shift), self.blocks), axis=0)

    def _draw_mask(self, side: Side) -> tuple[np.ndarray, np.ndarray]:
        row_sums, seed = np.empty(len(side.counts), np.int32), self._seed()
        parts = over_rows(lambda first, last: kernels.draw_mask(side, first, last, row_sums, seed), _starts(side), 8)
        return row_sums, np.sum(parts, axis=0)[: self.slots]

    def _draw_masks(self) -> None:
        """Set the masks' sums: topics a document, documents a topic, topics a word and words a topic."""
        self.doc_masks, self.topic_users = self._draw_mask(self.docs)
        odds = self.words.topic_odds.copy()
        odds[: self.slots][self.sizes[: self.slots] == 0] = 1  # An empty slot's words come from the prior.
        self.word_users, self.topic_masks = self._draw_mask(self.words._replace(topic_odds=odds))

    def _draw_chances(self) -> None:
        self.topic_odds = self.priors.topics.draw(self.topic_users, len(self.lengths), self.rng)
        self.word_odds = self.priors.words.draw(self.word_users, self.slots, self.rng)

    def _draw_prior(self, side: Side, values: np.ndarray, now: float, masks: np.ndarray, totals: np.ndarray) -> float:
        """Metropolis steps along `values`, for Dirichlets over `masks` entries that gave `totals` tokens."""
        repeats = np.bincount(side.counts[side.counts > 0].astype(np.int32))
        counts = np.flatnonzero(repeats)

        def log_probability(prior: float) -> float:
            entries = (repeats[counts] * (gammaln(counts + prior) - gammaln(prior))).sum()
            return float(entries + (gammaln(prior * masks) - gammaln(prior * masks + totals)).sum())

        place, best = int(np.searchsorted(values, now)), log_probability(now)
        for jump in self.rng.choice([-3, -1, 1, 3], PROPOSALS):
            if 0 <= place + jump < len(values):
                proposed = log_probability(values[place + jump])
                if proposed - best > -self.rng.standard_exponential():
                    place, best = place + jump, proposed
        return float(values[place])

    def add_word_weights(self, total: np.ndarray) -> None:
        """Add this draw's unnormalised φ to `total`, which is shaped like the words' counts."""
        over_rows(lambda first, last: kernels.add_weights(self.words, first, last, total), _starts(self.words), 8)


def _starts(side: Side) -> np.ndarray:
    """Where each row starts, in vectors: a vector here costs about what a token does elsewhere."""
    return np.arange(len(side.counts) + 1) * (side.counts.shape[1] // 16)
