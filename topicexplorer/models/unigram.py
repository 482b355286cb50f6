"""The unigram model: the baseline."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import scipy.sparse as sp

from topicexplorer.models.base import TopicModel, setting
from topicexplorer.models.fold_in import normalised
from topicexplorer.progress import Progress


@dataclass(eq=False, repr=False)
class Unigram(TopicModel):
    """Every word of every document comes from one distribution, however many topics are asked for."""

    topic_word_prior: float = setting(
        0.1, "A count added to every word, so that none is impossible.", low=0.0, high=100
    )

    chooses_k: ClassVar = True

    def _fit(self, counts: sp.csr_matrix, rng: np.random.Generator, progress: Progress, **inputs: Any) -> None:
        frequencies = np.bincount(counts.indices, counts.data, counts.shape[1])
        self.components_ = normalised(frequencies[None] + self.topic_word_prior)
        progress(1, lambda: self.components_)

    def _transform(self, counts: sp.csr_matrix, **inputs: Any) -> np.ndarray:
        return np.ones((counts.shape[0], 1), np.float32)
