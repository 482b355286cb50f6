"""Topics as clusters of sentence vectors."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import scipy.sparse as sp
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.cluster import KMeans
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from topicexplorer.compute import in_parallel
from topicexplorer.errors import UserError
from topicexplorer.models.base import TopicModel
from topicexplorer.models.fold_in import normalised
from topicexplorer.models.manifold import PACKED, fuzzy_graph, umap
from topicexplorer.models.nearest import distinct_rows, membership, unit_rows
from topicexplorer.progress import Progress, part

DIMENSIONS = 5
NEIGHBOURS = 30
MOST_CLUSTERED = 30_000
"""A larger collection is clustered by a sample of this many distinct documents, and the regression labels the rest."""
STARTS = 4
HEAD_STEPS = 15
HEAD_PENALTY = 1.0
OWN_WEIGHT = 0.6
"""How much of a document's training target is its own cluster. The rest is its neighbours' clusters."""
SPREADS = 3.0
"""A misfit is this many standard deviations less like its topic than a typical member is."""
ROWS_A_BLOCK = 2048


@dataclass(eq=False, repr=False)
class Semantic(TopicModel):
    """Groups documents by meaning. `fit`, `transform` and `misfits` take `embeddings=`, documents x dimensions.

    UMAP brings the distinct sentence vectors, centred, down to five dimensions, where k-means cuts them into exactly K
    clusters (on a sample, past 30,000). A softmax regression on the full vectors then learns each document's cluster,
    blended with those of its neighbours. It gives every share, so old and new documents are labelled alike and no
    document's vector is kept. A topic's words are those of the documents that it leads, each weighted by its share. The
    model predicts no words, so it has no perplexity.

    `weights_` (topics x dimensions) and `biases_` are the regression. `centres_` are the topics' mean directions, and a
    document whose cosine with its leading topic's centre is under `least_similarity_` is a misfit.
    """

    probabilistic: ClassVar = False
    needs_embeddings: ClassVar = True
    topic_axes: ClassVar = {"components_": (0,), "weights_": (0,), "biases_": (0,), "centres_": (0,)}

    def _fit(self, counts: sp.csr_matrix, rng: np.random.Generator, progress: Progress, **inputs: Any) -> None:
        vectors = _vectors(inputs, counts.shape[0])
        # Documents with no words would form a topic that has nothing to show.
        usable = vectors.any(axis=1) & (np.diff(counts.indptr) > 0)
        points, copies = distinct_rows(vectors[usable])
        if len(points) < self.n_components:
            raise UserError(
                f"You asked for {self.n_components:,} topics, but only {len(points):,} different documents have words. "
                "Ask for fewer topics, or add documents."
            )
        progress(0)
        # An answer given a hundred times matters more than one given once, but must not crowd out the rest.
        importance = np.sqrt(np.bincount(copies), dtype=np.float32)
        sample = np.argsort(rng.exponential(size=len(points)) / importance)[:MOST_CLUSTERED]
        clusters = self._learn(points[sample], importance[sample], rng, progress)
        shares = self._shares(points)
        leading = shares.argmax(axis=1)
        leading[sample] = clusters
        # A document's small shares are left out, or a large topic's words would swamp a small neighbour's.
        leads = membership(leading, self.n_components).multiply(shares.T).tocsc()[:, copies]
        words = (leads @ counts[usable]).toarray()
        # Nothing here soaks up general words, as LDA's broad topics do, so words that all clusters use are played down.
        words *= np.sqrt(words / (words.sum(axis=0) + 1))
        self.components_ = normalised(words + 0.01 * words.mean(axis=1, keepdims=True))

    def _learn(
        self, points: np.ndarray, importance: np.ndarray, rng: np.random.Generator, progress: Progress
    ) -> np.ndarray:
        """Learn everything but the words. Returns each point's cluster."""
        with threadpool_limits(1):
            targets = _clusters(points, importance, self.n_components, rng, part(progress, 0, 0.75))
            self.weights_, self.biases_ = _regression(points, importance, targets, part(progress, 0.75, 1))
        clusters = targets.argmax(axis=1)
        sums = membership(clusters, self.n_components) @ (points * importance[:, None])
        self.centres_ = unit_rows(sums)
        self.least_similarity_ = _least_similarity(points, sums[clusters] - points)
        return clusters

    def _shares(self, vectors: np.ndarray) -> np.ndarray:
        # In float64, BLAS's rounding, which varies with a row's place in the matrix, all but never reaches a float32.
        shares = np.empty((len(vectors), len(self.biases_)), np.float32)
        for first in range(0, len(vectors), ROWS_A_BLOCK):
            block = slice(first, first + ROWS_A_BLOCK)
            shares[block] = softmax(vectors[block].astype(float) @ self.weights_.T + self.biases_, axis=1)
        return shares

    def _transform(self, counts: sp.csr_matrix, **inputs: Any) -> np.ndarray:
        return self._shares(_vectors(inputs, counts.shape[0], self.weights_.shape[1]))

    def misfits(self, X: Any, **inputs: Any) -> np.ndarray:
        check_is_fitted(self, "components_")
        vectors = _vectors(inputs, X.shape[0], self.weights_.shape[1])
        similarity = np.einsum("ij,ij->i", vectors, self.centres_[self._shares(vectors).argmax(axis=1)])
        return (similarity < self.least_similarity_) | ~vectors.any(axis=1)


