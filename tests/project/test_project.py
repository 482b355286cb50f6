import io

import numpy as np
import pandas as pd
import pytest

from tests.feedback import feedback, topic_about
from tests.support import encoder_or_skip
from topicexplorer import Model, Project, UserError
from topicexplorer.errors import Cancelled
from topicexplorer.export import EXPORTS
from topicexplorer.models import LDA, MODELS


def test_three_subjects_give_three_topics(project):
    topics, documents = project.topics(), project.documents()
    assert topics["topic_id"].tolist() == [1, 2, 3]
    assert topics["documents"].tolist() == [30, 30, 30]
    assert list(documents) == [*feedback(), "topic_id", "topic_label", "topic_share", "no_topic_reason"]
    assert documents.groupby(documents.index % 3)["topic_id"].nunique().tolist() == [1, 1, 1]
    pd.testing.assert_frame_equal(documents[list(feedback())], feedback())


@pytest.mark.parametrize("model", MODELS)
def test_every_model_goes_through_the_whole_job(tmp_path, model):
    if model == "semantic":
        encoder_or_skip()
    project = Project.create(tmp_path / "p", feedback(120)).fit(model, k=3)
    ids = project.topics()["topic_id"].tolist()
    project.rename(ids[0], "First")
    if len(ids) > 2:
        project.prune(ids[1])
    project.split(ids[-1])
    project.topic_from_words(["parcel"], "Parcels")
    shares, documents = project.proportions(), project.documents()
    assert np.allclose(shares.dropna().sum(axis=1), 1, atol=1e-5)
    assert documents["topic_id"].count() == project.topics()["documents"].sum()
    pd.testing.assert_frame_equal(project.apply(feedback(120)), documents, atol=1e-5)
    assert "parcel" in project.search("parcel")["text"][0]
    assert np.isfinite(project.map().to_numpy()).all()
    assert set(project.warnings()["topic_id"]) <= set(shares)
    for kind in EXPORTS.keys() - {"gensim", "pyldavis"}:
        project.export(kind, tmp_path / kind)
    pd.testing.assert_frame_equal(Model.open(tmp_path / "model").apply(feedback(120)), documents, atol=1e-5)


def test_rows_without_an_answer_are_kept_in_place_with_their_reason(tmp_path):
    frame = feedback()
    frame.loc[10:14, "comment"] = ["", "!!!", "the and of", "N/A", "xylophone"]
    project = Project.create(tmp_path / "p", frame, text="comment").fit(k=3)
    documents = project.documents()
    assert documents["no_topic_reason"][10:15].tolist() == [
        "blank",
        "no words that count",
        "no words that count",
        "not an answer",
        "only rare or unknown words",
    ]
    assert documents["topic_id"][10:15].isna().all() and project.proportions()[10:15].isna().all(axis=None)
    assert project.topics()["documents"].sum() == 85 and project.topics()["out_of"][0] == 86
    assert not project.map().index.isin(range(10, 15)).any()


def test_a_column_named_like_ours_survives(tmp_path):
    documents = Project.create(tmp_path / "p", feedback().assign(topic_id="mine")).fit(k=3).documents()
    assert set(documents["topic_id (input)"]) == {"mine"} and set(documents["topic_id"]) == {1, 2, 3}


def test_the_same_data_and_settings_never_train_twice(project, monkeypatch):
    before = project.documents()
    project.fit(k=4)
    monkeypatch.setattr(LDA, "_fit", None)
    pd.testing.assert_frame_equal(Project.open(project.folder).fit(k=3).documents(), before)


def test_a_sweep_leaves_fits_that_are_adopted_without_training(project, monkeypatch):
    trials = project.sweep()
    monkeypatch.setattr(LDA, "_fit", None)
    assert trials["k"][trials["recommended"]].tolist() == [3] == [len(project.fit(k="auto").topics())]
    assert len(project.fit(k=int(trials["k"].max())).topics()) == trials["k"].max()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"k": 0}, "is 0"),
        ({"k": 500}, "500"),
        ({"k": 2.5}, "2.5"),
        ({"k": "many"}, "many"),
        ({"model": "bert"}, "bert"),
        ({"seed": -1}, "-1"),
        ({"colour": 3}, "colour"),
    ],
)
def test_a_bad_request_names_the_value_and_harms_nothing(project, arguments, message):
    before = project.documents()
    with pytest.raises(UserError, match=message):
        project.fit(**arguments)
    pd.testing.assert_frame_equal(project.documents(), before)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"", {}, "empty"),
        (bytes(range(256)) * 20, {}, "text"),
        (b"a,b\nsome words here,2\n", {"text": "c"}, "“a”, “b”"),
    ],
)
def test_a_bad_file_leaves_no_project_behind(tmp_path, content, options, message):
    (tmp_path / "in.csv").write_bytes(content)
    with pytest.raises(UserError, match=message):
        Project.create(tmp_path / "p", tmp_path / "in.csv", **options)
    assert not (tmp_path / "p").exists()


def test_no_usable_words_says_which_filter_did_it(tmp_path):
    project = Project.create(tmp_path / "p", pd.DataFrame({"text": ["the and of"] * 9}), "text")
    with pytest.raises(UserError, match=r"function|stop"):
        project.fit()


