"""What became of the topics in the last refit, and the matches that the analyst has to confirm."""

import streamlit as st

from topicexplorer.curation import refit
from topicexplorer.curation.topics import Topics
from topicexplorer.ui import session, widgets
from topicexplorer.ui.literal import md, tag
from topicexplorer.wording import plural


def show(topics: Topics) -> None:
    summary = topics.state.refit
    if summary is None:
        return
    counts = f"{len(summary.matched)} carried over, {len(summary.new)} new, {len(summary.vanished)} gone"
    doubts = [doubt for doubt in summary.doubts if doubt.new in topics.ids]
    asking = f" · :orange[**{plural(len(doubts), 'label')} to confirm**]" if doubts else ""
    with st.expander(f"Since the last fit: {counts}{asking}", expanded=bool(doubts), icon=":material/sync_alt:"):
        for doubt in doubts:
            with st.container(border=True, horizontal=True, vertical_alignment="center"):
                st.html(
                    f"Is this still <b>{tag(topics.label(doubt.old))}</b>?"
                    f"<div class='quiet'>Before: {tag(summary.words.get(doubt.old, ''))}"
                    f"<br>Now: {tag(topics.top_words(doubt.new))}</div>"
                )
                for label, same in (("Same subject", True), ("Different", False)):
                    st.button(
                        label,
                        key=f"{label}-{doubt.old}",
                        on_click=session.edit,
                        args=(refit.confirm_match, doubt.old, same),
                    )

        def name(topic_id: int) -> str:
            if topic_id in topics.ids:
                return widgets.chip(topics, topic_id)
            words = ", ".join(summary.words.get(topic_id, "").split(", ")[:3])
            return widgets.dot(topic_id) + tag(topics.state.topic(topic_id).label or words or topics.label(topic_id))

        lists = {"Carried over": summary.matched, "New": summary.new, "Gone": summary.vanished}
        lines = [f"<p><b>{title}:</b> {' &nbsp; '.join(map(name, ids))}</p>" for title, ids in lists.items() if ids]
        lines += [
            f"<p><b>Split:</b> {name(old)} → {' &nbsp; '.join(map(name, parts))}</p>"
            for old, parts in summary.splits.items()
        ]
        st.html("".join(lines))
        st.caption(md("Undo, or the Model page, brings back the earlier fit with all its labels."))
