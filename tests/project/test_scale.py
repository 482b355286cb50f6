"""Training from disk, and streams."""

import threading
import time

import numpy as np
import pandas as pd
import pytest

from tests.feedback import SUBJECTS, feedback, topic_about
from topicexplorer import Project
from topicexplorer.errors import Cancelled
from topicexplorer.explore.drift import word_drift
from topicexplorer.models import OnlineLDA
from topicexplorer.project import core, creating, fitting, watching


@pytest.fixture
def sorted_rows(monkeypatch):
    """Six batches of rows sorted by subject, which count as too many for memory."""
    for module in (core, creating, fitting):
        monkeypatch.setattr(module, "BATCH_ROWS", 100)
    return feedback(600).iloc[np.argsort(np.arange(600) % 3, kind="stable")]


@pytest.mark.parametrize("model", ["online-lda", "hdp"])
def test_a_sorted_collection_is_learned_from_disk(tmp_path, sorted_rows, model, monkeypatch):
    monkeypatch.setattr(OnlineLDA, "fit", None)
    project = Project.create(tmp_path / "p", sorted_rows).fit(model, k=3)
    assert len(project.snapshot().collection.parts) == 6
    assert project.topics()["documents"].tolist() == [200, 200, 200]
    assert project.documents().groupby(np.arange(600) // 200)["topic_id"].nunique().tolist() == [1, 1, 1]


def test_training_resumes_from_its_checkpoint(tmp_path, sorted_rows, monkeypatch):
    whole = Project.create(tmp_path / "whole", sorted_rows).fit("online-lda", k=3)

    def stop(done, preview=None):
        if done > 0.7:
            raise Cancelled

    project = Project.create(tmp_path / "p", sorted_rows)
    with pytest.raises(Cancelled):
        project.fit("online-lda", k=3, progress=stop)
    monkeypatch.setattr(OnlineLDA, "start", None)
    pd.testing.assert_frame_equal(project.fit("online-lda", k=3).words(), whole.words(), check_exact=True)
    assert not [path for path in project.folder.glob("cache/training-*") if path.is_dir()]


@pytest.fixture
def inbox(tmp_path, monkeypatch):
    for name in ("POLL_SECONDS", "QUIET_SECONDS"):
        monkeypatch.setattr(watching, name, 0.02)
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox"


def watch(project, inbox):
    said = []
    watching.watch(project, inbox, said.append, once=True)
    return said[1:]


def test_a_stream_keeps_ids_and_old_labels_and_learns_new_words(tmp_path, inbox):
    project = Project.create(tmp_path / "p", feedback()).fit("online-lda", k=3)
    project.rename(delivery := topic_about(project, "delivery"), "Delivery")
    before = project.documents()
    for month in (1, 2):
        new = feedback(90, seed=month, first_id=1000 * month)
        new["comment"] = new["comment"].str.replace(r"parcel|van|depot", "drone", regex=True)
        new.to_csv(inbox / f"{month}.csv", index=False)
    (inbox / "broken.xlsx").write_bytes(b"not a workbook")
    assert [line.split()[0] for line in watch(project, inbox)] == ["Added", "Added", "Skipped"]
    after = project.documents()
    pd.testing.assert_frame_equal(after[:90], before)
    assert (after["topic_label"][::3] == "Delivery").all() and project.topics()["topic_id"].tolist() == [1, 2, 3]
    assert "drone" in word_drift(project.current, delivery)["New"].str.cat()
    assert project.undo() == f"Undid: Named topic {delivery} “Delivery”" and len(project.documents()) == 270


def test_no_file_is_counted_twice(project, inbox):
    feedback(12, seed=1, first_id=500).to_csv(inbox / "a.csv", index=False)
    watch(project, inbox)
    (inbox / "copy.csv").write_bytes((inbox / "a.csv").read_bytes())
    feedback().to_csv(inbox / "original.csv", index=False)
    feedback(3, seed=2, first_id=900).to_csv(inbox / "a.csv", index=False, header=False, mode="a")
    watch(project, inbox)
    assert watch(project, inbox) == [] and len(project.documents()) == 105


def test_a_half_written_file_waits(project, inbox):
    text = feedback(12, seed=1, first_id=500).to_csv(index=False)
    (inbox / "draft.csv.part").write_text(text[:300])
    with (inbox / "open.csv").open("w") as file:
        file.write("".join(text.splitlines(keepends=True)[:5])), file.flush()
        assert watch(project, inbox) == []
    (inbox / "open.csv").write_text(text[:-20])
    finisher = threading.Thread(target=lambda: (time.sleep(0.5), (inbox / "open.csv").write_text(text)))
    finisher.start()
    assert watch(project, inbox) == ["Added 12 rows from open.csv"]
    assert project.documents()["comment"].str.endswith(".").all()


def test_hdp_finds_a_subject_that_arrives_later(tmp_path, inbox):
    project = Project.create(tmp_path / "p", feedback(300)).fit("hdp")
    feedback(200, ("garden", "login"), seed=1, first_id=900).to_csv(inbox / "a.csv", index=False)
    watch(project, inbox)
    topics = project.topics()
    assert topics["topic_id"].tolist() == [1, 2, 3, 4] and topics["documents"][3] == 100
    assert set(topics["top_words"][3].split(", ")) <= set(SUBJECTS["garden"].split())
