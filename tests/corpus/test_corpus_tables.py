import csv
import datetime
import gzip
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.corpus import made_files as made
from tests.corpus.made_files import HEADER, RECORDS, ROWS, TEXTS, cells, delimited, table_of
from topicexplorer.corpus import NoFreeText, ReadOptions, Upload, decoding, guess_columns, read, read_chunks
from topicexplorer.errors import UserError

CLEAN = [HEADER, *ROWS]
FRAME = pd.DataFrame(RECORDS)
SAME_TABLE = {
    "clean.csv": delimited(CLEAN),
    "bom.csv": delimited(CLEAN).encode("utf-8-sig"),
    "windows.csv": delimited(CLEAN, delimiter=";").encode("cp1252"),
    "unicode.txt": delimited(CLEAN, delimiter="\t").encode("utf-16"),
    "pipes.CSV": delimited(CLEAN, delimiter="|", lineterminator="\r"),
    "hint.csv": "sep=;\r\n" + delimited(CLEAN, delimiter=";"),
    "fenced.txt": f"```csv\n{delimited(CLEAN)}```\n",
    "title.csv": delimited([["Feedback, spring", "", "", ""], [""] * 4, *CLEAN]),
    "details.csv": delimited([["Feedback"], ["Exported:", "2026-04-01"], [], *CLEAN]),
    "groups.csv": delimited([["About", "", "", "Said"], *CLEAN]),
    "questions.csv": delimited([HEADER, ["Respondent", "When was it?", "Where?", "What do you think?"], *ROWS]),
    "empty_rows.csv": delimited([[], *CLEAN[:5], [""] * 4, [" "], *CLEAN[5:], [], []]),
    "joined.csv": delimited(CLEAN[:20]) + delimited([HEADER, *CLEAN[20:]]),
    "trailing.csv": delimited([[*row, ""] for row in CLEAN]),
    "unquoted.csv": "\n".join(",".join(row) for row in CLEAN),
    "backslashes.csv": delimited(CLEAN, doublequote=False, escapechar="\\", quoting=csv.QUOTE_ALL),
    "padded.csv": "id, date, region, comment\n" + delimited(ROWS, delimiter="\t", quoting=1).replace("\t", ", "),
    "really_tabs.xls": delimited(CLEAN, delimiter="\t"),
    "packed.csv.gz": gzip.compress(delimited(CLEAN).encode()),
    "one.zip": made.zipped({"export/clean.csv": delimited(CLEAN), "__MACOSX/._clean.csv": b"\0\5"}),
    "book.xlsx": made.workbook({"Read me": [["Made in spring"]], "Data": [[], ["Title"], [], *CLEAN]}),
    "book.xls": Path(__file__).with_name("clean.xls").read_bytes(),
    "book.ods": made.open_document(CLEAN),
    "table.parquet": made.parquet(FRAME),
    "lines.jsonl": made.json_lines(RECORDS),
    "lines.json": made.json_lines(RECORDS).encode("utf-16"),
    "lines.jsonl.gz": gzip.compress(made.json_lines(RECORDS).encode()),
    "array.jsonl": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"count": 40, "result": {"rows": RECORDS}}),
    "columns.json": FRAME.to_json(),
    "split.json": FRAME.to_json(orient="split"),
    "index.json": FRAME.to_json(orient="index"),
    "lists.json": json.dumps(FRAME.to_dict("list")),
}


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 30_000)


@pytest.mark.parametrize("name", SAME_TABLE)
def test_every_way_to_save_a_table_gives_the_same_cells(name):
    assert cells(table_of(name, SAME_TABLE[name])) == CLEAN


@pytest.mark.parametrize("name", ["windows.csv", "title.csv", "questions.csv", "book.xlsx", "unicode.txt"])
def test_what_was_assumed_reads_the_same_again(name):
    assert cells(table_of(name, SAME_TABLE[name], **vars(table_of(name, SAME_TABLE[name]).assumed))) == CLEAN


def test_what_was_assumed_is_shown_and_can_be_changed():
    assert table_of("a.csv", SAME_TABLE["windows.csv"]).assumed == ReadOptions("cp1252", ";", None, 1, 1)
    assert table_of("a.csv", SAME_TABLE["title.csv"]).assumed.header_row == 3
    assert cells(table_of("a.csv", delimited(CLEAN), header_rows=0))[1] == HEADER
    book = table_of("a.xlsx", SAME_TABLE["book.xlsx"], sheet="read me")
    assert (book.sheets, cells(book)[1]) == (["Read me", "Data"], ["Made in spring"])
    with pytest.raises(UserError, match=r"Sheet9.*Read me.*Data"):
        table_of("a.xlsx", SAME_TABLE["book.xlsx"], sheet="Sheet9")
    with pytest.raises(UserError, match="klingon"):
        table_of("a.csv", "a,b", encoding="klingon")


def test_awkward_cells_stay_as_typed():
    odd = ["", "NA", "None", "42", "=1+1", "two\nlines", " spaced ", "nan"]
    rows = [*CLEAN, *(["007", "", "NA", cell] for cell in odd)]
    assert cells(table_of("a.csv", delimited(rows))) == rows


