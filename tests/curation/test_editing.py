import io
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.feedback import feedback, topic_about
from topicexplorer import Project, UserError
from topicexplorer.curation import edits, examples
from topicexplorer.export.quotes import quotes


def everything(project):
    return project.topics(), project.documents(details=True), project.proportions()


def assert_same(first, second):
    for one, other in zip(first, second, strict=True):
        pd.testing.assert_frame_equal(one, other, check_exact=True)


def test_names_stay_on_their_topics_and_undo_restores_exactly(project):
    for topic_id in (1, 2, 3):
        project.rename(topic_id, f"Name {topic_id}")
    before = everything(project)
    project.merge(2, 3)
    assert np.allclose(project.proportions()[2], before[2][2] + before[2][3])
    project.prune(1)
    assert Project.open(project.folder).topics()[["label", "status"]].to_numpy().tolist() == [
        ["Name 1", "pruned"],
        ["Name 2", "kept"],
    ]
    after = everything(project)
    project.undo(), project.undo()
    assert_same(everything(project), before)
    project.redo(), project.redo()
    assert_same(everything(project), after)


def test_a_mostly_pruned_document_gets_no_label_and_other_coherences_stay(project):
    before, pruned = project.topics(), topic_about(project, "delivery")
    project.prune(pruned)
    documents = project.documents(details=True)[::3]
    assert set(documents["no_topic_reason"]) == {"mostly pruned topics"} and documents["pruned_share"].min() > 0.9
    assert project.topics()["coherence"].tolist() == before["coherence"].tolist()
    assert np.allclose(project.proportions().sum(axis=1), 1)


def test_old_and_new_rows_get_the_same_shares_after_a_split_and_a_prune(project):
    project.merge(1, 2), project.split(1), project.prune(3)
    old, new = project.documents(), project.apply(feedback())
    assert old["topic_id"].equals(new["topic_id"]) and old["topic_id"].count() == 60
    assert np.allclose(old["topic_share"], new["topic_share"], atol=0.01, equal_nan=True)


def test_a_staple_leads_no_kind_of_basket(tmp_path):
    kinds, rng = [["gin", "rum", "tonic", "lime"], ["flour", "yeast", "sugar", "eggs"]], np.random.default_rng(0)
    baskets = pd.DataFrame({"items": [["milk", *rng.choice(kinds[n % 2], 2, replace=False)] for n in range(400)]})
    project = Project.create(tmp_path / "shop", baskets, baskets=True).fit("mixture", k=2)
    leading = [sorted(words.split(", ")[:4]) for words in project.topics()["top_words"]]
    assert sorted(leading) == sorted(map(sorted, kinds))
    assert [quote.text.split(", ")[2] for quote in quotes(project.current, 1)] == ["milk"] * 3


def test_everything_can_be_pruned(project, tmp_path):
    project.prune(1, 2, 3)
    assert project.documents()["topic_id"].isna().all() and project.proportions().shape == (90, 0)
    for kind in ("topics", "documents", "words", "workbook", "report", "model"):
        project.export(kind, tmp_path / kind)
    assert len(project.search("parcel")) == 10


def test_mistakes_are_explained(project):
    project.merge(1, 2)
    for action, message in [
        (lambda: project.rename(9, "x"), "no topic 9"),
        (lambda: project.rename(2, "x"), "merged into topic 1"),
        (lambda: project.merge(3, 3), "two or more"),
        (lambda: project.correct(900, 1), "900"),
        (lambda: project.topic_from_words(["zebra"]), "zebra"),
        (project.redo, "nothing to redo"),
    ]:
        with pytest.raises(UserError, match=message):
            action()
    project.undo()
    with pytest.raises(UserError, match="nothing to undo"):
        project.undo()


def test_a_split_finds_the_two_subjects_and_leaves_the_others_alone(project):
    project.merge(1, 2)
    project.correct(np.flatnonzero(project.documents()["topic_id"] == 1)[:1], 1)
    other = project.proportions()[3]
    project.split(1)
    documents = project.documents()
    assert project.topics()["topic_id"].tolist() == [3, 4, 5]
    assert documents.groupby(documents.index % 3)["topic_id"].nunique().tolist() == [1, 1, 1]
    assert np.allclose(project.proportions()[3], other, atol=1e-6)
    project.undo()
    project.split(1)
    assert project.topics()["topic_id"].tolist() == [3, 6, 7]


def test_a_missing_subject_can_be_seeded_or_shown(tmp_path):
    project = Project.create(tmp_path / "p", feedback(120)).fit("unigram")
    project.topic_from_words(["invoice", "refund"], "Billing")
    project.topic_from_rows(range(2, 30, 3), "Login")
    documents = project.documents()
    assert (documents["topic_label"][1::3] == "Billing").mean() > 0.9
    assert (documents["topic_label"][2::3] == "Login").mean() > 0.9
    assert (documents["topic_id"][::3] == 1).all()


