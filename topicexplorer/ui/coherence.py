"""Ranking topics by the measure of coherence that the analyst chooses."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import streamlit as st

from topicexplorer import quality
from topicexplorer.curation import health
from topicexplorer.curation.topics import Topics
from topicexplorer.errors import UserError
from topicexplorer.text.encoder import encoder_status
from topicexplorer.ui import session, widgets
from topicexplorer.ui.literal import md, tag


def chosen_measure(topics: Topics) -> str:
    return st.session_state.get(session.key("measure")) or health.default_measure(topics)


def scores(topics: Topics, measure: str) -> pd.Series:
    try:
        with st.spinner("Scoring the topics…"):
            return topics.of_used(health.coherence(topics, measure))
    except UserError as error:
        st.info(md(error))
        return pd.Series(np.nan, topics.ids)


def best_and_worst(topics: Topics, scores: pd.Series, measure: str) -> None:
    names, status = list(quality.MEASURES), encoder_status(topics.counting.language)

    def title(name: str) -> str:
        needs_download = name == "encoder" and not status.downloaded
        return quality.MEASURES[name].title + f": downloads {status.megabytes} MB" * needs_download

    def keep() -> None:
        st.session_state[session.key("measure")] = st.session_state["measure-choice"]

    st.selectbox("Rank topics by", names, names.index(measure), title, key="measure-choice", on_change=keep, width=420)
    st.caption(quality.MEASURES[measure].help)
    if quality.MEASURES[measure].source == "file":
        st.file_uploader(
            "A GloVe or word2vec file", key="vectors", on_change=lambda: session.attempt(_load_vectors, topics)
        )
    ranked = scores[topics.kept].dropna().sort_values(ascending=False)
    for column, heading, five in zip(st.columns(2), ("Best", "Worst"), (ranked[:5], ranked[::-1][:5]), strict=True):
        lines = (
            f"<p>{widgets.chip(topics, t)} · {score:.2f}<br><span class='quiet'>{tag(topics.top_words(t))}</span></p>"
            for t, score in five.items()
        )
        column.html(f"<h4>{heading}</h4>{''.join(lines)}")


def _load_vectors(topics: Topics) -> None:
    if upload := st.session_state["vectors"]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / ("vectors" + ".bin" * (".bin" in upload.name) + ".gz" * upload.name.endswith(".gz"))
            path.write_bytes(upload.getvalue())
            health.use_vectors(topics, path)
