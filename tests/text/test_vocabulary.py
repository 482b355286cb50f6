import itertools
import json
from dataclasses import asdict

import numpy as np
import pytest

from topicexplorer import UserError
from topicexplorer.text import Plan, Survey, TextSettings, Vocabulary, count, make_plan, merge, scan, survey, surveys

NOUNS = ["".join(letters) for letters in itertools.product("bdkmpz", "aiu", "lrv", ["ok", "ix", "um"])]
FOOTER = "This message is confidential and intended solely for the addressee."


def reviews(n=200):
    rng = np.random.default_rng(0)
    extras = ["credit card", "credit cards", "parcel", "parcels", "package", "Springfield", "card", "credit"]
    shape = "The {} {extra} {} was in a {} with {} and {}."
    return [shape.format(*rng.choice(NOUNS, 5), extra=extras[i % 8]) for i in range(n)]


def same(a, b):
    return all(np.array_equal(getattr(a, name), getattr(b, name)) for name in ("ids", "starts", "reasons", "dropped"))


def test_counts_agree_everywhere():
    vocabulary, tokens = count(reviews())
    matrix = tokens.matrix(len(vocabulary.words))
    assert (matrix.dtype, matrix.indices.dtype, matrix.has_sorted_indices) == (np.float32, np.int32, True)
    assert np.array_equal(matrix.sum(axis=0).A1, vocabulary.frequencies)
    assert np.array_equal((matrix > 0).sum(axis=0).A1, vocabulary.document_counts)
    assert same(vocabulary.encode(reviews()), tokens)
    table = vocabulary.table().set_index("word")
    assert table.loc[vocabulary.words, "count"].tolist() == vocabulary.frequencies.tolist()
    assert (table.loc["parcel", "forms"], table.loc["the", "why"]) == ("parcel, parcels", "function word")


def test_phrases_are_found_and_highlighted_whole():
    vocabulary, _ = count(reviews())
    assert [word for word in vocabulary.words if " " in word] == ["credit card"]
    (phrase,) = vocabulary.lookup(["Credit Cards"])
    assert vocabulary.spans("é CREDIT CARDS")[1] == (2, 14, phrase, "")
    assert phrase not in vocabulary.encode(["credit, card", "credit", "card"]).ids


def test_the_analysts_lists_work_in_any_form():
    def words(**options):
        return set(count(reviews(), TextSettings(**options))[0].words)

    assert words() - words(stop_words=("CARDS",)) == {"card", "credit card"}
    assert words() - words(stop_words=("credit cards",)) == {"credit card"}
    assert words(keep_words=("With", "was in a")) - words() == {"with", "was in a"}
    vocabulary, _ = count(reviews(), TextSettings(synonyms=(("Shipment", "parcels", "package", "credit card"),)))
    assert (vocabulary.words[0], vocabulary.frequencies[0]) == ("Shipment", 125)
    assert vocabulary.lookup(["packages", "shipments", "credit cards"]) == [0, 0, 0]


def test_an_old_vocabulary_is_untouched_by_a_new_stop_word():
    old, tokens = count(reviews())
    new, _ = count(reviews(), TextSettings(stop_words=("parcel",)))
    assert same(old.encode(reviews()), tokens)
    assert new.settings != old.settings == TextSettings(**json.loads(json.dumps(asdict(old.settings))))


@pytest.mark.parametrize("footer", [FOOTER, "Sent from my iPhone"])
def test_a_footer_is_boilerplate(footer):
    texts = [f"{text}\n{footer}" if i % 5 == 0 else text for i, text in enumerate(reviews())]
    vocabulary, _ = count(texts)
    assert vocabulary.words == count(reviews())[0].words
    assert vocabulary.spans(texts[0])[-1].why == "boilerplate"
    assert len(count(texts, TextSettings(drop_boilerplate=False))[0].words) > len(vocabulary.words)


def test_copies_and_templates_are_not_boilerplate():
    assert not count(reviews() + [f"{FOOTER} The parcel came late."] * 40)[0].plan.boilerplate
    templates = [" ".join(pair) for pair in itertools.permutations(reviews(12), 2)]
    assert not count(templates)[0].plan.boilerplate


def test_filters_scale_down_and_own_up():
    few = ["Great phone", "Bad battery", "Late parcel", "Great screen", "Rude staff", "Cheap", "Too slow", "Love it"]
    assert np.diff(count(few)[1].starts).all()
    with pytest.raises(UserError, match="fewer than 5 documents"):
        count(few, TextSettings(min_documents=5))
    with pytest.raises(UserError, match="more than 10% of the documents"):
        count(few, TextSettings(max_share=0.1))
    with pytest.raises(UserError, match="function word"):
        count(["the and of", "it is"])
    for nothing in ([], ["", "N/A"]):
        with pytest.raises(UserError, match="blank"):
            count(nothing)


def test_each_passage_of_a_mixed_collection_loses_its_own_function_words():
    english = ["The war was long and many soldiers die in it, but they have a hat."] * 30
    german = ["Die Lieferung war nicht pünktlich und der Fahrer hat sich auch nicht gemeldet."] * 10
    vocabulary, tokens = count(english + german)
    assert vocabulary.languages == ("en", "de")
    found = [vocabulary.words[i] for i in tokens.ids]
    assert found[:5] == ["war", "long", "soldiers", "die", "hat"]
    assert found[tokens.starts[-2] :] == ["lieferung", "pünktlich", "fahrer", "gemeldet"]


def test_chunks_add_up_to_the_whole(monkeypatch):
    texts = reviews()
    whole, tokens = count(texts)
    plan = Plan.from_bytes(make_plan(texts).to_bytes())
    parts = (Survey.from_bytes(survey(texts[i : i + 30], plan).to_bytes()) for i in range(0, 200, 30))
    assert Vocabulary.from_survey(merge(parts), plan).table().equals(whole.table())
    monkeypatch.setattr(scan, "CHUNK_BYTES", 500)
    assert same(count(texts)[1], tokens)


def test_a_survey_is_bounded(monkeypatch):
    monkeypatch.setattr(surveys, "MOST_ROWS", 40)
    plan = make_plan(reviews())
    rows = merge(survey(reviews()[i::4], plan) for i in range(4)).rows
    assert len(rows) == 40
    assert "parcel" in rows["term"].to_pylist()


@pytest.mark.parametrize("portable", [False, True])
def test_saving_and_extending(portable):
    vocabulary, tokens = count([*reviews(), "The secretname parcel"])
    loaded = Vocabulary.from_bytes(vocabulary.to_bytes(portable))
    assert same(loaded.encode([*reviews(), "The secretname parcel"]), tokens)
    assert tokens.dropped[-1] == 1
    assert ("secretname" in loaded.table().word.tolist()) != portable
    grown = loaded.extended(["The drones and a parcel", "A drone"])
    assert grown.words == [*vocabulary.words, "drone"]
    (parcel,) = grown.lookup(["parcel"])
    assert grown.frequencies[parcel] == vocabulary.frequencies[parcel] + 1


def test_masking_keeps_function_words():
    vocabulary, _ = count(reviews(), TextSettings(stop_words=("package",)))
    names = vocabulary.everywhere_names()
    assert [vocabulary.words[i] for i in names] == ["springfield"]
    text = "In Springfield the <b>packages</b> of XX/XX/XXXX are late: www.example.com"
    assert vocabulary.masked([text, ""], names) == ["In the of are late:", ""]
