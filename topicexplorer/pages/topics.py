"""What is in this collection, and which topics are weak?"""

import pandas as pd
import streamlit as st

from topicexplorer.curation import edits, health, making
from topicexplorer.explore import breakdowns
from topicexplorer.ui import (
    coherence,
    previews,
    quiz,
    refit_summary,
    remedies,
    routes,
    session,
    topic_table,
    widgets,
    working,
)
from topicexplorer.ui.literal import md, tag
from topicexplorer.wording import plural

topics = working.topics_or_stop("Topics")


def headline() -> None:
    unlabelled = topics.labels.unlabelled()
    without = "; ".join(f"{reason} ({count:,})" for reason, count in unlabelled.items())
    text = f"**{plural(len(topics.kept), 'topic')}** in {topics.answers:,} documents that have an answer."
    st.markdown(text + (f" :gray[No topic: {without}.]" if without else ""))


def new_topic() -> None:
    words = widgets.split_list(
        st.text_input("A few words of the subject that is missing", placeholder="parking, garage", width=380)
    )
    label = st.text_input("Its label", placeholder="Optional")
    if words:
        previews.confirm("Make the topic", making.from_words, words, label, closing="new-topic")


def grouping(chosen: list[int]) -> None:
    parents = sorted({topics.state.topic(topic_id).group for topic_id in topics.ids} - {""})
    parent = st.selectbox(
        "Put them under", parents, None, accept_new_options=True, placeholder="Type a name", width=300
    )
    with st.container(horizontal=True):
        st.button(
            "Group", type="primary", disabled=not parent, on_click=session.edit, args=(edits.group, parent, *chosen)
        )
        st.button("Ungroup", on_click=session.edit, args=(edits.group, "", *chosen))


def toolbar(chosen: list[int]) -> None:
    if flags and st.button(f"Review {plural(len(flags), 'warning')}", type="primary", icon=":material/rule:"):
        remedies.step_through()
    with st.container(horizontal=True, gap="small", width="stretch"):
        few = {"disabled": len(chosen) < 2, "help": "Tick two or more topics", "icon": ":material/merge:"}
        order = sorted(chosen, key=lambda t: (not topics.state.topic(t).label, -topics.size(t)))
        st.button("Merge", on_click=session.edit, args=(edits.merge, *order), **few)  # type: ignore[arg-type]
        st.button(
            "Prune",
            on_click=session.edit,
            args=(edits.prune, *chosen),
            disabled=not chosen,
            icon=":material/content_cut:",
            help="Tick the topics to leave out. You can restore them.",
        )
        widgets.lazily(st.popover, "Group", lambda: grouping(chosen), "grouping", disabled=not chosen)
        widgets.lazily(st.popover, "New topic", new_topic, "new-topic")


def left_out() -> None:
    """Pruned and merged topics, each with the way back."""
    state = topics.state
    strands = [t for t in topics.labeller.leaves if state.topic(t).merged_into and state.resolve(t) in topics.ids]
    gone = {
        t: f"{widgets.chip(topics, t)} <span class='quiet'>{tag(topics.top_words(t))}</span>"
        for t in topics.ids
        if t not in topics.kept
    }
    gone |= {
        t: f"{widgets.chip(topics, t)} <span class='quiet'>merged into {tag(topics.label(state.resolve(t)))}</span>"
        for t in strands
    }
    if gone:
        with st.expander(f"Pruned and merged ({len(gone)})", expanded=not topics.kept):
            for topic_id, line in gone.items():
                with st.container(horizontal=True, vertical_alignment="center"):
                    st.html(line)
                    st.button(
                        "Restore", key=f"restore-{topic_id}", on_click=session.edit, args=(edits.restore, topic_id)
                    )


working.out_of_date_notice()
refit_summary.show(topics)
headline()
flags = health.flags(topics)
bar = st.container(horizontal=True, gap="small", vertical_alignment="center")
measure = coherence.chosen_measure(topics)
scores: pd.Series = coherence.scores(topics, measure)
chosen = topic_table.show(topics, scores, flags, breakdowns.sparklines(topics), measure) if topics.kept else []
with bar:
    toolbar(chosen)
    routes.link("model", "Fewer or more topics")
left_out()
if topics.kept:
    views = {
        "Best and worst": lambda: coherence.best_and_worst(topics, scores, measure),
        "Word quiz": lambda: quiz.ask(topics),
    }
    widgets.lazily(st.expander, "Advanced", lambda: widgets.tabs("topic-checks", views), "advanced-topics")
else:
    st.info(md("Every topic is pruned. Restore some, or fit again."))
working.prepare_ahead(topics)
