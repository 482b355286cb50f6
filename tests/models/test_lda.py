import itertools

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.special import gammaln

from tests.support import planted, recovery
from topicexplorer.models import HDP, LDA
from topicexplorer.models.gibbs import Sampler


def test_a_token_is_drawn_from_its_conditional_distribution():
    """Forty topics span two vectors. With one token, the conditional is α itself."""
    alpha = np.random.default_rng(0).gamma(1, size=40)
    sampler, seen = Sampler(sp.csr_matrix([[1.0]]), alpha, 0.5, np.random.default_rng(0)), np.zeros(40)
    for _ in range(20_000):
        sampler.sizes[:] = 0
        sampler.sweep()
        seen[sampler.topics[0]] += 1
    assert np.abs(seen / seen.sum() - alpha / alpha.sum()).sum() / 2 < 0.04


def test_the_chain_matches_exact_enumeration():
    """The word prior is large so that n_k, which the sampler keeps a sweep old, matters little."""
    counts, alpha, beta = np.zeros((2, 400), np.float32), np.array([0.3, 0.8]), 0.5
    counts[0, :2], counts[1, 1] = (2, 1), 1
    sampler = Sampler(sp.csr_matrix(counts), alpha, beta, np.random.default_rng(0))
    docs, words = (side.rows // sampler.width for side in sampler.sides)
    exact, seen = np.zeros((2,) * 4), np.zeros((2,) * 4)
    for state in itertools.product(range(2), repeat=4):
        by_doc, by_word = np.zeros((2, 2)), np.zeros((2, 2))
        np.add.at(by_doc, (docs, state), 1), np.add.at(by_word, (words, state), 1)
        exact[state] = np.exp(
            gammaln(by_doc + alpha).sum()
            + gammaln(by_word + beta).sum()
            - gammaln(by_word.sum(0) + 400 * beta).sum()
            + 1700
        )
    for _ in range(20_000):
        sampler.sweep()
        seen[tuple(sampler.topics)] += 1
    assert np.abs(seen / seen.sum() - exact / exact.sum()).sum() / 2 < 0.03


def test_counts_beyond_16_bits_do_not_wrap():
    counts = sp.csr_matrix(np.kron(np.eye(2), [[90_000, 10_000]]))
    assert np.allclose(np.sort(LDA(2, max_iter=30, random_state=0).fit(counts).components_.max(axis=1)), 0.9, atol=0.05)


def test_forty_planted_topics_are_all_found():
    counts, truth, _ = planted(40, documents=1600, mixing=0.03)
    assert recovery(LDA(40, random_state=0).fit(counts).components_, truth).min() > 0.95


def test_uneven_topics_get_uneven_priors_and_the_fit_stops_by_itself():
    rng, (_, truth, _) = np.random.default_rng(0), planted(3)
    counts = rng.multinomial(60, rng.dirichlet([1, 0.2, 0.05], 1500) @ truth)
    model = LDA(3, max_iter=50_000, random_state=0).fit(counts)
    assert np.allclose(np.sort(model.doc_topic_prior_), [0.05, 0.2, 1], rtol=0.5) and model.n_iter_ < 1000


def test_faint_structure_does_not_collapse_into_one_topic():
    """Short baskets, mostly of staples, in which no item comes twice."""
    rng, staples = np.random.default_rng(0), 1 / np.arange(3, 103)
    tastes = 0.8 * staples / staples.sum() + 0.2 * rng.dirichlet(np.full(100, 0.1), 5)
    baskets = rng.multinomial(4, tastes[rng.integers(5, size=4000)]) > 0
    assert np.bincount(LDA(5, random_state=0).fit_transform(baskets * 1).argmax(axis=1)).max() < 0.6 * 4000


@pytest.mark.parametrize("k", [5, 15, 40])
@pytest.mark.parametrize("start", [2, 80])
def test_hdp_finds_the_planted_number(k, start):
    counts, truth, _ = planted(k, documents=50 * k, mixing=1 / k)
    found = HDP(start, random_state=0).fit(counts).components_
    assert abs(len(found) - k) <= 0.2 * k and np.median(recovery(found, truth)) > 0.95
