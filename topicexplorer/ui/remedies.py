"""Warnings about topics, each with its remedy as a button."""

import streamlit as st

from topicexplorer.curation import edits, health, making
from topicexplorer.curation.examples import examples
from topicexplorer.curation.topics import Topics
from topicexplorer.quality import Flag
from topicexplorer.ui import documents, session, widgets, working
from topicexplorer.ui.literal import md, short, tag

TITLES = {
    "unused": "Unused",
    "tiny": "Tiny",
    "boilerplate": "Boilerplate",
    "near-copy": "Near-copy",
    "background": "General words",
    "incoherent": "Incoherent",
    "mixed": "Two subjects",
    "unstable": "Unstable",
}


def _stop_and_refit(topics: Topics, words: tuple[str, ...]) -> None:
    session.attempt(session.project().add_stop_words, *words)
    working.refit_like(topics)


def warning(topics: Topics, flag: Flag) -> None:
    topic_id = flag.topic
    st.markdown(f":orange[:material/warning: **{TITLES[flag.kind]}.**] {md(flag.reason)}")
    with st.container(horizontal=True, gap="small"):

        def offer(label: str, *edit: object, kind: str = "secondary") -> None:
            st.button(label, type=kind, key=f"remedy-{label}-{topic_id}", on_click=session.edit, args=edit)  # type: ignore[arg-type]

        if flag.remedy == "merge" and flag.other:
            offer(
                f"Merge into {md(short(topics.label(flag.other), 40))}",
                edits.merge,
                flag.other,
                topic_id,
                kind="primary",
            )
        elif flag.remedy == "split":
            offer("Split it in two", making.split, topic_id, kind="primary")
        elif flag.remedy == "stop_words":
            label, words = "Leave out these words and refit", md(", ".join(flag.words))
            st.button(label, help=words, type="primary", on_click=_stop_and_refit, args=(topics, flag.words))
        offer("Prune it", edits.prune, topic_id, kind="primary" if flag.remedy == "prune" else "secondary")
        offer("It is fine", edits.approve, topic_id)


@st.dialog("Review topics", width="medium", on_dismiss="rerun")
def step_through() -> None:
    topics, skipped = session.project().current, st.session_state.setdefault(session.key("skipped"), set())
    if "going" in st.session_state or "mistake" in st.session_state:
        st.rerun()
    flags = [flag for flag in health.flags(topics) if flag.topic not in skipped]
    if not flags:
        st.success("That was the last warning.")
        if st.button("Done", type="primary"):
            skipped.clear()
            st.rerun()
        return
    topic_id = flags[0].topic
    st.caption(f"{len(flags)} to go, worst first")
    st.html(
        f"<h3 style='margin:0'>{widgets.chip(topics, topic_id)}</h3><div>{tag(topics.top_words(topic_id))}</div>"
        f"<div class='quiet'>{widgets.size_of(topics, topic_id)}</div>"
    )
    warning(topics, flags[0])
    shown = examples(topics, topic_id, 2)
    for example in shown["strongest"][:1] + shown["typical"]:
        st.container(border=True).html(
            f"<div class='text' dir='auto'>{documents.plain_excerpt(topics, example.text, 220)}</div>"
        )
    st.button("Skip", type="tertiary", icon=":material/skip_next:", on_click=skipped.add, args=(topic_id,))
