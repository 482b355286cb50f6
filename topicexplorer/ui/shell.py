"""What surrounds every page: the access check, navigation, undo, and showing a user's mistake in place."""

import gc
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import streamlit as st

from topicexplorer.errors import UserError
from topicexplorer.project.jobs import WORKER
from topicexplorer.ui import access, routes, session
from topicexplorer.ui.literal import md, short

HERE = Path(__file__).parent
ICON = (HERE / "icon.svg").read_text()
HISTORY_SHOWN = 200
DRAWING_SECONDS = 0.7
"""The browser has the processor to itself for this long, to draw the first page."""


@st.cache_resource(show_spinner=False)
def _load_ahead() -> None:
    """Start the worker, and import what later pages need, while the analyst is looking at the first."""

    def load() -> None:
        WORKER.wake()
        for name in ("ui.documents", "ui.charts", "models.lda"):
            import_module(f"topicexplorer.{name}")
        gc.freeze()  # Or each full collection stalls a page while it walks the libraries' objects.

    timer = threading.Timer(DRAWING_SECONDS, load)
    timer.daemon = True
    timer.start()


def run() -> None:
    st.set_page_config("Topic Explorer", ICON, layout="wide", initial_sidebar_state="expanded")
    st.html(HERE / "style.css")
    workspace = access.workspace()
    if workspace is None:
        st.navigation([routes.page(name) for name in routes.PAGES], position="hidden")
        access.turn_away()
        return
    problem = session.begin(workspace)
    opened = "project" in st.session_state and not problem
    baskets = opened and session.project().storage.settings().recipe.columns.items
    hidden = {"groups" if baskets else "recommend"} if opened else set(routes.PAGES) - {"projects"}
    page = st.navigation([routes.page(name, name not in hidden) for name in routes.PAGES], expanded=True)
    if going := st.session_state.pop("going", None):
        routes.go(going[0], **going[1])
    if opened:
        st.logo(ICON)
        _history()
    if not workspace.local:
        st.sidebar.button("Sign out", on_click=st.logout, type="tertiary", icon=":material/logout:")
    # A place is kept whether or not there is a message, so that the page below does not shift and lose its state.
    messages = st.container()
    if message := st.session_state.pop("mistake", problem):
        messages.error(md(message))
    if message := st.session_state.pop("said", None):
        st.toast(md(message))
    try:
        if page.url_path and not opened:
            routes.link("projects", "Open a project first, or start one from your documents")
        else:
            page.run()
    except UserError as error:
        st.error(md(error))
    _load_ahead()


def _history() -> None:
    project = session.project()
    with st.sidebar, suppress(UserError):
        now = project.snapshot()
        st.markdown(f"**{md(short(now.settings.name, 60))}**")
        with st.container(horizontal=True, gap="small"):
            for direction in ("undo", "redo"):
                entry = now.history.next_up(direction)
                st.button(
                    direction.title(),
                    icon=f":material/{direction}:",
                    disabled=entry is None,
                    on_click=session.attempt,
                    args=(project.step, direction),
                    type="tertiary",
                )
        if entry := now.history.next_up("undo"):
            st.caption(f"Last: {md(short(entry.summary, 90))}")
        history = st.popover("History", icon=":material/history:", type="tertiary", key="history", on_change="rerun")
        if history.open:
            table = project.history()[::-1][:HISTORY_SHOWN]
            table["time"] = table["time"].str[:16].str.replace("T", " ")
            history.dataframe(table.rename(columns={"time": "time (UTC)"}), hide_index=True, width=640)
