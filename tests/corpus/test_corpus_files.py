import gzip
import io
import pickle
import random
import re
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter

from tests.corpus import made_files as made
from tests.corpus.made_files import HEADER, RECORDS, ROWS, TEXTS, cells, delimited, table_of
from topicexplorer.corpus import (
    SUFFIXES,
    ReadOptions,
    Upload,
    guess_columns,
    limits,
    parse_dates,
    read,
    row_texts,
    split_passages,
)
from topicexplorer.errors import UserError

WRAPPED = (
    "The parcel came late on a wet day in March. It was left by\n"
    "the door, where the rain soaked it all the way through to\nthe books."
)


@pytest.mark.parametrize(
    ("text", "unit", "documents"),
    [
        ("\r\n".join(TEXTS), "line", TEXTS),
        ("\n".join(TEXTS[:20]) + "\n\n" + "\n".join(TEXTS[20:]), "line", TEXTS),
        ("\n\n".join([WRAPPED] * 3), "paragraph", [WRAPPED] * 3),
        (
            "\tFirst paragraph here.\n\tSecond one.\n\tA third.",
            "line",
            ["First paragraph here.", "Second one.", "A third."],
        ),
        ("Hello, world", "line", ["Hello, world"]),
    ],
)
def test_pasted_text_finds_its_documents(text, unit, documents):
    table = table_of("Pasted text", text)
    assert (table.assumed.one_document_a, table.frame["text"].tolist()) == (unit, documents)
    assert len(table_of("a.txt", text, one_document_a="file").frame) == 1


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("koi8-r", "Все люди рождаются свободными и равными в своем достоинстве и правах. "),
        ("gbk", "人人生而自由，在尊严和权利上一律平等。他们赋有理性和良心。"),
        ("iso2022_jp", "すべての人間は、生まれながらにして自由であり、平等である。"),
        ("cp1253", "Όλοι οι άνθρωποι γεννιούνται ελεύθεροι και ίσοι στην αξιοπρέπεια. "),
        ("utf-16-be", "All human beings are born free and equal in dignity and rights. "),
    ],
)
def test_encodings(encoding, text):
    assert table_of("a.txt", (text * 5).encode(encoding)).frame["text"][0] == (text * 5).strip()


