import numpy as np
import pytest
import scipy.sparse as sp

from tests.support import planted
from topicexplorer import UserError
from topicexplorer.errors import Cancelled
from topicexplorer.models import LDA, LSI, NMF
from topicexplorer.quality import candidate_ks, choose_k, lineage, recommend, sweep

COUNTS = planted(5, 300, 40)[0]


def fitter(model):
    return lambda counts, k, seed: model(k, random_state=seed).fit(counts)


@pytest.fixture(scope="module")
def trials():
    return list(sweep(COUNTS, fitter(LDA), [12, 2, 5, 3]))


@pytest.mark.parametrize(("model", "k"), [(LDA, 5), (LDA, 15), (LDA, 40), (NMF, 8), (LSI, 8)])
def test_the_planted_number_is_found(model, k):
    counts = planted(k, 300 + 5 * k, 30, mixing=0.5 / k, seed=3)[0]
    assert 0.75 * k <= choose_k(counts, fitter(model)).k <= 1.25 * k


def test_a_trials_model_is_the_ordinary_fit(trials):
    assert [trial.k for trial in trials] == [2, 3, 5, 12]
    np.testing.assert_array_equal(trials[2].model.components_, fitter(LDA)(COUNTS, 5, 0).components_)


def test_a_recommendation_has_a_coarser_and_a_finer_alternative(trials):
    choice = recommend(trials)
    assert (choice.coarser.k, choice.best.k, choice.finer.k) == (3, 5, 12)
    assert choice.best.perplexity < 0.9 * choice.coarser.perplexity
    assert choice.best.diversity > choice.finer.diversity
    alone = recommend(trials[:1])
    assert (alone.coarser, alone.best.k, alone.finer) == (None, 2, None)
    with pytest.raises(UserError):
        recommend([])


def test_lineage_gives_each_fine_topic_a_parent(trials):
    flows = lineage(trials).query("to_k == 5")
    assert set(flows.to_topic) == set(range(5))
    assert 0.7 < flows.share.sum() <= 1 + 1e-9
    assert lineage(trials[:1]).empty


@pytest.mark.parametrize("model", [NMF, LSI])
def test_models_that_predict_no_words_have_no_perplexity(model):
    (trial,) = sweep(COUNTS, fitter(model), [4])
    assert np.isnan(trial.perplexity)
    assert trial.coherence > 0


def test_embeddings_follow_their_rows():
    class Checked(NMF):
        needs_embeddings = True

        def transform(self, counts, embeddings):
            np.testing.assert_array_equal(embeddings, counts.toarray())
            return super().transform(counts)

    def fit(counts, k, seed, embeddings):
        np.testing.assert_array_equal(embeddings, counts.toarray())
        return Checked(k, random_state=seed).fit(counts)

    assert 4 <= choose_k(COUNTS, fit, embeddings=COUNTS.toarray()).k <= 6


@pytest.mark.parametrize("documents", [1, 2, 3, 8, 25, 40, 600, 20_000])
def test_candidates_suit_the_size(documents):
    ks = candidate_ks(sp.eye(documents, format="csr"))
    assert ks == sorted(set(ks))
    assert 1 <= ks[0] <= ks[-1] <= documents
    assert len(ks) == 8 or documents < 40


@pytest.mark.parametrize("documents", [1, 2, 5, 8])
@pytest.mark.parametrize("model", [LDA, LSI])
def test_a_handful_of_documents_still_gets_an_answer(model, documents):
    assert 1 <= choose_k(COUNTS[:documents], fitter(model)).k <= documents


def test_progress_rises_and_can_cancel():
    seen = []

    def progress(done, preview=None):
        seen.append(done)
        if done > 0.2:
            raise Cancelled

    with pytest.raises(Cancelled):
        choose_k(COUNTS, fitter(LDA), progress)
    assert np.all(np.diff(seen) > -1e-9)
