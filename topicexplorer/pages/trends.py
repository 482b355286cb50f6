"""What rises, what falls, and how do groups differ?"""

import numpy as np
import pandas as pd
import streamlit as st

from topicexplorer import quality
from topicexplorer.corpus import AmbiguousDates
from topicexplorer.curation.colours import colour
from topicexplorer.explore import breakdowns, drift, periods
from topicexplorer.ui import charts, filters, routes, session, widgets, working
from topicexplorer.ui.literal import md, short, tag
from topicexplorer.wording import percent

FIRST_LINES = 4
FINDINGS = 8
FEWEST = 10
"""A share of fewer documents than this is mostly chance, and its spike would dwarf the rest of the chart."""
FILLED = "A filled dot differs from the rest by more than chance."

topics = working.topics_or_stop("Trends", beside=filters.button)
collection, name = topics.collection, widgets.namer(topics)
among = filters.mask(topics, but_topics=True)
preferred = [topic_id for topic_id in filters.current().topics if topic_id in topics.kept]


def findings(lines: list[str], nothing: str) -> None:
    st.html(
        "".join(f"<p style='margin:0 0 .6rem'>{line}</p>" for line in lines[:FINDINGS])
        or f"<p class='quiet'>{nothing}</p>"
    )


def over_time() -> None:
    try:
        dates = breakdowns.dates_of(topics, among) if collection.columns.date else None
    except AmbiguousDates:
        routes.link("data", "These dates can be read two ways. Say which on the Data page.")
        return
    if dates is None or dates.nunique() < 2:
        routes.link("data", "Trends need a column with at least two different dates. Choose it on the Data page.")
        return
    movers = breakdowns.movers(topics, among).query("called_out")
    chart, side = st.columns([3, 1], gap="large")
    with side:
        st.subheader("Rising and falling")
        lines = [
            f"{widgets.chip(topics, row.topic_id)}<br><span class='quiet'>{'▲' if row.change > 0 else '▼'} "
            f"{percent(row.early_share)} → {percent(row.late_share)}</span>"
            for row in movers.itertuples()
        ]
        findings(lines, "Nothing changes by more than chance would give.")
        if lines:
            st.caption(f"Before and since {movers['late_from'].iloc[0].date()}.")
    with chart:
        first = (
            preferred
            or list(dict.fromkeys([*movers["topic_id"][:FIRST_LINES], *widgets.by_size(topics)]))[:FIRST_LINES]
        )
        shown = st.multiselect(
            "Topics",
            widgets.by_size(topics),
            first,
            name,
            label_visibility="collapsed",
            key=session.key("lines", *first),
            wrap=True,
        )
        with st.container(horizontal=True):
            counts = widgets.either("Show", ["Share", "Count"]) == "Count"
            choices = periods.period_choices(dates)
            period = widgets.either("By", choices, choices.index(periods.choose_period(dates)), format_func=str.title)
        trend = breakdowns.over_time(topics, period, among)
        totals = trend.groupby("period_start")["total"].first()
        few, left_out = totals[totals < FEWEST], ""
        if not counts and 0 < few.sum() < totals.sum() / 10 and len(totals) - len(few) > 1:
            trend = trend[trend["total"] >= FEWEST]
            left_out = f" Count also shows the {period}s with under {FEWEST} documents ({few.sum():,} in all)."
        event = charts.show(
            charts.over_time(trend[trend["topic_id"].isin(shown)], counts),
            "Bands show what chance could move. A hollow dot is a partial period. Click a dot for its documents."
            + left_out,
            on_select="rerun",
            selection_mode="points",
        )
    for point in event["selection"]["points"]:
        topic_id, start, end = (
            point["customdata"][n] if isinstance(point["customdata"], list) else point["customdata"][str(n)]
            for n in range(3)
        )
        filters.change(topics=(int(topic_id),), dates=(pd.Timestamp(start), pd.Timestamp(end)))
        routes.go("documents")


