"""The table of topics, in which labels are edited in place.

Streamlit's editor loses keystrokes if it is fed its own edits, and applies old edits to new data if it is not
rebuilt. So the table stays exactly as it was drawn while it alone changes the project, and is rebuilt otherwise.
"""

import uuid
from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from topicexplorer.curation import edits
from topicexplorer.curation.colours import colour
from topicexplorer.curation.topics import Topics
from topicexplorer.quality import MEASURES, Flag
from topicexplorer.ui import routes, session
from topicexplorer.ui.literal import short
from topicexplorer.ui.remedies import TITLES

ROW_HEIGHT = 61  # Cells wrap from here up, which shows all the top words on a small screen.
WORDS_LENGTH = 110  # What three lines hold.
MOST_ROWS_AT_ONCE = 14


@dataclass
class Drawn:
    """`version` is the project's as of this table's own last edit. `labels` has what each cell was last saved as."""

    key: str
    version: tuple[object, ...]
    frame: pd.DataFrame
    labels: dict[int, str]


def _scaled(shares: list[float]) -> list[float]:
    """As parts of the peak, so that one scale for the column leaves every line the same margin."""
    peak = max(shares, default=0) or 1
    return [share / peak for share in shares]


def _frame(topics: Topics, scores: pd.Series, flags: list[Flag], trends: dict[int, list[float]]) -> pd.DataFrame:
    table = topics.table(scores).query("status == 'kept'").sort_values("coherence_rank").reset_index(drop=True)
    ids, warned = table["topic_id"], {flag.topic: f"⚠ {TITLES[flag.kind]}" for flag in flags}
    return table.assign(
        tick=False,
        top_words=[short(words, WORDS_LENGTH) for words in table["top_words"]],
        colour=[[str(topic_id)] for topic_id in ids],
        open=":material/chevron_right:",
        percent=100 * table["documents"] / max(topics.answers, 1),
        share=100 * table["share"],
        warning=[warned.get(t, "✓ Approved" * topics.state.topic(t).approved) for t in ids],
        trend=[_scaled(trends.get(topic_id, [])) for topic_id in ids],
    )


def _save(drawn: Drawn, measure: str) -> None:
    project = session.project()
    alone = drawn.version == (project.storage.version(), measure)
    for position, cells in st.session_state[drawn.key]["edited_rows"].items():
        topic_id, label = int(drawn.frame["topic_id"][int(position)]), cells.get("label") or ""
        if "label" in cells and label != drawn.labels[topic_id]:
            session.edit(edits.rename, topic_id, label)
            drawn.labels[topic_id] = label
            alone = alone and bool(label.strip()) and "mistake" not in st.session_state
    if alone:
        drawn.version = project.storage.version(), measure


def show(
    topics: Topics, scores: pd.Series, flags: list[Flag], trends: dict[int, list[float]], measure: str
) -> list[int]:
    """Returns the ids of the ticked topics."""
    version, drawn = (session.project().storage.version(), measure), st.session_state.get("topic-table")
    if drawn is None or drawn.version != version or drawn.key not in st.session_state:
        frame = _frame(topics, scores, flags, trends)
        drawn = Drawn(
            f"table-{uuid.uuid4().hex}", version, frame, dict(zip(frame["topic_id"], frame["label"], strict=True))
        )
        st.session_state["topic-table"] = drawn
    frame, kinds = drawn.frame, st.column_config

    def open_topic() -> None:
        routes.go_later("topic", topic=frame["topic_id"][st.session_state["open-topic"]["row"]])

    ids = frame["topic_id"].tolist()
    size = f"Of {topics.answers:,} documents that have an answer, how many have this topic"
    words_width = 386 - 62 * bool(trends) - 104 * int(frame["warning"].any()) - 100 * int(frame["group"].any())
    columns: dict[str, Any] = {
        "tick": kinds.CheckboxColumn("", width=32),
        "open": kinds.ButtonColumn("", width=36, type="tertiary", on_click=open_topic, key="open-topic"),
        "colour": kinds.MultiselectColumn("#", width=46, options=map(str, ids), color=[colour(t) for t in ids]),
        "label": kinds.TextColumn(
            "Label", width=175, max_chars=edits.LONGEST_LABEL, help="Double-click a label to change it"
        ),
        "group": kinds.TextColumn("Group", width=100) if frame["group"].any() else None,
        "top_words": kinds.TextColumn("Top words", width=words_width),
        "documents": kinds.ProgressColumn(
            "Documents",
            width=100,
            format="%d",
            max_value=max(int(frame["documents"].max()), 1),
            help=size,
            color="blue",
        ),
        "percent": kinds.NumberColumn("%", width=46, format="%.1f", help=size),
        "share": kinds.NumberColumn(
            "Mean share", width=78, format="%.1f%%", help="This topic's average part of a document"
        ),
        "coherence": kinds.NumberColumn("Coherence", width=74, format="%.2f", help=MEASURES[measure].help),
        "trend": kinds.LineChartColumn(
            "Trend", width=62, y_min=-0.4, y_max=1.4, color="blue", help="Share of documents, early to late"
        )
        if trends
        else None,
        "warning": kinds.TextColumn("Warning", width=104) if frame["warning"].any() else None,
    }
    shown = [name for name, column in columns.items() if column]
    edited: pd.DataFrame = st.data_editor(
        frame[shown],
        key=drawn.key,
        on_change=_save,
        args=(drawn, measure),
        column_config=columns,
        disabled=[name for name in shown if name not in ("tick", "label")],
        hide_index=True,
        row_height=ROW_HEIGHT,
        height=36 + ROW_HEIGHT * min(len(frame), MOST_ROWS_AT_ONCE),
        placeholder="n/a",
    )
    st.caption("Most coherent first. Double-click a label to rename it. Click a heading to sort.")
    return frame["topic_id"][edited["tick"]].tolist()
