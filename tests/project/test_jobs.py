import time

import psutil
import pytest

from tests.feedback import feedback
from topicexplorer import UserError
from topicexplorer.corpus import Upload
from topicexplorer.project.jobs import WORKER
from topicexplorer.project.workspace import Workspace


def until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.05)
    raise TimeoutError


def test_the_worker_reports_is_cancelled_and_recovers_from_a_kill():
    workspace = Workspace()
    project_id = workspace.create("Feedback", feedback(3000))
    endless = {"model": "online-lda", "k": 3, "passes": 1000, "batch_size": 1}
    job = workspace.start(project_id, "fit", **endless)
    until(lambda: job.topics and job.seconds_left())
    WORKER.cancel(job)
    assert job.state == "cancelled" and not workspace.open(project_id).snapshot().fitted
    job = workspace.start(project_id, "fit", **endless)
    next(child for child in psutil.Process().children() if "project.worker" in " ".join(child.cmdline())).kill()
    until(lambda: not job.running)
    assert job.state == "failed" and "Nothing was lost" in job.message
    for k, state in ((5000, "failed"), (3, "done")):
        job = workspace.start(project_id, "fit", model="lda", k=k)
        until(lambda job=job: not job.running)
        assert job.state == state
    assert len(workspace.open(project_id).topics()) == 3


def test_projects_are_listed_renamed_and_deleted_and_belong_to_one_person():
    ann, bob = Workspace("ann"), Workspace("bob")
    project_id = ann.create("Feedback", feedback())
    ann.rename(project_id, "Spring")
    assert [(each.name, each.rows) for each in ann.projects()] == [("Spring", 90)]
    assert bob.projects() == Workspace().projects() == []
    for address in (project_id, str(ann.folder / project_id), f"../../{ann.folder.parent.name}/projects/{project_id}"):
        with pytest.raises(UserError):
            bob.open(address)
    ann.delete(project_id)
    assert list(ann.folder.iterdir()) == []


def test_an_upload_can_be_read_again_in_another_way():
    workspace, lines = Workspace(), "\n".join(feedback(8)["comment"]).encode()
    first = workspace.upload("Notes", [Upload("notes.txt", lines)])
    second = workspace.read_again(first, one_document_a="file")
    assert [(each.id, each.rows) for each in workspace.projects()] == [(second, 1)]
