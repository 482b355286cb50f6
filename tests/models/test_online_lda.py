from dataclasses import asdict
from functools import reduce
from operator import add

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.base import clone

from tests.support import planted, recovery
from topicexplorer.errors import UserError
from topicexplorer.models import online_lda
from topicexplorer.models.online_lda import OnlineLDA, Statistics, statistics

COUNTS, TOPICS, SHARES = planted(6, documents=900)
SORTED = COUNTS[np.argsort(SHARES.argmax(axis=1), kind="stable")]


def batches(counts, size=50):
    return [counts[first : first + size] for first in range(0, counts.shape[0], size)]


def step(model, batch, **options):
    return model.absorb(statistics(model.e_step_inputs(), batch), **options)


def started(**settings):
    return OnlineLDA(6, random_state=0, **settings).start(COUNTS[:60], COUNTS.shape[0])


def test_statistics_do_not_depend_on_how_documents_are_divided():
    inputs = started().e_step_inputs()
    whole = statistics(inputs, COUNTS)
    pieces = [COUNTS[700:], COUNTS[:0], COUNTS[:1], sp.csr_matrix((3, COUNTS.shape[1])), COUNTS[1:700]]
    merged = reduce(add, (Statistics(**asdict(statistics(inputs, piece))) for piece in pieces))
    for name, value in asdict(whole).items():
        np.testing.assert_allclose(getattr(merged, name), value, rtol=1e-4, atol=1e-6)
    np.testing.assert_allclose(whole.word_counts.sum(axis=1), np.ravel(COUNTS.sum(axis=0))[whole.words], rtol=1e-4)


def test_statistics_hold_only_the_batchs_words_and_change_nothing():
    model = started()
    before = model.state()
    np.testing.assert_array_equal(statistics(model.e_step_inputs(), COUNTS[:1]).words, COUNTS[0].indices)
    np.testing.assert_equal(model.state(), before)


@pytest.mark.parametrize("counts", [COUNTS, SORTED], ids=["shuffled", "sorted"])
def test_steps_improve_on_a_poor_start(counts):
    model = started()
    before = recovery(model.components_, TOPICS).mean()
    for batch in batches(counts):
        step(model, batch)
    assert recovery(model.components_, TOPICS).min() > 0.99 > before


def test_the_document_prior_is_learned():
    for mixing in (0.05, 0.5):
        model = OnlineLDA(5, passes=8, random_state=0).fit(planted(5, mixing=mixing)[0])
        assert mixing / 2 < model.doc_topic_prior_.mean() < 2 * mixing


def test_fit_shuffles_a_sorted_file():
    assert recovery(OnlineLDA(6, batch_size=30, random_state=0).fit(SORTED).components_, TOPICS).min() > 0.99


@pytest.mark.parametrize("size", [3, 50])
def test_a_sorted_stream_finds_every_subject(size):
    model = OnlineLDA(6, random_state=0)
    for batch in batches(SORTED[::2], size):
        model.partial_fit(batch)
    assert recovery(model.components_, TOPICS).min() > 0.95


def test_topics_keep_their_positions_as_a_stream_warms_up(monkeypatch):
    monkeypatch.setattr(online_lda, "START_TOKENS", 40_000)
    model = OnlineLDA(6, random_state=0).partial_fit(COUNTS[:150])
    first = model.components_
    for batch in batches(COUNTS[150:], 150):
        model.partial_fit(batch)
        assert (model.components_ @ first.T).argmax(axis=1).tolist() == list(range(6))
    assert model.n_documents_ == COUNTS.shape[0]
    assert not any(name.startswith("early") for name in model.state())


@pytest.mark.parametrize("begin", ["fit", "partial_fit"])
def test_a_restored_model_resumes_exactly(begin):
    model = getattr(OnlineLDA(6, batch_size=20, random_state=0), begin)(COUNTS[:200])
    saved = model.state()
    for array in saved.values():
        array.flags.writeable = False
    for batch in batches(COUNTS[200:500]):
        model.partial_fit(batch)
    resumed = clone(model).restore(saved)
    for batch in batches(COUNTS[200:500]):
        resumed.partial_fit(batch)
    np.testing.assert_equal(resumed.state(), model.state())


def test_a_word_first_seen_later_joins_its_topic():
    model = OnlineLDA(6, random_state=0).fit(COUNTS)
    topic = (model.components_ @ TOPICS[2]).argmax()
    later = sp.hstack([COUNTS, sp.csr_matrix(8 * (SHARES[:, [2]] > 0.7))], "csr")
    with pytest.raises(UserError, match="grow"):
        statistics(model.e_step_inputs(), later)
    model.grow(later.shape[1]).partial_fit(later)
    assert model.components_[topic, -1] > max(0.03, 20 * np.delete(model.components_[:, -1], topic).max())
    with pytest.raises(UserError, match="shrink"):
        model.grow(5)


def test_the_step_has_a_floor_so_a_long_stream_follows_change():
    model = started(memory=200)
    for batch in batches(COUNTS) * 5:
        step(model, batch, new=True)
    swapped = np.r_[np.arange(30)[::-1], 30 : COUNTS.shape[1]]
    for batch in batches(COUNTS[:, swapped]):
        step(model, batch, new=True)
    assert model.remembered_ == pytest.approx(200)
    assert recovery(model.components_, TOPICS[:, swapped]).min() > 0.97


def test_a_batch_with_no_words_changes_nothing():
    model = started()
    before = model.state()
    np.testing.assert_equal(model.partial_fit(np.zeros((4, COUNTS.shape[1]))).state(), before)


def test_a_flood_on_one_subject_leaves_the_other_topics_in_place():
    model = OnlineLDA(6, random_state=0).fit(COUNTS[:200])
    before = model.components_
    assert model.remembered_ == pytest.approx(200, rel=0.01)
    model.partial_fit(np.random.default_rng(0).multinomial(60, TOPICS[0], 3000))
    assert min(recovery(now[None], then[None])[0] for now, then in zip(model.components_, before, strict=True)) > 0.95
