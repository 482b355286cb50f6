"""What a browser tab remembers: which project is open. Nothing that the analyst would miss lives here."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import streamlit as st

from topicexplorer.errors import UserError
from topicexplorer.project.jobs import Job
from topicexplorer.project.workspace import Workspace

if TYPE_CHECKING:
    from topicexplorer.project.facade import Project


def begin(workspace: Workspace) -> str | None:
    """Open the project in the address, or the tab's, or the latest. Returns why it cannot be opened, if so."""
    st.session_state["workspace"] = workspace
    wanted = st.query_params.get("project") or st.session_state.get("project") or workspace.latest()
    if wanted is None:
        return None
    try:
        workspace.open(wanted).snapshot()
    except UserError as error:
        close()
        return str(error)
    choose(wanted)
    return None


def choose(project_id: str) -> None:
    if st.session_state.get("project") != project_id:
        st.session_state.pop("filter", None)
        st.session_state.pop("topic", None)
    st.session_state["project"] = project_id
    if st.query_params.get("project") != project_id:
        st.query_params["project"] = project_id


def close() -> None:
    st.session_state.pop("project", None)
    st.query_params.clear()


def workspace() -> Workspace:
    return st.session_state["workspace"]


def project() -> "Project":
    return workspace().open(st.session_state["project"])


def key(*parts: object) -> str:
    """A widget key. Give it the stored value that the widget shows, so that it follows an undo or another tab."""
    return "-".join(map(str, (*parts, st.session_state["project"])))


def attempt(action: Callable[..., Any], *arguments: Any, **options: Any) -> None:
    """A callback: do something, and show its sentence or its mistake at the top of the next run."""
    try:
        result = action(*arguments, **options)
    except UserError as error:
        st.session_state["mistake"] = str(error)
    else:
        if isinstance(result, str):
            st.session_state["said"] = result


def edit(*arguments: Any) -> None:
    """A callback that makes one of the edits in `topicexplorer.curation`."""
    attempt(lambda: project().edit(*arguments))


def edit_with(widget: str, *arguments: Any) -> None:
    """Like `edit`, with a widget's value as the last argument."""
    edit(*arguments, st.session_state[widget])


def start(task: str, **arguments: Any) -> Job:
    return workspace().start(st.session_state["project"], task, **arguments)


def job(task: str) -> Job | None:
    return workspace().job(st.session_state["project"], task)
