"""What was read, which column is the text, and which words will count."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from topicexplorer.corpus import AmbiguousDates, as_text
from topicexplorer.corpus.baskets import lists_items
from topicexplorer.curation import overview
from topicexplorer.project.training import recommended_model
from topicexplorer.text import LANGUAGES
from topicexplorer.ui import charts, routes, session, widgets, word_settings, working
from topicexplorer.ui.literal import md, short, tag
from topicexplorer.wording import plural

SPLITS = {"none": "Whole documents", "passages": "Passages", "sentences": "Sentences or bullets"}
SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar"}

project = session.project()
now = project.snapshot()
collection, recipe, assumed = now.collection, now.settings.recipe, now.settings.read
columns = recipe.columns


def setter(option: str, value: Any, blank: Any = None) -> dict[str, Any]:
    """The arguments that make a widget save one of the project's options."""
    key = session.key(option, value)

    def save() -> None:
        chosen = st.session_state[key]
        session.attempt(project.configure, **{option: blank if chosen in (None, []) else chosen})

    return {"key": key, "on_change": save}


def read_again(**options: Any) -> None:
    session.choose(session.workspace().read_again(st.session_state["project"], **options))
    routes.go("data")


def offer_baskets() -> None:
    if not (now.fitted or columns.items) and lists_items(collection.batches[0].texts(columns)[:1000]):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown("These look like shopping baskets. As text, their items are cut into words.", width="stretch")
            if st.button("Read as baskets", icon=":material/shopping_basket:"):
                read_again(baskets=True)


def reading_options() -> None:
    with st.form("reading", border=False, width=380):
        options: dict[str, Any] = {"baskets": st.toggle("These are shopping baskets", assumed.baskets)}
        if len(now.settings.sheets) > 1:
            options["sheet"] = st.selectbox("Sheet", now.settings.sheets, now.settings.sheets.index(assumed.sheet))
        if assumed.encoding:
            options["encoding"] = st.text_input("Encoding", assumed.encoding, help="Such as utf-8, cp1252 or shift_jis")
        if assumed.separator is not None:
            choices = list(dict.fromkeys([assumed.separator, *SEPARATORS]))
            options["separator"] = st.selectbox(
                "Separator", choices, format_func=lambda s: SEPARATORS.get(s, s or "none")
            )
        if assumed.header_rows is not None:
            options["header_row"] = st.number_input("The header starts on row", 1, value=assumed.header_row or 1)
            options["header_rows"] = st.number_input("Rows in the header", 0, 5, assumed.header_rows)
        if assumed.one_document_a:
            units = ["file", "line", "paragraph"]
            options["one_document_a"] = st.selectbox("One document a", units, units.index(assumed.one_document_a))
        for part in ("order", "item", "quantity") if assumed.order_column else ():
            options[f"{part}_column"] = st.text_input(f"The {part} column", getattr(assumed, f"{part}_column"))
        if st.form_submit_button("Read again", type="primary"):
            # What is left as it was is guessed afresh, since another sheet may have its header elsewhere.
            changed = {name: value for name, value in options.items() if value != getattr(assumed, name)}
            read_again(**changed | {"baskets": options["baskets"]})


def what_was_read() -> None:
    facts = [
        assumed.sheet and f"sheet {assumed.sheet}",
        assumed.encoding and assumed.encoding.upper(),
        assumed.separator and f"{SEPARATORS.get(assumed.separator, assumed.separator)}-separated",
        (assumed.header_row or 1) > 1 and f"header on row {assumed.header_row}",
        (assumed.header_rows or 0) > 1 and f"{assumed.header_rows} header rows",
        assumed.one_document_a and f"one document a {assumed.one_document_a}",
        collection.sample_of and f"a random sample of {collection.sample_of:,}",
    ]
    sources = short(", ".join(dict.fromkeys(part.name for part in collection.parts)), 90)
    with st.container(horizontal=True, vertical_alignment="center"):
        details = md(" · ".join(str(fact) for fact in facts if fact))
        st.markdown(
            f"**{plural(len(collection), 'row')}** from {md(sources)} &nbsp; :gray[{details or '&nbsp;'}]",
            width="content",
        )
        if uploaded := session.workspace().has_uploads(st.session_state["project"]):
            widgets.lazily(st.popover, "Read it differently", reading_options, "reading-box", type="tertiary")
    if uploaded:
        offer_baskets()
    if skipped := now.settings.skipped:
        with st.expander(f"{plural(len(skipped), 'file')} could not be read", icon=":material/warning:"):
            st.dataframe(pd.DataFrame(skipped, columns=["File", "Why"]), hide_index=True)


