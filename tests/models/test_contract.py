"""What every model in the registry must do."""

import io
import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from tests.support import planted, recovery
from topicexplorer import compute
from topicexplorer.errors import Cancelled, UserError
from topicexplorer.models import MODELS, model_class

K = 5
COUNTS, TOPICS, SHARES = planted(K, documents=600)
EMBEDDINGS = SHARES @ np.random.default_rng(1).normal(size=(K, 32)) + np.random.default_rng(2).normal(
    0, 0.05, (600, 32)
)
MANUAL = Path(__file__).parents[2] / "docs" / "models.md"

pytestmark = pytest.mark.parametrize("name", MODELS)


def new(name, k=K, **settings):
    return model_class(name)(n_components=k, random_state=0, **settings)


def extras(name, rows=slice(None)):
    return {"embeddings": EMBEDDINGS[rows]} if model_class(name).needs_embeddings else {}


@cache
def fitted(name):
    """A model, its result for every document, and what it reported on the way."""
    reports = []
    model = new(name)
    result = model.fit_transform(
        COUNTS,
        progress=lambda done, preview=None: reports.append((done, preview and np.array(preview()))),
        **extras(name),
    )
    return model, result, reports


def test_weights_and_shares_are_well_formed(name):
    model, result, _ = fitted(name)
    assert result.shape == (COUNTS.shape[0], len(model.components_))
    assert model.components_.shape[1] == COUNTS.shape[1]
    assert len(model.get_feature_names_out()) == len(model.components_)
    assert result.dtype == np.float32
    assert model.chooses_k or len(model.components_) == K
    for weights in (model.components_, result):
        assert np.isfinite(weights).all()
        if not model.signed:
            assert weights.min() >= 0
            np.testing.assert_allclose(weights.sum(axis=1), 1, atol=1e-4)


def test_planted_topics_are_recovered(name):
    model, result, _ = fitted(name)
    if name == "unigram":
        assert recovery(model.components_, SHARES.mean(axis=0)[None] @ TOPICS).min() > 0.99
    elif model.signed:
        # Signed topics are contrasts, so it is the space that they span which must be right.
        assert (
            np.linalg.lstsq(np.c_[result, np.ones(len(result))], SHARES)[1] < 0.1 * len(result) * SHARES.var(0)
        ).all()
    else:
        assert K <= len(model.components_) <= K + 2
        # NMF's weights are tf-idf, which flattens a topic's most frequent words.
        assert recovery(model.components_, TOPICS).min() > (0.85 if name == "nmf" else 0.95)
        clear = SHARES.max(axis=1) > 0.8
        assert (
            np.mean((result @ model.components_ @ TOPICS.T).argmax(axis=1)[clear] == SHARES.argmax(axis=1)[clear])
            > 0.97
        )


@pytest.mark.parametrize("threads", [1, 2])
def test_a_seed_gives_the_same_result_on_any_number_of_threads(name, threads, monkeypatch):
    model, result, _ = fitted(name)
    monkeypatch.setattr(compute.numba.config, "NUMBA_NUM_THREADS", threads)
    again = clone(model).fit(COUNTS, **extras(name))
    np.testing.assert_array_equal(again.components_, model.components_)
    np.testing.assert_array_equal(again.transform(COUNTS, **extras(name)), result)


def test_a_documents_result_depends_on_it_alone(name):
    model, result, _ = fitted(name)
    for rows in ([17], [599, 3, 3, 250]):
        np.testing.assert_allclose(model.transform(COUNTS[rows], **extras(name, rows)), result[rows], atol=1e-6)


def test_state_is_plain_arrays_that_restore_the_model(name):
    model, result, _ = fitted(name)
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **model.state())
    file.seek(0)
    restored = clone(model).restore(dict(np.load(file)))
    np.testing.assert_array_equal(restored.components_, model.components_)
    np.testing.assert_array_equal(restored.transform(COUNTS, **extras(name)), result)


def test_keeping_some_topics_infers_over_those_alone(name):
    model, result, _ = fitted(name)
    kept = np.arange(len(model.components_))[::-2]
    smaller = model.keeping(kept)
    found = smaller.transform(COUNTS, **extras(name))
    np.testing.assert_allclose(smaller.components_, model.components_[kept], rtol=1e-5)
    assert found.shape == (len(result), len(kept))
    assert model.signed or np.allclose(found.sum(axis=1), 1, atol=1e-4)
    clear = np.abs(result[:, kept]).max(axis=1) > 0.6 * np.abs(result).sum(axis=1)
    assert (np.abs(found[clear]).argmax(axis=1) == np.abs(result[clear][:, kept]).argmax(axis=1)).all()
    assert np.isfinite(model.keeping(kept[:1]).transform(COUNTS, **extras(name))).all()
    np.testing.assert_array_equal(model.transform(COUNTS, **extras(name)), result)


