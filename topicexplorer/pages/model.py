"""Which model and how many topics? How do the fits compare?"""

from typing import Any

import streamlit as st

from topicexplorer.models import MODELS, model_class
from topicexplorer.project import fitting
from topicexplorer.project.training import Trainer, recommended_model
from topicexplorer.ui import routes, session, studies, widgets, working
from topicexplorer.ui.literal import md
from topicexplorer.wording import plural

SIZES = [*range(2, 31), *range(32, 51, 2), *range(55, 101, 5), 120, 150, 200, 300, 500]

project = session.project()
now = project.snapshot()


def model_settings(name: str) -> dict[str, Any]:
    """A widget for each setting that the model declares. Returns those that differ from their default."""
    chosen: dict[str, Any] = {}
    last = now.topics.fit.info.parameters if now.fitted and now.topics.fit.info.model == name else {}
    for option, setting in model_class(name).settings().items():
        if option != "n_components":
            title, value = option.replace("_", " ").capitalize(), last.get(option, setting.default)
            shared: dict[str, Any] = {"key": session.key(name, option), "help": setting.help, "width": 220}
            if setting.choices:
                value = st.selectbox(title, setting.choices, setting.choices.index(value), **shared)
            else:
                kind = type(setting.low)
                limits: Any = (
                    kind(setting.low),
                    kind(min(setting.high, 2**53 - 1)),
                    value if value is None else kind(value),
                )
                value = st.number_input(
                    title, *limits, format="%d" if kind is int else "%g", placeholder="Learned", **shared
                )
            chosen |= {option: value} if value != setting.default else {}
    return chosen


def choose() -> dict[str, Any]:
    with st.spinner("Counting words…"):
        counting = project.counting()
    recommended, reason = recommended_model(now.collection, counting)
    last = now.topics.fit.info if now.fitted else None
    first = last.model if last else recommended
    name = st.session_state.get(session.key("model", first), first)
    with st.container(border=True):
        k = None
        if not model_class(name).chooses_k:
            usual = len(now.topics.fit.weights) if last else fitting.usual_k(Trainer(now.collection, counting, name))
            sizes = sorted(
                {
                    usual,
                    *(size for size in SIZES if size <= min(len(counting.vocabulary.words), len(now.collection) * 50)),
                }
                | {1}
            )
            k = st.select_slider(
                "Number of topics: fewer are broader, more are finer", sizes, usual, key=session.key("k", usual)
            )
        with st.container(horizontal=True, vertical_alignment="center"):
            with st.popover(f"Model: {MODELS[name].title}"):
                st.radio(
                    "Model",
                    list(MODELS),
                    list(MODELS).index(first),
                    lambda each: f"**{MODELS[each].title}**" + " :blue-badge[Recommended]" * (each == recommended),
                    captions=[entry.good_for for entry in MODELS.values()],
                    key=session.key("model", first),
                    label_visibility="collapsed",
                )
            about = f"Recommended. {reason}" if name == recommended else MODELS[name].good_for
            st.caption(f"{about} {working.download_notice(name, counting.language)}")
        approved = sum(now.topics.state.topic(t).approved for t in now.topics.kept) if last else 0
        hold = bool(approved) and st.toggle(f"Hold the {plural(approved, 'approved topic')} fixed, and refit the rest")
        buttons = st.container(horizontal=True)
        with st.expander("Advanced"), st.container(horizontal=True):
            seed = st.number_input(
                "Seed",
                0,
                2**32 - 1,
                last.parameters["random_state"] if last else 0,
                width=220,
                help="The same seed gives the same topics.",
            )
            request = {"model": name, "seed": seed, **model_settings(name)}
        fitted = request | {"k": k, "keep_approved": hold}
        buttons.button(
            "Find topics", type="primary", icon=":material/auto_awesome:", on_click=working.start_fit, kwargs=fitted
        )
        if k is not None:
            buttons.button(
                "Help me choose the number", on_click=lambda: session.attempt(session.start, "sweep", **request)
            )
    return request


def earlier_fits() -> None:
    fits = fitting.fits(now)
    st.header("Your fits")
    st.caption("Labels, merges and prunes follow their topics from one fit to another.")
    for fit in fits[:12]:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            counting = now.topics.counting_of(fit.info.counting)
            about = f"seed {fit.info.parameters['random_state']} · {len(counting.vocabulary.words):,} words"
            about += f" · trained in {fit.info.seconds:.1f} s"
            st.markdown(
                f"**{md(MODELS[fit.info.model].title)}, {plural(fit.info.k, 'topic')}** &nbsp; :gray[{about}]",
                width="stretch",
            )
            if fit.key == now.topics.fit.key:
                st.badge("In use", icon=":material/check:", color="green")
            else:
                st.button(
                    "Go back to this",
                    key=f"use-{fit.key}",
                    on_click=session.attempt,
                    args=(fitting.adopt, project, fit, counting, []),
                )


def without_training() -> None:
    def use(file: Any) -> None:
        if file is not None:
            session.attempt(project.use_model, file)
            routes.go_later("topics")

    st.write("Too few documents to learn from, or topics that were named elsewhere? Label with those instead.")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Use the general English topics", on_click=use, args=("general",))
        st.caption("Broad subjects, such as medicine, music and law")
    st.file_uploader(
        "Or a model file that was exported here",
        key="model-file",
        on_change=lambda: use(st.session_state["model-file"]),
    )


st.title("Model")
working.show("fit")
studies.sweep(choose())
widgets.lazily(st.expander, "Use ready-made topics", without_training, "ready-made")
if now.fitted:
    earlier_fits()
    checks = {"Stability": studies.stability, "Compare fits": studies.comparison, "Check of fit": studies.fit_check}
    widgets.lazily(st.expander, "Advanced checks", lambda: widgets.tabs("checks", checks), "advanced-checks")