def _vectors(inputs: dict[str, Any], documents: int, dimensions: int | None = None) -> np.ndarray:
    if inputs.get("embeddings") is None:
        raise UserError("The semantic model needs the texts' vectors. Pass embeddings=load_encoder().embed(texts).")
    vectors = np.asarray(inputs["embeddings"], np.float32)
    if vectors.ndim != 2 or len(vectors) != documents or not vectors.size:
        raise UserError(f"The embeddings have shape {vectors.shape}. Give one row for each of {documents:,} documents.")
    if dimensions not in (None, vectors.shape[1]):
        raise UserError(
            f"The embeddings have {vectors.shape[1]} dimensions, but the model was fitted on {dimensions}. "
            "Use the encoder that it was fitted with."
        )
    if broken := np.count_nonzero(~np.isfinite(vectors).all(axis=1)):
        raise UserError(f"{broken:,} of the embeddings hold NaN or infinity. Compute them again.")
    return unit_rows(vectors)


def _clusters(
    points: np.ndarray, importance: np.ndarray, k: int, rng: np.random.Generator, progress: Progress
) -> np.ndarray:
    """Points x clusters: rows that sum to 1, with most on the point's own cluster."""
    if k == 1:
        return np.ones((len(points), 1), np.float32)
    centred = unit_rows(points - points.mean(axis=0))
    # Neighbourhoods larger than the clusters would blur them together.
    graph = fuzzy_graph(centred, int(np.clip(0.8 * len(points) / k, 3, NEIGHBOURS)), rng)
    reduced = umap(centred, graph, DIMENSIONS, PACKED, rng, part(progress, 0.4, 0.9))
    seeds = rng.integers(2**31, size=STARTS)

    def attempt(start: int) -> KMeans:
        with threadpool_limits(1, "openmp"):  # The limit is a thread's own, and sums must come in one order.
            return KMeans(k, n_init=1, random_state=seeds[start]).fit(reduced, sample_weight=importance)

    labels = min(in_parallel(attempt, STARTS), key=lambda result: result.inertia_).labels_
    own = membership(labels, k).T
    return (OWN_WEIGHT * own.toarray() + (1 - OWN_WEIGHT) * normalised((graph @ own).toarray())).astype(np.float32)


def _regression(
    points: np.ndarray, importance: np.ndarray, targets: np.ndarray, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Softmax regression with a ridge penalty: weights (topics x dimensions) and biases."""
    mean = points.mean(axis=0)
    sample = points[:: len(points) // 8192 + 1] - mean
    variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    # Evening out the strong directions lets L-BFGS finish in a few steps.
    whitener = axes / np.sqrt(np.abs(variances) + variances.mean() + np.float32(1e-9))
    blocks = [slice(first, first + ROWS_A_BLOCK) for first in range(0, len(points), ROWS_A_BLOCK)]
    steps = iter(np.linspace(0, 1, HEAD_STEPS + 1))

    def unpack(flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        table = flat.reshape(targets.shape[1], -1).astype(np.float32)
        weights = table[:, 1:] @ whitener.T
        return weights, table[:, 0] - weights @ mean

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights, biases = unpack(flat)
        parts = in_parallel(
            lambda i: _cross_entropy(points[blocks[i]], importance[blocks[i]], targets[blocks[i]], weights, biases),
            len(blocks),
        )
        value, by_weight, by_bias = (sum(terms) for terms in zip(*parts, strict=True))
        gradient = np.column_stack([by_bias, (by_weight - np.outer(by_bias, mean)) @ whitener])
        return value + HEAD_PENALTY / 2 * flat @ flat, gradient.ravel() + HEAD_PENALTY * flat

    start = np.zeros(targets.shape[1] * (len(mean) + 1))
    limits = {"maxiter": HEAD_STEPS}
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options=limits, callback=lambda _: progress(next(steps)))
    return unpack(best.x)


def _cross_entropy(
    points: np.ndarray, importance: np.ndarray, targets: np.ndarray, weights: np.ndarray, biases: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """The loss, and its gradients in the weights and in the biases."""
    scores = points @ weights.T + biases
    scores -= scores.max(axis=1, keepdims=True)
    odds = np.exp(np.maximum(scores, -30))
    totals = odds.sum(axis=1)
    errors = (odds / totals[:, None] - targets) * importance[:, None]
    value = importance @ (np.log(totals) - np.einsum("ij,ij->i", scores, targets))
    return float(value), errors.T @ points, errors.sum(axis=0)


def _least_similarity(points: np.ndarray, fellows: np.ndarray) -> float:
    """The cut for misfits, given for each point the sum of the other members of its cluster.

    A point is left out of its own centre, or small clusters would set a bar that no new document could meet.
    """
    similarity = np.einsum("ij,ij->i", points, unit_rows(fellows))
    low, typical = np.quantile(similarity, [0.16, 0.5])
    return float(np.clip(typical - SPREADS * (typical - low), 0.3 * typical, 0.8 * typical))
