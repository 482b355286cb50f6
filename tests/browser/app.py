"""Starts the real app, and drives it as a person would."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen

from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
WAIT_MS = 120_000
expect.set_options(timeout=WAIT_MS)


def chromium():
    """The browser's path: TOPICEXPLORER_BROWSER, or the first one on PATH."""
    names = os.environ.get("TOPICEXPLORER_BROWSER", "chromium"), "chromium-browser", "google-chrome", "chrome", "msedge"
    return next(filter(None, map(shutil.which, names)), None)


def launch(playwright):
    return playwright.chromium.launch(executable_path=chromium())


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(url, process):
    for _ in range(1200):
        assert process.poll() is None, "the server stopped"
        try:
            return urlopen(url, timeout=5).close()
        except OSError:
            time.sleep(0.05)
    raise TimeoutError(url)


@contextmanager
def serving(home, port=None, command=None, cwd=None):
    """Yields the app's address and its process."""
    port = port or free_port()
    usual = [sys.executable, "-m", "topicexplorer", "--no-browser", "--port", str(port)]
    environment = os.environ | {"TOPICEXPLORER_HOME": str(home)}
    process = subprocess.Popen(command or usual, cwd=cwd or ROOT, env=environment, stdout=subprocess.DEVNULL)
    try:
        wait_for(f"http://127.0.0.1:{port}/_stcore/health", process)
        yield f"http://127.0.0.1:{port}", process
    finally:
        process.kill()
        process.wait()


class Tab:
    def __init__(self, browser, address, width=1280, height=900, dark=False, **context):
        size, scheme = {"width": width, "height": height}, "dark" if dark else "light"
        self.page = browser.new_context(viewport=size, color_scheme=scheme, **context).new_page()
        self.page.set_default_timeout(WAIT_MS)
        self.address, self.main = address, self.page.get_by_test_id("stMain")

    def settle(self, quiet=0.3):
        """Wait until the script has stopped running, and check that it did not crash."""
        self.page.wait_for_function(
            """quiet => {
                const app = document.querySelector('[data-testid=stApp]');
                const idle = app?.dataset.testScriptState === 'notRunning'
                    && document.querySelector('[data-testid=stMain] [data-testid=stElementContainer]')
                    && !document.querySelector('[data-stale=true], [data-testid=stSkeleton]');
                window.idleSince = idle ? window.idleSince ?? performance.now() : null;
                if (!idle || performance.now() - window.idleSince < quiet) return false;
                window.idleSince = null;
                return true;
            }""",
            arg=quiet * 1000,
        )
        assert not self.page.get_by_test_id("stException").count(), self.main.inner_text()[-400:]
        return self

    def visit(self, path=""):
        self.page.goto(f"{self.address}/{path}")
        return self.settle()

    def go(self, title):
        self.page.get_by_test_id("stSidebarNav").get_by_text(title, exact=True).click()
        return self.settle()

    def button(self, name):
        return (
            self.page.get_by_role("button")
            .filter(has=self.page.get_by_text(name, exact=True))
            .locator("visible=true")
            .first
        )

    def click(self, name):
        self.button(name).click()
        return self.settle()

    def tab(self, name):
        self.page.get_by_role("tab", name=name, exact=True).click()
        return self.settle()

    def open(self, text):
        self.page.get_by_text(text).first.click()
        return self.settle()

    def type(self, label, text):
        box = self.page.get_by_role("textbox", name=label).first
        box.fill(text)
        box.press("Enter")
        return self.settle()

    def choose(self, label, option):
        box = self.page.get_by_role("combobox", name=label).first
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option).first.click()
        return self.settle()

    def upload(self, *paths):
        self.page.locator("input[type=file]").first.set_input_files(paths)
        return self.settle(1)

    def sees(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()
        return self.settle()

    def download(self, name):
        with self.page.expect_download() as download:
            self.button(name).click()
        self.settle()
        return download.value.path()

    def cell(self, column, row):
        """The middle of a cell of the topics table, which is drawn on a canvas."""
        box = self.page.get_by_test_id("stDataFrame").first.bounding_box()
        return box["x"] + {"tick": 17, "open": 54, "label": 200}[column], box["y"] + 61 * row + 65

    def rename_in_table(self, row, label):
        self.page.mouse.dblclick(*self.cell("label", row), delay=30)
        self.page.locator("#portal textarea, #portal input").fill(label)
        self.page.keyboard.press("Enter")

    def tick(self, *rows):
        for row in rows:
            self.page.mouse.click(*self.cell("tick", row), delay=30)
            self.settle()
        return self

    def lasso(self, *corners):
        """Corners are parts of the map's width and height."""
        box = self.page.locator(".js-plotly-plot .nsewdrag").first.bounding_box()
        points = [(box["x"] + float(x) * box["width"], box["y"] + float(y) * box["height"]) for x, y in corners]
        self.page.mouse.move(*points[0])
        self.page.mouse.down()
        for point in points[1:]:
            self.page.mouse.move(*point, steps=6)
        self.page.mouse.up()
        return self.settle(0.6)
