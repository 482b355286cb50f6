"""The Model page's studies: choosing the number of topics, stability, comparing fits, and the check of fit."""

from typing import Any

import pandas as pd
import streamlit as st

from topicexplorer import quality
from topicexplorer.curation import health
from topicexplorer.curation.colours import colour
from topicexplorer.progress import silent
from topicexplorer.project import fitting, studies
from topicexplorer.ui import charts, session, widgets, working
from topicexplorer.ui.literal import tag
from topicexplorer.wording import percent

PERPLEXITY = "Lower predicts new text better. That does not mean more readable topics."
MEASURES = {
    "coherence": ("Coherence", "Higher: a topic's words occur together."),
    "stability": ("Stability", "Higher: more topics come back in a refit."),
    "diversity": ("Diversity", "Higher: topics share fewer top words."),
    "perplexity": ("Perplexity", PERPLEXITY),
}
MOST_LINEAGE = 40


def sweep(request: dict[str, Any]) -> None:
    """The sweep for this model and these settings, filling in while it runs."""
    now, settings = session.project().snapshot(), {n: v for n, v in request.items() if n not in ("model", "seed")}
    trainer = fitting.trainer_for(
        fitting.Request(request["model"], settings=settings), now.collection, now.settings, silent
    )
    key, job = studies.sweep_key(trainer, request["seed"]), session.job("sweep")

    def draw() -> None:
        if found := studies.stored_sweep(now.collection.store, key):
            _sweep_results(found, request)

    working.show("sweep")
    st.fragment(draw, run_every=1 if job and job.running else None)()


def _sweep_results(found: studies.Sweep, request: dict[str, Any]) -> None:
    st.header("How many topics?")
    trials = pd.DataFrame(found.trials, dtype=float)
    measured = [name for name in MEASURES if trials[name].notna().any()]
    for column, name in zip(st.columns(len(measured)), measured, strict=True):
        with column:
            st.markdown(f"**{MEASURES[name][0]}**")
            charts.show(charts.measure_by_k(trials, name, found.best), MEASURES[name][1], key=f"by-k-{name}")
    if not found.finished:
        return
    st.markdown(f"We recommend **{found.best} topics**. {found.reason}")
    offers = {
        title: k for title, k in (("Coarser", found.coarser), ("Recommended", found.best), ("Finer", found.finer)) if k
    }
    for column, (title, k) in zip(st.columns(3), offers.items(), strict=False):
        with column.container(border=True):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"**{title}**", width="stretch")
                if st.button(f"Use {k} topics", type="primary" if k == found.best else "secondary"):
                    working.start_fit(**request, k=k)
                    st.rerun()
            st.container(height=240, border=False).html(
                "".join(f"<div class='quiet'>{tag(line)}</div>" for line in found.top_words[k])
            )

    def lineage() -> None:
        links = pd.DataFrame(found.lineage)
        if links.empty or (links := links[links["to_k"] <= max(MOST_LINEAGE, links["to_k"].min())]).empty:
            return
        sizes = ", ".join(str(int(k)) for k in sorted({*links["from_k"], *links["to_k"]}))
        charts.show(
            charts.lineage(links, found.top_words),
            f"From left to right: {sizes} topics. Bands carry documents from a topic to those that it becomes.",
        )

    widgets.lazily(st.expander, "How topics split as their number grows", lineage, "lineage")


def stability() -> None:
    topics, running = session.project().current, working.show("stability")
    if (steady := health.stability(topics)) is None:
        st.write(f"A real subject comes back when the model is trained again. This refits it {studies.RERUNS} times.")
        st.button("Check stability", disabled=running, on_click=lambda: session.attempt(session.start, "stability"))
        return
    steady = steady[topics.kept].dropna().sort_values()
    widgets.bars((widgets.chip(topics, t), percent(share), [(share, colour(t))]) for t, share in steady.items())
    st.caption(
        f"How often each topic came back in {studies.RERUNS} refits with other seeds. Trust the short bars least."
    )


def comparison() -> None:
    now, running = session.project().snapshot(), working.show("compare")
    folds = 5 if st.toggle("Cross-validate in five folds", help="Slower, and surer for a small collection.") else 1
    table = studies.stored_comparison(now.topics, fitting.fits(now), folds)
    if table is None:
        st.write("Trains each fit's model again on the same documents, and tests them all on the rest.")
        st.button("Compare", disabled=running, on_click=lambda: session.attempt(session.start, "compare", folds=folds))
        return
    number = st.column_config.NumberColumn
    formats = {
        "model": "Fit",
        "topics": None,
        "perplexity": number("Perplexity", format="%.0f"),
        "coherence": number("Coherence", format="%.3f"),
        "diversity": number("Diversity", format="%.2f"),
        "worse_by": number("Worse by", format="percent"),
        "low": number("from", format="percent"),
        "high": number("to", format="percent"),
        "p_value": number("p", format="%.3f"),
        "verdict": st.column_config.TextColumn("Verdict", width="large"),
    }
    st.dataframe(table, hide_index=True, column_config=formats, placeholder="")
    st.caption(
        f"Perplexity: {PERPLEXITY.lower()[0]}{PERPLEXITY[1:]} The 95% interval is from a paired test over documents."
    )


def fit_check() -> None:
    topics = session.project().current
    if topics.fit.info.signed or not topics.kept:
        st.info("This check draws documents from the model, which needs kept topics that are probabilities. Fit LDA.")
        return

    def compute() -> quality.FitCheck:
        return quality.check_fit(
            topics.distributions(topics.kept), topics.sample_shares(), topics.sample.matrix, topics.words
        )

    check = topics.store.memo(("fit check", topics.structure, topics.collection.key), compute)
    both, (left, right) = {"real": "Your documents", "drawn": "Drawn from the model"}, st.columns(2)
    with left:
        charts.show(
            charts.lines(check.zipf, "rank", both, "word's rank", "uses"),
            "The closer the lines, the better the model knows how common words are.",
        )
    with right:
        charts.show(
            charts.lines(check.growth, "tokens", both, "words read", "different words"),
            "The closer the lines, the better it knows how fast new words appear.",
        )
    worst = topics.with_labels(check.misfit[:8])[["label", "misfit", "words"]]
    st.dataframe(
        worst.round(2),
        hide_index=True,
        column_config={"label": "Topic", "misfit": "Misfit", "words": "Words that bunch in a few documents"},
    )
    st.caption("These topics use their words most unevenly across documents. Splitting one may help.")
