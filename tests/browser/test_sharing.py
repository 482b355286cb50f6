import subprocess
import sys

import pytest

from tests.browser.app import Tab, free_port, serving, wait_for
from tests.feedback import feedback
from topicexplorer import Project
from topicexplorer.ui.access import is_local


@pytest.mark.parametrize(
    ("address", "headers", "local"),
    [
        ("127.0.0.1", {"Host": "localhost:8501", "Origin": "http://localhost:8501"}, True),
        ("::1", {"Host": "[::1]:8501"}, True),
        ("0.0.0.0", {"Host": "localhost:8501"}, False),
        (None, {"Host": "localhost:8501"}, False),
        ("127.0.0.1", {"Host": "localhost.example.org"}, False),
        ("127.0.0.1", {"Host": "127.0.0.1:8501", "Origin": "https://topics.example.org"}, False),
        ("127.0.0.1", {"Host": "localhost", "X-Forwarded-For": "127.0.0.1"}, False),
    ],
)
def test_only_this_machine_counts_as_local(address, headers, local):
    assert is_local(address, headers) == local


def test_a_visitor_by_another_name_sees_how_to_set_up_sign_in_and_no_data(browser, server):
    Project.create(server[1] / "private", feedback()).fit(k=3)
    for page in ("", "documents?project=private"):
        tab = Tab(browser, server[0].replace("127.0.0.1", "elsewhere.localhost")).visit(page)
        assert "parcel" not in (text := tab.page.locator("body").inner_text()) and "sign-in is set up" in text


@pytest.fixture
def shared(tmp_path):
    """The app, with sign-in through a mock provider."""
    provider, port = free_port(), free_port()
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "secrets.toml").write_text(
        f'[auth]\nredirect_uri = "http://127.0.0.1:{port}/oauth2callback"\ncookie_secret = "{"x" * 40}"\n'
        'client_id = "app"\nclient_secret = "secret"\n'
        f'server_metadata_url = "http://127.0.0.1:{provider}/.well-known/openid-configuration"\n'
    )
    mock = subprocess.Popen(
        [sys.executable, "-m", "oidc_provider_mock", "--port", str(provider)], stderr=subprocess.DEVNULL
    )
    try:
        wait_for(f"http://127.0.0.1:{provider}/.well-known/openid-configuration", mock)
        with serving(tmp_path / "home", port, cwd=tmp_path) as (address, _):
            yield address
    finally:
        mock.kill()


def signed_in(browser, address, name):
    tab = Tab(browser, address).visit()
    tab.page.route(lambda url: "127.0.0.1" not in url, lambda route: route.abort())
    tab.button("Sign in").click()
    tab.page.locator("input[name=sub]").fill(name)
    tab.page.locator("input[name=sub]").press("Enter")
    return tab.sees("Try the sample")


def test_each_person_sees_only_their_own_projects(browser, shared, tmp_path):
    feedback(60).to_csv(tmp_path / "confidential.csv", index=False)
    ann, fetched = signed_in(browser, shared, "ann"), []
    ann.upload(tmp_path / "confidential.csv").sees("60 rows").click("Find topics").sees("3 topics in")
    ann.page.on("request", lambda request: fetched.append(request.url))
    assert "parcel" in ann.go("Export").download("Download documents").read_text("utf-8")
    assert not [url for url in fetched if "/media/" in url]

    query, bob, stranger = ann.page.url.split("?")[1], signed_in(browser, shared, "bob"), Tab(browser, shared)
    folder = next((tmp_path / "home").glob("people/*/projects/*"))
    paths = ["", f"documents?{query}", f"export?{query}", f"data?project={folder}"]
    for visitor, expected in ((bob, "project"), (stranger, "Sign in")):
        for path in paths:
            text = visitor.visit(path).page.locator("body").inner_text()
            assert "confidential" not in text and "parcel" not in text and (expected in text or not path)