def test_a_table_with_no_header_keeps_its_first_row():
    assert cells(table_of("a.csv", delimited(ROWS))) == [[f"column {n}" for n in (1, 2, 3, 4)], *ROWS]
    labelled = [["spam" if n % 2 else "ham", text] for n, text in enumerate(TEXTS)]
    assert cells(table_of("a.tsv", delimited(labelled, delimiter="\t")))[1:] == labelled


@pytest.mark.parametrize("texts", [TEXTS, [f"Late again, on day {n}" for n in range(30)], ["很慢,不好", "好"] * 9])
@pytest.mark.parametrize("header", [["comment"], []])
def test_commas_in_one_column_are_text(texts, header):
    table = table_of("a.csv", "\n".join(header + texts))
    assert cells(table) == [header or ["text"], *([text] for text in texts)]


def test_a_first_answer_with_gaps_is_not_a_header():
    rows = [["id", "age", "comment"], ["", "unknown", "It is slow"], *([f"{n}", "40", "Fine."] for n in range(9))]
    assert cells(table_of("a.csv", delimited(rows))) == rows


@pytest.mark.parametrize(
    "first", [["", "", "", "Why is it slow?"], ["", "n/a", "", ""], ["x", "", "Region", "Feedback"]]
)
def test_an_odd_first_row_is_not_a_second_header(first):
    assert cells(table_of("a.csv", delimited([HEADER, first, *ROWS]))) == [HEADER, first, *ROWS]


@pytest.mark.parametrize("header", [["name", "2019", "2020", "Why"], ["a", "b", "c", "Tell us about your last visit"]])
def test_years_and_prompts_can_name_columns(header):
    rows = [header, *(["x", "1", "2", text] for text in TEXTS)]
    assert cells(table_of("a.csv", delimited(rows))) == rows


def test_an_unclosed_quote_swallows_no_rows():
    lines = ["id,comment", '1,"Great phone', '2,"Late, again"', '3,A 5" screen', '4,"Best" shop ever']
    expected = ['"Great phone', "Late, again", 'A 5" screen', '"Best" shop ever']
    assert table_of("a.csv", "\n".join(lines)).frame["comment"].tolist() == expected


def test_a_row_that_cannot_be_mended_is_named():
    with pytest.raises(UserError, match=r"Row 42 .* 5 cells.* 4"):
        table_of("a.csv", delimited([row[::-1] for row in CLEAN]) + "a,b,c,d,e\n")


def test_qualtrics_keeps_its_questions():
    ids = [json.dumps({"ImportId": name}) for name in ("startDate", "_recordId", "QID1")]
    rows = [["StartDate", "ResponseId", "Q1"], ["Datum", "Antwort-ID", "Warum?"], ids]
    table = table_of("a.csv", delimited([*rows, ["2017-07-18 08:28:09", "R_2Y", "Hello World!"]]))
    assert (len(table.frame), table.assumed.header_rows, table.questions["Q1"]) == (1, 3, "Warum?")
    assert guess_columns(table).text == guess_columns(table, text="warum?").text == ("Q1",)


def test_surveymonkey_names_each_choice_and_has_no_free_text():
    rows = [["RespondentID", "Education", "Pets?", ""], ["", "Response", "Cat", "Dog"]]
    rows += [
        [f"32{n:04}", ["Some college or Associate degree", "Graduate degree"][n % 2], "Cat", ""] for n in range(30)
    ]
    table = table_of("a.csv", delimited(rows))
    assert cells(table) == [["RespondentID", "Education", "Pets? - Cat", "Pets? - Dog"], *rows[2:]]
    with pytest.raises(NoFreeText, match=r"free text.*RespondentID.*Education"):
        guess_columns(table)
    assert guess_columns(table, text="education").text == ("Education",)


def test_spreadsheet_values_read_as_they_show():
    rows = [["n", "share", "day", "ok"], [42, 0.1 + 0.2, datetime.date(2026, 3, 4), True]]
    assert cells(table_of("a.xlsx", made.workbook({"S": rows})))[1] == ["42", "0.3", "2026-03-04", "TRUE"]


def test_json_values_of_any_type_stay_as_typed():
    lines = '{"v": 1.50, "u": {"name": "a"}}\n{"v": "x\\ud83d"}\n{"v": [1, "b"]}\n{"v": null}\n{"v": true}\n'
    expected = [["v", "u.name"], ["1.50", "a"], ["x?", ""], ['[1, "b"]', ""], ["", ""], ["true", ""]]
    assert cells(table_of("a.jsonl", lines)) == expected
    with pytest.raises(UserError, match="Line 6"):
        table_of("a.jsonl", lines + "{oops}\n")


