"""Focused topics: latent IBP compound Dirichlet allocation."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import scipy.sparse as sp
from scipy.special import betaln

from topicexplorer.compute import over_rows
from topicexplorer.models import ibp_kernels as kernels
from topicexplorer.models.base import MAX_TOPICS, TopicModel, setting
from topicexplorer.models.fold_in import normalised, sharpened, topic_tokens
from topicexplorer.models.hdp import HDP, SMALLEST_TOPIC
from topicexplorer.models.ibp_sampler import MaskedSampler
from topicexplorer.models.simd import padded
from topicexplorer.progress import Progress, part

SPARE_SLOTS = 2
TILT = 0.25
LEARN_EVERY = 3


@dataclass(eq=False, repr=False)
class IBPTopics(TopicModel):
    """Topics under two Indian buffet process masks: which topics a document may use, and which words a topic may.

    The model is that of Archambeau, Lakshminarayanan and Bouchard, with power laws in both masks, truncated to a fixed
    number of slots. The sampler (see `ibp_sampler`) is ours, not the paper's. It starts topics only slowly, so it
    begins from an HDP fit, which therefore all but decides their number, plus a few empty slots. Slots that end with no
    real weight are dropped.

    `transform` gives shares only to the topics that a document more likely than not uses; the others get exactly 0.

    Learns `components_` (φ, topics x words), `topic_odds_` (π / (1 − π), where π is the chance that a topic is open to
    a document), `doc_topic_prior_` (α), `topic_word_prior_` (β) and `open_topics_` (the mean number open to one).
    """

    n_components: int = setting(10, "The number of topics to start from.", low=1, high=MAX_TOPICS)
    max_components: int = setting(80, "The most topics that it may find.", low=2, high=MAX_TOPICS)
    max_iter: int = setting(40, "The number of sweeps with the masks on.", low=5, high=100_000)

    chooses_k: ClassVar = True
    topic_axes: ClassVar = {"components_": (0,), "topic_odds_": (0,)}

    def _chain(self, counts: sp.csr_matrix, rng: np.random.Generator, progress: Progress) -> MaskedSampler:
        start = HDP(self.n_components, max_components=self.max_components, random_state=int(rng.integers(2**31)))
        shares = start.fit_transform(counts, progress=progress)
        spare = 0, min(SPARE_SLOTS, self.max_components - shares.shape[1])
        return MaskedSampler(counts, np.pad(shares, ((0, 0), spare)), np.pad(start.components_, (spare, (0, 0))), rng)

    def _fit(self, counts: sp.csr_matrix, rng: np.random.Generator, progress: Progress, **inputs: Any) -> None:
        chain = self._chain(counts[np.diff(counts.indptr) > 0], rng, part(progress, 0, 0.5))
        weights, sizes, odds = np.zeros_like(chain.words.counts), np.zeros(chain.slots), []
        for sweep in range(self.max_iter):
            progress(0.5 + 0.5 * sweep / self.max_iter, lambda: chain.words.counts.T[chain.sizes > 0])
            chain.sweep(learn=sweep % LEARN_EVERY == 0)
            # The start has already settled, so no draw is thrown away.
            chain.add_word_weights(weights)
            sizes += chain.sizes[: chain.slots]
            odds.append(chain.topic_odds)
        sizes /= len(odds)
        weighty = sizes >= min(max(SMALLEST_TOPIC * sizes.sum(), 5), sizes.max())
        kept = np.argsort(-sizes, kind="stable")[: weighty.sum()]
        self.components_ = normalised(sharpened(normalised(weights.T[kept]) * sizes[kept, None], TILT))
        self.topic_odds_ = np.median(odds, axis=0)[kept]
        self.doc_topic_prior_, self.topic_word_prior_ = chain.alpha, chain.beta
        self.open_topics_ = float(chain.doc_masks.mean())

    def _transform(self, counts: sp.csr_matrix, **inputs: Any) -> np.ndarray:
        alpha, k = np.float32(self.doc_topic_prior_), len(self.components_)
        chances = self.topic_odds_ / (1 + self.topic_odds_)
        tokens = padded(topic_tokens(counts, self.components_, alpha * chances))
        word_topic, repeats = padded(self.components_.T), np.ceil(counts.data).astype(np.int32)
        lengths = np.diff(np.append(0, np.cumsum(repeats))[counts.indptr])
        # The mean of u^α: the longer a document, the less likely that an unused topic was open to it.
        mass, sizes = alpha * self.open_topics_, np.maximum(lengths, 1)
        damping = np.exp(betaln(mass + alpha, sizes) - betaln(mass, sizes))

        def work(first: int, last: int) -> None:
            starts, odds = counts.indptr[first : last + 1], padded(np.outer(damping[first:last], self.topic_odds_))
            kernels.infer(starts, counts.indices, repeats, word_topic, odds, alpha, tokens[first:last])

        over_rows(work, counts.indptr)
        tokens[lengths == 0, :k] = chances
        return tokens[:, :k] / tokens.sum(axis=1, keepdims=True)
