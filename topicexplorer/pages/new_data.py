"""How does this month's file compare, and what is new in it?"""

import numpy as np
import streamlit as st

from topicexplorer.corpus import Upload, read
from topicexplorer.curation.colours import NO_TOPIC_COLOUR, colour
from topicexplorer.export.spreadsheet import write_csv
from topicexplorer.project import arrivals
from topicexplorer.ui import charts, documents, session, widgets, working
from topicexplorer.ui.literal import md, tag
from topicexplorer.wording import percent, plural

EXAMPLES = 3
MOST_SHIFTS = 15

topics = working.topics_or_stop("New data")
project = session.project()


def reviewed(files: list) -> arrivals.Arrival | None:
    """Kept between reruns, for as long as the files and the project are the same."""
    key = [file.file_id for file in files], project.storage.version(), st.session_state.get("new-text")
    if st.session_state.get("arrival", [None])[0] != key:
        uploads = [Upload(file.name, file.getvalue()) for file in files]
        try:
            st.session_state["arrival"] = key, project.review(uploads, st.session_state.get("new-text"))
        except arrivals.MissingText as error:
            st.warning(md(error))
            choices = list(read(uploads).frame.columns)
            st.selectbox(
                "The text is in",
                choices,
                None,
                key="new-choice",
                on_change=lambda: st.session_state.update({"new-text": st.session_state["new-choice"]}),
            )
            return None
    return st.session_state["arrival"][1]


def sample_texts(arrival: arrivals.Arrival, rows: np.ndarray) -> str:
    texts = arrival.batch.texts(topics.counting.recipe.columns).take(rows[:EXAMPLES]).to_pylist()
    return "".join(
        f"<p class='text quiet' dir='auto'>“{documents.plain_excerpt(topics, text, 170)}”</p>" for text in texts
    )


def shift(arrival: arrivals.Arrival) -> None:
    st.subheader("How the mix shifted")
    table = arrival.shift().sort_values("change", key=abs, ascending=False)[:MOST_SHIFTS]
    faint = charts.faded(NO_TOPIC_COLOUR, 0.4)
    rows = [
        (
            widgets.chip(topics, row.topic_id),
            f"{percent(row.before)} → {percent(row.after)} {('▲' if row.change > 0 else '▼') * row.called_out}",
            [(row.before, faint), (row.after, colour(row.topic_id))],
        )
        for row in table.itertuples()
    ]
    widgets.bars(rows, paired=True)
    st.caption("Grey: the project so far. Coloured: the new rows. ▲ and ▼ mark changes that are more than chance.")


def what_is_new(arrival: arrivals.Arrival) -> dict[int, str]:
    st.subheader("What is new")
    chosen: dict[int, str] = {}
    with st.spinner("Looking for new subjects…"):
        proposals = arrival.proposals
    for position, proposal in enumerate(proposals):
        with st.container(border=True, gap="xsmall"):
            wanted = st.checkbox(
                f"Add as a topic ({plural(len(proposal.rows), 'document')})", True, f"wanted-{position}"
            )
            label = st.text_input(
                "Label", proposal.label, key=f"proposed-{position}-{proposal.label}", label_visibility="collapsed"
            )
            st.html(f"<p>{tag(', '.join(proposal.words))}</p>{sample_texts(arrival, proposal.rows)}")
            chosen |= {position: label} if wanted else {}
    if not proposals:
        st.write("No new subject stands out.")
    poor = np.flatnonzero(arrival.poor)
    with st.expander(f"{len(poor):,} of {len(arrival.frame):,} new rows fit no topic well"):
        st.html(sample_texts(arrival, poor) or "<div></div>")
        widgets.download(
            "Download them",
            "Poor fits.csv",
            lambda file: write_csv([arrival.documents().iloc[poor]], file),
            "save-poor",
        )
    return chosen


def accept(arrival: arrivals.Arrival, chosen: dict[int, str]) -> None:
    session.attempt(arrivals.accept, project, arrival, chosen)
    st.session_state["added"] = st.session_state.get("added", 0) + 1


st.write(
    "Label a new file with your topics, as you have named them. Nothing is refitted, and old rows keep their labels."
)
files = st.file_uploader(
    "New documents",
    accept_multiple_files=True,
    key=session.key("new", st.session_state.get("added", 0)),
    label_visibility="collapsed",
)
if not files:
    st.session_state.pop("arrival", None)
    st.session_state.pop("new-text", None)
    imports = {part.arrival: part.name for part in topics.collection.parts}
    sizes = np.bincount(topics.collection.arrivals)
    st.caption(
        "In the project: "
        + "; ".join(f"{md(name)} ({plural(sizes[n], 'row')})" for n, name in list(imports.items())[-10:])
    )
elif (found := reviewed(files)) is not None:
    arrival = found
    if not len(arrival.frame):
        st.info(f"All {plural(arrival.known, 'row')} are in the project already.")
        st.stop()
    known = (
        f" :gray[{arrival.known:,} more are in the project already, and are not counted again.]"
        if arrival.known
        else ""
    )
    top = st.container(horizontal=True, vertical_alignment="center")
    top.markdown(f"**{plural(len(arrival.frame), 'new row')}.**{known}", width="stretch")
    left, right = st.columns(2, gap="large")
    with left:
        shift(arrival)
    with right:
        chosen = what_is_new(arrival)
    with top:
        widgets.download(
            "Download them, labelled",
            f"{arrival.name} - labelled.csv",
            lambda file: write_csv([arrival.documents()], file),
            "save-new",
        )
        st.button("Add to the project", type="primary", on_click=accept, args=(arrival, chosen))
