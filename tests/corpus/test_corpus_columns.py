import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.corpus.made_files import RECORDS, TEXTS
from topicexplorer.corpus import (
    AmbiguousDates,
    Columns,
    as_text,
    guess_columns,
    parse_dates,
    parse_numbers,
    read,
    row_texts,
    split_passages,
)
from topicexplorer.errors import UserError


def guessed(columns, **given):
    return guess_columns(read(pd.DataFrame(columns)), **given)


def test_columns_are_guessed_and_survive_json():
    columns = guessed(RECORDS)
    assert columns == Columns(("comment",), "id", "date", None) == Columns(**json.loads(json.dumps(vars(columns))))
    assert guessed(RECORDS, text=["REGION", "Comment "], id="", date="") == Columns(("region", "comment"))


def test_text_is_told_from_names_links_and_times():
    others = {
        "who": [f"Ann Lee{'e' * n}" for n in range(40)],
        "link": [f"https://example.org/a/long/path/{n}/with/many/parts" for n in range(40)],
        "seen": [f"Tue Feb 13 12:58:{n:02} WIB 2018" for n in range(40)],
        "author-id": [n // 2 for n in range(40)],
        "post-id": range(40),
        "price": range(1980, 2020),
    }
    assert guessed(others | {"x": ["快递太慢了，包装也坏了" + "啊" * n for n in range(40)]}) == Columns(
        ("x",), "post-id", "seen"
    )
    with pytest.raises(UserError, match="free text"):
        guessed(others)


def test_mistakes_name_the_real_columns():
    with pytest.raises(UserError, match=r"“coment”.*“region”, “comment”"):
        guessed(RECORDS, text="coment")
    with pytest.raises(UserError, match=r"North.*not a date"):
        guessed(RECORDS, date="region")


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("2018-02-13T12:58:16.5+07:00", "2018-02-13 12:58:16.5"),
        ("2018-02-13T12:58:16Z", "2018-02-13 12:58:16"),
        ("Tue Feb 13 12:58:16 WIB 2018", "2018-02-13 12:58:16"),
        ("Wed Oct 10 20:19:24 +0000 2018", "2018-10-10 20:19:24"),
        ("1518501496", "2018-02-13 05:58:16"),
        (1518501496471, "2018-02-13 05:58:16.471"),
        ("1790", "1790-01-01"),
        (2018.0, "2018-01-01"),
        ("20180213", "2018-02-13"),
        ("43144.5", "2018-02-13 12:00"),
        ("13/02/2018", "2018-02-13"),
        ("2/13/18 1:05 PM", "2018-02-13 13:05"),
        ("2/13/2018 12:05 a.m.", "2018-02-13 00:05"),
        ("03.04.2026", "2026-04-03"),
        ("2018/2/3", "2018-02-03"),
        ("2018-02", "2018-02-01"),
        ("February 3rd, 2018", "2018-02-03"),
        ("13-Feb-18", "2018-02-13"),
        ("3. März 2018", "2018-03-03"),
        ("3 de enero de 2018", "2018-01-03"),
        ("2018年2月3日", "2018-02-03"),
        ("Q3 2018", "2018-07-01"),
        ("2018-W07", "2018-02-12"),
        (pd.Timestamp("2018-02-13 12:00", tz="Asia/Tokyo"), "2018-02-13 12:00"),
    ],
)
def test_dates_in_real_spellings(written, meant):
    dates = parse_dates(pd.Series([written, None], index=[5, 3]))
    assert (dates[5], dates.dtype) == (pd.Timestamp(meant), "datetime64[us]")
    assert pd.isna(dates[3])
    assert guessed({"text": TEXTS[:1], "date": [written]}).date == "date"


def test_a_column_of_dates_has_one_reading():
    assert parse_dates(pd.Series(["03/04/2026", "25/04/2026", "soon"])).dt.month.fillna(0).tolist() == [4, 4, 0]
    assert guessed({"text": TEXTS[:2], "date": ["03/04/2026", "04/25/2026"]}).day_first is False
    for dates in (["03/04/2026", "05/04/2026"], ["03/14/2026", "25/04/2026"]):
        columns = guessed({"text": TEXTS[:2], "date": dates})
        assert (columns.date, columns.day_first) == ("date", None)
        with pytest.raises(AmbiguousDates, match=dates[0]):
            parse_dates(pd.Series(dates))
        assert parse_dates(pd.Series(dates), day_first=False)[0].month == 3
    with pytest.raises(UserError, match="25/04/2026"):
        parse_dates(pd.Series(["25/04/2026"]), day_first=False)


