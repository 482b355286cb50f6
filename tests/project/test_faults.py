import errno
import io
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.feedback import feedback
from tests.project.killing import kill_at_random
from topicexplorer import Model, Project, UserError, store
from topicexplorer.project import core, tasks
from topicexplorer.project.storage import Storage

FORMAT_1 = Path(__file__).parent / "format_1"


def forget():
    """As a new process would find things."""
    store._memory.clear()
    core._latest.clear()


def test_a_kill_at_any_moment_loses_no_confirmed_change(project):
    assert kill_at_random(project, 6) > 0


def test_tabs_and_the_command_line_lose_no_edit(project):
    script = "import sys, topicexplorer as t\nfor n in range(60, 80): t.Project.open(sys.argv[1]).correct(n, 3)"
    other = subprocess.Popen([sys.executable, "-c", script, project.folder])

    def tab(rows, topic_id):
        for row in rows:
            Project.open(project.folder).correct(row, topic_id)

    tabs = [threading.Thread(target=tab, args=(range(30 * n, 30 * n + 30), n + 1)) for n in range(2)]
    [thread.start() for thread in tabs], [thread.join() for thread in tabs]
    assert other.wait() == 0
    assert project.documents()["topic_id"][:80].tolist() == [1] * 30 + [2] * 30 + [3] * 20


def test_damaged_cache_files_are_computed_again(project):
    project.prune(1)
    before = project.topics(), project.documents(), project.map()
    for number, path in enumerate(project.folder.glob("cache/*.npz")):
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 0xFF
        path.write_bytes([content, content[:100], b""][number % 3])
    forget()
    for old, new in zip(before, (project.topics(), project.documents(), project.map()), strict=True):
        pd.testing.assert_frame_equal(old, new)


def test_a_damaged_fit_is_named_and_mended_by_fitting_again(project):
    project.rename(1, "Mine")
    (project.folder / "kept" / f"{project.current.fit.key}.npz").write_bytes(b"junk")
    forget()
    with pytest.raises(UserError, match="damaged"):
        project.topics()
    project.fit(k=3)
    forget()
    assert project.topics()["label"][0] == "Mine"


def test_a_full_disk_refuses_changes_and_loses_nothing(project, monkeypatch, tmp_path):
    before = project.documents()
    (tmp_path / "old.csv").write_text("precious")

    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def full_database(*arguments):
        raise sqlite3.OperationalError("database or disk is full")

    with monkeypatch.context() as patched:
        patched.setattr(np, "savez", full), patched.setattr(os, "fsync", full)
        patched.setattr(Storage, "append", full_database)
        for action in (
            lambda: project.fit(k=4),
            lambda: project.rename(1, "x"),
            lambda: project.add(feedback(9, seed=3, first_id=900)),
            lambda: project.export("topics", tmp_path / "old.csv"),
        ):
            with pytest.raises(UserError, match=r"space|full"):
                action()
        assert len(project.search("parcel")) == 10
    forget()
    pd.testing.assert_frame_equal(project.documents(), before)
    assert (tmp_path / "old.csv").read_text() == "precious" and not list(project.folder.rglob("*.part"))


def test_the_cache_is_bounded_and_spares_curated_fits(project, monkeypatch):
    project.rename(1, "Mine")
    before = project.documents()
    monkeypatch.setattr(core, "CACHE_BYTES", 0), monkeypatch.setattr(core, "CACHE_BYTES_A_ROW", 0)
    project.fit(k=5)
    assert all(path.name.startswith(project.current.fit.key) for path in project.folder.glob("cache/*"))
    forget()
    project.undo()
    pd.testing.assert_frame_equal(project.documents(), before)


def test_the_cache_stays_bounded_with_no_edit(project, monkeypatch):
    monkeypatch.setattr(core, "CACHE_BYTES", 0), monkeypatch.setattr(core, "CACHE_BYTES_A_ROW", 0)
    tasks.run("search", project.folder, lambda *arguments: None, {})
    assert all(path.name.startswith(project.current.fit.key) for path in project.folder.glob("cache/*"))


def test_newer_formats_are_refused(project, tmp_path):
    project.export("model", tmp_path / "model")
    np.savez(tmp_path / "newer.npz", **dict(np.load(tmp_path / "model")) | {"format": 2})
    with pytest.raises(UserError, match="version 2"):
        Model.open(tmp_path / "newer.npz")
    with closing(sqlite3.connect(project.folder / "project.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(UserError, match="version 2"):
        Project.open(project.folder)


def test_a_project_travels_as_one_file_with_its_history(project, tmp_path):
    project.rename(1, "Mine"), project.split(2)
    project.export("project", tmp_path / "file")
    with zipfile.ZipFile(tmp_path / "file", "a") as archive:
        archive.writestr("../outside.txt", "x"), archive.writestr("kept/../../outside.npz", "x")
    copy = Project.from_file(tmp_path / "deep" / "copy", tmp_path / "file")
    pd.testing.assert_frame_equal(copy.documents(), project.documents())
    assert copy.undo().startswith("Undid: Split") and not list(tmp_path.rglob("outside*"))


def damaged(content, rng):
    """Damage to the file's bytes, or to one member inside a sound ZIP, which gets past its checksums."""

    def mutate(data):
        data, place = bytearray(data), rng.integers(len(data))
        data[place : place + rng.choice([1, 1, 8, len(data)])] = rng.bytes(rng.integers(2)) or b"7"
        return bytes(data)

    if rng.random() < 0.3:
        return mutate(content)
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(out, "w") as new:
        victim, drop = rng.choice(old.namelist()), rng.random() < 0.2
        for name in old.namelist():
            if name != victim or not drop:
                new.writestr(name, mutate(old.read(name)) if name == victim else old.read(name))
    return out.getvalue()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["model", "project"])
def test_a_damaged_file_opens_or_gets_a_clear_error(project, tmp_path, kind):
    project.split(1)
    project.write(kind, file := io.BytesIO())
    rng, refused = np.random.default_rng(0), 0
    for turn in range(150):
        given = io.BytesIO(damaged(file.getvalue(), rng))
        try:
            opened = Model.open(given) if kind == "model" else Project.from_file(tmp_path / str(turn), given)
            assert len(opened.apply(feedback(3))) == 3
        except UserError:
            refused += 1
    assert refused > 50


def test_format_1_opens_whole(tmp_path):
    expected = pd.read_csv(FORMAT_1 / "documents.csv", dtype={"id": str})
    opened = Project.open(shutil.copytree(FORMAT_1 / "project", tmp_path / "folder"))
    for project in (opened, Project.from_file(tmp_path / "file", FORMAT_1 / "feedback.topicproject")):
        documents = project.documents()
        assert documents["topic_label"].fillna("").tolist() == expected["topic_label"].fillna("").tolist()
        assert np.allclose(documents["topic_share"], expected["topic_share"], atol=0.02, equal_nan=True)
        assert project.topics()["note"].tolist().count("Ask the depot") == 1 and project.undo().startswith("Undid")
    automatic = expected[expected["labelled_by"] != "analyst"]
    labelled = Model.open(FORMAT_1 / "feedback.topics").apply(automatic[["comment"]])
    assert labelled["topic_label"].fillna("").tolist() == automatic["topic_label"].fillna("").tolist()
