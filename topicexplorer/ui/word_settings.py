"""The vocabulary and the settings that shape it. A change shows its cost before it is applied."""

from typing import Any

import streamlit as st

from topicexplorer.curation import overview
from topicexplorer.curation.counting import counting_for
from topicexplorer.errors import UserError
from topicexplorer.explore.breakdowns import other_columns
from topicexplorer.models.inputs import Counting
from topicexplorer.ui import session, widgets
from topicexplorer.ui.literal import md, short
from topicexplorer.wording import plural

MOST_LISTED = 2000


def counted_or_explained() -> Counting | None:
    try:
        with st.spinner("Counting words…"):
            return session.project().counting()
    except UserError as error:
        st.error(md(error))
        return None


def vocabulary_and_settings() -> None:
    project = session.project()
    counting = project.counting()
    listing, settings = st.columns([3, 2], gap="large")
    with listing:
        table = project.store.memo(("word table", counting.key), counting.vocabulary.table)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            sought = st.text_input("Find a word", icon=":material/search:", key="find-word").strip()
            which = widgets.either("Show", ["All", "Counted", "Dropped"])
        if sought:
            table = table[
                table["word"].str.contains(sought, case=False, regex=False)
                | table["forms"].str.contains(sought, case=False, regex=False)
            ]
        table = table if which == "All" else table[table["kept"] == (which == "Counted")]
        shown = table.sort_values(["kept", "count"], ascending=False)[:MOST_LISTED]
        titles = {"word": "Word", "count": "Uses", "documents": "Documents", "why": "Why dropped", "forms": "Forms"}
        st.dataframe(shown[list(titles)].rename(columns=titles), hide_index=True, height=460)
        st.caption(f"{len(counting.vocabulary.words):,} words count. Showing {len(shown):,} of {len(table):,}.")
    with settings:
        edit()


def _draft() -> dict[str, Any]:
    """The options as they stand in the widgets."""
    now = session.project().snapshot()
    recipe, text = now.settings.recipe, now.settings.recipe.text

    def key(name: str) -> str:
        return session.key(name, recipe.key, st.session_state.get("discarded", 0))

    def words(title: str, name: str, hint: str) -> list[str]:
        return widgets.split_list(st.text_input(title, ", ".join(getattr(text, name)), key=key(name), placeholder=hint))

    options: dict[str, Any] = {
        "stop_words": words("Words to leave out", "stop_words", "acme, customer"),
        "keep_words": words("Words to count whatever the filters say", "keep_words", "not, IT"),
    }
    groups = "\n".join(", ".join(group) for group in text.synonyms)
    typed = st.text_area(
        "Words to count as one, a group a line", groups, 70, key=key("synonyms"), placeholder="refund, money back"
    )
    options["synonyms"] = [group for line in typed.splitlines() if len(group := widgets.split_list(line)) > 1]
    names, where = other_columns(now.collection), dict(recipe.where or {})
    first = next(iter(where), None)
    column = st.selectbox(
        "Use only the rows where",
        names,
        names.index(first) if first in names else None,
        lambda n: short(n, 70),
        key=key("where"),
        placeholder="Every row",
    )
    where.pop(first or "", None)
    if column:
        saved = (recipe.where or {}).get(column, ())
        choices = list(dict.fromkeys([*saved, *now.collection.column(column).value_counts().index[:500]]))
        values = st.multiselect("is", choices, saved, lambda v: short(v, 60) or "(blank)", key=key(f"is-{column}"))
        where |= {column: tuple(values)} if values else {}
    with st.expander("Advanced"):
        switches = {
            "word_forms": "Count a word's forms together",
            "phrases": "Find phrases",
            "drop_boilerplate": "Ignore repeated footers",
        }
        options |= {name: st.toggle(title, getattr(text, name), key=key(name)) for name, title in switches.items()}
        options["min_documents"] = st.number_input(
            "Fewest documents for a word", 1, value=text.min_documents, key=key("fewest"), placeholder="Automatic"
        )
        options["max_share"] = st.number_input(
            "Largest share of documents for a word", 0.01, 1.0, text.max_share, key=key("most"), placeholder="Automatic"
        )
        typed = st.text_area(
            "Replies that are not answers, one a line", "\n".join(text.non_answers), key=key("non-answers")
        )
        options["non_answers"] = [line.strip() for line in typed.splitlines() if line.strip()]
    return options | {"where": where}


def edit() -> None:
    project, place, options = session.project(), st.container(), _draft()
    now, recipe = project.snapshot(), project.recipe_with(**options)
    if recipe.key == now.settings.recipe.key:
        return
    with place.container(border=True), st.spinner("Working out the cost…"):
        try:
            st.markdown(_cost(counting_for(now.collection, recipe)))
            project.trim_cache()
            possible = True
        except UserError as error:
            st.error(md(error))
            possible = False
        with st.container(horizontal=True):
            st.button(
                "Apply",
                type="primary",
                disabled=not possible,
                on_click=lambda: session.attempt(project.configure, **options),
            )
            discarded = {"discarded": st.session_state.get("discarded", 0) + 1}
            st.button("Discard", on_click=st.session_state.update, args=(discarded,))


def _cost(draft: Counting) -> str:
    project = session.project()
    collection = project.snapshot().collection
    after = overview.summarise(collection, draft)
    try:
        present = project.counting()
    except UserError:
        return (
            f"With this, {plural(len(draft.vocabulary.words), 'word')} would count, in {plural(after.usable, 'row')}."
        )
    before, old, new = overview.summarise(collection, present), present.vocabulary.words, draft.vocabulary.words
    lines = [
        f"Different words: {len(old):,} → {len(new):,}",
        f"Uses of words: {int(before.lengths.sum()):,} → {int(after.lengths.sum()):,}",
        f"Rows with words to count: {before.usable:,} → {after.usable:,}",
    ]
    for title, these, others in (("Lost", old, set(new)), ("Gained", new, set(old))):
        if changed := [word for word in these if word not in others]:
            lines.append(f"{title}: {md(short(', '.join(changed[:30]), 120))}")
    return "**What this would change**\n" + "\n".join(f"- {line}" for line in lines)
