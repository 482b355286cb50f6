import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from scipy.stats import binomtest

from tests.support import planted
from topicexplorer import UserError
from topicexplorer.models import LDA, LSI, Unigram
from topicexplorer.quality import agreement, check_fit, compare, intrusion_question, wilson
from topicexplorer.quality.held_out import paired_gap, splits

COUNTS, TOPICS, SHARES = planted(4, 300, 40)
WORDS = [f"w{i}" for i in range(COUNTS.shape[1])]


def lda(k):
    return lambda counts: LDA(k, random_state=0).fit(counts)


@pytest.mark.parametrize("folds", [1, 3])
def test_models_are_compared_on_the_same_documents(folds):
    fitters = {"two": lda(2), "four": lda(4), "twin": lda(4), "flat": Unigram().fit, "lsi": LSI(4).fit, "bad": lda(0)}
    table = compare(COUNTS, fitters, folds).set_index("model")
    assert table.perplexity["four"] < table.perplexity["two"] < table.perplexity["flat"]
    assert 0 < table.low["two"] < table.worse_by["two"] < table.high["two"]
    assert table.worse_by["two"] == pytest.approx(table.perplexity["two"] / table.perplexity["four"] - 1)
    assert table.p_value["two"] < 0.001
    assert table.verdict["twin"] == "No clear difference from four."
    assert np.isnan(table.perplexity["lsi"]) and table.coherence["lsi"] > -1
    assert "does not predict words" in table.verdict["lsi"]
    assert "Could not be fitted" in table.verdict["bad"]
    frequencies = TOPICS.T @ SHARES.mean(axis=0)
    assert table.perplexity["flat"] == pytest.approx(np.exp(-frequencies @ np.log(frequencies)), rel=0.06)


def test_folds_test_each_document_once_and_never_train_on_it():
    folds = splits(COUNTS, 4, np.random.default_rng(0))
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(300))
    for fold in folds:
        assert not set(fold.train) & set(fold.test)
        assert (fold.shown + fold.hidden - COUNTS[fold.test]).max() == 0


def test_the_paired_interval_covers_the_truth_95_times_in_100():
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(600):
        tokens = rng.integers(1, 60, 200)
        gap, error = paired_gap(tokens * rng.normal(0.1, 0.3, 200), np.zeros(200), tokens)
        covered.append(abs(gap - 0.1) < 1.97 * error)
    assert 0.92 < np.mean(covered) < 0.98


def test_too_few_documents_to_compare():
    with pytest.raises(UserError, match="Only 1 "):
        compare(COUNTS[:8], {"lda": lda(2)})


def test_a_true_model_draws_documents_like_the_real_ones():
    check = check_fit(TOPICS, SHARES, COUNTS, WORDS, 0)
    np.testing.assert_allclose(check.zipf.real[:20], check.zipf.drawn[:20], rtol=0.2)
    assert check.zipf.real[0] == COUNTS.sum(axis=0).max()
    assert check.growth.iloc[-1][["tokens", "real"]].tolist() == [COUNTS.sum(), np.count_nonzero(COUNTS.getnnz(axis=0))]
    assert check.misfit.misfit.abs().max() < 0.1
    pd.testing.assert_frame_equal(check.misfit, check_fit(TOPICS, SHARES, COUNTS, WORDS, 0).misfit)


def test_a_word_that_bunches_in_a_few_documents_is_named():
    word, dense = TOPICS[2].argmax(), COUNTS.toarray()
    total, dense[:, word] = dense[:, word].sum(), 0
    dense[np.argsort(-SHARES[:, 2])[:4], word] = total // 4
    worst = check_fit(TOPICS, SHARES, sp.csr_matrix(dense), WORDS, 0).misfit.iloc[0]
    assert (worst.topic, worst.words.split(", ")[0]) == (2, WORDS[word])


def test_the_intruder_belongs_to_another_topic():
    rng = np.random.default_rng(0)
    questions = [intrusion_question(TOPICS, 1, rng) for _ in range(40)]
    for words, intruder in questions:
        assert set(words) - {intruder} == set(np.argsort(-TOPICS[1])[:5])
        assert len(words) == 6 and TOPICS[:, intruder].argmax() != 1
    assert len({list(words).index(intruder) for words, intruder in questions}) == 6
    with pytest.raises(UserError, match="another topic"):
        intrusion_question(TOPICS[:1], 0, rng)


def test_wilson_agrees_with_scipy():
    successes, n = [0, 3, 10, 500], [10, 10, 10, 900]
    expected = [binomtest(*each).proportion_ci(method="wilson") for each in zip(successes, n, strict=True)]
    np.testing.assert_allclose(np.transpose(wilson(successes, n)), expected, atol=1e-12)
    assert wilson(0, 0) == (0, 1)


def test_agreement_leaves_out_rows_without_a_label_or_a_topic():
    result = agreement(["a", "a ", "b", "b", "", None, "a"], [7, 7, 2, 2, 7, 2, None])
    assert result.ami == pytest.approx(1)
    assert result.table.to_dict("index") == {2: {"a": 0, "b": 2}, 7: {"a": 2, "b": 0}}
    with pytest.raises(UserError, match="None of the 2 rows"):
        agreement(["", "a"], [1, -1])
    with pytest.raises(UserError, match="100 different values"):
        agreement(np.arange(100), np.ones(100))


def test_importing_the_package_loads_nothing_slow():
    code = "import sys, topicexplorer.quality; assert not {'sklearn', 'gensim', 'scipy.stats'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
