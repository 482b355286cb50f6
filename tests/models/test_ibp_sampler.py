"""The sampler against the exact posterior of a corpus small enough to enumerate."""

from collections import Counter
from itertools import product

import numpy as np
import scipy.sparse as sp
from scipy.special import expit, gammaln

from topicexplorer.models.ibp_sampler import Buffet, MaskedSampler, Priors

DOCS, WORDS = [0, 0, 1, 1], [0, 0, 0, 1]
SLOTS, VOCABULARY = 3, 3
PRIORS = Priors(
    Buffet(6, [(0.1, 0.25, 0.5), (0.1, 0.0, 0.1)]),
    Buffet(6, [(0.1, 0.5, 0.1), (0.3, 0.0, 0.3)]),
    np.array([0.3, 2.0]),
    np.array([0.2, 1.5]),
)


def partition(topics):
    names = {}
    return tuple(names.setdefault(topic, len(names)) for topic in topics)


def summed_over_masks(counts, prior, buffet):
    """The probability of these tokens under masked Dirichlets, one a row, summed over every mask."""
    masks = np.array(list(product([0, 1], repeat=counts.size))).reshape(-1, *counts.shape)
    masks = masks[(masks >= (counts > 0)).all(axis=(1, 2))]
    chances, on = expit(buffet.logits), masks.sum(axis=1)[:, :, None]
    mask_prior = ((chances**on * (1 - chances) ** (len(counts) - on)) @ buffet.laws.T).prod(axis=1).mean(axis=1)
    used = counts.any(axis=1)
    mass = prior * masks.sum(axis=2)[:, used]
    rows = (gammaln(mass) - gammaln(mass + counts.sum(axis=1)[used])).sum(axis=1)
    return mask_prior @ np.exp(rows + (gammaln(counts + prior) - gammaln(prior)).sum())


def exact_posterior():
    joint = Counter()
    for topics, alpha, beta in product(product(range(SLOTS), repeat=4), PRIORS.alphas, PRIORS.betas):
        by_doc, by_topic = np.zeros((2, SLOTS)), np.zeros((SLOTS, VOCABULARY))
        np.add.at(by_doc, (DOCS, topics), 1)
        np.add.at(by_topic, (topics, WORDS), 1)
        probability = summed_over_masks(by_doc, alpha, PRIORS.topics) * summed_over_masks(by_topic, beta, PRIORS.words)
        joint[partition(topics), alpha, beta] += probability
    return {state: probability / joint.total() for state, probability in joint.items()}


def distance_from_posterior(sweeps):
    counts = sp.csr_matrix(np.array([[2, 0, 0], [1, 1, 0]], np.float32))
    chain = MaskedSampler(counts, np.ones((2, SLOTS)), np.ones((SLOTS, VOCABULARY)), np.random.default_rng(0), PRIORS)
    seen = Counter()
    for _ in range(sweeps):
        chain.sweep()
        seen[partition(chain.topics), chain.alpha, chain.beta] += 1
    return sum(abs(seen[state] / sweeps - probability) for state, probability in exact_posterior().items()) / 2


def test_the_chain_visits_states_as_often_as_the_exact_posterior_says():
    assert distance_from_posterior(10_000) < 0.04
