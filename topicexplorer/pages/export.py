"""What do I hand over?"""

from typing import Any

import numpy as np
import streamlit as st

from topicexplorer.corpus import Upload
from topicexplorer.curation import edits
from topicexplorer.export import EXPORTS, tables
from topicexplorer.ui import session, widgets, working

THRESHOLDS = [None, 0.4, 0.3, 0.25, 0.2, 0.15, 0.1]

topics = working.topics_or_stop("Export")
project = session.project()


def offer(kind: str, place: Any, title: str = "", about: str = "", suffix: str = "", **options: Any) -> None:
    entry = EXPORTS.get(kind)
    title, about, suffix = (entry.title, entry.help, entry.suffix) if entry else (title, about, suffix)
    with place.container(border=True, height="stretch", gap="xsmall"):
        st.markdown(f"**{title}**  \n:gray[{about}]")
        if kind == "documents":
            options["proportions"] = st.toggle("With every topic's share")
        st.space("stretch")
        name = f"{topics.collection.name} - {kind}.{suffix}"
        style = "primary" if kind in ("workbook", "report") else "secondary"
        widgets.download(
            f"Download {kind}", name, lambda file: project.write(kind, file, **options), f"save-{kind}", type=style
        )


def row_of(*kinds: str) -> None:
    for kind, place in zip(kinds, st.columns(len(kinds)), strict=True):
        offer(kind, place)


def labels_a_document() -> None:
    now = topics.state.threshold
    choices, key = list(dict.fromkeys([*THRESHOLDS, now])), session.key("threshold", now)
    st.selectbox(
        "How many labels a document gets, here and on every page",
        choices,
        choices.index(now),
        lambda share: f"Also any topic that is at least {share:.0%} of it" if share else "One: its main topic",
        key=key,
        on_change=session.edit_with,
        args=(key, edits.set_threshold),
        width=420,
    )


def import_labels() -> None:
    if file := st.session_state["labels-file"]:
        session.attempt(project.import_labels, Upload(file.name, file.getvalue()))


def more() -> None:
    first, second, third, fourth = st.columns(4)
    offer("model", first)
    offer(
        "project",
        second,
        "Whole project",
        "Rows, fits and edits in one file. Drop it on the Projects page to open it.",
        "topicproject",
    )
    offer("gensim", third)
    offer("pyldavis", fourth)
    st.file_uploader(
        "Edited the topic labels in a spreadsheet? Bring that file back here",
        key="labels-file",
        on_change=import_labels,
    )


working.out_of_date_notice()
row_of("workbook", "report")
row_of("documents", "topics", "words")
labels_a_document()
widgets.lazily(st.expander, "Move the model or the project, or import labels", more, "more-exports")
st.subheader("The first rows, as they will be exported")
preview = next(tables.documents(topics, np.arange(min(8, len(topics.collection)))))
added = [name for name in preview if name not in topics.collection.names]
st.dataframe(
    preview[added + [name for name in preview if name not in added]],
    hide_index=True,
    placeholder="",
    column_config={"topic_share": st.column_config.NumberColumn(format="%.2f")},
)
