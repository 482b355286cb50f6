"""The odd-word-out quiz, which shows whether people can read a topic."""

import numpy as np
import streamlit as st

from topicexplorer import quality
from topicexplorer.curation import edits
from topicexplorer.curation.topics import Topics
from topicexplorer.ui import session, widgets
from topicexplorer.ui.literal import md


def ask(topics: Topics) -> None:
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
