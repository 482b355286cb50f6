"""The analyst's job, this month and next."""

import openpyxl
import pandas as pd
import psutil

from tests.browser.app import Tab, serving
from tests.browser.killing import kill_app
from tests.feedback import feedback
from topicexplorer import Project


def test_from_a_file_to_the_hand_over_and_on_to_next_month(browser, tmp_path):
    feedback(240).to_csv(tmp_path / "spring.csv", index=False, sep=";", encoding="cp1252")
    new = feedback(80, ("delivery", "billing", "login", "garden"), seed=1, first_id=500, month=7)
    pd.concat([feedback(240), new]).to_excel(tmp_path / "summer.xlsx", index=False)

    with serving(tmp_path / "home") as (address, server):
        tab = Tab(browser, address).visit().upload(tmp_path / "spring.csv").sees("240 rows").sees("Blue words count")
        tab.go("Model").click("Model: Semantic").open("The all-rounder")
        tab.page.keyboard.press("Escape")
        for _ in range(4):
            tab.page.get_by_role("slider").press("ArrowLeft")
        tab.settle(0.6).click("Find topics").sees("3 topics in 240 documents")
        project = Project.open(next((tmp_path / "home" / "projects").iterdir()))
        for row, label in enumerate(["One", "Two", "Three"]):
            tab.rename_in_table(row, label)
        tab.settle().tick(0, 1).click("Merge").sees("2 topics in").click("Undo").sees("3 topics in")
        assert sorted(project.topics()["label"]) == ["One", "Three", "Two"]
        tab.tick(2).click("Prune").sees("mostly pruned topics (80)").open("Pruned and merged").click("Restore")

        tab.go("Topic").sees("80 of 240 documents").sees("Borderline").type("Label", "First").click("Read")
        tab.click("Pin as a quote").sees("Unpin quote").type("Search", "courier").sees("Dark marks are your words")
        tab.go("Map").sees("Each dot is a document").lasso((0.01, 0.01), (0.99, 0.01), (0.99, 0.99), (0.01, 0.99))
        tab.sees("240 of 240 rows").go("Trends").sees("Bands show").tab("By group").sees("The topic's part")
        tab.go("Model").page.get_by_role("slider").press("ArrowRight")
        tab.settle(0.6).click("Find topics").sees("4 topics in 240 documents").sees("Since the last fit").click("Undo")
        workers = psutil.Process(server.pid).children()
    assert (workers and not psutil.wait_procs(workers, timeout=20)[1]) or all(w.status() == "zombie" for w in workers)

    with serving(tmp_path / "home") as (address, _):
        tab = Tab(browser, address).visit().click("Open").sees("3 topics in 240 documents")
        tab.go("New data").upload(tmp_path / "summer.xlsx").sees("80 new rows").sees("240 more are in the project")
        tab.type("Label", "Gardens").click("Add to the project").go("Topics").sees("4 topics in 320 documents")
        rows = pd.read_csv(tab.go("Export").download("Download documents"), dtype={"id": str})
        assert rows["id"].tolist() == [*feedback(240)["id"], *new["id"]]
        assert rows["topic_label"].value_counts().to_dict() == {"First": 100, "Two": 100, "Three": 100, "Gardens": 20}
        report = tab.download("Download report").read_text("utf-8")
        assert "This period against the last" in report and "Gardens" in report
        with tab.download("Download workbook").open("rb") as file:
            assert sum(row[-1] == "True" for row in openpyxl.load_workbook(file)["Quotes"].values) == 1


def test_killing_the_worker_or_the_server_loses_nothing(browser, tmp_path):
    outcomes = kill_app(browser, tmp_path, 4)
    assert set(outcomes) == {("worker", "fit"), ("server", "edit"), ("server", "add")}
