import json
import random

import numpy as np
import pandas as pd
import pytest

from tests.corpus import made_files as made
from tests.corpus.made_files import delimited, table_of
from topicexplorer.corpus import ReadOptions, Upload, guess_columns, read, row_texts
from topicexplorer.errors import UserError

_RNG = random.Random(0)
_SHELF = ["whole milk", "rolls/buns", "Café", "the", "soda", "UHT-milk", "7up", "tea"]
BASKETS = [_RNG.sample(_SHELF, _RNG.randint(1, 5)) for _ in range(40)]
LONG = [[100 + order, item] for order, basket in enumerate(BASKETS) for item in basket]


def baskets_of(table):
    columns = guess_columns(table)
    assert columns.items
    return [text.splitlines() for text in row_texts(table.frame, columns).to_pylist()]


def listed(write):
    return delimited([["id", "items"], *([order, write(basket)] for order, basket in enumerate(BASKETS))])


SHAPES = {
    "lines.csv": delimited(BASKETS),
    "spaced.txt": "\n".join(" , ".join(basket) for basket in BASKETS),
    "tabs.txt": delimited(BASKETS, delimiter="\t"),
    "padded.csv": delimited([basket + [""] * (5 - len(basket)) for basket in BASKETS]),
    "titled.csv": delimited([["Sales in March"], [], *BASKETS]),
    "wide.csv": delimited([["id", *(f"Item {n}" for n in range(5))], *([n, *one] for n, one in enumerate(BASKETS))]),
    "numbered.csv": delimited([f"T{n}", *basket] for n, basket in enumerate(BASKETS)),
    "headed.csv": delimited([["items"], *BASKETS]),
    "quoted.csv": delimited([[", ".join(basket)] for basket in BASKETS]),
    "lines.xlsx": made.workbook({"S": BASKETS}),
    "json.csv": listed(json.dumps),
    "python.csv": listed(str),
    "numpy.csv": listed(lambda basket: str(np.array(basket))),
    "braces.csv": listed(lambda basket: "{" + ",".join(basket) + "}"),
    "commas.csv": listed(", ".join),
    "pipes.csv": listed(" | ".join),
    "lists.jsonl": made.json_lines({"id": 1, "items": basket, "text": "a b"} for basket in BASKETS),
    "bare.json": json.dumps(BASKETS),
    "lists.parquet": made.parquet(pd.DataFrame({"bought": BASKETS})),
    "long.csv": delimited([["order_id", "product_name"], *LONG]),
    "total.csv": delimited([["order_id", "item", "quantity"], *([*line, 1] for line in LONG), ["Total", "", 99]]),
    "units.csv": delimited([["order_id", "item", "quantity"], ["", "", "-"], *([*line, 1] for line in LONG)]),
    "exponents.csv": delimited([["order_id", "item", "quantity"], *([*line, "1E+00"] for line in LONG)]),
    "foreign.csv": delimited([["Beleg", "Ware"], *LONG], delimiter=";"),
    "headless.csv": delimited(LONG),
}


@pytest.mark.parametrize("name", SHAPES)
def test_every_shape_gives_the_same_baskets(name):
    assert baskets_of(table_of(name, SHAPES[name], baskets=True)) == BASKETS


def test_ragged_lines_of_items_are_seen_to_be_baskets():
    assert baskets_of(table_of("a.csv", SHAPES["lines.csv"])) == BASKETS
    assert table_of("a.csv", SHAPES["lines.csv"], separator="").kind == "text"


def test_dates_are_not_taken_for_items():
    rows = [["order_id", "date", "quantity"], *([order, f"2026-03-{1 + order % 28:02}", 1] for order, _ in LONG)]
    with pytest.raises(UserError, match="holds no items"):
        table_of("a.csv", delimited(rows), baskets=True)


def test_a_column_an_item():
    rows = [_SHELF, *([int(item in basket) for item in _SHELF] for basket in BASKETS)]
    assert list(map(set, baskets_of(table_of("a.csv", delimited(rows), baskets=True)))) == list(map(set, BASKETS))


def test_a_data_frame_of_lists_keeps_them():
    table = read(pd.DataFrame({"basket": [["salt, coarse", " tea "], [], None]}), ReadOptions(baskets=True))
    assert baskets_of(table) == [["salt, coarse", "tea"], [], []]
    assert table.frame["basket"][1] == []


def test_items_that_look_the_same_are_the_same():
    assert baskets_of(table_of("a.csv", "cafe\u0301,whole\xa0milk\ncafé", baskets=True))[0] == ["café", "whole milk"]


def test_a_long_table_with_quantities():
    rows = [
        ["InvoiceNo", "StockCode", "Description", "Quantity", "InvoiceDate"],
        ["9", "A1", "salt, coarse", "2", "2026-03-01"],
        ["3", "A2", "tea", "0.5", "2026-03-02"],
        ["9", "A2", "tea", "", "2026-03-01"],
        ["4", "A2", "tea", "-1", "2026-03-03"],
    ]
    table = table_of("a.csv", delimited(rows), baskets=True)
    assert baskets_of(table) == [["salt, coarse", "salt, coarse", "tea"], ["tea"], []]
    assert list(table.frame) == ["InvoiceNo", "Description", "InvoiceDate"]
    assert (guess_columns(table).id, guess_columns(table).date) == ("InvoiceNo", "InvoiceDate")
    chosen = table_of("a.csv", delimited(rows), baskets=True, item_column="stockcode", quantity_column="")
    assert baskets_of(chosen) == [["A1", "A2"], ["A2"], ["A2"]]
    with pytest.raises(UserError, match=r"basket_no.*InvoiceNo"):
        table_of("a.csv", delimited(rows), baskets=True, order_column="basket_no")


@pytest.mark.parametrize("form", ["BleiCorpus", "UciCorpus", "MmCorpus"])
def test_counts_as_gensim_writes_them(tmp_path, form):
    from gensim import corpora

    documents = [["bank", "bank", "the"], [], ["river", "the"]]
    words = corpora.Dictionary(documents)
    getattr(corpora, form).serialize(str(tmp_path / "news"), [words.doc2bow(one) for one in documents], id2word=words)
    (tmp_path / "news.index").unlink()
    if form == "MmCorpus":
        words.save_as_text(str(tmp_path / "dictionary.txt"))
    for source in (tmp_path, tmp_path / "news"):
        table = read(source)
        assert (table.kind, table.skipped, list(map(sorted, baskets_of(table)))) == ("counts", [], documents)


def test_counts_need_the_right_vocabulary():
    counts = Upload("a.dat", b"2 0:1 5:3\n")
    with pytest.raises(UserError, match="vocabulary"):
        read(counts)
    with pytest.raises(UserError, match=r"number 6.*only 2"):
        read([counts, Upload("words.txt", b"a\nb\n")])
