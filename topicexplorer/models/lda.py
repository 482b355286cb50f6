"""Latent Dirichlet allocation."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import scipy.sparse as sp

from topicexplorer.models.base import TopicModel, setting
from topicexplorer.models.fold_in import fold_in, normalised
from topicexplorer.models.gibbs import Sampler, exposure, tables
from topicexplorer.progress import Progress


@dataclass(eq=False, repr=False)
class LDA(TopicModel):
    """LDA by collapsed Gibbs sampling, with learned priors."""

    max_iter: int = setting(200, "The most sweeps over the collection.", low=10, high=100_000)

    topic_axes: ClassVar = {"components_": (0,), "doc_topic_prior_": (0,)}

    def _fit(self, counts: sp.csr_matrix, rng: np.random.Generator, progress: Progress, **inputs: Any) -> None:
        chain = Sampler(counts, np.full(self.n_components, 0.1), 0.05, rng)
        total = np.zeros(chain.word_counts.shape, np.float32)
        samples = 0
        for sweep in range(self.max_iter):
            chain.sweep()
            if sweep % 8 == 7:
                docs, words = chain.histograms()
                alpha = tables(docs, chain.alpha) / exposure(chain.lengths, chain.alpha.sum())
                beta = tables(words, chain.beta).sum() / exposure(chain.sizes, chain.n_words * chain.beta)
                chain.set_priors(np.maximum(alpha, 1e-4), beta / chain.n_words)
            if sweep >= 0.75 * self.max_iter and sweep % 2:
                total += chain.word_counts
                samples += 1
            progress(sweep / self.max_iter, lambda: chain.word_counts.T)
        self.components_ = normalised(total.T / samples + chain.beta)
        self.doc_topic_prior_ = chain.alpha

    def _transform(self, counts: sp.csr_matrix, **inputs: Any) -> np.ndarray:
        return fold_in(counts, self.components_, self.doc_topic_prior_)
