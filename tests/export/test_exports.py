import csv
import io
import json
import re
import shlex
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

from tests.feedback import feedback
from topicexplorer import Model, Project, UserError
from topicexplorer.cli import app
from topicexplorer.export.method import command
from topicexplorer.export.quotes import masked, quotes

AWKWARD = ['Größe, "XL"', "退款", "=1+1"]
MARKUP = "Paid $40, got $5 back *again* <b>"


def exported(project, kind, **options):
    project.write(kind, file := io.BytesIO(), **options)
    return file.getvalue()


@pytest.fixture
def awkward(tmp_path):
    frame = feedback().rename(columns={"region": "=region<i>"})
    frame.loc[0, "comment"] = "=HYPERLINK(1) the parcel\nand the courier, call +44 20 7946 0958 or ann@example.org"
    frame.loc[1, ["comment", "votes"]] = f"{MARKUP} invoice refund", "-5"
    project = Project.create(tmp_path / "p", frame).fit(k=3)
    for topic_id, label in enumerate(AWKWARD, start=1):
        project.rename(topic_id, label)
    for row in (0, 1):
        project.pin(project.documents()["topic_id"][row], row)
    return project


def test_csv_opens_rightly_and_nothing_runs(awkward):
    content = exported(awkward, "documents", proportions=True)
    header, *rows = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    assert content.startswith(b"\xef\xbb\xbf") and header[2] == "'=region<i>" and len(rows) == 90
    assert rows[0][0] == "0001" and rows[0][4].startswith("'=HYPERLINK(1) the parcel\n") and rows[1][3] == "-5"
    assert {row[header.index("topic_label")] for row in rows} == {*AWKWARD[:2], "'=1+1"}
    shares = pd.read_csv(io.BytesIO(content)).filter(regex="^share ")
    assert np.allclose(shares, awkward.proportions(), rtol=0, atol=1e-12)


def test_the_workbook_agrees_with_the_screen_and_has_no_formula(awkward):
    book = openpyxl.load_workbook(io.BytesIO(exported(awkward, "workbook")))
    assert book.sheetnames == ["Codebook", "Coded rows", "Trends", "Groups", "Quotes", "Method"]
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]
    header, *rows = book["Coded rows"].values
    coded = pd.DataFrame(rows, columns=header)
    assert coded["id"][0] == "0001" and coded["votes"][1] == -5 and coded["comment"][0].startswith("=HYPERLINK")
    assert coded.filter(regex=r"^topic \d").sum().tolist() == awkward.topics()["documents"].tolist()


def test_the_report_is_self_contained_literal_and_masked(awkward):
    page = exported(awkward, "report").decode()
    assert not re.search(r"<script|src=|<link|href=\"[^#]", page) and "退款" in page
    assert "*again* &lt;b&gt;" in page and "[phone]" in page and "7946" not in page and "example.org" not in page
    assert "This period against the last" not in page
    awkward.add(feedback(30, ("login",), seed=1, first_id=500))
    page = exported(awkward, "report").decode()
    assert page.index("This period against the last") < page.index("What the documents are about")


@pytest.mark.parametrize(
    "text", ["(555) 123-4567", "555.123.4567", "07700 900123", "+49 (0)30/1234567", "a.b+c@d.co.uk"]
)
def test_contact_details_are_masked(text):
    assert re.fullmatch(r"Try \[(phone|e-mail)\] today\.", masked(f"Try {text} today."))


def test_dates_and_prices_are_not_taken_for_phones():
    assert masked(text := "On 2026-03-04 and 25/04/2026, in 2019-2024, I paid $1200000 and 45.50") == text


def test_quotes_are_short_distinct_and_verbatim(tmp_path):
    comments = feedback(720)["comment"].to_numpy().reshape(8, 90)
    frame = pd.DataFrame({"text": [" ".join(column) for column in comments.T]})
    topics = Project.create(tmp_path / "p", frame).fit(k=3).current
    found = quotes(topics, 1)
    assert len({quote.text for quote in found}) == 3
    assert all(len(q.text.split()) < 40 and q.text.rstrip("…") in frame["text"][q.row] for q in found)


def test_the_stated_command_reproduces_the_fit(tmp_path):
    feedback().to_csv(tmp_path / "in.csv", index=False)
    options = {"stop_words": ["van"], "synonyms": [["parcel", "package"]], "where": {"region": "Süd"}, "phrases": False}
    project = Project.create(tmp_path / "p", tmp_path / "in.csv", **options).fit(k=4, seed=9, max_iter=300)
    places = {"INPUT": str(tmp_path / "in.csv"), "DIR": str(tmp_path / "again")}
    assert (
        CliRunner()
        .invoke(app, [places.get(word, word) for word in shlex.split(command(project.current))[1:]])
        .exit_code
        == 0
    )
    pd.testing.assert_frame_equal(Project.open(tmp_path / "again").documents(), project.documents())


def test_a_model_file_has_labels_but_no_documents(awkward, tmp_path):
    awkward.note(1, "secret note")
    content = exported(awkward, "model")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        assert not any(b"secret" in archive.read(name) or b"7946" in archive.read(name) for name in archive.namelist())
    model = Model.open(io.BytesIO(content))
    assert model.topics()["label"].tolist() == AWKWARD
    other = feedback(6).rename(columns={"comment": "Remarks"})
    assert model.apply(other)["topic_id"].tolist() == awkward.apply(feedback(6))["topic_id"].tolist()


def test_gensim_loads_the_topics_and_infers_alike(project, tmp_path):
    from gensim.models import LdaModel

    project.export("gensim", tmp_path / "model")
    model = LdaModel.load(str(tmp_path / "model"))
    assert [model.show_topic(n, 1)[0][0] for n in range(3)] == project.words().query("rank == 1")["word"].tolist()
    counts = project.current.counts(np.arange(6))
    bags = [list(zip(row.indices, row.data, strict=True)) for row in counts]
    assert [max(model[bag], key=lambda pair: pair[1])[0] + 1 for bag in bags] == project.documents()["topic_id"][
        :6
    ].tolist()
    with pytest.raises(UserError, match="probabilities"):
        project.fit("lsi", k=3).export("gensim", tmp_path / "model")


@pytest.mark.filterwarnings("ignore")
def test_pyldavis_takes_the_export(project):
    import pyLDAvis

    prepared = pyLDAvis.prepare(**json.loads(exported(project, "pyldavis")), n_jobs=1)
    assert np.allclose(prepared.topic_coordinates["Freq"], 100 / 3, atol=1)


def test_the_ready_made_model_labels_a_handful_of_documents():
    texts = [
        "The planet orbits a distant star in our galaxy.",
        "The band released an album of songs.",
        "The patient's infection needs treatment.",
    ]
    labels = Model.open("general").apply(pd.DataFrame({"note": texts}), text="note")["topic_label"]
    assert labels.tolist() == ["Astronomy", "Popular music", "Medicine and health"]
