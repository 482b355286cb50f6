"""The pages, and moving between them."""

from pathlib import Path
from typing import Any, NoReturn

import streamlit as st

PAGES = {
    "projects": ("Projects", "folder_open"),
    "data": ("Data", "table"),
    "model": ("Model", "tune"),
    "topics": ("Topics", "list"),
    "topic": ("Topic", "label"),
    "documents": ("Documents", "description"),
    "map": ("Map", "scatter_plot"),
    "trends": ("Trends", "show_chart"),
    "groups": ("Groups", "stacks"),
    "recommend": ("Recommend", "shopping_basket"),
    "new_data": ("New data", "add_circle"),
    "export": ("Export", "download"),
}


def page(name: str, shown: bool = True) -> Any:
    title, icon = PAGES[name]
    return st.Page(
        Path(__file__).parents[1] / "pages" / f"{name}.py",
        title=title,
        icon=f":material/{icon}:",
        url_path=name.replace("_", "-"),
        default=name == "projects",
        visibility="visible" if shown else "hidden",
    )


def _parameters(given: dict[str, Any]) -> dict[str, str]:
    parameters = {"project": st.session_state.get("project")} | given
    return {name: str(value) for name, value in parameters.items() if value is not None}


def go(name: str, **parameters: Any) -> NoReturn:
    st.switch_page(page(name), query_params=_parameters(parameters))


def go_later(name: str, **parameters: Any) -> None:
    """For callbacks, which cannot change the page themselves."""
    st.session_state["going"] = name, parameters


def link(name: str, label: str, icon: str | None = None, **parameters: Any) -> None:
    """`label` is Markdown."""
    st.page_link(
        page(name), label=label, icon=f":material/{icon or PAGES[name][1]}:", query_params=_parameters(parameters)
    )


def number(name: str) -> int | None:
    """A whole number from the page's address."""
    given = st.query_params.get(name, "")
    return int(given) if given.isascii() and given.isdigit() and len(given) < 15 else None
