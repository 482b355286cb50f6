"""Made-up data whose right answer is known, and the rule for tests that need something installed."""

import os

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.optimize import linear_sum_assignment


def require(available, reason):
    """Skip on a machine that lacks a browser, Java or a download. CI has them all, so there it is a failure."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def encoder_or_skip():
    from topicexplorer import UserError
    from topicexplorer.text.encoder import load_encoder

    try:
        return load_encoder("en")
    except UserError as error:
        return require(False, str(error))


def planted(k=5, documents=400, length=60, words_a_topic=30, mixing=0.1, seed=0):
    """Counts drawn from LDA. Returns (counts, topics x words, documents x topics)."""
    rng = np.random.default_rng(seed)
    topics = np.kron(np.eye(k), np.ones(words_a_topic)) * rng.gamma(1, size=(k, k * words_a_topic))
    topics = 0.97 * topics / topics.sum(axis=1, keepdims=True) + 0.03 / topics.shape[1]
    shares = rng.dirichlet(np.full(k, mixing), documents)
    return sp.csr_matrix(rng.multinomial(length, shares @ topics)), topics, shares


def recovery(found, truth):
    """The cosine between each true topic and the found topic paired with it."""
    cosines = (truth / np.linalg.norm(truth, axis=1)[:, None]) @ (found / np.linalg.norm(found, axis=1)[:, None]).T
    return cosines[linear_sum_assignment(-cosines)]
