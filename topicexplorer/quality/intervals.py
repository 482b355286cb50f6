"""Confidence intervals for shares."""

import numpy as np
from numpy.typing import ArrayLike

Z_95 = 1.959963984540054


def wilson(successes: ArrayLike, n: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The 95% Wilson interval of `successes / n`, element by element. With n = 0 it runs from 0 to 1."""
    hits, trials = np.asarray(successes, float), np.asarray(n, float)
    misses = trials - hits
    spread = Z_95 * np.sqrt(np.maximum(hits * misses, 0) / np.where(trials > 0, trials, 1) + Z_95**2 / 4)
    centre, scale = hits + Z_95**2 / 2, trials + Z_95**2
    # Rounding must not leave an observed 0% or 100% outside its own interval.
    return np.where(hits > 0, (centre - spread) / scale, 0)[()], np.where(misses > 0, (centre + spread) / scale, 1)[()]
