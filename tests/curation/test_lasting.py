"""Edits survive a refit and new data."""

import numpy as np
import pandas as pd
import pytest

from tests.feedback import SUBJECTS, feedback, topic_about
from topicexplorer import Project, UserError
from topicexplorer.curation.state import Doubt, Refit

THREE = "delivery", "billing", "login"


def name_all(project):
    ids = {subject: topic_about(project, subject) for subject in THREE}
    for subject, topic_id in ids.items():
        project.rename(topic_id, subject)
    return ids


@pytest.mark.parametrize("change", [{"seed": 7}, {"model": "nmf"}, {"model": "mixture"}])
def test_names_status_and_corrections_survive_a_refit(project, change):
    ids = name_all(project)
    project.prune(ids["login"])
    project.correct(0, ids["billing"])
    before = project.documents()
    project.add_stop_words("van")
    after = project.fit(k=3, **change).documents()
    assert after["topic_label"].equals(before["topic_label"]) and after["topic_id"].equals(before["topic_id"])


def test_a_label_does_not_move_to_another_subject_and_comes_back_with_its_fit(project):
    ids = name_all(project)
    project.configure(stop_words=SUBJECTS["login"].split()).fit(k=3)
    assert "login" not in project.topics()["label"].tolist()
    assert ids["login"] in project.current.state.refit.vanished
    assert sorted(project.configure(stop_words=()).fit(k=3).topics()["label"]) == sorted(THREE)


def test_merges_and_splits_survive_a_refit(project):
    project.merge(1, 2)
    assert project.fit(k=3, seed=3).topics()["documents"].tolist() == [60, 30]
    project.split(1)
    project.rename(4, "Part")
    before = project.documents()["topic_label"] == "Part"
    assert (project.fit(k=3, seed=4).documents()["topic_label"] == "Part").equals(before)


def test_a_doubtful_match_carries_nothing_until_it_is_confirmed(project):
    project.rename(1, "Old name")

    def make_doubtful(before, state):
        state.segments[0].owners[0] = state.new_ids(1)[0]
        state.refit = Refit(doubts=[Doubt(1, 4, 0.5)])
        return ""

    project.commit(make_doubtful)
    assert "Old name" not in project.topics()["label"].tolist()
    assert project.doubtful_matches()["old_label"].tolist() == ["Old name"]
    project.confirm_match(1)
    assert project.topics().iloc[0][["topic_id", "label", "documents"]].tolist() == [1, "Old name", 30]


def test_an_approved_topic_is_held_while_the_rest_are_refitted(project):
    held = topic_about(project, "billing")
    project.approve(held)
    words = project.topics().set_index("topic_id")["top_words"][held]
    topics = project.fit(k=5, seed=2, keep_approved=True).topics().set_index("topic_id")
    assert len(topics) == 5 and topics["top_words"][held] == words
    assert (project.documents()["topic_id"] == held).fillna(False).tolist() == [n % 3 == 1 for n in range(90)]


def test_edited_labels_come_back_from_a_spreadsheet(project, tmp_path):
    project.rename(3, "=1+1")
    project.export("topics", tmp_path / "topics.csv")
    table = pd.read_csv(tmp_path / "topics.csv", dtype=str, keep_default_na=False)
    table.loc[0, "label"], table.loc[1, "status"] = "Größe", "Pruned"
    table.to_csv(tmp_path / "topics.csv", sep=";", index=False, encoding="cp1252")
    assert project.import_labels(tmp_path / "topics.csv") == "Imported changes to 2 topics"
    assert project.topics()["label"][::2].tolist() == ["Größe", "=1+1"] and project.topics()["status"][1] == "pruned"


def test_a_new_subject_is_proposed_and_old_rows_keep_their_labels(project):
    name_all(project)
    before, points = project.documents(), project.map()
    new = feedback(60, (*THREE, "garden"), seed=1, first_id=500, month=7)
    arrival = project.review(new)
    assert len(arrival.proposals) == 1 and set(arrival.proposals[0].words) <= set(SUBJECTS["garden"].split())
    assert np.flatnonzero(arrival.poor).tolist() == list(range(3, 60, 4))
    project.add(arrival, proposals=[0])
    after = project.documents()
    pd.testing.assert_frame_equal(after[:90], before)
    assert after["topic_label"][90:].tolist() == [*THREE, arrival.proposals[0].label] * 15
    pd.testing.assert_frame_equal(project.map().loc[points.index], points)
    assert project.fit(k=4).documents()["topic_label"].equals(after["topic_label"])


def test_known_subjects_propose_nothing(project):
    assert project.review(feedback(60, seed=1, first_id=500)).proposals == []
    assert project.review(feedback(40, ("login",), seed=1, first_id=500)).proposals == []


def test_a_cumulative_export_counts_nothing_twice(project):
    cumulative = pd.concat([feedback(), feedback(12, seed=1, first_id=500)]).sample(frac=1, random_state=0)
    cumulative["date"] = pd.to_datetime(cumulative["date"]).dt.strftime("%d %B %Y")
    cumulative = cumulative.assign(votes="0").rename(columns=str.upper)
    assert project.add(cumulative).startswith("Added 12 rows")
    assert project.add(cumulative) == "All 102 rows are in the project already"
    assert list(project.documents())[:5] == list(feedback())
    project.undo()
    assert len(project.documents()) == 90


def test_a_short_answer_given_again_is_a_new_answer(tmp_path):
    old, new = (pd.DataFrame({"text": [*feedback(30, seed=seed)["comment"], "late parcel"]}) for seed in (0, 1))
    project = Project.create(tmp_path / "p", old).fit(k=3)
    assert project.review(new).known == 0 and project.review(pd.concat([old, new])).known == 31


def test_new_rows_without_the_text_column_are_refused_until_it_is_named(project):
    other = feedback(6).rename(columns={"comment": "remark"})
    with pytest.raises(UserError, match="remark"):
        project.apply(other)
    labelled = project.apply(other, text="remark")
    assert "remark" in labelled and labelled["topic_id"].tolist() == project.documents()["topic_id"][:6].tolist()
