"""Showing the worker's jobs, and what to do first on a page that has no topics yet."""

from collections.abc import Callable

import streamlit as st

from topicexplorer.curation.topics import Topics
from topicexplorer.explore import mapping
from topicexplorer.project.jobs import WORKER, Job
from topicexplorer.text.encoder import encoder_status
from topicexplorer.ui import routes, session
from topicexplorer.ui.literal import md, tag

POLL_SECONDS = 0.25


def start_fit(**request: object) -> None:
    """A callback. The Topics page shows the fit as it runs."""
    session.attempt(session.start, "fit", **request)
    routes.go_later("topics")


def progress_of(job: Job) -> None:
    """The bar, the time left, Cancel and the topics so far. Reruns the page when the job ends."""
    if not job.running:
        st.rerun()
    left = job.seconds_left()
    ahead = (
        ""
        if left is None or left < 1
        else f"about {left:.0f} s left"
        if left < 90
        else f"about {left / 60:.0f} min left"
    )
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.progress(job.done, f"{md(job.stage)}… {ahead}")
            if st.button("Cancel", key=f"cancel-{job.number}"):
                WORKER.cancel(job)
                st.rerun()
        if job.topics:
            lines = "".join(f"<div>{tag(', '.join(words))}</div>" for words in job.topics)
            st.html(f"<div class='steps quiet'>{lines}</div>")


def show(task: str) -> bool:
    """Follow a job if there is one. Returns whether it is running. How it ended is said once."""
    job = session.job(task)
    if job and job.running:
        st.fragment(progress_of, run_every=POLL_SECONDS)(job)
        return True
    if job and job.message and st.session_state.get(f"told-{task}") != job.number:
        st.session_state[f"told-{task}"] = job.number
        (st.error if job.state == "failed" else st.info)(md(job.message))
    return False


def ready(already: bool, task: str) -> bool:
    """Have the worker make what a page needs, unless it is there `already`."""
    job, version = session.job(task), session.project().storage.version()
    # A job that was done and left nothing found no room on the disk. Then the page computes for itself.
    if already or (job and job.state == "done" and st.session_state.get(f"asked-{task}") == (job.number, version)):
        return True
    if job is None or job.state == "done" or (not job.running and st.button("Try again", type="primary")):
        st.session_state[f"asked-{task}"] = session.start(task).number, version
    show(task)
    return False


def topics_or_stop(title: str | None, beside: Callable[[Topics], None] | None = None) -> Topics:
    """The open project's topics, under the page's title."""
    now = session.project().snapshot()
    if title or not now.fitted:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.title(title or "Topic")
            if beside and now.fitted:
                beside(now.topics)
    running = show("fit")
    if not now.fitted:
        if not running:
            st.info("This project has no topics yet.")
            with st.container(horizontal=True, vertical_alignment="center"):
                st.button("Find topics", type="primary", on_click=start_fit)
                routes.link("model", "Or choose the model and the number of topics")
        st.stop()
    return now.topics


def refit_like(topics: Topics) -> None:
    """A callback: the same model and number of topics, with the present word settings."""
    parameters = dict(topics.fit.info.parameters)
    start_fit(
        model=topics.fit.info.model, k=parameters.pop("n_components"), seed=parameters.pop("random_state"), **parameters
    )


def out_of_date_notice() -> None:
    now, job = session.project().snapshot(), session.job("fit")
    if now.out_of_date and not (job and job.running):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(
                ":orange[:material/update: **Out of date.**] The columns or words changed after this fit. "
                "A refit keeps your labels.",
                width="stretch",
            )
            st.button("Refit", type="primary", on_click=refit_like, args=(now.topics,))


def download_notice(model: str, language: str) -> str:
    """What a fit with this model would have to download, if anything."""
    if model != "semantic" or (status := encoder_status(language)).downloaded:
        return ""
    return f"The first fit downloads a language model ({status.megabytes} MB). Your documents are not sent anywhere."


def prepare_ahead(topics: Topics) -> None:
    """Have the worker draw the map and count words for search while the analyst reads the topics."""
    if st.session_state.get("prepared") != (key := (topics.fit.key, topics.collection.key)):
        st.session_state["prepared"] = key
        if not mapping.is_drawn(topics):
            session.start("map")
            session.start("search")
