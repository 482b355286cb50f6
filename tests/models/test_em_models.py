"""The mixture, the unigram model, pLSA and the correlated topic model, and the passes that they share."""

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.optimize import minimize
from scipy.special import digamma, softmax
from scipy.stats import dirichlet_multinomial

from tests.support import planted, recovery
from topicexplorer.models import CTM, LDA, PLSA, OnlineLDA, Unigram, UnigramMixture
from topicexplorer.models.ctm_kernels import add_covariances, climb
from topicexplorer.models.expectation import expected_tables, explained, product
from topicexplorer.models.simd import padded

COUNTS, TOPICS, SHARES = planted(5, mixing=0.3)


def test_the_shared_passes_match_dense_arithmetic():
    counts, mixed = COUNTS.astype(np.float32), SHARES @ TOPICS
    np.testing.assert_allclose(product(counts, padded(TOPICS.T))[:, :5], counts @ TOPICS.T, rtol=1e-4)
    expected = SHARES * (counts.toarray() / mixed @ TOPICS.T)
    np.testing.assert_allclose(explained(counts, padded(SHARES), padded(TOPICS.T))[:, :5], expected, 1e-4, 1e-6)


def test_expected_tables_are_near_the_exact_number_for_sure_counts():
    counts = np.array([[0, 5, 40, 3000]], np.float32)
    np.testing.assert_allclose(
        expected_tables(counts, 0.2), 0.2 * (digamma(counts[0] + 0.2) - digamma(0.2)), 0.03, 1e-6
    )


def test_the_unigram_model_has_one_topic_whatever_is_asked():
    model = Unigram(7, topic_word_prior=1.0).fit([[3, 0, 1], [1, 0, 0]])
    np.testing.assert_allclose(model.components_, [[5 / 8, 1 / 8, 2 / 8]])


def test_the_mixtures_shares_are_its_exact_posterior():
    model = UnigramMixture(5, random_state=0).fit(COUNTS)
    documents = np.random.default_rng(0).poisson(np.repeat([[0.02], [0.7]], 10, axis=0), (20, COUNTS.shape[1]))
    weights = model.components_ * model.topic_masses_[:, None]
    scores = [dirichlet_multinomial.logpmf(document, weights, document.sum()) for document in documents]
    expected = softmax(scores + np.log(model.topic_weights_), axis=1)
    np.testing.assert_allclose(model.transform(documents), expected, atol=1e-3)


def test_the_mixture_groups_very_short_texts():
    counts, topics, _ = planted(8, documents=1500, length=4, words_a_topic=12, mixing=0.001)
    assert recovery(UnigramMixture(8, random_state=0).fit(counts).components_, topics).min() > 0.95


def test_models_of_mixed_documents_predict_held_out_words_in_the_expected_order():
    shown = sp.csr_matrix(np.random.default_rng(0).binomial(COUNTS[300:].toarray(), 0.5))

    def likelihood(kind):
        model = kind(5, random_state=0).fit(COUNTS[:300])
        return (COUNTS[300:] - shown).multiply(np.log(model.transform(shown) @ model.components_)).sum()

    assert min(map(likelihood, (LDA, CTM, PLSA))) > likelihood(UnigramMixture) > likelihood(Unigram)


def test_plsas_two_forms_give_the_same_joint_distribution():
    model = PLSA(5, random_state=0).fit(COUNTS)
    counts = sp.vstack([COUNTS[:30], 3 * COUNTS[30:40], 0 * COUNTS[:1]])
    topic_weights, documents = model.symmetric(counts)
    asymmetric = np.asarray(counts.sum(axis=1) / counts.sum()) * (model.transform(counts) @ model.components_)
    np.testing.assert_allclose(documents.T * topic_weights @ model.components_, asymmetric, 1e-4, 1e-12)
    np.testing.assert_allclose([topic_weights.sum(), *documents.sum(axis=1)], 1, rtol=1e-5)


def test_plsa_tempers_where_plain_em_would_overfit():
    counts, _, _ = planted(8, documents=200, length=200, words_a_topic=300, mixing=1)
    assert PLSA(8, random_state=0).fit(counts).inverse_temperature_ < 0.95


def test_ctm_recovers_planted_correlations():
    rng, k = np.random.default_rng(0), 6
    topics, covariance = planted(k)[1], np.eye(k)
    for a, b, value in ((0, 1, 0.85), (2, 3, -0.7)):
        covariance[a, b] = covariance[b, a] = value
    log_odds = rng.multivariate_normal(np.zeros(k), 4 * covariance, 1500)
    model = CTM(k, random_state=0).fit(rng.multinomial(100, softmax(log_odds, axis=1) @ topics))
    order = (topics @ model.components_.T).argmax(axis=1)
    truth = np.corrcoef((log_odds - log_odds.mean(axis=1, keepdims=True)).T)
    np.testing.assert_allclose(model.keeping(order).correlations(), truth, atol=0.12)
    np.testing.assert_array_equal(model.keeping(order[:3]).correlations(), model.keeping(order).correlations()[:3, :3])


def test_ctms_kernels_find_the_mode_and_the_curvature_there():
    rng, document = np.random.default_rng(0), COUNTS[0].astype(np.float32)
    mean, precision = rng.normal(size=5), np.linalg.inv(np.cov(rng.normal(size=(5, 30))))

    def loss(odds):
        words = np.log(softmax(odds) @ TOPICS[:, document.indices]) @ document.data
        return (odds - mean) @ precision @ (odds - mean) / 2 - words

    mode = minimize(loss, mean).x
    odds, shares, covariance = padded(mean[None]), padded(np.zeros((1, 5))), padded(np.zeros((5, 5)))
    arrays = document.indptr, document.indices, document.data, padded(TOPICS.T)
    climb(*arrays, mean.astype(np.float32), padded(precision), 50, odds, shares)
    add_covariances(*arrays, padded(precision), shares, covariance)
    np.testing.assert_allclose(shares[0, :5], softmax(mode), atol=0.005)
    steps = 1e-3 * np.eye(5)
    slopes = [
        [loss(mode + a + b) - loss(mode + a - b) - loss(mode - a + b) + loss(mode - a - b) for a in steps]
        for b in steps
    ]
    assert covariance[:, :5] == pytest.approx(np.linalg.inv(np.array(slopes) / 4e-6), abs=0.03)


@pytest.mark.parametrize("kind", [CTM, PLSA, OnlineLDA, UnigramMixture])
def test_many_planted_topics_are_all_found(kind):
    counts, topics, _ = planted(30, documents=2400, mixing=0.03)
    assert recovery(kind(30, random_state=0).fit(counts).components_, topics).min() > 0.9
