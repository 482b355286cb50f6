"""Latent semantic indexing."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import scipy.sparse as sp

from topicexplorer.models.base import TopicModel, check_size
from topicexplorer.models.linear import inverse_frequencies, one_thread, projected, truncated_svd, weighted
from topicexplorer.progress import Progress


@dataclass(eq=False, repr=False)
class LSI(TopicModel):
    """gensim's truncated SVD of the tf-idf matrix. Topics are orthogonal unit vectors, the strongest first."""

    signed: ClassVar = True
    probabilistic: ClassVar = False
    topic_axes: ClassVar = {"components_": (0,), "singular_values_": (0,)}

    def _fit(self, counts: sp.csr_matrix, rng: np.random.Generator, progress: Progress, **inputs: Any) -> None:
        check_size(counts, self.n_components)
        self.idf_ = inverse_frequencies(counts)
        with one_thread():
            found = truncated_svd(weighted(counts, self.idf_), self.n_components, rng, progress)
        self.components_, self.singular_values_ = found

    def _transform(self, counts: sp.csr_matrix, **inputs: Any) -> np.ndarray:
        return projected(weighted(counts, self.idf_), self.components_)
