"""Recommend a number of topics."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from topicexplorer.progress import Progress, silent
from topicexplorer.quality.sweeping import Fit, Trial, sweep


@dataclass(frozen=True)
class Choice:
    best: Trial
    coarser: Trial | None
    finer: Trial | None
    reason: str


def recommend(trials: Sequence[Trial]) -> Choice:
    ordered = sorted(trials, key=lambda trial: trial.k)
    at = int(np.argmax([t.stability * t.diversity * t.k**0.25 for t in ordered]))
    padded = [None, *ordered, None]
    return Choice(ordered[at], padded[at], padded[at + 2], "Its topics are the most distinct and repeatable.")


def choose_k(
    counts: sp.csr_matrix, fit: Fit, progress: Progress = silent, *, seed: int = 0, embeddings: np.ndarray | None = None
) -> Trial:
    return recommend(list(sweep(counts, fit, None, progress, seed=seed, embeddings=embeddings))).best
