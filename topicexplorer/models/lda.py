"""Latent Dirichlet allocation."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse as sp

from topicexplorer.models.base import TopicModel, check_size, setting
from topicexplorer.models.chain import Chain
from topicexplorer.models.fold_in import fold_in, normalised, sharpened
from topicexplorer.progress import Progress, part

FEW_TOKENS = 20_000
MOST_CHAINS = 4
SEARCHING = 0.6


@dataclass(eq=False, repr=False)
class LDA(TopicModel):
    """LDA by collapsed Gibbs sampling, with learned priors. It stops when the topics have settled.

    Learns `components_` (φ, topics x words), `doc_topic_prior_` (α, one weight a topic), `topic_word_prior_` (β)
    and `n_iter_`. `transform` gives the share of each document's tokens that each topic explains.
    """

    max_iter: int = setting(1000, "The most sweeps over the collection.", low=10, high=100_000)
    topic_word_prior: float | None = setting(
        None,
        "How evenly a topic spreads over words. Larger gives broader topics. Blank learns it.",
        low=1e-4,
        high=10.0,
    )

    topic_axes: ClassVar = {"components_": (0,), "doc_topic_prior_": (0,)}

    def _fit(self, counts: sp.csr_matrix, rng: np.random.Generator, progress: Progress, **inputs: Any) -> None:
        check_size(counts, self.n_components)
        # Luck matters most in a small collection, where it also costs least to try again.
        tries = int(np.clip(FEW_TOKENS // counts.data.sum(), 1, MOST_CHAINS))
        chains = [Chain(counts, self.n_components, rng, self.topic_word_prior) for _ in range(tries)]
        for done, chain in enumerate(chains):
            span = SEARCHING * done / tries, SEARCHING * (done + 1) / tries
            chain.search(min(int(SEARCHING * self.max_iter), self.max_iter // tries), part(progress, *span))
        self.finish(max(chains, key=Chain.log_probability) if tries > 1 else chains[0], part(progress, SEARCHING, 1))

    def finish(self, chain: Chain, progress: Progress) -> Self:
        """Take the topics from the next draws of a chain that has searched."""
        estimate = chain.estimate(max(chain.sweeps // 2, 1), progress)
        # Heat spreads a common word over all topics, which shows most where they are few.
        counts = sharpened(estimate.word_counts, min(3.5 / self.n_components, 0.2))
        self.components_ = normalised(counts + np.float32(estimate.beta))
        self.doc_topic_prior_, self.topic_word_prior_, self.n_iter_ = estimate.alpha, estimate.beta, chain.sweeps
        return self

    def _transform(self, counts: sp.csr_matrix, **inputs: Any) -> np.ndarray:
        return fold_in(counts, self.components_, self.doc_topic_prior_)
