import numpy as np
import pytest
import scipy.sparse as sp

from tests.support import planted
from topicexplorer.errors import UserError
from topicexplorer.explore.keywords import KeywordIndex, word_families
from topicexplorer.explore.search import SearchIndex, matching, search_settings
from topicexplorer.text import TextSettings, count


@pytest.fixture(scope="module")
def collection():
    return planted(documents=600, length=12, mixing=0.02)


def index_of(counts, shares):
    return SearchIndex(KeywordIndex.from_arrays(KeywordIndex.of(counts).arrays()), shares)


def test_keywords_alone_are_bm25(collection):
    counts = collection[0].toarray()
    using, lengths = (counts > 0).sum(axis=0), counts.sum(axis=1, keepdims=True)
    weights = np.log(1 + (600 - using + 0.5) / (using + 0.5)) * counts / (counts + 1.5 * (0.25 + 0.75 * lengths / 12))
    expected = 2 * weights[:, 3] + weights[:, 40]
    scores = index_of(*collection[::2]).scores([3, 40, 3, -1], parts=["keywords"])
    assert scores.total == pytest.approx(expected / expected.max(), abs=1e-5)


def test_documents_are_found_that_share_no_word_with_the_query(collection):
    counts, topics, shares = collection
    index, word = index_of(counts, shares), np.argsort(-topics[1])[8]
    scores = index.scores([word])
    rows, having = matching(scores), counts[:, word].nonzero()[0]
    assert set(rows[: len(having)]) == set(having)
    assert (np.diff(scores.keyword[rows]) <= 1e-6).all()
    others = rows[len(having) :]
    assert len(others) > 5 and (shares[others].argmax(axis=1) == 1).mean() > 0.95
    assert shares[index.scores([word], parts=["topics"]).total.argmax()].argmax() == 1
    related = index.related_words([word])
    assert word not in related and (related[:10] // 30 == 1).all()


def test_the_only_document_with_a_word_comes_first(collection):
    counts, _, shares = collection
    name = sp.csr_matrix(([1], ([77], [0])), shape=(600, 1))
    assert matching(index_of(sp.hstack([counts, name]).tocsr(), shares).scores([150]))[0] == 77


@pytest.mark.parametrize("query", [[], [-1], [2]])
def test_a_query_with_no_known_word_matches_nothing(query):
    index = index_of(sp.csr_matrix([[1, 1, 0], [0, 1, 0]]), np.ones((2, 1)))
    assert not len(matching(index.scores(query))) and not len(index.related_words(query))
    assert matching(index.scores(query), quoted=np.array([False, True])).tolist() == [1]


def test_the_keyword_index_outlives_the_topics(collection):
    counts, topics, shares = collection
    keywords, word = KeywordIndex.of(counts), topics[0].argmax()
    for k in (5, 1, 0):
        scores = SearchIndex(keywords, shares[:, 5 - k :]).scores([word])
        assert scores.total.max() == 1 and counts[matching(scores)[0], word] > 0


def test_in_a_tiny_collection_unrelated_and_empty_documents_do_not_match():
    counts = sp.csr_matrix(np.vstack([np.kron(np.eye(4), [[1, 1, 0], [1, 0, 1]]), np.zeros(12)]))
    shares = np.vstack([np.ones((8, 1)), [0]])
    for word in range(12):
        assert set(matching(index_of(counts, shares).scores([word])) // 2) == {word // 3}
    assert matching(index_of(counts[:1], shares[:1]).scores([0])).tolist() == [0]
    assert not len(matching(index_of(counts[8:], shares[8:]).scores([0])))


@pytest.mark.parametrize(("language", "stemmed"), [("en", True), ("sw", False)])
def test_rare_words_parts_of_phrases_and_other_forms_are_found(language, stemmed):
    texts = ["Zoltan was rude", "electricity prices rose", "an electric fence", *["the credit card failed"] * 30]
    vocabulary, tokens = count(texts, search_settings(TextSettings(language=language)))
    keywords = KeywordIndex.of(tokens.matrix(len(vocabulary.words)), word_families(vocabulary))
    index = SearchIndex(keywords, np.ones((len(texts), 1)))
    zoltan, card, electric, electricity = vocabulary.lookup(["zoltan", "card", "electric", "electricity"])
    assert matching(index.scores([zoltan]))[0] == 0
    assert matching(index.scores([card])).tolist() == list(range(3, 33))
    assert (index.scores([electric]).keyword[1] > 0) == (electricity in index.related_words([electric])) == stemmed
    assert keywords.coverage(np.array([electric]))[2] == keywords.coverage(np.array([electricity]))[1] == 1


def test_an_unknown_part_is_refused(collection):
    with pytest.raises(UserError, match="keywords, feedback, topics"):
        index_of(*collection[::2]).scores([1], parts=["magic"])