def test_numbers_and_text():
    np.testing.assert_equal(
        parse_numbers(pd.Series(["$1,200.50", "(3)", "n/a", ""])).values, [1200.5, -3, np.nan, np.nan]
    )
    assert parse_numbers(pd.Series(["1.200", "2,5", "1 000,25 €"])).tolist() == [1200, 2.5, 1000.25]
    for values, text in (([1.0, None], "1"), (pd.Categorical(["a", None]), "a"), ([["é"], None], '["é"]')):
        assert as_text(pd.Series(values)).tolist() == [text, ""]
    assert as_text(pd.to_datetime(pd.Series(["2026-03-04", None]))).tolist() == ["2026-03-04", ""]


def passages_of(cells, **settings):
    """Also checks what holds of all passages: every row has one, and each is the span that it names."""
    frame = pd.DataFrame(cells)
    columns = Columns(tuple(frame), **settings)
    passages, whole = split_passages(frame, columns), row_texts(frame, columns).to_pylist()
    assert sorted(set(passages.row)) == list(frame.index) and (np.diff(passages.row) >= 0).all()
    spans = zip(passages.row, passages.start, passages.end, strict=True)
    assert [whole[row][start:end] for row, start, end in spans] == passages.texts.to_pylist()
    return passages


@pytest.mark.parametrize("gap", [" ", "\n\n"])
def test_long_documents_are_cut_at_boundaries(gap):
    speech = gap.join(TEXTS * 5)
    texts = passages_of({"text": [speech, "", "Short 🙂."]}, split="passages").texts.to_pylist()
    assert texts[-2:] == ["", "Short 🙂."]
    assert gap.join(texts[:-2]) == speech
    assert all(100 <= len(text.split()) <= 260 and text.endswith(".") for text in texts[:-2])
    assert passages_of({"text": [speech]}, split="passages").texts.to_pylist() == texts[:-2]


def test_chinese_and_unbroken_text_are_cut_too():
    texts = passages_of({"text": ["人人生而自由，在尊严和权利上一律平等。" * 120]}, split="passages").texts.to_pylist()
    assert all(170 <= len(text) <= 480 and text.endswith("。") for text in texts)
    assert len(passages_of({"text": ["x" * 20_000]}, split="passages")) > 5


def test_the_default_suits_the_lengths_at_hand():
    news, speech = " ".join(TEXTS), " ".join(TEXTS * 5)
    assert guessed({"text": [news] * 50 + [speech] * 5}).split == "none"
    assert guessed({"text": [speech] * 50}).split == guessed({"text": [news] * 3}).split == "passages"


@pytest.mark.parametrize(
    ("text", "points"),
    [
        (
            "Dr. Lee was late, e.g. on 3.5 days. too slow! Why?",
            ["Dr. Lee was late, e.g. on 3.5 days.", "too slow!", "Why?"],
        ),
        ("- faster app\n- lower fees\n• dark mode • exports", ["faster app", "lower fees", "dark mode", "exports"]),
        ("1. Faster app\r\n2. Lower fees", ["Faster app", "Lower fees"]),
        ("Two things: 1) faster app 2) lower fees", ["Two things:", "faster app", "lower fees"]),
        ("太慢了。包装坏了！“不买了。”好", ["太慢了。", "包装坏了！", "“不买了。”", "好"]),
        ("The parcel came late on a wet day and it was left by\nthe door.", None),
    ],
)
def test_sentences_bullets_and_numbered_items(text, points):
    assert passages_of({"text": [text]}, split="sentences").texts.to_pylist() == (points or [text])


def test_columns_joined_or_stacked():
    cells = {"good": ["Fast é. Cheap.", "", None], "bad": ["Loud.", "Ugly.", ""]}
    assert passages_of(cells).texts.to_pylist() == ["Fast é. Cheap.\n\nLoud.", "Ugly.", ""]
    stacked = passages_of(cells, stack=True, split="sentences")
    assert stacked.texts.to_pylist() == ["Fast é.", "Cheap.", "Loud.", "Ugly.", ""]
    assert (stacked.row.tolist(), stacked.column.tolist()) == ([0, 0, 0, 1, 2], [0, 0, 1, 1, 0])


def test_the_sample_reads_as_dated_passages():
    path = Path(__file__).parents[2] / "data" / "state_of_the_union.parquet"
    table = read(path)
    assert path.stat().st_size < 5_000_000
    assert list(table.frame) == ["year", "president", "party", "text"]
    assert guess_columns(table) == Columns(("text",), date="year", split="passages")
    assert parse_dates(table.frame["year"]).min().year == 1790
