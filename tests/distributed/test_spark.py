"""On a real cluster of two executor processes, on loopback."""

import shutil
import sys
from importlib.util import find_spec

import numpy as np
import pandas as pd
import psutil
import pytest

from tests.feedback import feedback
from tests.support import require
from topicexplorer import Model, Project, UserError
from topicexplorer.distributed import session
from topicexplorer.progress import silent
from topicexplorer.project import fitting, on_spark, watching

MASTER = "local-cluster[2,1,1024]"


@pytest.fixture(scope="module")
def spark():
    require(find_spec("pyspark") and shutil.which("java"), "Spark needs Java and the spark extra")
    started = session.start(MASTER)
    yield started
    started.stop()


def test_files_are_fitted_and_labelled_through_the_loss_of_an_executor(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(on_spark, "PROJECT_ROWS", 200)
    rows, killed = feedback(1200), []
    (
        rows[:700].to_csv(tmp_path / "a.csv", sep=";", index=False),
        rows[700:].to_json(tmp_path / "b.jsonl", orient="records", lines=True),
    )

    def kill_an_executor(done, preview=None):
        if done > 0.5 and not killed:
            children = psutil.Process().children(recursive=True)
            killed.append(
                next(child for child in children if "CoarseGrainedExecutorBackend" in " ".join(child.cmdline()))
            )
            killed[0].kill()

    project, request = Project(tmp_path / "p"), fitting.Request("online-lda", 3, settings={"passes": 1})
    on_spark.fit_files(project, MASTER, [tmp_path / "a.csv", tmp_path / "b.jsonl"], {}, request, kill_an_executor)
    labelled = pd.read_parquet(project.folder / "labelled.parquet").sort_values("input_position", ignore_index=True)
    assert killed and labelled["id"].tolist() == rows["id"].tolist()
    assert labelled["topic_id"].tolist() == project.apply(rows)["topic_id"].tolist()
    assert labelled["topic_id"].value_counts().tolist() == [400, 400, 400]
    collection = project.snapshot().collection
    assert collection.sample_of == 1200 and 150 < len(collection) <= 200
    assert project.current.counting.vocabulary.frequencies.sum() == 7 * 1200


def test_a_spark_dataframe_is_fitted_with_hdp(spark, tmp_path):
    project = Project.from_spark(
        tmp_path / "p", spark.createDataFrame(feedback(300)), model="hdp", settings={"passes": 1}
    )
    assert project.topics()["documents"].tolist() == [100, 100, 100]


def test_a_curated_model_gives_the_same_labels_on_spark(spark, project):
    project.rename(1, "Mine"), project.prune(2), project.set_rules(3, ["parcel"])
    rows = feedback(30, seed=4).assign(topic_id=np.arange(30))
    found = Model(project.current).apply_on_spark(spark.createDataFrame(rows)).toArrow().to_pandas().sort_values("id")
    expected = project.apply(rows)
    for column in ("topic_id (input)", "topic_label", "no_topic_reason"):
        assert found[column].fillna("").tolist() == expected[column].fillna("").tolist()


def test_a_replayed_stream_changes_nothing(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "QUIET_SECONDS", 0)
    project = Project.create(tmp_path / "p", feedback()).fit("online-lda", k=3)
    (inbox := tmp_path / "in box").mkdir()
    feedback(30, seed=1, first_id=500).to_csv(inbox / "a b.csv", index=False)
    on_spark.watch_folder(project, MASTER, inbox, print, once=True)
    version = project.storage.version()
    assert project.topics()["documents"].tolist() == [40, 40, 40] and project.current.fit.info.parent
    shutil.rmtree(next(project.folder.glob("cache/stream-*")))
    on_spark.watch_folder(project, MASTER, inbox, print, once=True)
    assert project.storage.version() == version


def test_what_is_missing_is_named(monkeypatch, tmp_path):
    with pytest.raises(UserError, match="online-lda or hdp"):
        on_spark.fit_files(Project(tmp_path), MASTER, [], {}, fitting.Request("nmf"), silent)
    monkeypatch.setattr(session, "find_spec", lambda name: sys)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(UserError, match="Java 17"):
        session.start(MASTER)
    monkeypatch.setattr(session, "find_spec", lambda name: None)
    with pytest.raises(UserError, match="pip install"):
        session.start(MASTER)
