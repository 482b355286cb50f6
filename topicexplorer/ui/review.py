"""Judging topics: stepping through warnings, other measures of coherence, and the word quiz."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import streamlit as st

from topicexplorer import quality
from topicexplorer.curation import edits, health
from topicexplorer.curation.examples import examples
from topicexplorer.curation.topics import Topics
from topicexplorer.errors import UserError
from topicexplorer.text.encoder import encoder_status
from topicexplorer.ui import documents, remedies, session, widgets
from topicexplorer.ui.literal import md, tag


@st.dialog("Review topics", width="medium", on_dismiss="rerun")
def step_through_warnings() -> None:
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
    remedies.warning(topics, flags[0])
    shown = examples(topics, topic_id, 2)
    for example in shown["strongest"][:1] + shown["typical"]:
        st.container(border=True).html(
            f"<div class='text' dir='auto'>{documents.plain_excerpt(topics, example.text, 220)}</div>"
        )
    st.button("Skip", type="tertiary", icon=":material/skip_next:", on_click=skipped.add, args=(topic_id,))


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


def quiz(topics: Topics) -> None:
    askable = [topic_id for topic_id in topics.kept if len(topics.top[topic_id]) >= 5]
    if len(askable) < 2:
        st.info("The quiz needs two topics of five words or more.")
        return
    answers = {topic_id: topics.state.topic(topic_id).quiz for topic_id in askable}
    rng = np.random.default_rng(sum(map(len, answers.values())))
    topic_id = min(rng.permutation(askable).tolist(), key=lambda t: len(answers[t]))
    words, intruder = quality.intrusion_question(topics.distributions(askable), askable.index(topic_id), rng)
    st.markdown("Which word does not belong? If you can tell, the topic is one that people can read.")
    with st.container(horizontal=True):
        for word in words:
            st.button(
                md(topics.words[word]),
                key=f"quiz-{word}",
                on_click=session.edit,
                args=(edits.answer_quiz, topic_id, bool(word == intruder)),
            )
    record = sorted(((np.mean(given), t) for t, given in answers.items() if given))
    st.html(
        "".join(
            f"<div>{widgets.chip(topics, t)}: found {sum(answers[t])} of {len(answers[t])}</div>" for _, t in record
        )
        or "<div></div>"
    )
