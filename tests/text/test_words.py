import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from topicexplorer import UserError
from topicexplorer.text import Reason, TextSettings, count


def words(text, **options):
    vocabulary, tokens = count([text], TextSettings(**options))
    return [vocabulary.words[i] for i in tokens.ids]


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("我们的银行和学生都在北京，这是一个问题", "zh", {"银行", "学生", "北京"}),
        ("私は東京の大学でコンピュータを勉強しています", "ja", {"東京", "大学", "コンピュータ"}),
        ("ฉันชอบอาหารและน้ำที่โรงเรียน", "th", {"อาหาร", "น้ำ"}),
        ("भारत में किसानों की स्थिति और शिक्षा एक समस्या है", "hi", {"भारत", "स्थिति", "शिक्षा"}),
    ],
)
def test_whole_words_in_other_scripts(text, language, expected):
    vocabulary, _ = count([text])
    assert vocabulary.languages == (language,)
    assert expected <= set(vocabulary.words)


def test_awkward_words_are_kept_whole_or_dropped_whole():
    text = "5G B2B COVID-19 don’t Donaudampfschifffahrtsamt AT&T U.S. C++ 42 3rd"
    assert words(text, language="en") == ["5g", "b2b", "covid-19", "donaudampfschifffahrtsamt", "at&t", "u.s.", "c++"]


def test_one_word_for_every_way_to_write_it():
    assert words(f"the Café {unicodedata.normalize('NFD', 'café')} caf&eacute; caf&#233; café's") == ["café"] * 5


@pytest.mark.parametrize(
    "clutter",
    [
        "<br /><a href='x y'>&amp;&nbsp;</a>",
        "<style>p {color: red}</style>",
        "https://example.com/late?item=box www.example.de/path ann.lee@example.fr example.org",
        "XXXX XX/XX/2019 xxxx1234 {$40.00}",
        "\nOn Monday, Ann Lee wrote:\n> earlier words\n",
        "M9V)G:7HG/$%8/B=!6#XG05@^)T%8/B=!6#XG",
    ],
)
def test_clutter_stays_out(clutter):
    assert words(f"parcel {clutter} courier", language="en") == ["parcel", "courier"]


def test_prose_that_resembles_clutter_stays_in():
    expected = ["price", "cost", "profit", "broke", "net", "income"]
    assert words("price <cost and profit> broke.Net income", language="en") == expected


@pytest.mark.parametrize(
    ("language", "content", "function"),
    [
        ("en", "system bill interest computer fire cans", "the wouldn't because"),
        ("de", "recht mensch zeit", "und wurde über"),
        ("fr", "état retour valeur", "qu'il d'une très"),
        ("es", "trabajo cuenta estado", "los porque también"),
        ("ru", "война деньги работа", "который этого ещё"),
    ],
)
def test_stop_lists_keep_content_words(language, content, function):
    assert words(f"{content} {function}", language=language) == content.split()


@pytest.mark.parametrize(
    ("language", "forms"),
    [
        ("en", "policy policies policy's"),
        ("en", "email e-mails emailed"),
        ("de", "haus Häuser Hauses"),
        ("fr", "école l'école écoles"),
        ("ru", "книга книги книгой"),
        ("ar", "مدرسة المدرسة والمدرسة"),
    ],
)
def test_forms_are_counted_together(language, forms):
    assert words(forms, language=language) == forms.split()[:1] * 3


def test_a_word_is_shown_as_it_was_written():
    assert words("the data of universities and the universe") == ["data", "universities", "universe"]
    assert words("the parcel and the parcels", word_forms=False) == ["parcel", "parcels"]


def test_names_and_acronyms_are_not_taken_for_common_words():
    vocabulary, _ = count(["The IT desk put Windows on it, and the window of it is open."] * 4)
    assert {"windows", "window", "IT"} <= set(vocabulary.words)


def test_passages_without_words_say_why():
    _, tokens = count(["", None, " \n", "!!!", "the and of", "42", "NA", " n/a. ", "Nothing!", "nothing works"])
    expected = [Reason.BLANK] * 3 + [Reason.NO_WORDS] * 3 + [Reason.NON_ANSWER] * 3 + [Reason.NONE]
    assert tokens.reasons.tolist() == expected
    assert len(tokens.ids) == 1


def test_items_are_not_cleaned():
    vocabulary, tokens = count(["whole milk\nThe 7 <Up>\n", " whole milk \nnone", ""], TextSettings(items=True))
    assert vocabulary.words == ["whole milk", "The 7 <Up>", "none"]
    assert tokens.starts.tolist() == [0, 2, 4, 4]
    assert vocabulary.lookup(["Whole Milk", "milk"]) == [0, -1]


def test_a_language_is_named_by_code_or_name():
    assert TextSettings(language="German") == TextSettings(language="de-AT")
    with pytest.raises(UserError, match="Klingon"):
        TextSettings(language="Klingon")


PIECES = [*"<>&;:/@.-'\n #+é退款😀\0", "parcel", "credit card", "www.", "&#39;", "<b>", " wrote:\n", "U.S", "ภาษา"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join))
def test_highlighting_equals_counting(text):
    vocabulary, tokens = count(["parcel", text], TextSettings(language="en", keep_words=("credit card",)))
    spans = vocabulary.spans(text)
    assert [span.word for span in spans if span.word >= 0] == tokens.ids[1:].tolist()
    edges = [0, *(edge for span in spans for edge in span[:2]), len(text)]
    assert edges == sorted(edges)
    assert all(bool(span.why) == (span.word < 0) for span in spans)
    assert len(vocabulary.masked([text])) == 1


@pytest.mark.parametrize("piece", ["<a ", "a.", "a@", "x1", "1-", "&a", "a:", "退", "\n", "\udc80"])
def test_a_long_run_of_one_thing_leaves_its_neighbours_alone(piece):
    vocabulary, _ = count(["the parcel " + piece * 20_000, "the courier"], TextSettings(language="en"))
    assert {"parcel", "courier"} <= set(vocabulary.words)
    assert max(map(len, vocabulary.words)) < 100
