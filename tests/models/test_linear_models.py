"""LSI, regularised LSI and NMF."""

import numpy as np
import pytest
from sklearn.linear_model import Lasso

from tests.support import planted, recovery
from topicexplorer.models import LSI, NMF, RegularizedLSI
from topicexplorer.models.linear import lasso, weighted

COUNTS, TOPICS, SHARES = planted(5)


@pytest.mark.parametrize("positive", [False, True])
def test_lasso_agrees_with_scikit_learn(positive):
    rng = np.random.default_rng(0)
    basis, rows = rng.normal(size=(40, 6)), rng.normal(size=(9, 40))
    expected = Lasso(4 / (2 * 40), fit_intercept=False, positive=positive, tol=1e-8).fit(basis, rows.T).coef_
    np.testing.assert_allclose(lasso(basis.T @ basis, rows @ basis, 4, positive=positive), expected, atol=1e-4)


def test_lsi_is_the_svd_of_the_weighted_counts():
    model = LSI(5, random_state=0).fit(COUNTS)
    _, values, vectors = np.linalg.svd(weighted(COUNTS.astype(np.float32), model.idf_).toarray())
    np.testing.assert_allclose(model.singular_values_, values[:5], rtol=1e-3)
    np.testing.assert_allclose(np.abs(model.components_ @ vectors[:5].T), np.eye(5), atol=1e-2)


@pytest.mark.parametrize("kind", [LSI, RegularizedLSI])
def test_signs_do_not_depend_on_the_seed(kind):
    first, second = (kind(5, random_state=seed).fit(COUNTS).components_ for seed in (0, 1))
    assert (first.max(axis=1) > -first.min(axis=1)).all()
    np.testing.assert_allclose(first, second, atol=0.01)


@pytest.mark.parametrize("kind", [LSI, RegularizedLSI])
def test_a_collection_of_low_rank_gives_the_real_number_of_topics(kind):
    assert len(kind(5, random_state=0).fit(COUNTS[[0, 1] * 10]).components_) == 2


@pytest.mark.parametrize("sparse", ["topics", "documents"])
@pytest.mark.parametrize("sparsity", [0.001, 0.05, 0.3])
def test_rlsis_objective_never_rises(sparse, sparsity):
    objectives = RegularizedLSI(8, sparse, sparsity, random_state=0).fit(COUNTS).objectives_
    assert (np.diff(objectives) <= 1e-6 * objectives[0]).all()
    assert objectives[-1] < objectives[0]


def test_rlsis_objective_is_the_stated_one():
    model = RegularizedLSI(5, random_state=0).fit(COUNTS)
    topics, scores = model.components_ * model.lengths_[:, None], model.transform(COUNTS) / model.lengths_
    error = weighted(COUNTS.astype(np.float32), model.idf_).toarray() - scores @ topics
    value = np.square(error).sum() + model.penalty_ * np.abs(topics).sum() + np.square(scores).sum()
    assert value == pytest.approx(model.objectives_[-1], rel=1e-3)


def test_rlsi_makes_the_chosen_side_sparse_and_finds_the_topics_themselves():
    by_topic, by_document = (RegularizedLSI(5, side, random_state=0).fit(COUNTS) for side in ("topics", "documents"))
    assert np.mean(by_topic.components_ == 0) > 0.5 > np.mean(by_topic.transform(COUNTS) == 0)
    assert np.mean(by_document.transform(COUNTS) == 0) > 0.3 > np.mean(by_document.components_ == 0)
    assert min(recovery(model.components_, TOPICS).min() for model in (by_topic, by_document)) > 0.85


def test_nmfs_shares_follow_the_planted_ones():
    model = NMF(5, random_state=0).fit(COUNTS)
    order = (TOPICS @ model.components_.T).argmax(axis=1)
    assert np.abs(model.transform(COUNTS)[:, order] - SHARES).mean() < 0.05


def test_a_document_with_no_word_of_any_nmf_topic_is_a_misfit():
    model = NMF(2, random_state=0).fit([[3, 1, 0, 0], [0, 1, 4, 0], [1, 0, 1, 0]])
    assert model.misfits(np.array([[0, 0, 0, 2], [1, 0, 0, 2]])).tolist() == [True, False]
