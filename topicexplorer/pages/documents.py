"""Which documents match, what is each made of, and what is like it?"""

import threading
from collections.abc import Callable

import numpy as np
import pandas as pd
import streamlit as st

from topicexplorer.explore import lookup, working_set
from topicexplorer.ui import documents, filters, reader, routes, session, topic_tools, widgets, working
from topicexplorer.ui.literal import md, short, tag

FACETS = 6
NEAREST = 100
MARKS = {"match": "<mark>{}</mark>", "related": "<mark class='related'>{}</mark>", "plain": "{}"}

topics = working.topics_or_stop("Documents")


def found(query: str, pasted: str) -> tuple[np.ndarray, Callable[[str], str] | None]:
    """The rows to list, in order, and how to show why each is there."""
    if pasted:
        st.caption("Nearest in topics to the text that you pasted.")
        return lookup.similar(topics, pasted, st.session_state.get("distance-pasted", "hellinger")).nsmallest(
            NEAREST
        ).index.to_numpy(), None
    if not query:
        return np.arange(len(topics.collection)), None
    with st.spinner("Searching…"):
        hits = lookup.search(topics, query)
    if len(searched := working_set.rows_of(topics)) < len(topics.collection):
        st.caption(f"Searching a random {len(searched):,} of the rows.")
    return hits.rows, lambda text: "".join(MARKS[kind].format(tag(piece)) for piece, kind in hits.snippet(text))


def facets(rows: np.ndarray) -> None:
    counts = pd.Series(np.ravel(topics.members[rows].sum(axis=0)), topics.kept).nlargest(FACETS)
    key = session.key("facet", len(rows))
    st.pills(
        "Narrow to a topic",
        counts[counts > 0].index.tolist(),
        format_func=lambda t: f"{md(short(topics.label(t), 32))} :gray[{counts[t]:,}]",
        key=key,
        on_change=lambda: filters.change(topics=(st.session_state[key],)),
        label_visibility="collapsed",
    )


with st.container(horizontal=True, vertical_alignment="center", gap="small"):
    hint = 'Search by words or subject. "Quotes" match exactly.'
    query = st.text_input(
        "Search", key="q", placeholder=hint, label_visibility="collapsed", icon=":material/search:", bind="query-params"
    ).strip()
    filters.button(topics)
    with st.popover("Like a text"):
        pasted = st.text_area("Paste a text, to find documents like it", height=160, width=420).strip()
        reader.measure_choice("pasted")
filters.summary(topics)
rows, render = found(query, pasted)
if (passing := filters.mask(topics)) is not None:
    rows = rows[passing[rows]]
if query and not filters.current().topics:
    facets(rows)
left, right = st.columns(2, gap="large")
with left:
    shown = documents.listing(topics, rows, "found", render, here=True)
    if query and len(rows):
        st.caption("Dark marks are your words. Light marks are words of the same subject.")
        if topics.kept and min(topics.counting.vocabulary.lookup([query])) >= 0:
            widgets.lazily(
                st.expander,
                f"About the word “{md(query)}”",
                lambda: topic_tools.about_word(topics, query),
                "about-word",
            )
with right:
    row = routes.number("row")
    if st.session_state.setdefault(session.key("asked"), (query, pasted)) != (query, pasted):
        st.session_state[session.key("asked")], row = (query, pasted), None
        st.query_params.pop("row", None)
    if row is not None or len(shown):
        row = int(topics.require_rows(shown[0] if row is None else row)[0])
        reader.read(topics, row)
        read = st.session_state.get(session.key("read"), [])
        st.session_state[session.key("read")] = [*(other for other in read[-2:] if other != row), row]
    else:
        st.info("No document matches. Try other words, or remove part of the filter.")
if not query and st.session_state.get("indexed") != topics.shares_key:
    # The index is built while the analyst types.
    st.session_state["indexed"] = topics.shares_key
    threading.Thread(target=lookup.search_index, args=(topics,), daemon=True).start()