def by_group() -> None:
    columns = list(dict.fromkeys([*breakdowns.grouping_columns(collection), *breakdowns.other_columns(collection)]))
    if not columns:
        st.info("To compare groups, the data needs another column, such as a region.")
        return
    chart, side = st.columns([3, 1], gap="large")
    controls = chart.container(horizontal=True)
    column = controls.selectbox("Compare by", columns, format_func=lambda each: short(each, 70))
    table = breakdowns.by_column(topics, column, among)
    usual = table.groupby("topic_id")["count"].sum() / table.groupby("topic_id")["total"].sum()
    gaps = table.assign(gap=table["low"] - table["topic_id"].map(usual))
    standing = gaps.query("called_out and gap > 0").sort_values("gap", ascending=False)
    order = list(dict.fromkeys([*preferred, *standing["topic_id"][:1], *widgets.by_size(topics)]))
    topic_id = controls.selectbox("Topic", order, format_func=name)
    with side:
        st.subheader("What stands out")
        lines = [
            f"{widgets.chip(topics, row.topic_id)}<br><span class='quiet'>{percent(row.share)} in "
            f"{tag(short(row.group, 40))}, {percent(usual[row.topic_id])} overall</span>"
            for row in standing.itertuples()
        ]
        findings(lines, "No group differs by more than chance would give.")
        widgets.lazily(st.expander, "Is this your own labelling?", lambda: agreement(column), "agreement")
    rows = table[(table["topic_id"] == topic_id) & (table["total"] > 0)].reset_index(drop=True)
    with chart:
        names = [f"{short(row.group, 26)} ({row.count:,} of {row.total:,})" for row in rows.itertuples()]
        figure = charts.intervals(rows, "share", names, [colour(topic_id)] * len(rows), ".0%", usual[topic_id])
        caption = f"The topic's part of each group's documents. {FILLED} Click a dot for its documents."
        event = charts.show(figure, caption, on_select="rerun", selection_mode="points")
    for point in event["selection"]["points"]:
        filters.change(
            topics=(topic_id,), values=filters.current().values | {column: (str(rows["group"][point["point_index"]]),)}
        )
        routes.go("documents")


def agreement(column: str) -> None:
    found = quality.agreement(collection.column(column), np.where(topics.labels.topic > 0, topics.labels.topic, -1))
    st.markdown(f"Agreement with the topics: **{found.ami:.2f}**, where 0 is chance and 1 is the same grouping.")
    best = found.table.idxmax(axis=1)
    st.html(
        "".join(
            f"<p class='quiet'>{widgets.chip(topics, t)}: "
            f"{percent(found.table.loc[t, own] / found.table.loc[t].sum())} “{tag(short(own, 40))}”</p>"
            for t, own in best.items()
        )
        or "<div></div>"
    )


def by_number() -> None:
    if not (columns := breakdowns.number_columns(collection)):
        st.info("This needs a column of numbers, such as a rating or a count of votes.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        column = st.selectbox("Column", columns, format_func=lambda each: short(each, 70), width=360)
        totals = widgets.either("Show the", ["Mean", "Total"]) == "Total"
    table = (
        breakdowns.means(topics, column, among)
        .query("n > 0")
        .sort_values("total" if totals else "mean", ascending=False)
    )
    if totals:
        widgets.bars(
            (widgets.chip(topics, row.topic_id), f"{row.total:,.6g}", [(abs(row.total), colour(row.topic_id))])
            for row in table.itertuples()
        )
        st.caption(f"{md(column)}, added up over each topic's documents.")
    elif len(table):
        figure = charts.intervals(
            table,
            "mean",
            table["label"].tolist(),
            [colour(t) for t in table["topic_id"]],
            ",.3~r",
            table["total"].sum() / table["n"].sum(),
        )
        charts.show(
            figure,
            f"The mean of {md(column)} in each topic's documents. {FILLED}",
        )


def word_drift() -> None:
    topic_id = st.selectbox("Topic", widgets.by_size(topics), format_func=name, width=420, key="drifting")
    st.dataframe(drift.word_drift(topics, topic_id), hide_index=True)
    st.caption("The topic's top words as files arrived, and which of them were new since the line before.")


filters.summary(topics)
if not topics.kept or not (topics.labels.answered if among is None else topics.labels.answered & among).any():
    st.info("No documents with topics are left. Restore a topic, or remove part of the filter.")
else:
    views = {"Over time": over_time, "By group": by_group, "By number": by_number}
    views = (
        views if collection.columns.date else {title: views[title] for title in ("By group", "By number", "Over time")}
    )
    widgets.tabs("trend-tabs", views | ({"Word drift": word_drift} if drift.has_drifted(topics) else {}))
