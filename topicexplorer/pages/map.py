"""How does the collection lie?"""

import numpy as np
import streamlit as st

from topicexplorer.explore import breakdowns, lookup, mapping, relations, working_set
from topicexplorer.ui import charts, document_map, documents, filters, session, topic_maps, widgets, working
from topicexplorer.ui.literal import short

topics = working.topics_or_stop("Map")


def of_documents() -> None:
    if not working.ready(mapping.is_drawn(topics), "map"):
        return
    points = mapping.positions(topics)
    with (controls := st.container(horizontal=True, vertical_alignment="center", gap="small")):
        query = st.text_input(
            "Light up", placeholder="Light up a search", label_visibility="collapsed", icon=":material/search:"
        ).strip()
        choices = [None, *breakdowns.other_columns(topics.collection), *filter(None, [topics.collection.columns.date])]
        column = st.selectbox(
            "Colour by",
            choices,
            format_func=lambda n: f"Colour by {short(n or 'topic', 50)}",
            label_visibility="collapsed",
            width=260,
        )
        filters.button(topics)
    filters.summary(topics)
    lit = filters.mask(topics)
    if query:
        matching = np.isin(np.arange(len(topics.collection)), lookup.search(topics, query).rows)
        lit = matching if lit is None else lit & matching
    groups = breakdowns.groups_of(topics.collection, column) if column else None
    dark, modelled = st.context.theme.type == "dark", int(topics.labels.modelled.sum())
    sampled = f" A random {len(points):,} of {modelled:,} are drawn." * (len(points) < modelled)
    # A lasso reruns the page, and need not build the same figure again.
    look = session.project().storage.version(), filters.current(), query, column, dark
    if st.session_state.get("map-figure", [None])[0] != look:
        st.session_state["map-figure"] = look, document_map.figure(topics, points, groups, lit, dark)
    event = charts.show(
        st.session_state["map-figure"][1],
        f"Each dot is a document, near others with a like mix of topics. Draw round some to list them.{sampled}",
        key=session.key("map", topics.fit.key, column, query),
        on_select="rerun",
        selection_mode=("points", "lasso", "box"),
        config={"displayModeBar": True, "displaylogo": False, "modeBarButtonsToRemove": ["autoScale2d"]},
    )
    rows = document_map.selected_rows(event["selection"], points)
    rows = rows if lit is None else rows[lit[rows]]
    if len(rows):
        controls.markdown(f"**{len(rows):,}** listed below :material/arrow_downward:", width="content")
        st.button(
            "Filter every page to this selection",
            icon=":material/filter_list:",
            on_click=filters.change,
            kwargs={"rows": tuple(rows.tolist())},
        )
        documents.listing(topics, rows, "lasso")


def enough_topics() -> bool:
    if len(topics.kept) < 2:
        st.info("This needs at least two kept topics.")
    return len(topics.kept) >= 2


def of_topics() -> None:
    if enough_topics():
        charts.show(
            topic_maps.topic_map(topics),
            "Topics that use like words lie close together. Larger ones have more documents.",
        )


def tree() -> None:
    if enough_topics():
        charts.show(
            topic_maps.topic_tree(topics),
            "Topics that join nearer the left use more alike words, and may be worth merging or grouping.",
        )


def together() -> None:
    if not enough_topics():
        return
    owners = topics.labeller.owners
    learned = topics.fit.estimator.correlations() if set(topics.kept) <= set(owners) else None
    places = [owners.index(topic_id) for topic_id in topics.kept] if learned is not None else []
    links = relations.together(working_set.shares_of(topics)) if learned is None else learned[np.ix_(places, places)]
    charts.show(
        topic_maps.topic_map(topics, links),
        "A line joins topics that turn up in the same documents. The thicker, the more often.",
    )


widgets.tabs("map-tabs", {"Documents": of_documents, "Topics": of_topics, "Tree": tree, "Which go together": together})
