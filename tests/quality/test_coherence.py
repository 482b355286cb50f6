import gzip
import pickle
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import planted, require
from topicexplorer import UserError
from topicexplorer.quality import (
    MEASURES,
    WordVectors,
    coherence,
    corpus_vectors,
    default_measure,
    load_vectors,
    word_vector_coherence,
)
from topicexplorer.text.encoder import encoder_status

COUNTED = [name for name, measure in MEASURES.items() if measure.source == "tokens"]


def as_tokens(documents):
    ids = np.array([word for document in documents for word in document], np.int32)
    return SimpleNamespace(ids=ids, starts=np.cumsum([0, *map(len, documents)]))


def brute_force(top, documents, measure):
    size = {"npmi": 10, "c_v": 110, "umass": 10**9}[measure]
    windows = [set(each[i : i + size]) for each in documents if len(each) for i in range(max(len(each) - size + 1, 1))]

    def p(*words):
        return sum(window.issuperset(words) for window in windows) / len(windows)

    def npmi(a, b):
        joint = p(a, b)
        return 1 if joint == 1 else np.log((joint + 1e-12) / (p(a) * p(b))) / -np.log(joint + 1e-12)

    top = [word for word in top if windows and p(word)]
    if len(top) < 2:
        return np.nan
    if measure == "npmi":
        return np.mean([npmi(a, b) for a, b in combinations(top, 2)])
    if measure == "umass":
        return np.mean([np.log((p(a, b) + 1e-12) / p(a)) for a, b in combinations(top, 2)])
    vectors = np.array([[npmi(a, b) for b in top] for a in top], float)
    total = vectors.sum(axis=0)
    return np.mean(vectors @ total / np.linalg.norm(vectors, axis=1) / np.linalg.norm(total))


@pytest.mark.parametrize("measure", COUNTED)
def test_equals_brute_force_on_long_documents_across_several_threads(measure):
    rng = np.random.default_rng(0)
    documents = [(rng.zipf(1.3, length) % 300).tolist() for length in rng.integers(0, 260, 80)]
    top = [rng.choice(60, size, replace=False) for size in (10, 6, 2)]
    expected = [brute_force(words, documents, measure) for words in top]
    np.testing.assert_allclose(coherence(top, as_tokens(documents), measure), expected, atol=1e-9)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.lists(st.integers(0, 7), max_size=30), max_size=5),
    st.lists(st.lists(st.integers(0, 9), unique=True, max_size=6), max_size=3),
    st.sampled_from(["npmi", "umass"]),
)
def test_equals_brute_force_with_repeats_blanks_and_missing_words(documents, top, measure):
    expected = [brute_force(words, documents, measure) for words in top]
    found = coherence([np.array(words, int) for words in top], as_tokens(documents), measure)
    np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("measure", COUNTED)
def test_pruning_one_topic_leaves_the_others_scores(measure):
    tokens = as_tokens(np.random.default_rng(0).integers(0, 40, (30, 50)))
    top = [np.arange(10), np.arange(5, 15), np.arange(30, 34)]
    assert coherence(top, tokens, measure)[2] == pytest.approx(coherence(top[2:], tokens, measure)[0], abs=1e-12)


def test_an_unknown_measure_is_named():
    with pytest.raises(UserError, match="'uci'"):
        coherence([], as_tokens([[0]]), "uci")


def test_word_vector_coherence_is_the_mean_cosine_of_known_words():
    vectors = WordVectors(["East", "north", "west"], np.array([[2.0, 0], [0, 3], [-1, 0]]))
    lists = [["east", "north", "west"], ["east", "zzz", "north east"], ["east", "zzz"], []]
    expected = [-1 / 3, 2 / 13**0.5, np.nan, np.nan]
    np.testing.assert_allclose(word_vector_coherence(lists, vectors), expected, atol=1e-6)
    with pytest.raises(UserError, match="one list of words"):
        word_vector_coherence(["east", "west"], vectors)


def test_the_encoder_prefers_a_subject_to_a_jumble():
    require(encoder_status("en").downloaded, "the sentence encoder is not downloaded")
    subject, jumble = word_vector_coherence([["bank", "loan", "credit", "debt"], ["bank", "frog", "violin", "snow"]])
    assert subject > jumble + 0.1
    assert default_measure("en") == "encoder"


def test_the_default_needs_no_download(monkeypatch, tmp_path):
    monkeypatch.setenv("TOPICEXPLORER_ENCODER", str(tmp_path))
    assert default_measure("en") == "npmi"


def test_corpus_vectors_are_reproducible_and_know_the_subjects():
    rng = np.random.default_rng(0)
    counts = planted(3, 150, 30, mixing=0.02)[0]
    tokens = as_tokens([rng.permutation(np.repeat(row.indices, row.data)) for row in counts])
    words = [f"w{i}" for i in range(counts.shape[1])]
    vectors = corpus_vectors(tokens, words, 1)
    np.testing.assert_array_equal(vectors.matrix, corpus_vectors(tokens, words, 1).matrix)
    subject, jumble = word_vector_coherence([words[:10], words[::9]], vectors)
    assert subject > jumble + 0.3
    with pytest.raises(UserError, match="two words"):
        corpus_vectors(as_tokens([[0], []]), words, 0)


GLOVE = "café 1 0\ntea 1 1\n".encode()
BINARY = b"2 2\n" + "café ".encode() + np.float32([1, 0]).tobytes() + b"tea " + np.float32([1, 1]).tobytes()


@pytest.mark.parametrize(
    ("name", "data"),
    [("a.txt", GLOVE), ("a.vec", b"2 2\n" + GLOVE), ("a.bin", BINARY), ("a.bin.gz", gzip.compress(BINARY, mtime=0))],
    ids=["glove", "text", "binary", "gzipped"],
)
def test_vector_files_load(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    assert word_vector_coherence([["café", "tea"]], load_vectors(tmp_path / name))[0] == pytest.approx(0.5**0.5)


@pytest.mark.parametrize(
    "data", [b"", b"just some prose\n", b"a 1 2\nb 1 2 3\n", b"5 2\na 1 2\n", b"a nan 1\n", pickle.dumps({"a": [1, 2]})]
)
@pytest.mark.parametrize("name", ["bad.txt", "bad.bin", "bad.gz"])
def test_a_bad_vector_file_is_named(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(UserError, match=name):
        load_vectors(tmp_path / name)


def test_a_missing_vector_file_is_named(tmp_path):
    with pytest.raises(UserError, match="no file"):
        load_vectors(tmp_path / "absent.txt")
