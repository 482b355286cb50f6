import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.metrics import adjusted_mutual_info_score

from topicexplorer.errors import Cancelled, UserError
from topicexplorer.models.semantic import Semantic


def documents(n, subjects=6, seed=0, first=0):
    """Counts, vectors and subjects. Subject s has its own direction, and the words 10s to 10s + 9."""
    rng = np.random.default_rng(seed)
    labels = first + np.arange(n) % subjects
    vectors = np.eye(48)[labels] + 0.5 * np.eye(48)[-1] + rng.normal(0, 0.1, (n, 48))
    return sp.csr_matrix(rng.multinomial(6, np.kron(np.eye(12), np.full(10, 0.1))[labels])), vectors, labels


@pytest.fixture(scope="module")
def model():
    counts, vectors, _ = documents(600)
    return Semantic(6, random_state=0).fit(counts, embeddings=vectors)


def test_new_documents_get_most_of_their_share_on_their_subject(model):
    counts, vectors, labels = documents(300, seed=1)
    shares = model.transform(counts, embeddings=vectors)
    assert shares.dtype == np.float32
    assert np.allclose(shares.sum(axis=1), 1)
    assert np.median(shares.max(axis=1)) > 0.8
    assert np.mean(model.components_.argmax(axis=1)[shares.argmax(axis=1)] // 10 == labels) > 0.98
    assert np.array_equal(model.transform(counts[7:8], embeddings=vectors[7:8]), shares[7:8])


def test_top_words_belong_to_one_subject(model):
    subjects = np.argsort(-model.components_, axis=1)[:, :10] // 10
    assert (subjects == subjects[:, :1]).all()
    assert np.allclose(model.components_.sum(axis=1), 1)


def test_other_subjects_are_misfits_and_ordinary_documents_are_not(model):
    for first, expected in ((0, 0), (6, 1)):
        counts, vectors, _ = documents(300, seed=1, first=first)
        assert model.misfits(counts, embeddings=vectors).mean() == pytest.approx(expected, abs=0.03)


def test_a_pruned_topics_documents_fit_no_other(model):
    counts, vectors, _ = documents(300, seed=1)
    orphans = model.transform(counts, embeddings=vectors).argmax(axis=1) == 0
    smaller = model.keeping(np.arange(1, 6))
    assert smaller.transform(counts, embeddings=vectors).shape == (300, 5)
    assert np.mean(smaller.misfits(counts, embeddings=vectors) == orphans) > 0.97


def test_the_state_is_enough_and_has_nothing_for_each_document(model):
    counts, vectors, _ = documents(30, seed=1)
    restored = Semantic().restore(model.state())
    assert np.array_equal(restored.transform(counts, embeddings=vectors), model.transform(counts, embeddings=vectors))
    assert all(array.ndim == 0 or len(array) == 6 for array in model.state().values())


@pytest.mark.parametrize(("n", "k"), [(1, 1), (2, 2), (10, 1), (10, 3), (10, 10), (60, 25)])
def test_every_topic_leads_a_document_however_few_and_repeated(n, k):
    counts, vectors, _ = documents(n, subjects=3)
    rows = np.append(np.arange(n), np.zeros(200, int))
    shares = Semantic(k, random_state=0).fit_transform(counts[rows], embeddings=vectors[rows])
    assert len(set(shares.argmax(axis=1))) == shares.shape[1] == k


def test_ten_documents_are_grouped_rightly():
    counts, vectors, labels = documents(10, subjects=2)
    shares = Semantic(2, random_state=0).fit_transform(counts, embeddings=vectors)
    assert adjusted_mutual_info_score(labels, shares.argmax(axis=1)) == pytest.approx(1)


def test_documents_without_words_form_no_topic():
    counts, vectors, labels = documents(300, subjects=3)
    model = Semantic(2, random_state=0).fit(sp.diags(1.0 * (labels < 2)) @ counts, embeddings=vectors)
    assert sorted(model.components_.argmax(axis=1) // 10) == [0, 1]


def test_threads_do_not_change_the_result(monkeypatch):
    counts, vectors, _ = documents(4200)
    results = []
    for threads in (1, 3):
        monkeypatch.setattr("topicexplorer.compute.thread_count", lambda threads=threads: threads)
        results.append(Semantic(8, random_state=0).fit_transform(counts, embeddings=vectors))
    assert np.array_equal(*results)


def test_mistakes_are_explained(model):
    counts, vectors, _ = documents(8)
    for given, message in ((None, "embeddings="), (vectors[:3], "8 documents"), (vectors * np.nan, "NaN")):
        with pytest.raises(UserError, match=message):
            Semantic(2).fit(counts, embeddings=given)
    with pytest.raises(UserError, match="only 2 different"):
        Semantic(3).fit(counts, embeddings=vectors[[0, 1] * 4])
    with pytest.raises(UserError, match="20 dimensions"):
        model.transform(counts, embeddings=vectors[:, :20])


def test_a_fit_can_be_cancelled_late():
    def progress(done, preview=None):
        if done > 0.76:
            raise Cancelled

    counts, vectors, _ = documents(60)
    with pytest.raises(Cancelled):
        Semantic(3, random_state=0).fit(counts, embeddings=vectors, progress=progress)


def test_a_large_collection_is_clustered_by_a_sample(monkeypatch):
    monkeypatch.setattr("topicexplorer.models.semantic.MOST_CLUSTERED", 200)
    counts, vectors, labels = documents(2000)
    shares = Semantic(6, random_state=0).fit_transform(counts, embeddings=vectors)
    assert adjusted_mutual_info_score(labels, shares.argmax(axis=1)) > 0.97
