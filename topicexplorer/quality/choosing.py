"""Recommend a number of topics.

No one measure can: perplexity goes on falling on real text, and stability is best when there are two topics. So
the evidence is added up, each piece in units of how much it varies by chance.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy.sparse as sp

from topicexplorer.errors import UserError
from topicexplorer.progress import Progress, part, silent
from topicexplorer.quality.sweeping import Fitter, Trial, Trials, candidate_ks

WORTHWHILE = 0.5
"""Doubling the topics must buy this share of the most that any doubling bought."""
GAIN_NOISE, COHERENCE_NOISE, SHARE_NOISE = 0.015, 0.03, 0.5
REFINEMENTS = 4
CLOSE_ENOUGH = 1.25
"""No value is tried between two that are within this ratio."""


@dataclass(frozen=True)
class Choice:
    """`coarser` and `finer` are None where no smaller or larger number was tried."""

    best: Trial
    coarser: Trial | None
    finer: Trial | None
    reason: str


def _predictive_merit(trials: Sequence[Trial]) -> np.ndarray:
    """Held-out gain less a price for each doubling. It peaks where more topics stop paying their way."""
    gains = np.array([0, *(trial.gain for trial in trials)])
    if not np.isfinite(gains).all():
        return np.zeros(len(trials))
    doublings = np.log2([1, *(trial.k for trial in trials)])
    spans = doublings[:, None] - doublings
    steepest = ((gains[:, None] - gains)[spans >= 1] / spans[spans >= 1]).max(initial=0)
    noise = np.hypot(GAIN_NOISE, np.median([trial.gain_error for trial in trials]) / 2)
    return np.asarray((gains - WORTHWHILE * steepest * doublings)[1:] / noise)


def _merit(trials: Sequence[Trial]) -> np.ndarray:
    coherence = np.nan_to_num([trial.coherence for trial in trials], nan=-1)
    distinct_and_stable = np.array([trial.diversity + trial.stability for trial in trials])
    # Where the documents do not decide, the middle of the range is more use than either end.
    doublings = np.log2([trial.k for trial in trials])
    off_centre = doublings - (doublings[0] + doublings[-1]) / 2
    return _predictive_merit(trials) + coherence / COHERENCE_NOISE + distinct_and_stable / SHARE_NOISE - off_centre**2


def recommend(trials: Sequence[Trial]) -> Choice:
    """The best of the trials so far, and the best that are clearly coarser and clearly finer."""
    if not trials:
        raise UserError("No number of topics has been tried yet, so none can be recommended.")
    ordered = sorted(trials, key=lambda trial: trial.k)
    ranked = [ordered[position] for position in np.argsort(-_merit(ordered), kind="stable")]
    best = ranked[0]
    coarser = sorted((trial for trial in ranked if trial.k < best.k), key=lambda trial: trial.k > best.k / 1.4)
    finer = sorted((trial for trial in ranked if trial.k > best.k), key=lambda trial: trial.k < best.k * 1.4)
    reason = "It has the best balance of topics that are coherent, distinct and come back when refitted"
    reason += ", and of predicting unseen text without needless topics." if np.isfinite(best.gain) else "."
    if coarser and not finer:
        reason += " It is also the largest number tried, so a larger one may be better still."
    return Choice(best, next(iter(coarser), None), next(iter(finer), None), reason)


def _next_to_try(trials: Sequence[Trial]) -> int | None:
    """The middle of the widest gap beside the best trial, if any is worth filling."""
    best = recommend(trials).best.k
    gaps = pairwise([1, *sorted(trial.k for trial in trials)])
    wide = [
        (high / low, low, high) for low, high in gaps if best in (low, high) and high > max(low + 1, CLOSE_ENOUGH * low)
    ]
    if not wide:
        return None
    _, low, high = max(wide)
    return max(round((low * high) ** 0.5), low + 1)


def search_k(
    counts: sp.csr_matrix,
    fit: Fitter,
    progress: Progress = silent,
    *,
    seed: int = 0,
    embeddings: np.ndarray | None = None,
) -> Iterator[Trial]:
    """Sweep the candidate numbers of topics, then try a few more around the best."""
    runner = Trials(counts, fit, seed, embeddings)
    ks = candidate_ks(runner.counts)
    steps = len(ks) + REFINEMENTS
    trials: list[Trial] = []
    for step in range(steps):
        k = ks[step] if step < len(ks) else _next_to_try(trials)
        if k is None:
            break
        trials.append(runner.run(k, part(progress, step / steps, (step + 1) / steps)))
        yield trials[-1]
    progress(1)


def choose_k(
    counts: sp.csr_matrix,
    fit: Fitter,
    progress: Progress = silent,
    *,
    seed: int = 0,
    embeddings: np.ndarray | None = None,
) -> Trial:
    return recommend(list(search_k(counts, fit, progress, seed=seed, embeddings=embeddings))).best
