"""Start a project, or reopen one."""

from pathlib import PurePath
from typing import Any

import streamlit as st

from topicexplorer.errors import UserError
from topicexplorer.project.workspace import Listing
from topicexplorer.ui import routes, session
from topicexplorer.ui.literal import md, short
from topicexplorer.wording import plural

workspace = session.workspace()


def enter(project_id: str, page: str) -> None:
    session.choose(project_id)
    routes.go(page)


def start_from(files: list[tuple[str, bytes]]) -> None:
    """Read the files and open them. If no column reads as text, ask which to use."""
    from topicexplorer.corpus import NoFreeText, Upload, read

    uploads, name = [Upload(*file) for file in files], PurePath(files[0][0]).name.split(".")[0] or "Documents"
    if files[0][0].endswith(".topicproject"):
        enter(workspace.import_project(uploads[0].data), "topics")
    options: dict[str, Any] = {"baskets": st.session_state.get("baskets", False)}
    try:
        with st.spinner("Reading…"):
            enter(workspace.upload(name if len(files) == 1 else f"{name} and others", uploads, **options), "data")
    except NoFreeText as error:
        st.warning(md(error))
        columns = list(read(uploads).frame.columns)
        if text := st.selectbox("Use this column anyway", columns, None):
            enter(workspace.upload(name, uploads, text=text), "data")


def new_project() -> None:
    files = st.file_uploader(
        "Drop your documents here: a spreadsheet or CSV file, or PDF, Word, text or e-mail files, or a ZIP of them",
        accept_multiple_files=True,
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        sample = st.button(
            "Try the sample", icon=":material/auto_stories:", help="State of the Union addresses since 1790"
        )
        with st.popover("Paste text", icon=":material/content_paste:"):
            pasted = st.text_area("One document a line, or a paragraph each", height=200, width=520)
            use_pasted = st.button("Use this text", type="primary")
        st.toggle("These are shopping baskets", key="baskets", help="A basket a line, or a table of orders and items")
    if sample:
        with st.spinner("Opening the sample…"):
            enter(workspace.sample(), "data")
    if use_pasted:
        start_from([("Pasted text.txt", pasted.encode())])
    elif files:
        start_from([(file.name, file.getvalue()) for file in files])


def delete(project_id: str) -> None:
    session.attempt(workspace.delete, project_id)
    if st.session_state.get("project") == project_id:
        session.close()


def listed(listing: Listing) -> None:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        about = listing.problem or f"{plural(listing.rows, 'row')}{'' if listing.fitted else ' · no topics yet'}"
        st.markdown(
            f"**{md(short(listing.name, 80))}**  \n:gray[{md(about)} · {listing.changed:%d %b %Y}]", width="stretch"
        )
        if not listing.problem:
            if st.button("Open", key=f"open-{listing.id}"):
                enter(listing.id, "topics" if listing.fitted else "data")
            with st.popover("Rename", type="tertiary", key=f"rename-{listing.id}"):
                key = f"name-{listing.id}"
                st.text_input(
                    "Project name",
                    listing.name,
                    key=key,
                    on_change=lambda: session.attempt(workspace.rename, listing.id, st.session_state[key]),
                )
        with st.popover("Delete", type="tertiary", key=f"delete-{listing.id}"):
            st.write("Its rows, topics and edits will be gone for good. Your own files are not touched.")
            st.button(
                "Delete this project", type="primary", key=f"erase-{listing.id}", on_click=delete, args=(listing.id,)
            )


with st.container(key="home"):
    st.title("Topic Explorer")
    where = "this computer" if workspace.local else "this server"
    st.write(f"Find out what your documents are about, name the topics, and label every row. Nothing leaves {where}.")
    try:
        new_project()
    except UserError as error:
        st.error(md(error))
    if projects := workspace.projects():
        st.header("Your projects")
        for each in projects:
            listed(each)