def test_large_json_lines_change_type_and_keys_part_way(small_blocks):
    lines = [f'{{"id": {n}, "day": "2026-03-04", "price": {n}.50, "text": "{"é " * 40}"}}' for n in range(4000)]
    lines[3000] = '{"id": "x", "late": false}'
    frame = table_of("a.jsonl", "\n".join(lines)).frame
    assert frame.iloc[3000].tolist() == ["x", "", "", "", "false"]
    rest = frame.drop(3000)
    assert rest["price"].tolist() == [f"{n}.50" for n in rest.index] == (rest["id"] + ".50").tolist()
    assert set(rest["day"]) == {"2026-03-04"}


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_comes_late_and_after_control_codes(encoding):
    rows = [
        ["id", "text"],
        ["1", "a \x1b[32m code"],
        *[["2", "plain words " * 9]] * 2000,
        ["3", "café staff didn’t help"],
    ]
    assert cells(table_of("a.csv", delimited(rows).encode(encoding))) == rows


def test_large_csv_with_line_breaks_and_late_faults(small_blocks):
    rows = [[f"{n:05}", f'Line one,\r\n"line" {n}\n' + "word " * 12] for n in range(6000)]
    text = delimited([["id", "text"], *rows[:4500]]) + '1,"open\n\n2\n3,café\n' + delimited(rows[4500:])
    expected = [*rows[:4500], ["1", '"open'], ["2", ""], ["3", "café"], *rows[4500:]]
    for encoding in ("utf-8", "cp1252", "utf-16"):
        assert cells(table_of("a.csv", text.encode(encoding)))[1:] == expected


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl.gz", "a.parquet", "a.txt"])
def test_chunks_are_the_same_rows(name, small_blocks):
    frame = pd.concat([FRAME] * 150, ignore_index=True)
    data = {
        "a.csv": lambda: frame.to_csv(index=False).encode(),
        "a.jsonl.gz": lambda: gzip.compress(made.json_lines(RECORDS * 150).encode()),
        "a.parquet": lambda: made.parquet(frame),
        "a.txt": lambda: "\r\n".join(frame["comment"]).encode(),
    }[name]()
    sources = [Upload(name, data), Upload("broken.pdf", b"no")]
    chunks = list(read_chunks(sources, ReadOptions(one_document_a="line"), 1700))
    assert [len(chunk.frame) for chunk in chunks] == [1700, 1700, 1700, 900]
    assert [file for file, _ in chunks[-1].skipped] == ["broken.pdf"]
    whole = read(sources, ReadOptions(one_document_a="line")).frame
    pd.testing.assert_frame_equal(pd.concat([chunk.frame for chunk in chunks], ignore_index=True), whole)
    assert whole.iloc[:, -1].tolist() == TEXTS * 150


def test_chunks_come_before_the_end_is_read(small_blocks):
    chunks = read_chunks(Upload("a.jsonl", (made.json_lines(RECORDS * 150) + "{oops").encode()), ReadOptions(), 100)
    assert len(next(chunks).frame) == 100
    with pytest.raises(UserError, match="Line 6,001"):
        list(chunks)


def test_a_data_frame_keeps_its_rows_and_types():
    given = pd.DataFrame({0: [1.5, None], "list": [["a"], []], "mixed": [1, "x"], "text": [None, "b"]}, index=[7, 7])
    frame = read(given).frame
    assert frame.index.tolist() == [0, 1]
    assert (frame["0"].dtype, frame["list"][0], frame["mixed"].tolist()) == (float, ["a"], ["1", "x"])
    assert given["mixed"].tolist() == [1, "x"]
    made.parquet(frame)


def test_importing_loads_no_format_library():
    heavy = "{'chardet', 'docx', 'pypdfium2', 'python_calamine', 'selectolax', 'markdown_it', 'gensim', 'pyarrow.csv'}"
    code = f"import sys, topicexplorer.corpus; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


_WORDS = st.sampled_from(
    ["late", "Größe", "退款", "a,b", "so, so", "x;y", 'say "hi"', "it's", "|", "\t", "\n", "NA", "\\"]
)
_CELLS = {
    "comment": st.lists(_WORDS, max_size=8).map(" ".join),
    "score": st.sampled_from(["", "1,5", "2.50", "-3", "007"]),
    "date": st.dates(datetime.date(1990, 1, 1), datetime.date(2030, 1, 1)).map(str),
    "Filiale": st.sampled_from(["", "North", "NA", "Süd; Ost"]),
    "Why, exactly?": st.lists(_WORDS, max_size=3).map(" ".join),
}


@settings(derandomize=True, deadline=None, max_examples=250, database=None)
@given(st.data())
def test_random_tables_in_random_dialects_read_back(data):
    def one(*choices):
        return data.draw(st.sampled_from(choices))

    names = data.draw(st.lists(st.sampled_from(list(_CELLS)), min_size=1, unique=True))
    drawn = data.draw(st.lists(st.tuples(*(_CELLS[name] for name in names)), min_size=1, max_size=12))
    rows = [["id", *names], *([f"{place:03}", *row] for place, row in enumerate(drawn))]
    written = one([], [["Spring survey"], []], [[]]) + rows[:2] + one([], [[]], [[""] * len(rows[0])]) + rows[2:]
    text = delimited(written, delimiter=one(*",;\t|"), quoting=one(0, 1), lineterminator=one("\n", "\r\n"))
    assert cells(table_of("a.csv", text.encode(one("utf-8", "utf-8-sig", "utf-16", "utf-32")))) == rows
