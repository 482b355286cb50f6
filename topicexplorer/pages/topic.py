"""What is this topic about?"""

from dataclasses import replace

import streamlit as st

from topicexplorer.curation import edits, health, naming
from topicexplorer.curation.colours import NO_TOPIC_COLOUR, colour
from topicexplorer.curation.examples import Example, examples
from topicexplorer.export.quotes import excerpt
from topicexplorer.ui import charts, documents, filters, remedies, routes, session, topic_tools, widgets, working
from topicexplorer.ui.literal import md, tag
from topicexplorer.wording import percent

WORDS_SHOWN = 14
KINDS = {
    "strongest": ("Strongest", "The clearest cases"),
    "typical": ("Typical", "What most are like"),
    "borderline": ("Borderline", "Only just in this topic"),
}

topics = working.topics_or_stop(None)
order = [*health.ranking(topics), *(t for t in topics.ids if t not in topics.kept)]
wanted = routes.number("topic") or st.session_state.get("topic") or order[0]
topic_id = topics.state.resolve(wanted)
if topic_id not in order:
    if routes.number("topic") and wanted > topics.state.last_id:
        st.warning(f"There is no topic {wanted}. Here is the first one.")
    topic_id = topics.successor(topic_id) or order[0]
st.session_state["topic"] = topic_id
if routes.number("topic") != topic_id:
    st.query_params["topic"] = str(topic_id)
said, kept = topics.state.topic(topic_id), topic_id in topics.kept


def heading() -> None:
    place, key = order.index(topic_id), session.key("jump", topic_id)
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        st.html(f"<h1 style='margin:0;font-size:1.85rem'>{widgets.chip(topics, topic_id)}</h1>")
        for label, icon, step in (("Previous", "chevron_left", -1), ("Next", "chevron_right", 1)):
            other = order[(place + step) % len(order)]
            st.button(
                label,
                icon=f":material/{icon}:",
                icon_position="left" if step < 0 else "right",
                on_click=st.query_params.update,
                kwargs={"topic": other},
            )
        st.selectbox(
            "Go to topic",
            order,
            None,
            widgets.namer(topics),
            key=key,
            placeholder=f"{place + 1} of {len(order)}",
            label_visibility="collapsed",
            width=210,
            on_change=lambda: st.query_params.update(topic=str(st.session_state[key] or topic_id)),
        )
    if kept:
        group = f" · in {md(said.group)}" if said.group else ""
        st.markdown(
            f"**{widgets.size_of(topics, topic_id)}**  "
            f":gray[· mean share {percent(topics.mean_shares[topic_id])} · topic {topic_id}{group}]"
        )
    else:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown("This topic is pruned, so no document counts for it.", width="stretch")
            st.button("Restore", type="primary", on_click=session.edit, args=(edits.restore, topic_id))
    if flag := next((flag for flag in health.flags(topics) if flag.topic == topic_id), None):
        with st.container(border=True):
            remedies.warning(topics, flag)


def label_box() -> None:
    label = topics.label(topic_id)
    key, ideas = session.key("label", topic_id, label), session.key("ideas", topic_id, label)
    st.text_input(
        "Label", label, edits.LONGEST_LABEL, key, on_change=session.edit_with, args=(key, edits.rename, topic_id)
    )
    if others := [name for name in topics.suggestions[topic_id] if name != label][:3]:
        st.pills(
            "Suggestions",
            others,
            format_func=md,
            key=ideas,
            wrap=True,
            label_visibility="collapsed",
            on_change=session.edit_with,
            args=(ideas, edits.rename, topic_id),
        )


def words() -> None:
    weights, shade = topics.weights[topics.ids.index(topic_id)], colour(topic_id)
    if topics.is_signed(topic_id):
        poles = [
            (word, fill)
            for sign, fill in ((1, shade), (-1, NO_TOPIC_COLOUR))
            for word in naming.ranked(sign * weights, WORDS_SHOWN // 2)
        ]
        widgets.bars((tag(topics.words[w]), f"{weights[w]:+.2f}", [(abs(weights[w]), fill)]) for w, fill in poles)
        st.caption("This topic is a contrast: coloured words are at one pole, grey words at the other.")
        shown = [word for word, _ in poles]
    else:
        order = widgets.either("Words", ["Frequent", "Distinctive"], int(topics.baskets), key=session.key("word-order"))
        special = order == "Distinctive"
        shown = list(topics.distinctive(topic_id, WORDS_SHOWN) if special else naming.ranked(weights, WORDS_SHOWN))
        overall, faint = topics.counting.vocabulary.frequencies, charts.faded(NO_TOPIC_COLOUR, 0.3)
        own = dict(zip(shown, topics.uses(topic_id, shown), strict=True))
        widgets.bars(
            (tag(topics.words[w]), f"{own[w]:,.0f} of {overall[w]:,}", [(overall[w], faint), (own[w], shade)])
            for w in shown
        )
        st.caption("Coloured: a word's uses in this topic. Grey: its uses in all documents.")
    topic_tools.word_actions(topics, topic_id, [topics.words[word] for word in shown])


def example_columns() -> None:
    def excerpts() -> dict[str, list[Example]]:
        return {
            kind: [replace(each, text=excerpt(topics, topic_id, each.text)) for each in chosen]
            for kind, chosen in examples(topics, topic_id, 3).items()
        }

    found = topics.store.memo(("examples", topics.labels_key, topics.structure, topic_id), excerpts)
    for column, (kind, (title, hint)) in zip(st.columns(3, gap="small"), KINDS.items(), strict=True):
        column.markdown(f"**{title}**", help=hint)
        for n, example in enumerate(found[kind]):
            with column.container(border=True, gap=None):
                widgets.card_text(f"<small>{documents.plain_excerpt(topics, example.text, 190)}</small>")
                with st.container(horizontal=True, vertical_alignment="center"):
                    st.html(f"<span class='quiet'>{percent(example.share)} this topic</span>")
                    st.button(
                        "Read",
                        key=f"example-{kind}-{n}",
                        type="tertiary",
                        on_click=routes.go_later,
                        args=("documents",),
                        kwargs={"row": example.row},
                    )
    if not any(found.values()):
        st.caption("No document has this as its main topic.")


def all_documents() -> None:
    rows = topics.labels.rows_of(topic_id).index.to_numpy()
    filters.summary(topics, but_topics=True)
    passing = filters.mask(topics, but_topics=True)
    documents.listing(topics, rows if passing is None else rows[passing[rows]], "topic")


heading()
left, right = st.columns([4, 7], gap="large")
with left:
    label_box()
    words()
with right:
    if kept:
        topic_tools.toolbar(topics, topic_id)
    example_columns()
if kept:
    views = {"All its documents": all_documents} | topic_tools.views(topics, topic_id)
    widgets.tabs("topic-tabs", views)
