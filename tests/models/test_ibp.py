import numpy as np
import pytest
import scipy.sparse as sp

from tests.support import planted, recovery
from topicexplorer.models.ibp import IBPTopics
from topicexplorer.models.ibp_sampler import MaskedSampler


@pytest.fixture(scope="module")
def fitted():
    counts, _, shares = planted(k=8, documents=500)
    return IBPTopics(random_state=0).fit(counts), counts, shares


@pytest.mark.parametrize(("k", "start"), [(5, 1), (5, 60), (15, 2), (15, 60), (40, 3), (40, 100)])
def test_finds_about_the_planted_number_from_any_start(k, start):
    counts, topics, _ = planted(k=k, documents=200 + 25 * k)
    model = IBPTopics(start, random_state=0).fit(counts)
    assert abs(len(model.components_) - k) <= 1 + k // 10
    assert np.median(recovery(model.components_, topics)) > 0.95


def test_a_document_has_just_the_topics_that_it_uses(fitted):
    model, counts, truth = fitted
    shares = model.transform(counts)
    assert np.allclose(shares.sum(axis=1), 1, atol=1e-5)
    assert (shares > 0).sum(axis=1).mean() == pytest.approx((truth > 1 / 60).sum(axis=1).mean(), rel=0.25)
    assert recovery(shares.T, truth.T).min() > 0.95


def test_shares_depend_on_the_document_alone(fitted):
    model, counts, _ = fitted
    assert np.array_equal(model.transform(counts[::-7]), model.transform(counts)[::-7])


def test_empty_and_one_word_documents_get_shares(fitted):
    model, counts, _ = fitted
    shares = model.transform(sp.vstack([sp.csr_matrix((1, counts.shape[1])), sp.eye(counts.shape[1])]))
    assert np.allclose(shares.sum(axis=1), 1, atol=1e-5)


def test_no_word_is_impossible(fitted):
    assert fitted[0].components_.min() > 0


def test_cells_keep_the_counts_true_on_any_number_of_threads(monkeypatch):
    counts, topics, shares = planted(documents=2000)
    results = []
    for threads in (1, 3):
        monkeypatch.setattr("topicexplorer.compute.thread_count", lambda threads=threads: threads)
        chain = MaskedSampler(counts, shares, topics, np.random.default_rng(0))
        for _ in range(5):
            chain.sweep()
        results.append(chain.topics)
    assert chain.blocks > 1
    assert np.array_equal(*results)
    for side in (chain.docs, chain.words):
        recounted = np.zeros_like(side.counts)
        np.add.at(recounted, (side.rows, chain.topics), 1)
        assert np.array_equal(recounted, side.counts)
        assert np.array_equal(recounted.sum(axis=0), chain.sizes)


@pytest.mark.parametrize("rows", [[[1]], [[3, 0], [0, 0]], [[1, 1, 0]] * 5, [[0.5, 0.2], [0.1, 0]]])
def test_the_smallest_collections(rows):
    assert np.allclose(IBPTopics(random_state=0).fit_transform(np.array(rows)).sum(axis=1), 1)
