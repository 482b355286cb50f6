"""Showing what an edit would do, beside the button that does it."""

from typing import Any

import streamlit as st

from topicexplorer.curation.edits import Edit
from topicexplorer.ui import session, widgets
from topicexplorer.ui.literal import tag
from topicexplorer.wording import plural

MOST_SHOWN = 5


def confirm(label: str, edit: Edit, *arguments: Any, closing: str | None = None) -> None:
    """`closing` is the key of the popover that this is in."""
    project = session.project()
    with st.spinner("Working out the effect…"):
        before, after = project.current, project.preview(edit, *arguments)
        moved = int((before.labels.topic != after.labels.topic).sum())
    changes = {t: after.size(t) - before.size(t) for t in {*before.kept, *after.kept}}
    new = [topic_id for topic_id in after.kept if topic_id not in before.ids]
    changed = sorted((t for t in changes if changes[t] and t not in new), key=lambda t: -abs(changes[t]))
    lines = [
        f"<div>{widgets.chip(after, t)}: new, {plural(after.size(t), 'document')}"
        f"<div class='quiet'>{tag(after.top_words(t))}</div></div>"
        for t in new
    ]
    lines += [
        f"<div>{widgets.chip(before if t in before.ids else after, t)}: {before.size(t):,} → {after.size(t):,}</div>"
        for t in changed[:MOST_SHOWN]
    ]
    st.html(
        f"<div style='max-width:30rem'><b>{plural(moved, 'document')} would change topic.</b>{''.join(lines)}</div>"
    )

    def make() -> None:
        session.edit(edit, *arguments)
        if closing:
            st.session_state[closing] = False

    st.button(label, type="primary", on_click=make, key=f"confirm-{closing}-{label}")
