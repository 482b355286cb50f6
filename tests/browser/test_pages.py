import os
import re
import subprocess
import sys
import uuid

import numpy as np
import pandas as pd
import psutil
import pytest

from tests.browser.app import ROOT, Tab, free_port, serving
from tests.feedback import feedback
from tests.support import require
from topicexplorer import Project

PAGES = ["Data", "Model", "Topics", "Topic", "Documents", "Map", "Trends", "Groups", "New data", "Export"]
MARKUP = "Paid $40, got $5 back *again* <b> :smile: ![x](x.png)"


@pytest.fixture
def opened(browser, server):
    """Makes a project in the app's workspace, and opens a tab on one of its pages."""

    def make(frame, model="lda", page="topics", **options):
        project = Project.create(server[1] / uuid.uuid4().hex, frame, **options)
        if model:
            project.fit(model, k=3)
        return project, Tab(browser, server[0]).visit(f"{page}?project={project.folder.name}")

    return make


def tour(tab, pages=PAGES):
    """Open every page and every tab on it, and collect the text."""
    seen = ""
    for title in pages:
        tab.go(title)
        for name in tab.main.get_by_role("tab").all_inner_texts() or [None]:
            seen += (tab.tab(name) if name else tab).main.inner_text()
            assert not tab.page.get_by_test_id("stAlertContentError").count(), seen[-600:]
    return seen


def test_users_text_is_literal_on_every_page(opened):
    frame = feedback().rename(columns={"region": MARKUP})
    frame.loc[0, "comment"] += f" {MARKUP}"
    project, tab = opened(frame)
    project.change_settings(name=MARKUP)
    for topic_id in (1, 2, 3):
        project.rename(topic_id, MARKUP)
    requests = []
    tab.page.on("request", lambda request: requests.append(request.url))
    seen = tour(tab).replace("\u2060", "")
    assert seen.count(MARKUP) > 8 and not re.findall(r".{0,80}(?:😄|(?<!\*)again <).{0,40}", seen)
    assert all(url.startswith((tab.address, "data:", "blob:")) and "x.png" not in url for url in requests)
    assert MARKUP in tab.page.get_by_test_id("stSidebar").inner_text().replace("\u2060", "")


def test_every_page_works_with_a_signed_model_and_as_topics_are_pruned(opened):
    project, tab = opened(feedback(), "lsi", "topic")
    assert "one pole" in tour(tab)
    project.prune(1, 2)
    assert "This needs at least two kept topics" in tour(tab, PAGES[2:])
    project.prune(3)
    assert "Every topic is pruned" in tour(tab, PAGES[2:])


def test_a_page_with_nothing_to_show_says_what_to_do(opened):
    _, tab = opened(feedback(), model=None)
    assert tour(tab, PAGES[2:]).count("This project has no topics yet") == len(PAGES[2:])


@pytest.mark.parametrize("rows", [90, 3000], ids=["dots", "picture"])
def test_a_lasso_lists_exactly_its_rows(opened, rows):
    project, tab = opened(feedback(rows).assign(region=""), page="map")
    tab.sees("Each dot is a document")
    assert tab.page.locator(".js-plotly-plot image").count() == (rows > 90)
    points, third = project.map(), np.flatnonzero(project.documents()["topic_id"] == 3)
    (left, right), (bottom, top) = tab.page.evaluate(
        "(({xaxis, yaxis}) => [xaxis.range, yaxis.range])(document.querySelector('.js-plotly-plot').layout)"
    )
    x, y = (points["x"][third] - left) / (right - left), (top - points["y"][third]) / (top - bottom)
    box = tab.page.locator(".js-plotly-plot .nsewdrag").first.bounding_box()
    tab.page.mouse.move(box["x"] + float(x.mean()) * box["width"], box["y"] + float(y.mean()) * box["height"], steps=5)
    assert project.topics()["label"][2] in tab.page.locator(".hovertext").text_content()
    assert tab.page.get_by_role("button", name="Lasso Select").count()
    xs, ys = (np.clip([each.min() - 0.02, each.max() + 0.02], 0.002, 0.998) for each in (x, y))
    listed = f"{rows // 3:,} of {rows:,} rows"
    tab.lasso((xs[0], ys[0]), (xs[1], ys[0]), (xs[1], ys[1]), (xs[0], ys[1])).sees(listed)
    assert pd.read_csv(tab.download("Download"))["id"].tolist() == (third + 1).tolist()
    tab.click("Filter every page to this selection").go("Documents").sees(listed)


