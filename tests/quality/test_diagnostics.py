import numpy as np
import pytest
import scipy.sparse as sp

from tests.support import planted
from topicexplorer.models import LDA, LSI
from topicexplorer.models.fold_in import as_distributions, fold_in
from topicexplorer.quality import diagnose, document_npmi, top_words


def review(topics, counts, shares=None, **options):
    topics, counts = as_distributions(topics), sp.csr_matrix(counts, dtype=np.float32)
    if shares is None:
        shares = fold_in(counts, topics, np.full(len(topics), 0.1, np.float32))
    words = [f"w{i}" for i in range(counts.shape[1])]
    flags = diagnose(topics, shares, counts, words, document_npmi(top_words(topics), counts), **options)
    assert [flag.severity for flag in flags] == sorted((flag.severity for flag in flags), reverse=True)
    return {flag.topic: flag for flag in flags}


def kinds(flags):
    return {topic: flag.kind for topic, flag in flags.items()}


@pytest.mark.parametrize("length", [6, 60, 1000])
@pytest.mark.parametrize("k", [2, 8])
def test_good_topics_are_left_alone_at_any_length(k, length):
    counts, topics, _ = planted(k, 600, length)
    assert review(topics, counts) == {}


def test_a_copy_is_to_be_merged_with_its_original():
    counts, topics, _ = planted(6)
    copy = topics[2] * np.random.default_rng(0).gamma(8, size=topics.shape[1])
    (flag,) = review(np.vstack([topics, copy]), counts).values()
    assert (flag.kind, flag.remedy, {flag.topic, flag.other}) == ("near-copy", "merge", {2, 6})
    assert "{other}" in flag.reason


def test_two_subjects_in_one_topic_are_to_be_split():
    counts, topics, _ = planted(6, mixing=0.05)
    flags = review(np.vstack([topics[:4], topics[4] + topics[5]]), counts)
    assert kinds(flags) == {4: "mixed"}
    assert flags[4].remedy == "split"


def with_extra_words(counts, topics, extra):
    added = np.r_[np.zeros(counts.shape[1]), extra.sum(axis=0)]
    return np.vstack([np.pad(topics, ((0, 0), (0, extra.shape[1]))), added]) + 1e-9, sp.hstack([counts, extra])


def test_words_scattered_at_random_are_incoherent():
    counts, topics, _ = planted(6, length=20)
    noise = np.random.default_rng(0).poisson(0.02, (400, 30))
    assert kinds(review(*with_extra_words(counts, topics, sp.csr_matrix(noise).toarray())))[6] in (
        "incoherent",
        "unused",
    )


def test_random_codes_are_incoherent_even_in_documents_of_their_own():
    counts, topics, _ = planted(6)
    counts, codes = counts.toarray(), np.zeros((400, 100))
    counts[:40], codes[:40] = 0, np.random.default_rng(0).poisson(0.6, (40, 100))
    assert kinds(review(*with_extra_words(sp.csr_matrix(counts), topics, codes))) == {6: "incoherent"}


def test_words_in_every_document_are_background():
    counts, topics, _ = planted(8)
    filler = np.random.default_rng(0).poisson(1.2, (400, 30))
    assert kinds(review(*with_extra_words(counts, topics, filler))) == {8: "background"}


@pytest.mark.parametrize("footer_words", [4, 6, 14])
def test_the_same_footer_on_40_of_200_reviews_is_boilerplate(footer_words):
    reviews = planted(4, 200, 15)[0]
    footer = np.outer(np.arange(200) % 5 == 0, np.ones(footer_words))
    counts = sp.hstack([reviews, footer]).tocsr()
    model = LDA(6, random_state=0).fit(counts)
    flag = review(model.components_, counts, model.transform(counts))[model.components_[:, -1].argmax()]
    assert (flag.kind, flag.remedy) == ("boilerplate", "stop_words")
    assert set(flag.words) == {f"w{120 + i}" for i in range(footer_words)}
    assert "40" in flag.reason


def test_twelve_topics_on_three_subjects_leave_the_three_and_flag_the_unused():
    counts, truth, _ = planted(3, 300, 40, mixing=0.02)
    model = LDA(12, random_state=0).fit(counts)
    shares = model.transform(counts)
    flags = review(model.components_, counts, shares)
    assert set(range(12)) - set(shares.argmax(axis=1)) <= set(flags)
    assert {(truth @ model.components_[topic]).argmax() for topic in set(range(12)) - set(flags)} == {0, 1, 2}
    assert len(flags) >= 7


def test_a_topic_of_two_documents_is_tiny():
    counts, topics, _ = planted(4)
    extra = np.zeros((400, 12))
    extra[:2] = np.random.default_rng(0).poisson(20, (2, 12))
    assert kinds(review(*with_extra_words(counts, topics, extra))) == {4: "tiny"}


def test_a_topic_that_seldom_comes_back_is_unstable():
    counts, topics, _ = planted(3)
    assert kinds(review(topics, counts, stability=np.array([1, 0.2, np.nan]))) == {1: "unstable"}


def test_a_signed_models_two_poles_are_not_called_mixed():
    counts = planted(5)[0]
    model = LSI(5, random_state=0).fit(counts)
    shares = as_distributions(model.transform(counts), signed=True)
    assert review(model.components_**2, counts, shares, signed=True) == {}


def test_blank_documents_change_nothing():
    counts, topics, _ = planted(4)
    topics = np.vstack([topics, topics[0] + topics[1]])
    assert review(topics, sp.vstack([counts, sp.csr_matrix((900, counts.shape[1]))])) == review(topics, counts)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("k", "documents", "words"), [(1, 50, 30), (2, 8, 3), (2, 1, 1), (500, 300, 400), (3, 0, 5)])
def test_extreme_shapes(k, documents, words):
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.full(k, 0.1), documents)
    flags = review(rng.dirichlet(np.full(words, 0.1), k), rng.poisson(0.8, (documents, words)), shares)
    assert all(0 <= topic < k and 0 <= flag.severity <= 1 for topic, flag in flags.items())


def test_eight_documents_on_two_subjects_raise_no_alarm():
    counts, topics, _ = planted(2, 8, 6, words_a_topic=8, mixing=0.01, seed=1)
    assert review(topics, counts) == {}
