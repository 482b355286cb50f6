"""The correlated topic model's work on single documents.

A document's log-odds η have prior N(μ, Σ) and its shares are θ = softmax(η). Matrices and vectors are padded.
"""

import numpy as np

from topicexplorer.compute import kernel
from topicexplorer.models.expectation import explain_rows
from topicexplorer.models.simd import add_scaled, dot

GRADIENT_STEPS = 3
SETTLED = 0.003
"""A document is done when a step moves less than this share of it."""


@kernel
def _softmax(log_odds: np.ndarray, n_topics: int, shares: np.ndarray) -> float:
    """Overwrite `shares`, and return how far they moved."""
    top = log_odds[0]
    for k in range(n_topics):
        top = max(top, log_odds[k])
    total = moved = np.float32(0)
    weights = np.empty(n_topics, np.float32)
    for k in range(n_topics):
        weights[k] = np.exp(max(log_odds[k] - top, np.float32(-30)))
        total += weights[k]
    for k in range(n_topics):
        moved += abs(weights[k] / total - shares[k])
        shares[k] = weights[k] / total
    return float(moved / 2)


@kernel
def _newton(precision: np.ndarray, shares: np.ndarray, length: float, scratch: np.ndarray) -> None:
    """Roughly solve (Σ⁻¹ + N(diag θ − θθᵀ)) x = scratch[0] by preconditioned conjugate gradients.

    Leaves x in scratch[1] and Σ⁻¹x in scratch[2]. Each step costs K², where a factorisation would cost K³.
    """
    slope, solution, solution_pull = scratch[0], scratch[1], scratch[2]
    direction, pull, curved, scaled = scratch[3], scratch[4], scratch[5], scratch[6]
    solution[:], solution_pull[:], direction[:] = 0, 0, 0
    for k in range(len(precision)):
        scratch[7, k] = np.float32(1) / (precision[k, k] + length * shares[k])
    previous = np.float32(1)
    for _ in range(GRADIENT_STEPS):
        for k in range(len(shares)):
            scaled[k], pull[k] = slope[k] * scratch[7, k], 0
        size = dot(scratch, 0, scaled)
        if size < 1e-10:
            break
        for k in range(len(shares)):
            direction[k] = scaled[k] + size / previous * direction[k]
        for k in range(len(precision)):
            add_scaled(scratch, 4, precision, k, direction[k])
        mean = dot(scratch, 3, shares)
        for k in range(len(shares)):
            curved[k] = pull[k] + length * shares[k] * (direction[k] - mean)
        distance, previous = size / dot(scratch, 3, curved), size
        add_scaled(scratch, 1, scratch, 3, distance)
        add_scaled(scratch, 2, scratch, 4, distance)
        add_scaled(scratch, 0, scratch, 5, -distance)


@kernel
def climb(
    starts: np.ndarray,
    words: np.ndarray,
    counts: np.ndarray,
    word_topic: np.ndarray,
    mean: np.ndarray,
    precision: np.ndarray,
    steps: int,
    log_odds: np.ndarray,
    shares: np.ndarray,
) -> None:
    """Move each document's `log_odds` towards its posterior mode, and set `shares` to match."""
    n_topics, width = precision.shape
    scratch = np.zeros((9, width), np.float32)
    tokens = np.empty((1, width), np.float32)
    for doc in range(len(log_odds)):
        length = counts[starts[doc] : starts[doc + 1]].sum()
        _softmax(log_odds[doc], n_topics, shares[doc])
        scratch[8] = 0  # Σ⁻¹(η − μ)
        for k in range(n_topics):
            add_scaled(scratch, 8, precision, k, log_odds[doc, k] - mean[k])
        for _ in range(steps):
            tokens[:] = 0
            explain_rows(starts[doc : doc + 2], words, counts, shares[doc : doc + 1], word_topic, tokens)
            for k in range(width):
                scratch[0, k] = tokens[0, k] - length * shares[doc, k] - scratch[8, k]
            _newton(precision, shares[doc], length, scratch)
            # Newton's method overshoots an exponential: where it says x, the truth is log(1 + x).
            longest = np.float32(1e-3)
            for k in range(n_topics):
                longest = max(longest, scratch[1, k])
            distance = np.log1p(longest) / longest
            add_scaled(log_odds, doc, scratch, 1, distance)
            add_scaled(scratch, 8, scratch, 2, distance)
            if _softmax(log_odds[doc], n_topics, shares[doc]) < SETTLED and longest < 0.1:
                break


@kernel
def _add_outer(matrix: np.ndarray, vector: np.ndarray, weight: float) -> None:
    for k in range(len(matrix)):
        add_scaled(matrix, k, vector, 0, weight * vector[0, k])


@kernel
def _invert(matrix: np.ndarray) -> None:
    """In place, by Gauss-Jordan elimination. The matrix is positive definite, so it needs no pivoting."""
    for pivot in range(len(matrix)):
        scale = np.float32(1) / matrix[pivot, pivot]
        matrix[pivot, pivot] = 1
        for k in range(matrix.shape[1]):
            matrix[pivot, k] *= scale
        for row in range(len(matrix)):
            if row != pivot:
                factor = matrix[row, pivot]
                matrix[row, pivot] = 0
                add_scaled(matrix, row, matrix, pivot, -factor)


@kernel
def add_covariances(
    starts: np.ndarray,
    words: np.ndarray,
    counts: np.ndarray,
    word_topic: np.ndarray,
    precision: np.ndarray,
    shares: np.ndarray,
    total: np.ndarray,
) -> None:
    """Add up the documents' posterior covariances H⁻¹, by Laplace's approximation.

    With q_w a word's topic probabilities, u_k a unit vector and g = Nθ − Σ_w c_w q_w, the Hessian is
    H = Σ⁻¹ + Σ_w c_w (q_w − θ)(q_w − θ)ᵀ + Σ_k g_k (u_k − θ)(u_k − θ)ᵀ. Negative g_k are left out,
    which keeps it positive definite even short of the mode.
    """
    n_topics, width = precision.shape
    gap, surplus = np.empty((1, width), np.float32), np.empty(width, np.float32)
    for doc in range(len(shares)):
        hessian, own = precision.copy(), shares[doc]
        surplus[:] = 0
        for i in range(starts[doc], starts[doc + 1]):
            scale = np.float32(1) / (dot(word_topic, words[i], own) + np.float32(1e-30))
            for k in range(width):
                gap[0, k] = own[k] * (word_topic[words[i], k] * scale - np.float32(1))
                surplus[k] -= counts[i] * gap[0, k]
            _add_outer(hessian, gap, counts[i])
        for topic in range(n_topics):
            if surplus[topic] > 0:
                for k in range(width):
                    gap[0, k] = -own[k]
                gap[0, topic] += 1
                _add_outer(hessian, gap, surplus[topic])
        _invert(hessian)
        for k in range(n_topics):
            add_scaled(total, k, hessian, k, np.float32(1))
