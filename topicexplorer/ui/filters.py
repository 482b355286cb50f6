"""The filter's controls. It holds across the pages of one tab."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from topicexplorer.curation.state import NO_TOPIC
from topicexplorer.curation.topics import Topics
from topicexplorer.explore import breakdowns
from topicexplorer.explore.filtering import Filter
from topicexplorer.explore.grouping import folders
from topicexplorer.ui import routes, session, widgets
from topicexplorer.ui.literal import md, short
from topicexplorer.wording import plural

MOST_VALUES = 500
DAY = pd.Timedelta(days=1)


def current() -> Filter:
    return st.session_state.get("filter", Filter())


def change(**parts: Any) -> None:
    st.session_state["filter"] = replace(current(), **parts)


def open_documents(**parts: Any) -> None:
    """A callback: narrow the filter, and list what passes."""
    change(**parts)
    routes.go_later("documents")


def mask(topics: Topics, but_topics: bool = False) -> np.ndarray | None:
    """None if nothing is filtered. A page that chooses its own topics leaves that part out."""
    now = replace(current(), topics=()) if but_topics else current()
    return None if now == Filter() else now.mask(topics)


def _choose(label: str, options: list[Any], chosen: tuple[Any, ...], store: Any, **style: Any) -> None:
    key = session.key("filter", label, hash(chosen))
    options = list(dict.fromkeys([*options, *chosen]))
    st.multiselect(label, options, chosen, key=key, on_change=lambda: store(tuple(st.session_state[key])), **style)


def _controls(topics: Topics) -> None:
    now, collection = current(), topics.collection
    choices = [*widgets.by_size(topics), NO_TOPIC]
    _choose("Topics", choices, now.topics, lambda v: change(topics=v), format_func=widgets.namer(topics), width=420)
    if (dates := collection.clear_dates()) is not None:
        whole, key = (dates.min().date(), dates.max().date()), session.key("filter-dates", now.dates)

        def set_dates() -> None:
            if len(picked := st.session_state[key]) != 1:
                change(dates=(pd.Timestamp(picked[0]), pd.Timestamp(picked[1]) + DAY) if picked else None)

        shown: Any = (
            (max(now.dates[0].date(), whole[0]), min((now.dates[1] - DAY / 1e5).date(), whole[1])) if now.dates else ()
        )
        st.date_input("Dates", shown, *whole, key=key, on_change=set_dates)
    if names := breakdowns.other_columns(collection):
        likely = [*now.values, *breakdowns.grouping_columns(collection), *names][0]
        column = st.selectbox("Column", names, names.index(likely) if likely in names else 0)
        cells = collection.column(column)
        many_numbers = column in breakdowns.number_columns(collection)
        values = breakdowns.groups_of(collection, column).cat.categories if many_numbers else cells.value_counts().index
        _choose(
            "Values",
            list(values[:MOST_VALUES]),
            now.values.get(column, ()),
            lambda v: change(values={name: kept for name, kept in (now.values | {column: v}).items() if kept}),
            format_func=lambda value: short(value, 70) or "(blank)",
        )
    if topics.state.folders:
        _choose(
            "Folders", list(pd.Series(folders(topics)).value_counts().index), now.folders, lambda v: change(folders=v)
        )


def button(topics: Topics) -> None:
    widgets.lazily(st.popover, "Filter", lambda: _controls(topics), "filter-box", icon=":material/filter_list:")


def summary(topics: Topics, but_topics: bool = False) -> None:
    """Each part of the filter, as a button that removes it."""
    now = current()
    parts: dict[str, dict[str, Any]] = {}
    if now.topics and not but_topics:
        parts[" or ".join(topics.label(t) if t else "No topic" for t in now.topics)] = {"topics": ()}
    if now.dates:
        parts[f"{now.dates[0].date()} to {(now.dates[1] - DAY / 1e5).date()}"] = {"dates": None}
    for column, values in now.values.items():
        others = {name: kept for name, kept in now.values.items() if name != column}
        parts[f"{short(column, 25)}: {' or '.join(values)}"] = {"values": others}
    if now.folders:
        parts[f"Folder: {' or '.join(now.folders)}"] = {"folders": ()}
    if now.rows is not None:
        parts[f"Selection of {plural(len(now.rows), 'document')}"] = {"rows": None}
    # The place is kept when there is no filter, so that what follows does not shift and lose its state.
    with st.container(horizontal=True, gap="small", vertical_alignment="center"):
        if parts:
            st.caption("Only", width="content")
        for text, removal in parts.items():
            st.button(md(short(text, 70)), icon=":material/close:", on_click=change, kwargs=removal, key=f"drop-{text}")