def test_creating_never_overwrites_a_project(project):
    project.rename(1, "Mine")
    with pytest.raises(UserError, match="other rows"):
        Project.create(project.folder, feedback(seed=5))
    assert Project.create(project.folder, feedback()).topics()["label"][0] == "Mine"


def test_a_cancelled_fit_changes_nothing(project):
    def cancel(done, preview=None):
        if done > 0.3:
            raise Cancelled

    with pytest.raises(Cancelled):
        project.fit(k=5, progress=cancel)
    assert len(project.topics()) == 3


def test_a_new_stop_word_marks_the_fit_out_of_date_and_leaves_it_whole(project):
    before = project.topics()
    project.add_stop_words("Parcels")
    assert project.snapshot().out_of_date
    pd.testing.assert_frame_equal(project.topics(), before)
    assert "parcel" not in set(project.fit(k=3).words()["word"]) and not project.snapshot().out_of_date


def test_a_row_filter_leaves_other_rows_out_in_plain_view(project):
    documents = project.configure(where={"REGION": "north"}).fit(k=3).documents()
    assert (documents["topic_id"].notna() == (documents["region"] == "North")).all()
    assert set(documents["no_topic_reason"].dropna()) == {"left out by the row filter"}


def test_passages_roll_up_to_their_row_by_tokens(tmp_path):
    comments = feedback()["comment"]
    frame = pd.DataFrame({"text": [*comments, " ".join(comments[[0, 3, 6, 1]])]})
    project = Project.create(tmp_path / "p", frame, "text", split="sentences", phrases=False).fit(k=3)
    assert project.proportions().iloc[-1][topic_about(project, "delivery")] == pytest.approx(0.75, abs=0.03)


def test_a_signed_model_shows_both_poles_and_exports_scores(project):
    project.fit("lsi", k=3)
    assert project.words()["weight"].min() < 0 and project.topics()["top_words"].str.contains("↔").any()
    file = io.BytesIO()
    project.write("documents", file, proportions=True)
    table = pd.read_csv(io.BytesIO(file.getvalue()))
    assert table.filter(like="score ").min(axis=None) < 0 <= table.filter(like="share ").min(axis=None)


def test_search_finds_rare_words_phrases_and_documents_without_the_word(tmp_path):
    frame = feedback()
    frame.loc[4, "comment"] += " Ask Zebedee about order 88417."
    project = Project.create(tmp_path / "p", frame).fit(k=3)
    assert [project.search(query)["row"][0] for query in ("zebedee", "88417", '"about order"')] == [4, 4, 4]
    hits = project.search("parcel", n=30)
    assert (hits["row"] % 3 == 0).all() and not hits["text"].str.contains("parcel").all()
    with pytest.raises(UserError, match="qqq"):
        project.search("qqq")


def test_neighbours_share_the_subject(project):
    assert (project.similar(1)["row"] % 3 == 1).all() and 1 not in project.similar(1)["row"].tolist()
    assert (project.similar("I forgot my password and username")["row"] % 3 == 2).all()


def test_baskets_get_recommendations_from_their_own_aisle(tmp_path):
    rng = np.random.default_rng(0)
    aisles = [["whole milk", "butter", "yogurt", "cream"], ["red wine", "beer", "gin", "rum"]]
    frame = pd.DataFrame({"items": [rng.choice(aisles[n % 2], 2, replace=False).tolist() for n in range(200)]})
    project = Project.create(tmp_path / "p", frame, "items", baskets=True).fit(k=2)
    assert set(project.recommend(["Whole milk"], n=3)["item"]) == set(aisles[0][1:])
    assert project.documents()["items"].map(list).tolist() == frame["items"].tolist()
    assert project.apply(frame[:2])["topic_id"].tolist() == project.documents()["topic_id"][:2].tolist()
    with pytest.raises(UserError, match="caviar"):
        project.recommend(["caviar"])


def test_trends_and_groups_add_up_to_the_sizes(project):
    sizes = project.topics().set_index("topic_id")["documents"]
    for table in (project.trends("month"), project.compare_groups("region")):
        assert table.groupby("topic_id")["count"].sum().tolist() == sizes.tolist()


def test_stability_and_comparison(project):
    assert project.stability().tolist() == [1, 1, 1]
    table = project.fit("unigram").fit("lsi", k=3).compare().set_index("model")["perplexity"]
    assert (
        table.filter(like="LDA").item() < table.filter(like="Unigram").item() and table.filter(like="LSI").isna().all()
    )


def test_unused_topics_are_flagged_and_never_rank_best(project):
    topics = project.fit(k=12).topics().sort_values("coherence_rank")
    unused = topics["topic_id"][topics["share"] < 0.005]
    assert len(unused) and set(unused) <= set(project.warnings()["topic_id"])
    assert not set(unused) & set(topics["topic_id"][:3])


def test_a_project_takes_its_topics_from_a_model_file(project, tmp_path):
    project.merge(1, 2), project.split(1), project.rename(4, "Mine"), project.prune(3)
    project.export("model", tmp_path / "model")
    rows = feedback(9, seed=8).rename(columns={"comment": "remark"})
    other = Project.create(tmp_path / "other", rows, "remark")
    other.use_model(tmp_path / "model")
    assert other.documents()["topic_label"].equals(project.apply(rows, "remark")["topic_label"])
    other.use_model("general")
    assert len(other.topics()) == 60 and len(other.search("parcel")) and not other.snapshot().out_of_date