def test_corrections_beat_rules_and_rules_reach_new_data(project):
    billing, login = topic_about(project, "billing"), topic_about(project, "login")
    project.set_rules(billing, ["COURI*", "c++"])
    matched = np.flatnonzero(feedback()["comment"].str.contains("courier"))
    project.correct(matched[0], login)
    project.correct(2, None)
    documents = project.documents()
    assert documents.loc[matched, ["topic_id", "labelled_by"]].to_numpy().tolist() == [
        [login, "analyst"],
        *[[billing, "rule"]] * (len(matched) - 1),
    ]
    assert documents["no_topic_reason"][2] == "unlabelled by the analyst"
    new = project.apply(pd.DataFrame({"comment": ["Couriers!", "I use C++ a lot", "my password"]}))
    assert new["topic_id"].tolist() == [billing, billing, login]


def test_several_labels_count_once_for_each_topic(tmp_path):
    frame = feedback()
    frame.loc[0, "comment"] += " " + frame["comment"][1]
    project = Project.create(tmp_path / "p", frame).fit(k=3)
    project.set_threshold(0.3)
    assert project.topics()["documents"].sum() == 91
    assert project.documents()["all_topic_ids"].str.count(";").tolist() == [1] + [0] * 89


def test_a_removed_word_leaves_words_and_label(project):
    word = project.topics()["top_words"][0].split(",")[0]
    project.remove_word(1, word.upper())
    assert word not in project.words().query("topic_id == 1")["word"].tolist()
    assert word not in project.topics()["label"][0].lower()


def test_a_preview_changes_nothing(project):
    assert project.preview(edits.merge, 1, 2).size(1) == 60 and len(project.topics()) == 3


def test_examples_are_distinct_and_marked_text_is_whole(tmp_path):
    frame = feedback()
    frame.loc[::6, "comment"] = "Dear Sir, the parcel courier delivery tracking driver doorstep package depot van."
    topics = Project.create(tmp_path / "p", frame, drop_boilerplate=False).fit(k=3).current
    topic_id = int(topics.labels.topic[0])
    texts = [example.text for shown in examples.examples(topics, topic_id).values() for example in shown]
    assert len(set(texts)) == len(texts)
    pieces = examples.marked(topics, 1)
    assert "".join(text for text, _ in pieces) == frame["comment"][1]
    assert {topic for _, topic in pieces} == {None, topics.labels.topic[1]}


def test_precision_counts_only_judged_members(project):
    for belongs in (True, True, False):
        project.edit(edits.judge, 1, examples.next_to_judge(project.current, 1), belongs)
    right, judged, low, high = examples.precision(project.current, 1)
    assert (right, judged) == (2, 3) and low < 2 / 3 < high


def test_ideas_can_be_joined_and_split(project):
    project.edit(edits.set_idea, [0, 1, 2])
    project.edit(edits.set_idea, [1], False)
    ideas = project.ideas().set_index("row")
    assert ideas.index[ideas["idea_group"] == 1].tolist() == [0, 2] and 1 not in ideas.index
    assert ideas.groupby("idea_group")["representative"].sum().eq(1).all()
    project.set_folders(3)
    assert project.documents()["folder"].value_counts().tolist() == [30, 30, 30]


ACTIONS = {
    "rename": lambda p, a, b: p.rename(a, f"=Label {b}"),
    "merge": lambda p, a, b: p.merge(a, b),
    "prune": lambda p, a, b: p.prune(a),
    "restore": lambda p, a, b: p.restore(a),
    "split": lambda p, a, b: p.split(a),
    "correct": lambda p, a, b: p.correct([b, b + 20], a),
    "rule": lambda p, a, b: p.set_rules(a, ["parcel"]),
    "seed": lambda p, a, b: p.topic_from_words(["refund"]),
    "threshold": lambda p, a, b: p.set_threshold(0.2),
    "refit": lambda p, a, b: p.fit(k=2 + a % 3),
}


@settings(max_examples=20, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from(list(ACTIONS)), st.integers(0, 9), st.integers(0, 9)), min_size=3, max_size=7)
)
def test_random_edits_keep_every_promise(fitted_folder, tmp_path_factory, actions):
    project = Project.open(shutil.copytree(fitted_folder, tmp_path_factory.mktemp("random") / "p"))
    stack, labels = [everything(project)], {}
    for name, first, second in actions:
        ids, entries = project.current.ids, len(project.history())
        try:
            ACTIONS[name](project, ids[first % len(ids)], ids[second % len(ids)])
        except UserError:
            assert len(project.history()) == entries
        if len(project.history()) == entries:
            continue
        stack.append(everything(project))
        topics, _, shares = stack[-1]
        assert np.allclose(shares.dropna(how="all").sum(axis=1), 1, atol=1e-5)
        labels |= {ids[first % len(ids)]: f"=Label {ids[second % len(ids)]}"} if name == "rename" else {}
        assert all(labels.get(row.topic_id, row.label) == row.label for row in topics.itertuples())
        file = io.BytesIO()
        project.write("documents", file)
        exported = pd.read_csv(io.BytesIO(file.getvalue()))
        for row in topics.query("status == 'kept'").itertuples():
            column = exported.filter(regex=f"^topic {row.topic_id}:")
            assert row.documents == (
                column.sum().item() if column.size else (exported["topic_id"] == row.topic_id).sum()
            )
    while len(stack) > 1:
        stack.pop()
        project.undo()
        assert_same(everything(project), stack[-1])
