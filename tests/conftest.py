import shutil

import pytest

from tests.feedback import feedback


@pytest.fixture(autouse=True)
def own_workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("TOPICEXPLORER_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="session")
def fitted_folder(tmp_path_factory):
    from topicexplorer import Project

    return Project.create(tmp_path_factory.mktemp("fitted") / "feedback", feedback()).fit(k=3).folder


@pytest.fixture
def project(fitted_folder, tmp_path):
    """Ninety rows of feedback on three subjects, with three topics."""
    from topicexplorer import Project

    return Project.open(shutil.copytree(fitted_folder, tmp_path / "feedback"))
