"""The edits that are made from one topic's page."""

from collections.abc import Callable

import numpy as np
import streamlit as st

from topicexplorer.curation import edits, examples, making
from topicexplorer.curation.topics import Topics
from topicexplorer.explore import lookup
from topicexplorer.export.quotes import quotes
from topicexplorer.ui import documents, previews, session, widgets
from topicexplorer.ui.literal import md, short, tag
from topicexplorer.wording import percent, plural

MISSED_AT_ONCE = 20


def toolbar(topics: Topics, topic_id: int) -> None:
    def merge() -> None:
        others = [other for other in widgets.by_size(topics) if other != topic_id]
        if other := st.selectbox(
            "Merge this topic into", others, None, widgets.namer(topics), key=session.key("into", topic_id), width=380
        ):
            previews.confirm("Merge", edits.merge, other, topic_id, closing="merge")

    def split() -> None:
        parts = st.segmented_control("Into how many parts?", [2, 3, 4], default=2, required=True)
        previews.confirm("Split", making.split, topic_id, parts, closing="split")

    approved = topics.state.topic(topic_id).approved
    with st.container(horizontal=True, gap="small", vertical_alignment="center"):
        widgets.lazily(st.popover, "Merge", merge, "merge", icon=":material/merge:")
        widgets.lazily(st.popover, "Split", split, "split", icon=":material/call_split:")
        widgets.lazily(
            st.popover,
            "Prune",
            lambda: previews.confirm("Prune it", edits.prune, topic_id, closing="prune"),
            "prune",
            icon=":material/content_cut:",
        )
        key = session.key("approved", topic_id, approved)
        hint = "An approved topic gets no warnings, and can be held fixed in a refit."
        st.toggle("Approved", approved, key, hint, session.edit_with, (key, edits.approve, topic_id))


def word_actions(topics: Topics, topic_id: int, words: list[str]) -> None:
    def actions() -> None:
        stopped = session.project().snapshot().settings.recipe.text.stop_words
        st.caption("Click a word to leave it out of every topic at the next refit.")
        with st.container(horizontal=True, gap="xsmall", width=440):
            for word in words:
                stop = session.project().add_stop_words
                st.button(
                    md(word), key=f"stop-{word}", disabled=word in stopped, on_click=session.attempt, args=(stop, word)
                )
        if chosen := st.selectbox("Or look closer at", words, None, key=session.key("word", topic_id)):
            about_word(topics, chosen)
            st.button(
                "Remove it from this topic's words", on_click=session.edit, args=(edits.remove_word, topic_id, chosen)
            )

    widgets.lazily(st.popover, "Leave out a word", actions, "word-actions", type="tertiary", icon=":material/block:")


def about_word(topics: Topics, word: str) -> None:
    shares, nearest = lookup.about_word(topics, word)
    widgets.share_bars(topics, shares, most=4)
    st.caption(f"The topics that use “{md(word)}”. Words used alike: {md(', '.join(nearest))}.")


def _missed(topics: Topics, topic_id: int) -> None:
    candidates = examples.missed(topics, topic_id)
    if candidates.empty:
        st.write("No other document looks like this topic's.")
        return
    rows = candidates.index[:MISSED_AT_ONCE].to_numpy()
    st.write(
        f"{plural(len(candidates), 'document')} elsewhere may belong here, the likeliest first. Untick any that do not."
    )
    with st.form(session.key("missed", topic_id, topics.labels_key), border=False):
        ticked = [
            row
            for row, text in zip(rows.tolist(), topics.texts(rows), strict=True)
            if st.checkbox(
                f"{md(short(text, 220))} :gray[({md(widgets.namer(topics)(int(topics.labels.topic[row])))})]",
                True,
                f"missed-{row}",
            )
        ]
        with st.container(horizontal=True):
            some, every = (
                st.form_submit_button("Add the ticked ones", type="primary"),
                st.form_submit_button(f"Add all {len(candidates):,}"),
            )
    if (some and ticked) or every:
        session.edit(edits.correct, candidates.index.tolist() if every else ticked, topic_id)
        st.rerun()


def _keywords(topics: Topics, topic_id: int) -> None:
    saved = topics.state.topic(topic_id).rules
    title = "A document with any of these words gets this topic, in new data too"
    typed = st.text_input(
        title, ", ".join(saved), key=session.key("rules", topic_id, *saved), placeholder="git, version control, refund*"
    )
    st.caption(
        "Separate them with commas. End one with \\* to allow any ending. Your own corrections still come first."
    )
    if (keywords := widgets.split_list(typed)) != saved:
        previews.confirm("Save the keywords", edits.set_rules, topic_id, keywords)
        after = session.project().preview(edits.set_rules, topic_id, keywords)
        documents.cards(topics, np.flatnonzero(after.labels.topic != topics.labels.topic)[:4], "ruled")


def _check(topics: Topics, topic_id: int) -> None:
    right, judged, low, high = examples.precision(topics, topic_id)
    if judged:
        st.markdown(
            f"**{right} of {judged}** were right. Of them all, likely **{percent(low)} to {percent(high)}** are."
        )
    if (row := examples.next_to_judge(topics, topic_id)) is not None:
        st.markdown(f"Is this random document about **{md(topics.label(topic_id))}**? Twenty answers give a fair idea.")
        with st.container(horizontal=True):
            for label, icon, belongs in (("Yes", "check", True), ("No", "close", False)):
                st.button(
                    label, icon=f":material/{icon}:", on_click=session.edit, args=(edits.judge, topic_id, row, belongs)
                )
        (text,) = topics.texts(np.array([row]))
        st.container(border=True).html(f"<div class='text whole' dir='auto'>{tag(text[:5000])}</div>")


def _note_and_quotes(topics: Topics, topic_id: int) -> None:
    note = topics.state.topic(topic_id).note
    key = session.key("note", topic_id, hash(note))
    st.text_area(
        "Note, for the codebook and the report",
        note,
        key=key,
        on_change=session.edit_with,
        args=(key, edits.note, topic_id),
    )
    st.caption("These quotes go in the report. Pin others while reading a document.")
    for quote in quotes(topics, topic_id):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            widgets.card_text(f"“{tag(quote.text)}”", tag(quote.row_name))
            edit = edits.pin, topic_id, quote.row, not quote.pinned
            st.button(
                "Unpin" if quote.pinned else "Pin",
                key=f"pin-{quote.row}-{hash(quote.text)}",
                on_click=session.edit,
                args=edit,
            )


def views(topics: Topics, topic_id: int) -> dict[str, Callable[[], None]]:
    tools = {
        "Probably missed": _missed,
        "Keywords": _keywords,
        "How right is it?": _check,
        "Note and quotes": _note_and_quotes,
    }
    return {title: lambda tool=tool: tool(topics, topic_id) for title, tool in tools.items()}  # type: ignore[misc]