def test_progress_is_reported_with_a_preview(name):
    model, _, reports = fitted(name)
    done = np.array([done for done, _ in reports])
    previews = [preview for _, preview in reports if preview is not None]
    assert 0 <= done.min() <= done.max() <= 1 + 1e-9
    assert done[-1] > 0.3
    assert previews or model.needs_embeddings
    assert all(preview.shape[1] == COUNTS.shape[1] and np.isfinite(preview).all() for preview in previews)


def test_a_fit_can_be_cancelled(name):
    def cancel(done, preview=None):
        raise Cancelled

    with pytest.raises(Cancelled):
        new(name).fit(COUNTS, progress=cancel, **extras(name))


def test_empty_documents_and_unused_words_are_harmless(name):
    rows = np.arange(120)
    counts = np.pad(COUNTS[rows].toarray(), ((0, 0), (2, 2)))
    counts[[0, 50, 119]] = 0
    model = new(name)
    result = model.fit_transform(counts, **extras(name, rows))
    assert np.isfinite(result).all()
    assert model.signed or np.allclose(result.sum(axis=1), 1, atol=1e-4)
    assert np.isfinite(model.transform(np.eye(2, counts.shape[1]) * [[1], [0]], **extras(name, [0, 1]))).all()


@pytest.mark.parametrize(
    ("counts", "k"),
    [(np.ones((1, 1)), 1), (np.tile([2, 1, 0, 3], (6, 1)), 3), (np.eye(3), 3), (np.eye(4)[[0, 1, 2, 3, 0]] * 5000, 2)],
    ids=["one word", "copies", "nothing shared", "one word each, repeated"],
)
def test_degenerate_collections_give_finite_results(name, counts, k):
    model = new(name, k)
    result = model.fit_transform(counts, **extras(name, np.arange(len(counts))))
    assert len(model.components_) >= 1
    assert np.isfinite(result).all()
    assert np.isfinite(model.components_).all()


def test_too_many_topics_get_a_clear_message_or_the_real_number(name):
    model = new(name, 50)
    if model.chooses_k:
        assert len(model.fit(COUNTS[:4]).components_) < 20
    else:
        with pytest.raises(UserError, match=r"50 topics.* 4 "):
            model.fit(COUNTS[:4], **extras(name, slice(4)))


@pytest.mark.parametrize("bad", [-np.ones((6, 6)), np.full((6, 6), np.nan), np.zeros((6, 6)), np.zeros((0, 6)), ["a"]])
def test_bad_counts_are_the_users_error(name, bad):
    with pytest.raises(UserError):
        new(name, 2).fit(bad, **extras(name, slice(len(bad))))


def test_bad_settings_and_shapes_are_named(name):
    for setting in model_class(name).settings():
        with pytest.raises(UserError, match=f"{setting} is -3"):
            new(name).set_params(**{setting: -3}).fit(COUNTS, **extras(name))
    with pytest.raises(UserError, match="7 features"):
        fitted(name)[0].transform(COUNTS[:, :7], **extras(name))
    with pytest.raises(NotFittedError):
        new(name).transform(COUNTS, **extras(name))


def test_it_works_in_a_pipeline_and_leaves_its_input_alone(name):
    texts = ["apple pear plum fig", "bus tram train car"] * 15
    inputs = extras(name, slice(len(texts)))
    pipeline = make_pipeline(CountVectorizer(), new(name, 2))
    routed = {f"{pipeline.steps[-1][0]}__{key}": value for key, value in inputs.items()}
    assert len(pipeline.fit_transform(texts, **routed)) == len(texts)
    counts = sp.csr_matrix(pipeline[0].transform(texts), dtype=np.float32)
    before = counts.copy()
    new(name, 2).fit_transform(counts, **inputs)
    assert (counts != before).nnz == 0


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_own_checks(name):
    model = new(name, 2)
    assert set(model.get_params()) == {*model.settings(), "random_state"}
    if not model.needs_embeddings:
        quick = {"max_iter": 10, "max_components": 4}
        model.set_params(**{key: value for key, value in quick.items() if key in model.settings()})
        excused = {"check_transformer_n_iter": "It always runs max_iter sweeps."} if name == "ibp" else {}
        results = check_estimator(model, on_fail=None, expected_failed_checks=excused)
        assert {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"} == {}


def test_every_setting_is_documented(name):
    sections = re.split(r"^## ", MANUAL.read_text(encoding="utf-8"), flags=re.MULTILINE)
    [section] = [section for section in sections if f"(`{name}`)" in section.splitlines()[0]]
    listed = dict(re.findall(r"^\| `(\w+)` \| (.+?) \|", section, flags=re.MULTILINE))
    settings = model_class(name).settings()
    assert {*listed, "n_components"} == set(settings)
    for setting, default in listed.items():
        assert default.strip("`").replace(",", "") == str(settings[setting].default)
