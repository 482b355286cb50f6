"""Where the EM and variational models begin."""

import warnings

import numpy as np
import scipy.sparse as sp
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from topicexplorer.models.chain import Chain
from topicexplorer.models.lda import LDA
from topicexplorer.models.linear import inverse_frequencies, one_thread, weighted
from topicexplorer.progress import Progress, part

START_DRAWS = 6e6
"""A small collection may have more sweeps than asked for, up to this many draws in all, since they take no time."""
SWEEPS_A_TOPIC, MOST_SWEEPS = 24, 200


def first_guess(counts: sp.csr_matrix, n_topics: int, sweeps: int, rng: np.random.Generator, progress: Progress) -> LDA:
    """A short run of LDA's sampler, which escapes the poor optima that EM settles in from a random start."""
    chain, cheap = Chain(counts, n_topics, rng), int(START_DRAWS / counts.data.sum())
    chain.search(max(sweeps, min(cheap, SWEEPS_A_TOPIC * n_topics, MOST_SWEEPS)), part(progress, 0, 0.7))
    return LDA(n_topics).finish(chain, part(progress, 0.7, 1))


def clusters(counts: sp.csr_matrix, n_topics: int, rng: np.random.Generator) -> np.ndarray:
    """Documents x topics, with a single 1 a row: k-means on the directions of a rough SVD of tf-idf."""
    from sklearn.cluster import KMeans

    seed = int(rng.integers(2**31))
    with one_thread(), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Copies of a document may leave a cluster empty.
        matrix = weighted(counts, inverse_frequencies(counts))
        vectors, values, _ = randomized_svd(matrix, n_topics, n_iter=4, random_state=seed)
        labels = KMeans(n_topics, max_iter=30, random_state=seed).fit_predict(normalize(vectors * values))
    return np.asarray(np.eye(n_topics, dtype=np.float32)[labels])