def test_a_label_that_looks_like_a_colour_stays_text_in_a_chart(opened):
    project, tab = opened(feedback())
    project.rename(1, "Ticket #000012")
    assert "Ticket #000012" in tab.go("Map").tab("Topics").page.locator(".js-plotly-plot").text_content()


def test_groups_that_do_not_differ_are_compared(opened):
    _, tab = opened(feedback().assign(region=["North", "South"] * 45), page="trends")
    assert tab.tab("By group").page.locator(".scatterlayer .point").count() == 2


def test_a_download_right_after_typing_has_the_new_label(opened):
    _, tab = opened(feedback(), page="topic")
    tab.page.get_by_role("textbox", name="Label").fill("Just typed")
    assert set(pd.read_csv(tab.download("Download"))["topic_label"]) == {"Just typed"}


def test_a_stop_word_shows_its_cost_and_marks_the_fit_out_of_date(opened):
    project, tab = opened(feedback(), page="data")
    tab.tab("Words").type("Words to leave out", "parcel").sees("Lost: parcel")
    assert not project.snapshot().out_of_date
    tab.click("Apply").sees("Out of date").click("Refit").sees("Since the last fit: 3 carried over")
    assert "parcel" not in set(project.words()["word"])


def test_warnings_are_reviewed_and_a_sweep_is_adopted(opened):
    project, tab = opened(feedback(), page="model")
    tab.click("Help me choose the number").sees("We recommend 3 topics")
    project.fit(k=12)
    tab.go("Topics").open("Review").sees("worst first").click("Prune it")
    assert project.topics()["status"].tolist().count("pruned") == 1
    tab.visit("model").click("Use 3 topics").sees("3 topics in")


@pytest.mark.parametrize("view", ["Over time", "By group"])
def test_a_click_on_a_trend_opens_its_documents(opened, view):
    _, tab = opened(feedback(), page="trends")
    box = tab.tab(view).page.locator(".scatterlayer .point").last.bounding_box()
    tab.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=5)
    tab.page.locator(".hovertext").wait_for()
    tab.page.mouse.down(), tab.page.mouse.up()
    assert 0 < int(re.search(r"(\d+) of 90 rows", tab.sees("of 90 rows").main.inner_text())[1]) < 30


def test_a_month_with_two_documents_is_counted_and_its_share_is_not_drawn(opened):
    frame = feedback()
    frame.loc[:1, "date"] = "2026-02-20"
    _, tab = opened(frame, page="trends")
    points = tab.open("Month").sees("under 10 documents (2 in all)").page.locator(".scatterlayer .point")
    assert points.count() == 3 * 3
    tab.main.get_by_text("Count", exact=True).click()
    assert tab.settle() and points.count() == 3 * 4


def test_the_topics_table_works_by_keyboard(opened):
    project, tab = opened(feedback())
    tab.page.locator("[data-testid=stDataFrame] canvas").first.focus()
    for key in ("ArrowDown", "Home", "Space", "ArrowRight", "ArrowRight", "ArrowRight", "Enter"):
        tab.page.keyboard.press(key)
        tab.settle()
    tab.page.locator("#portal textarea, #portal input").fill("By keyboard")
    tab.page.keyboard.press("Enter")
    tab.settle().button("Prune").press("Enter")
    tab.sees("2 topics in")
    assert project.topics().query("status == 'pruned'")["label"].tolist() == ["By keyboard"]