def column_choices() -> Any:
    """Returns the place for the language, which is known only once the words are counted."""
    names, brief = list(collection.batches[0].frame().columns), lambda name: short(name, 70)
    text, identity, date, split, language = st.columns([3, 2, 2, 2, 2])
    text.multiselect(
        "Items" if columns.items else "Text", names, columns.text, brief, **setter("text", columns.text, columns.text)
    )
    for place, title, option in ((identity, "Row id", "id"), (date, "Date", "date")):
        value = getattr(columns, option)
        place.selectbox(
            title,
            ["", *names],
            names.index(value) + 1 if value else 0,
            lambda n: brief(n) or "None",
            **setter(option, value, ""),
        )
    if not columns.items:
        split.selectbox(
            "Look for topics in",
            list(SPLITS),
            list(SPLITS).index(columns.split),
            SPLITS.__getitem__,
            **setter("split", columns.split),
        )
    if len(columns.text) > 1:
        st.toggle("Treat each text column as an answer of its own", columns.stack, **setter("stack", columns.stack))
    try:
        collection.dates()
    except AmbiguousDates as error:
        orders = {True: "Day first", False: "Month first"}
        st.radio(
            f":orange[:material/help:] {md(error)}",
            list(orders),
            None,
            orders.__getitem__,
            horizontal=True,
            **setter("day_first", None),
        )
    return language


def marked_documents() -> None:
    counting, page = project.counting(), st.session_state.setdefault("sample-page", 0)
    for passage in overview.some_passages(collection, counting, seed=page):
        pieces, done = [], 0
        for span in counting.vocabulary.spans(passage):
            word = tag(passage[span.start : span.end])
            kept = f"<mark class='kept' title='{tag(counting.vocabulary.words[span.word])}'>{word}</mark>"
            pieces += [
                tag(passage[done : span.start]),
                kept if span.word >= 0 else f"<span class='dropped' title='{tag(span.why)}'>{word}</span>",
            ]
            done = span.end
        marked = ("".join(pieces) + tag(passage[done:])).replace("\n", ", " if columns.items else " ")
        st.container(border=True).html(f"<div class='text' dir='auto'>{marked}</div>")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Show others", on_click=st.session_state.update, args=({"sample-page": page + 1},))
        st.caption("Blue words count. Point at a grey word to see why it does not.")


def rows_and_lengths() -> None:
    summary = overview.summarise(collection, project.counting())
    table, side = st.columns([3, 2], gap="large")
    table.dataframe(collection.take(np.arange(min(200, len(collection)))).apply(as_text), hide_index=True, height=420)
    with side:
        lines = [
            f"{plural(summary.usable, 'row')} with words to count",
            f"{summary.copies:,} exact copies of an earlier row",
        ]
        st.markdown(
            "\n".join(
                f"- {line}" for line in (*lines, *(f"{n:,} set aside: {why}" for why, n in summary.set_aside.items()))
            )
        )
        charts.show(
            charts.histogram(summary.lengths, "counted words in a row"), "Taller bars are the commoner lengths."
        )


st.title("Data")
what_was_read()
language_place = column_choices()
with st.container(horizontal=True, vertical_alignment="center"):
    if not now.fitted:
        st.button("Find topics", type="primary", icon=":material/auto_awesome:", on_click=working.start_fit)
        routes.link("model", "Choose the model and number of topics")
    notice = st.empty()
working.out_of_date_notice()
counting = word_settings.counted_or_explained()
if not columns.items:
    codes, chosen = ["", *sorted(LANGUAGES, key=LANGUAGES.__getitem__)], recipe.text.language or ""
    detected = (
        " + ".join(LANGUAGES.get(code, code) for code in counting.vocabulary.languages)
        if counting and not chosen
        else ""
    )
    automatic = f"{detected} (detected)" if detected else "Detect it"
    language_place.selectbox(
        "Language",
        codes,
        codes.index(chosen) if chosen in codes else 0,
        lambda c: LANGUAGES.get(c, automatic),
        **setter("language", (chosen, detected)),
    )
if counting is None:
    word_settings.edit()
else:
    if not now.fitted:
        notice.caption(working.download_notice(recommended_model(collection, counting)[0], counting.language))
    widgets.tabs(
        "data-tabs",
        {
            "Sample documents": marked_documents,
            "Words": word_settings.vocabulary_and_settings,
            "Rows": rows_and_lengths,
        },
    )
