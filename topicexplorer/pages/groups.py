"""Which entries say the same thing, and which documents belong in one folder?"""

from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from topicexplorer.curation import edits
from topicexplorer.explore import breakdowns, grouping
from topicexplorer.export import tables
from topicexplorer.ui import documents, filters, session, widgets, working
from topicexplorer.ui.literal import md, short, tag
from topicexplorer.wording import plural

PAGE_SIZE = 10
MOST_MEMBERS = 30

topics = working.topics_or_stop("Groups")


def members_of(found: grouping.IdeaGroups, group: int) -> None:
    members = found.members.index[found.members["idea_group"] == group].to_numpy()
    shown, key = members[:MOST_MEMBERS], session.key("idea", group, len(members))
    ticked = [
        row
        for row, text in zip(shown.tolist(), topics.texts(shown), strict=True)
        if st.checkbox(md(short(text, 300)), key=f"{key}-{row}")
    ]
    if len(members) > len(shown):
        st.caption(f"Showing {len(shown)} of {len(members):,}. The download has them all.")
    with st.container(horizontal=True):
        st.button(
            "Confirm this group", key=f"{key}-yes", on_click=session.edit, args=(edits.set_idea, members.tolist())
        )
        st.button(
            "Split off the ticked",
            key=f"{key}-no",
            disabled=not 0 < len(ticked) < len(members),
            on_click=session.edit,
            args=(edits.set_idea, ticked, len(ticked) > 1),
        )
    leads = found.members[found.members["representative"]].reset_index(names="row").set_index("idea_group")["row"]
    for other in dict.fromkeys(other for other in found.related.get(group, []) if other in leads.index):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.html(f"<span class='quiet'>Related: {tag(short(topics.texts(np.array([leads[other]]))[0], 200))}</span>")
            both = found.members.index[found.members["idea_group"].isin([group, other])].tolist()
            st.button(
                "Join",
                key=f"{key}-join-{other}",
                type="tertiary",
                icon=":material/merge:",
                on_click=session.edit,
                args=(edits.set_idea, both),
            )


def ideas() -> None:
    if not working.ready(topics.store.has(grouping.ideas_key(topics)), "ideas"):
        return
    found = grouping.ideas(topics)
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        headline = st.container(width="stretch")
        choices = [None, *breakdowns.number_columns(topics.collection)]
        column = st.selectbox(
            "Rank by",
            choices,
            format_func=lambda n: f"Rank by {short(n or 'number of entries', 40)}",
            label_visibility="collapsed",
            width=260,
        )
        filters.button(topics)
        widgets.download(
            "Download",
            f"{topics.collection.name} - ideas.csv",
            lambda file: tables.write_ideas(topics, file),
            "save-ideas",
        )
    filters.summary(topics)
    ranked = found.ranked(topics, column)
    if (passing := filters.mask(topics)) is not None:
        ranked = ranked[ranked.index.isin(found.members["idea_group"][passing[found.members.index]])]
    headline.markdown(
        f"**{plural(len(ranked), 'group')}** holding {ranked['entries'].sum():,} of {len(topics.collection):,} rows"
    )
    st.caption(
        "A group means the same subject, not agreement: people for and against can land together. Read its members."
    )
    body, pages = st.container(), -(-len(ranked) // PAGE_SIZE)
    page = st.pagination(pages, key=session.key("ideas", column, pages)) if pages > 1 else 1
    shown = ranked[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
    for entry, text in zip(shown.itertuples(), topics.texts(shown["row"].to_numpy()), strict=True):
        with body.container(border=True, gap="xsmall"):
            total = f" · {tag(column)} {entry.total:,.6g}" if column else ""
            note = documents.label_line(topics, entry.row) + total + " · ✓ confirmed" * entry.confirmed
            widgets.card_text(documents.plain_excerpt(topics, text), note)
            widgets.lazily(
                st.expander,
                f"{entry.entries:,} entries",
                partial(members_of, found, entry.Index),
                f"members-{entry.Index}",
                type="compact",
            )


def folders() -> None:
    key = session.key("folders", topics.state.folders)
    st.write("Folders sort documents by their whole mix of topics, and are exported as a column.")
    st.number_input(
        "Number of folders (0 for none)",
        0,
        100,
        topics.state.folders,
        key=key,
        width=240,
        on_change=session.edit_with,
        args=(key, edits.set_folders),
    )
    if topics.state.folders:
        for name, size in pd.Series(grouping.folders(topics)).value_counts().items():
            with st.container(border=True, horizontal=True, vertical_alignment="center"):
                st.markdown(
                    f":material/folder: **{md(name)}** &nbsp; :gray[{size:,} of {topics.answers:,} documents]",
                    width="stretch",
                )
                st.button("Open", key=f"folder-{name}", on_click=filters.open_documents, kwargs={"folders": (name,)})


widgets.tabs("group-tabs", {"Duplicate ideas": ideas, "Folders": folders})
