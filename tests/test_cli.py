import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from tests.feedback import feedback
from topicexplorer import Project, UserError
from topicexplorer.cli import app

DOCS = Path(__file__).parents[1] / "docs"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def as_process(*arguments, **environment):
    command = [sys.executable, "-m", "topicexplorer", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


@pytest.fixture
def source(tmp_path):
    feedback().to_csv(tmp_path / "in.csv", index=False)
    return tmp_path / "in.csv"


def test_a_mistake_is_one_line_with_no_traceback_and_no_project(source, tmp_path):
    result = as_process("fit", source, "--project", tmp_path / "p", "-k", 900)
    assert result.returncode == 1 and re.fullmatch(r"Error: .*900.*\n", result.stderr)
    assert not (tmp_path / "p").exists()


def test_the_same_seed_gives_the_same_topics_in_any_process(tmp_path):
    feedback(4000).to_csv(tmp_path / "in.csv", index=False)
    for threads in "13":
        as_process("fit", tmp_path / "in.csv", "--project", tmp_path / threads, "-k", 5, NUMBA_NUM_THREADS=threads)
    pd.testing.assert_frame_equal(*(Project.open(tmp_path / n).proportions() for n in "13"), check_exact=True)


def test_help_loads_nothing_heavy():
    script = "import sys, topicexplorer.cli; print({'numpy', 'pandas', 'streamlit', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_new_content_under_the_same_name_is_used_and_edits_follow(source, tmp_path):
    run("fit", source, "--project", tmp_path / "p", "-k", 3)
    project = Project.open(tmp_path / "p")
    project.rename(1, "Mine"), project.correct(50, None)
    changed = feedback()[1:]
    changed.loc[5, "comment"] = "My invoice refund never came"
    changed.to_csv(source, index=False)
    with pytest.raises(UserError):
        run("fit", source, "--project", tmp_path / "p", "-k", 900)
    assert len(project.documents()) == 90
    assert "replace the earlier" in run("fit", source, "--project", tmp_path / "p", "-k", 3)
    documents = project.documents()
    assert documents["comment"].tolist() == changed["comment"].tolist() and "Mine" in set(documents["topic_label"])
    assert documents["id"][documents["topic_id"].isna()].tolist() == ["0051"]
    project.undo()
    assert len(project.documents()) == 90


def test_apply_never_overwrites_its_input(project, source):
    with pytest.raises(UserError, match="overwritten"):
        run("apply", project.folder, source, "-o", source)


def test_control_characters_do_not_reach_the_terminal(project):
    project.rename(1, "Red \x1b[31m")
    assert "\x1b" not in run("search", project.folder, "parcel invoice login", "-n", 90)


def test_every_option_and_method_is_documented():
    page = (DOCS / "command-line.md").read_text("utf-8")
    root = typer.main.get_command(app)
    for command in (root, *root.commands.values()):
        assert not [
            option for each in command.params for option in each.opts[-1:] if option[0] == "-" and option not in page
        ]
    page = (DOCS / "python.md").read_text("utf-8")
    assert not [name for name in vars(Project) if name[0] != "_" and f"{name}(" not in page]


@pytest.fixture
def examples_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    feedback(240).to_csv("feedback.csv", index=False)
    feedback(60, ("delivery", "garden"), seed=1, first_id=500, month=7).to_csv("april.csv", index=False)
    Path("orders.csv").write_text("whole milk,butter\nbeer,crisps\nwhole milk,yogurt,butter\nbeer,gin\n" * 20)


def test_the_python_examples_run(examples_folder):
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (DOCS / "python.md").read_text("utf-8"), re.DOTALL):
        exec(block, names)
    assert "Refunds" in set(names["project"].topics()["label"]) and Path("feedback.xlsx").stat().st_size


def test_the_command_line_examples_run(examples_folder):
    for block in re.findall(r"```sh\n(.*?)```", (DOCS / "command-line.md").read_text("utf-8"), re.DOTALL):
        for line in block.splitlines():
            assert CliRunner().invoke(app, shlex.split(line, comments=True)[1:], catch_exceptions=False).exit_code == 0
    assert len(pd.read_csv("labelled.csv")) == 240 and len(pd.read_csv("april-labelled.csv")) == 60
