import pytest
from playwright.sync_api import sync_playwright

from tests.browser.app import chromium, launch, serving
from tests.support import require


@pytest.fixture(scope="module")
def browser():
    require(chromium(), "browser tests need Chromium or Chrome on PATH, or TOPICEXPLORER_BROWSER")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    """One app for a file's tests: its address, and the folder that its projects are in."""
    home = tmp_path_factory.mktemp("home")
    with serving(home) as (address, _):
        yield address, home / "projects"
