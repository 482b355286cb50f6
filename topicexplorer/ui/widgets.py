"""Small pieces that several pages draw."""

import io
import re
import uuid
from collections.abc import Callable, Iterable, Sequence
from typing import IO, Any

import pandas as pd
import streamlit as st

from topicexplorer.curation.colours import colour
from topicexplorer.curation.curated import CuratedModel
from topicexplorer.curation.topics import Topics
from topicexplorer.errors import UserError
from topicexplorer.ui.literal import md, tag
from topicexplorer.wording import percent

_SAVE = """
export default function ({ data, key }) {
    window.saved ??= new Set();
    const bytes = new Uint8Array(data), end = bytes.indexOf(0);
    const [once, name] = new TextDecoder().decode(bytes.subarray(0, end)).split("/");
    if (window.saved.has(once)) return;
    window.saved.add(once);
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([bytes.subarray(end + 1)], { type: "application/octet-stream" }));
    link.download = name;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}
"""


def download(label: str, name: str, write: Callable[[IO[bytes]], None], key: str, **style: Any) -> None:
    """A button that writes a file when it is clicked, after any edit just typed, and sends it to this tab alone.

    Streamlit's own button would publish the file at an address that needs no sign-in.
    """
    if not st.button(label, key=key, icon=":material/download:", **style):
        return
    once, file = uuid.uuid4().hex, io.BytesIO()
    try:
        with st.spinner("Writing the file…"):
            write(file)
    except UserError as error:
        st.error(md(error))
        return
    heading = once + "/" + re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name) + "\0"
    with st.container(key=f"saving-{once}"):
        st.components.v2.component("save_file", js=_SAVE)(data=heading.encode() + file.getbuffer(), key=once)


def dot(topic_id: int) -> str:
    return f"<span class='dot' style='background:{colour(topic_id)}'></span>"


def card_text(body: str, note: str = "") -> None:
    """A document's text and a quiet line under it, both HTML."""
    st.html(f"<div class='text' dir='auto'>{body}</div>" + f"<div class='quiet'>{note}</div>" * bool(note))


def chip(model: CuratedModel, topic_id: int) -> str:
    """A topic's colour and label, as HTML."""
    return dot(topic_id) + tag(model.label(topic_id))


def bars(rows: Iterable[tuple[str, str, Sequence[tuple[float, str]]]], paired: bool = False) -> None:
    """A bar chart of (name as HTML, value as text, bars).

    A row's bars are (length, colour), drawn back to front, or one under the other if `paired`.
    """
    rows = list(rows)
    longest = max((length for *_, layers in rows for length, _ in layers), default=0) or 1
    cells = [
        f"<span class='name'>{name}</span><span class='track'>"
        + "".join(f"<i style='width:{length / longest:.1%};background:{fill}'></i>" for length, fill in layers)
        + f"</span><span class='value'>{tag(value)}</span>"
        for name, value, layers in rows
    ]
    st.html(f"<div class='bars{' paired' * paired}'>{''.join(cells)}</div>")


def share_bars(model: CuratedModel, shares: pd.Series, most: int = 6) -> None:
    """The largest of some shares by topic id."""
    largest = shares[shares >= 0.01].nlargest(most)
    bars((chip(model, t), percent(share), [(share, colour(t))]) for t, share in largest.items())


def size_of(topics: Topics, topic_id: int) -> str:
    size = topics.size(topic_id)
    return f"{size:,} of {topics.answers:,} documents ({percent(size / max(topics.answers, 1))})"


def by_size(topics: Topics) -> list[int]:
    return sorted(topics.kept, key=lambda topic_id: -topics.size(topic_id))


def namer(model: CuratedModel) -> Callable[[int], str]:
    """For a list's `format_func`. The id keeps two topics with one label apart."""
    return lambda topic_id: f"{model.label(topic_id)} (#{topic_id})" if topic_id else "No topic"


def either(label: str, choices: Sequence[str], first: int = 0, **options: Any) -> str:
    """A row of buttons of which one is always pressed. Only screen readers get the `label`."""
    return st.segmented_control(
        label, choices, default=choices[first], required=True, label_visibility="collapsed", **options
    )


def split_list(text: str) -> list[str]:
    """What was typed with commas, or a line each."""
    return [word.strip() for word in re.split(r"[,;\n，、]", text) if word.strip()]


def tabs(key: str, views: dict[str, Callable[[], None]]) -> None:
    """Tabs of which only the open one is computed."""
    for tab, view in zip(st.tabs(list(views), key=key, on_change="rerun"), views.values(), strict=True):
        if tab.open:
            with tab:
                view()


def lazily(opener: Any, label: str, view: Callable[[], None], key: str, **style: Any) -> None:
    """A popover or an expander whose content is computed only while it is open."""
    box = opener(label, key=key, on_change="rerun", **style)
    if box.open:
        with box:
            try:
                view()
            except UserError as error:
                st.error(md(error))
