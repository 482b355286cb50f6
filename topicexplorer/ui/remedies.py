"""A warning about a topic, with its remedy as a button."""

import streamlit as st

from topicexplorer.curation import edits, making
from topicexplorer.curation.topics import Topics
from topicexplorer.quality import Flag
from topicexplorer.ui import session, working
from topicexplorer.ui.literal import md, short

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