@pytest.mark.parametrize(
    ("name", "data", "text"),
    [
        (
            "a.html",
            "<title>x</title><script>y()</script><h1>Big</h1><p>A <b>b</b>old\n&amp;<br>c",
            "Big\n\nA bold &\nc",
        ),
        ("a.md", "---\ntitle: x\n---\n# Big\n\nA **bold** [link](http://x.org)", "Big\n\nA bold link"),
        ("a.pdf", made.pdf("Hello there"), "Hello there"),
        ("a.docx", made.word(["One", "", "Größe"], "In a table"), "One\n\nGröße\n\nIn a table"),
        ("misnamed.zip", made.word(["One"]), "One"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 13 else "",
)
def test_one_document_a_file(name, data, text):
    assert cells(table_of(name, data)) == [["file", "text"], [name, text]]


def test_mail():
    messages = [made.message("Café\nFrom here on", charset="latin-1"), made.message("<p>Late &amp; wet</p>", "html")]
    table = table_of("a.mbox", made.mailbox(messages))
    assert table.frame["text"].tolist() == ["Café\nFrom here on", "Late & wet"]
    assert table_of("a.eml", messages[0]).frame["subject"][0] == "Größe"
    columns = guess_columns(table)
    assert (columns.text, str(parse_dates(table.frame[columns.date])[0])) == (("text",), "2018-02-13 12:58:16")


@pytest.mark.parametrize("packed", [False, True])
def test_a_folder_goes_on_past_what_it_cannot_read(tmp_path, packed):
    files = {
        "good/10.txt": b"Ten\n\nlines",
        "good/2": b"Two",
        "bad/deep/a.pdf": made.pdf("Three"),
        "bad/scan.pdf": made.pdf(""),
        "bad/cut.docx": made.word(["x"])[:900],
        "bad/model.pkl": pickle.dumps([1]),
        "bad/empty.txt": b"",
        ".DS_Store": b"\0\1",
    }
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    table = read(Upload("a.zip", made.zipped(files)) if packed else tmp_path)
    expected = [["a.pdf", "Three", "bad/deep"], ["2", "Two", "good"], ["10.txt", "Ten\n\nlines", "good"]]
    assert cells(table) == [["file", "text", "folder"], *expected]
    reasons = dict(table.skipped)
    assert set(reasons) == {"bad/scan.pdf", "bad/cut.docx", "bad/model.pkl", "bad/empty.txt"}
    assert "scan" in reasons["bad/scan.pdf"].removeprefix("“bad/scan")


def test_files_with_differing_columns_lose_no_text():
    other = delimited([["ID", "feedback"], ["9", "The box was crushed on arrival"]])
    table = read([Upload("a.csv", delimited([HEADER, *ROWS]).encode()), Upload("b.csv", other.encode())])
    assert cells(table)[0] == [*HEADER, "feedback"]
    assert cells(table)[-1] == ["9", "", "", "", "The box was crushed on arrival"]
    assert row_texts(table.frame, guess_columns(table)).to_pylist() == [*TEXTS, "The box was crushed on arrival"]


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("a.csv", b"", "empty"),
        ("a.csv", b"id,text\n", "header"),
        ("a.txt", b" \n\n", "empty"),
        ("a.csv", random.Random(0).randbytes(5000), "not text"),
        ("a.xlsx", b"text", "workbook"),
        ("a.doc", b"\xd0\xcf\x11\xe0", "docx"),
        ("a.csv.gz", gzip.compress(delimited(ROWS).encode())[:-40], "damaged"),
        ("a.zip", made.zipped({}), "no files"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_read_says_why(name, data, words):
    with pytest.raises(UserError, match=f"{name}.*{words}"):
        table_of(name, data)


def test_a_missing_path_or_empty_folder_says_so(tmp_path):
    for source, words in ((tmp_path / "no.csv", "no.csv"), (tmp_path, "no files"), ([], "No file"), (3, "int")):
        with pytest.raises(UserError, match=words):
            read(source)


def test_nothing_in_an_archive_is_written(tmp_path, monkeypatch):
    (tmp_path / "in").mkdir()
    monkeypatch.chdir(tmp_path / "in")
    assert cells(table_of("a.zip", made.zipped({"../../out.txt": "Hello"})))[1] == ["Hello"]
    assert [path.name for path in tmp_path.rglob("*")] == ["in"]


@pytest.mark.parametrize("name", ["a.zip", "a.csv.gz", "a.xlsx", "a.docx", "nested.zip", "gzips.zip", "a.parquet"])
def test_what_expands_too_far_is_refused(name, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", limits.MEGABYTE)
    much = b"word word\n" * 1_500_000
    data = {
        "a.zip": lambda: made.zipped({"a.txt": much}),
        "a.csv.gz": lambda: gzip.compress(much),
        "a.xlsx": lambda: made.zipped(made.unzipped(made.workbook({"S": ROWS})) | {"xl/sharedStrings.xml": much}),
        "a.docx": lambda: made.zipped(made.unzipped(made.word(["x"])) | {"word/document.xml": much}),
        "nested.zip": lambda: made.zipped({f"{n}.zip": made.zipped({"a.txt": much[:900_000]}) for n in range(3)}),
        "gzips.zip": lambda: made.zipped({"a.txt.gz": gzip.compress(much)}),
        "a.parquet": lambda: made.parquet(pd.DataFrame({"text": ["word " * 200] * 9000})),
    }[name]()
    with pytest.raises(UserError, match="expands to more than"):
        table_of(name, data)


def test_nesting_length_and_upload_limits(monkeypatch):
    data = b"Hello"
    for depth in range(limits.MAX_ARCHIVE_DEPTH):
        data = made.zipped({"a.zip" if depth else "a.txt": data})
    assert len(table_of("a.zip", data).frame) == 1
    with pytest.raises(UserError, match="archives deep"):
        table_of("a.zip", made.zipped({"a.zip": data}))
    assert limits.MAX_UPLOAD_BYTES >= 1 << 30
    monkeypatch.setattr(limits, "MAX_DOCUMENT_CHARACTERS", 100)
    with pytest.raises(UserError, match=r"Row 41 .* longer than 100"):
        table_of("a.csv", delimited([HEADER, *ROWS, ["1", "", "", "long " * 30]]))
    with pytest.raises(UserError, match="longer than 100"):
        table_of("a.txt", "long " * 30)
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 3)
    with pytest.raises(UserError, match="limit for an upload"):
        table_of("a.txt", "Hello")


def test_a_cell_in_the_far_corner_of_a_sheet_is_refused():
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "text")
        sheet.write("XFD1048576", "stray")
    with pytest.raises(UserError, match="stray cells"):
        table_of("a.xlsx", data.getvalue())


def test_the_manual_names_every_format_and_limit():
    manual = (Path(__file__).parents[2] / "docs" / "formats.md").read_text(encoding="utf-8")
    assert [suffix for suffix in SUFFIXES if f"`{suffix}`" not in manual] == []
    assert [name for name in vars(limits) if re.match("MAX_|FREE_", name) and name not in manual] == []


SEEDS = {
    "a.csv": delimited([["Title"], HEADER, *ROWS[:6]]).encode(),
    "a.tsv": delimited([HEADER, *ROWS[:6]], delimiter="\t").encode("utf-16"),
    "a.txt": "\n".join(TEXTS[:6]).encode(),
    "a.json": pd.DataFrame(RECORDS[:4]).to_json().encode(),
    "a.jsonl": made.json_lines([*RECORDS[:4], {"id": 1.5, "items": ["a"], "user": {"n": None}}]).encode(),
    "a.jsonl.gz": gzip.compress(made.json_lines(RECORDS[:4]).encode(), mtime=0),
    "a.parquet": made.parquet(pd.DataFrame(RECORDS[:4])),
    "a.xlsx": made.workbook({"S": [HEADER, *ROWS[:4]]}),
    "a.ods": made.open_document([HEADER, *ROWS[:4]]),
    "a.docx": made.word(TEXTS[:2]),
    "a.pdf": made.pdf("Hello there"),
    "a.html": b"<h1>Big</h1><table><tr><td>One &amp; two</td></tr></table>",
    "a.md": b"# Big\n\n- one\n- [two](x)\n",
    "a.eml": made.message(TEXTS[1]),
    "a.mbox": made.mailbox([made.message(TEXTS[1])] * 2),
    "a.zip": made.zipped({"a/b.txt": "Hello", "c.csv": delimited(ROWS[:3])}),
    "a.ldac": b"2 0:1 2:3\n1 1:2\n",
    "a.uci": b"2\n3\n2\n1 1 4\n2 3 1\n",
    "a.mm": b"%%MatrixMarket matrix coordinate real general\n2 3 2\n1 1 4\n2 3 1\n",
    "lines.csv": b"milk,bread\nbread\neggs,milk,tea\n",
    "long.csv": b"order,item,qty\n1,milk,2\n1,tea,1\n2,milk,1\n",
    "lists.csv": b'id,items\n1,"[\'milk\', \'tea\']"\n2,"{""tea"": 2}"\n',
}
_INSERTS = [
    b'"',
    b",",
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
    b"{",
    b"]",
    b"-",
    b"99999999999",
    b"\t",
    b"\\",
    b"<",
    b" ",
    b"1e999",
]


def mutated(data, rng):
    if data.startswith(b"PK") and rng.random() < 0.5:  # Past the checksums, to the XML.
        parts = made.unzipped(data)
        name = rng.choice([name for name in parts if re.search(r"document\.xml$|sheet|content|Strings|csv", name)])
        return made.zipped(parts | {name: mutated(parts[name], rng)})
    for _ in range(rng.choice([1, 1, 2, 6])):
        at = rng.randrange(len(data) + 1)
        new = rng.choice([b"", rng.randbytes(1), rng.choice(_INSERTS), data[rng.randrange(at + 1) : at]])
        data = data[:at] + new + data[at + rng.choice([0, len(new), len(new), 1, 9, len(data)]) :]
    return data


def read_to_the_end(name, data):
    sources = [Upload(name, data)] + [Upload("vocab.txt", b"a\nb\nc\n")] * name.endswith(("ldac", "uci", "mm"))
    table = read(sources, ReadOptions(baskets=not name.startswith("a.")))
    assert all(isinstance(cell, str) for row in cells(table) for cell in row)
    assert table.frame.columns.is_unique
    columns = guess_columns(table, split="sentences")
    assert set(split_passages(table.frame, columns).row) == set(table.frame.index) != set()
    if columns.date:
        parse_dates(table.frame[columns.date], columns.day_first)


@pytest.mark.parametrize("name", SEEDS)
def test_a_mutated_file_gives_a_table_or_a_clear_error(name):
    read_to_the_end(name, SEEDS[name])
    rng = random.Random(name)
    for _ in range(15 if name == "a.docx" else 40):
        try:
            read_to_the_end(name, mutated(SEEDS[name], rng))
        except UserError as error:
            assert str(error).endswith(".")
