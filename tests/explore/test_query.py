import re
from collections import namedtuple

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from topicexplorer.explore.query import Query, parse_query, snippet
from topicexplorer.text.finding import containing

Span = namedtuple("Span", "start end word")
WORDS = {"late": 0, "delivery": 1, "courier": 2}


def spans(text):
    return [Span(*found.span(), WORDS.get(found[0].lower(), -1)) for found in re.finditer(r"\w+", text)]


def test_quotes_make_phrases():
    assert parse_query('refund "late   delivery" “no box”') == Query(
        "refund late delivery no box", ("late delivery", "no box")
    )
    assert parse_query('a 5" nail').phrases == parse_query('"" " "').phrases == ()


@pytest.mark.parametrize(
    ("phrase", "holds", "lacks"),
    [
        ("late delivery", "A LATE\n\u00a0 delivery!", "chocolate delivery, delivery late"),
        ("a.c (x)*", "see a.c (x)* here", "abc x"),
        ("$5 \\E[", "paid $5 \\E[", "paid 5"),
        ("don't", "I don’t", "I dont"),
        ("café", "CAFE\u0301 au lait", "cafés"),
        ("退款", "我要退款了", "退了款"),
        ("кот", "Кот спит", "который"),
    ],
)
def test_phrases_match_exactly(phrase, holds, lacks):
    texts = pa.array([holds, lacks, "", None], pa.large_string())
    assert containing(texts, [phrase]).tolist() == [True, False, False, False]


def test_every_phrase_is_needed():
    texts = pa.chunked_array([["a b, c d"], ["a b"]])
    assert containing(texts, ["a b", "c d"]).tolist() == [True, False]
    assert containing(texts, []).all()


@settings(derandomize=True, deadline=None)
@given(st.text(min_size=1))
def test_any_text_contains_itself(text):
    assert containing(pa.array([text]), [text]).all()


def test_the_snippet_shows_the_most_query_words():
    text = "Late, late, late. " + "filler " * 80 + "The courier made a late delivery. " + "filler " * 80
    pieces = snippet(text, spans(text), [0, 1, -1], [2], 100)
    marked = [piece for piece in pieces if piece[1] != "plain"]
    assert marked == [("courier", "related"), ("late", "match"), ("delivery", "match")]
    shown = "".join(piece for piece, _ in pieces)
    assert shown.startswith("…filler") and shown.endswith("filler…") and shown[1:-1] in text and len(shown) < 120


@pytest.mark.parametrize("text", ["", "!!!", " <b>Late</b> *again* "])
def test_a_short_text_is_shown_whole(text):
    assert "".join(piece for piece, _ in snippet(text, spans(text), [0], [], 100)) == text


def test_one_endless_word_is_cut():
    text = "x" * 5000
    assert len("".join(piece for piece, _ in snippet(text, spans(text), [0], [], 100))) < 150