def test_the_advanced_views_open(opened):
    _, tab = opened(feedback())
    tab.open("Advanced").sees("Worst").tab("Word quiz").sees("Which word does not belong")
    tab.go("Model").open("Advanced checks").click("Check stability").sees("How often each topic came back")
    tab.tab("Compare fits").click("Compare").sees("paired test").tab("Check of fit").sees("The closer the lines")
    tab.go("Documents").open("More like this").sees("Compare side by side").click("Filter").sees("Dates")
    tab.visit("trends").tab("By group").open("Is this your own labelling?").sees("Agreement with the topics")


def test_baskets_have_a_recommend_page(opened):
    baskets = pd.DataFrame({"items": ["whole milk, butter", "beer, gin", "whole milk, jam", "gin, rum, beer"] * 20})
    _, tab = opened(baskets, text="items", baskets=True)
    assert "Goes with it" in tour(tab, ["Data", "Topic", "Documents", "Map", "Recommend"])


def test_lists_of_items_are_offered_as_baskets(browser, server, tmp_path):
    rng, items = np.random.default_rng(0), ["whole milk", "brown bread", "gin", "jam", "sour cream", "rum"]
    texts = [", ".join(rng.choice(items, 2 + n % 4, replace=False)) for n in range(80)]
    pd.DataFrame({"text": texts}).to_json(tmp_path / "shop.jsonl", orient="records", lines=True)
    tab = Tab(browser, server[0]).visit().upload(tmp_path / "shop.jsonl").click("Read as baskets").sees("Recommend")
    assert "whole milk" in tab.main.locator("mark").all_inner_texts() and not tab.button("Read as baskets").count()


def test_a_handful_of_documents_get_ready_made_topics(opened):
    texts = ["The planet orbits a distant star.", "The band released an album.", "A comet passed the sun."]
    _, tab = opened(pd.DataFrame({"text": texts}), model=None, page="model", text="text")
    tab.open("Use ready-made topics").sees("Broad subjects").settle(1)
    tab.click("Use the general English topics").sees("57 topics in 3 documents")
    assert "Astronomy" in tour(tab)


def test_bad_files_get_a_message_in_place(browser, server, tmp_path):
    before = set(server[1].glob("*"))
    for name, content, message in (("empty.csv", b"", "empty"), ("picture.csv", bytes(range(256)) * 9, "not text")):
        (tmp_path / name).write_bytes(content)
        tab = Tab(browser, server[0]).visit().upload(tmp_path / name)
        assert message in tab.page.get_by_test_id("stAlertContentError").inner_text()
    assert set(server[1].glob("*")) == before


def test_streamlit_run_listens_on_loopback_and_sends_no_statistics(browser, tmp_path):
    port = free_port()
    command = [
        sys.executable,
        "-m",
        "streamlit",
        "run",
        ROOT / "app.py",
        f"--server.port={port}",
        "--server.headless=true",
    ]
    with serving(tmp_path, port, command, cwd=tmp_path) as (address, server):
        tab, requests = Tab(browser, address), []
        tab.page.on("request", lambda request: requests.append(request.url))
        tab.visit().click("Try the sample").sees("11,588 rows")
        assert {each.laddr.ip for each in psutil.Process(server.pid).net_connections() if each.status == "LISTEN"} == {
            "127.0.0.1"
        }
    assert all(url.startswith((address, "data:", "blob:")) for url in requests)


def test_an_installed_wheel_runs_outside_the_checkout(browser, tmp_path, monkeypatch):
    installed = os.environ.get("TOPICEXPLORER_INSTALLED")
    require(installed, "TOPICEXPLORER_INSTALLED must name a folder that the wheel is installed in, as in .ci/run")
    monkeypatch.setenv("PYTHONPATH", installed)
    feedback().to_csv(tmp_path / "in.csv", index=False)
    script = (
        "from topicexplorer import shipped_files as s; assert 'shipped' in s.APP.parts and s.GENERAL_MODEL.exists()"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    fit = [sys.executable, "-m", "topicexplorer", "fit", "in.csv", "--project", "projects/p", "-k", "3"]
    subprocess.run(fit, cwd=tmp_path, check=True)
    with serving(tmp_path, cwd=tmp_path) as (address, _):
        Tab(browser, address).visit("topics").sees("3 topics in 90 documents").go("Projects").click(
            "Try the sample"
        ).sees("11,588 rows")
