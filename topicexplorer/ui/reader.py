"""One document: what it is made of, its text tinted by topic, and what is like it."""

import numpy as np
import pandas as pd
import streamlit as st

from topicexplorer.corpus import as_text
from topicexplorer.curation import edits
from topicexplorer.curation.colours import colour
from topicexplorer.curation.examples import marked
from topicexplorer.curation.state import NO_TOPIC
from topicexplorer.curation.topics import Topics
from topicexplorer.explore import breakdowns, lookup
from topicexplorer.explore.neighbours import DISTANCES
from topicexplorer.ui import documents, session, widgets
from topicexplorer.ui.literal import md, short, tag
from topicexplorer.wording import percent

LONGEST_SHOWN = 200_000
NEIGHBOURS = 4


def shares_of(topics: Topics, row: int) -> pd.Series:
    return pd.Series(topics.shares(np.array([row]))[0], topics.kept, dtype=float)


def _tinted(topics: Topics, row: int, shown: pd.Index) -> str:
    def piece(text: str, topic_id: int | None) -> str:
        if topic_id not in shown or topic_id is None:
            return tag(text[:LONGEST_SHOWN]) + " … (the rest is in the download)" * (len(text) > LONGEST_SHOWN)
        return f"<mark style='background:{colour(topic_id)}45' title='{tag(topics.label(topic_id))}'>{tag(text)}</mark>"

    return "".join(piece(*each) for each in marked(topics, row))


def read(topics: Topics, row: int) -> None:
    rows, shares = np.array([row]), shares_of(topics, row)
    cells, collection = topics.collection.take(rows), topics.collection
    others = [name for name in (collection.columns.date, *breakdowns.other_columns(collection)) if name]
    facts = [f"{short(name, 24)}: {short(cell, 40)}" for name in others[:30] if (cell := as_text(cells[name]).iloc[0])]
    st.subheader(md(short(collection.row_names(rows)[0], 60)))
    st.html(f"<div>{documents.label_line(topics, row)}</div><div class='quiet'>{tag(' · '.join(facts[:8]))}</div>")
    if shares.any():
        widgets.share_bars(topics, shares)
        caption = "Bars show each topic's share of this document. Words are tinted by the topic that they belong to."
        if (pruned := topics.labels.pruned[row]) >= 0.01:
            caption += f" Pruned topics had {percent(pruned)} of it."
        if len(scores := topics.scores(rows).iloc[0]):
            strongest = scores[scores.abs().nlargest(3).index].items()
            caption += " Signed scores: " + "; ".join(f"{md(topics.label(t))} {score:+.2f}" for t, score in strongest)
        st.caption(caption)
    st.html(f"<div class='text whole' dir='auto' tabindex='0'>{_tinted(topics, row, shares.nlargest(6).index)}</div>")
    _actions(topics, row)
    if shares.any():
        widgets.lazily(st.expander, "More like this", lambda: _neighbours(topics, row), "more-like-this")


def _actions(topics: Topics, row: int) -> None:
    topic_id, choices = int(topics.labels.topic[row]), [*widgets.by_size(topics), NO_TOPIC]
    key = session.key("correct", row, topic_id)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "This document's topic",
            choices,
            choices.index(topic_id),
            widgets.namer(topics),
            key=key,
            on_change=lambda: session.edit(edits.correct, [row], st.session_state[key] or None),
        )
        if topic_id:
            pinned = row in topics.state.topic(topic_id).quotes
            label, edit = "Unpin quote" if pinned else "Pin as a quote", (edits.pin, topic_id, row, not pinned)
            st.button(label, icon=":material/keep:", on_click=session.edit, args=edit)


def measure_choice(key: str) -> str:
    with st.popover("Advanced", type="tertiary", key=f"advanced-{key}"):
        return st.radio(
            "Distance between mixes of topics",
            list(DISTANCES),
            format_func=lambda name: DISTANCES[name].title,
            captions=[distance.help for distance in DISTANCES.values()],
            key=f"distance-{key}",
        )


def _neighbours(topics: Topics, row: int) -> None:
    body = st.container()
    nearest = lookup.similar(topics, row, measure_choice("reader")).nsmallest(NEIGHBOURS).index.to_numpy()
    with body:
        documents.cards(topics, nearest, "near", here=True)
        names = dict(zip(nearest.tolist(), topics.collection.row_names(nearest), strict=True))
        if seen := [other for other in st.session_state.get(session.key("read"), []) if other != row]:
            names |= {seen[-1]: f"{topics.collection.row_names(np.array(seen[-1:]))[0]} (read before this)"}
        other = st.selectbox(
            "Compare side by side with", list(names), None, names.__getitem__, key=session.key("versus", row)
        )
        if other is not None:
            for column, each, title in zip(st.columns(2), (row, other), ("This one", names[other]), strict=True):
                with column:
                    st.caption(md(title))
                    widgets.share_bars(topics, shares_of(topics, each))
