"""Lists of documents."""

from collections.abc import Callable

import numpy as np
import streamlit as st

from topicexplorer.curation import edits, making
from topicexplorer.curation.labels import ANALYST, REASONS, RULE, SOURCES, WEAK
from topicexplorer.curation.state import NO_TOPIC
from topicexplorer.curation.topics import Topics
from topicexplorer.export import tables
from topicexplorer.models.inputs import Why
from topicexplorer.ui import previews, routes, session, widgets
from topicexplorer.ui.literal import short, tag
from topicexplorer.wording import percent, plural

PAGE_SIZE = 8
EXCERPT = 280


def label_line(topics: Topics, row: int) -> str:
    """A row's topic and how it came by it, or why it has none, as HTML."""
    labels = topics.labels
    if not (topic_id := int(labels.topic[row])):
        return f"{widgets.dot(NO_TOPIC)}No topic: {REASONS[Why(labels.why[row])]}"
    share = f"{percent(labels.share[row])}{', weak' * bool(labels.share[row] < WEAK)}"
    how = {ANALYST: "your label", RULE: "by keyword"}.get(SOURCES[labels.source[row]], share)
    return f"{widgets.chip(topics, topic_id)} · {how}"


def plain_excerpt(topics: Topics, text: str, length: int = EXCERPT) -> str:
    return tag(short(text.replace("\n", ", ") if topics.baskets else text, length))


def cards(
    topics: Topics, rows: np.ndarray, key: str, render: Callable[[str], str] | None = None, here: bool = False
) -> None:
    """One box a row. `render` turns its text into HTML. With `here`, reading one stays on the Documents page."""
    names = topics.collection.row_names(rows)
    for row, name, text in zip(rows.tolist(), names, topics.texts(rows), strict=True):
        with st.container(border=True, gap=None):
            body = render(text) if render else plain_excerpt(topics, text)
            st.html(f"<div class='text' dir='auto'>{body or '<span class=quiet>(blank)</span>'}</div>")
            with st.container(horizontal=True, vertical_alignment="center"):
                st.html(f"<div class='quiet'>{label_line(topics, row)} · {tag(short(name, 30))}</div>")
                opening = (
                    (lambda r=row: st.query_params.update(row=r))
                    if here
                    else (lambda r=row: routes.go_later("documents", row=r))
                )
                st.button(
                    "Read",
                    key=f"read-{key}-{row}",
                    type="tertiary",
                    icon=":material/chevron_right:",
                    icon_position="right",
                    on_click=opening,
                )


def _relabel(topics: Topics, rows: np.ndarray, key: str) -> None:
    choices, count = [*widgets.by_size(topics), NO_TOPIC], plural(len(rows), "document")
    target = st.selectbox(
        f"Give {count} this topic", choices, None, widgets.namer(topics), key=f"target-{key}", width=380
    )
    if target is not None:
        previews.confirm("Label them", edits.correct, rows.tolist(), target or None, closing=f"relabel-{key}")
    elif name := st.text_input("Or make a new topic of them, called", key=f"new-name-{key}"):
        previews.confirm("Make the topic", making.from_rows, rows.tolist(), name, closing=f"relabel-{key}")


def listing(
    topics: Topics, rows: np.ndarray, key: str, render: Callable[[str], str] | None = None, here: bool = False
) -> np.ndarray:
    """ "n of N", a download, relabelling in bulk, and the rows a page at a time. Returns those on the page."""
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        st.markdown(f"**{len(rows):,}** of {len(topics.collection):,} rows", width="stretch")
        if len(rows):
            box = f"relabel-{key}"
            widgets.lazily(
                st.popover, "Relabel", lambda: _relabel(topics, rows, key), box, type="tertiary", icon=":material/sell:"
            )
            name = f"{topics.collection.name} - {len(rows)} documents.csv"
            widgets.download(
                "Download",
                name,
                lambda file: tables.write_documents(topics, file, rows=rows),
                f"save-{key}",
                type="tertiary",
            )
    body, pages = st.container(gap="small"), -(-len(rows) // PAGE_SIZE)
    identity = session.key("page", key, len(rows), *rows[:3])
    page = st.pagination(pages, key=identity) if pages > 1 else 1
    shown = rows[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
    with body:
        cards(topics, shown, key, render, here)
    return shown
