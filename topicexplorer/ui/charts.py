"""Plotly figures, apart from the document map. None of these uses WebGL, of which a browser allows few."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from topicexplorer.curation.colours import NO_TOPIC_COLOUR, PALETTE, colour
from topicexplorer.curation.topics import Topics
from topicexplorer.explore import relations
from topicexplorer.ui.literal import plot

MOST_LABELS = 50
LABEL_WIDTH, LABEL_HEIGHT = 0.0062, 0.042
"""A character's width and a label's height, as parts of a map."""
DASHES = "solid", "dash", "dot"
"""Lines differ in more than colour."""


def show(figure: go.Figure, caption: str, **options: Any) -> Any:
    """Every chart has a line on how to read it."""
    config = {"displayModeBar": False} | options.pop("config", {})
    result = st.plotly_chart(figure, config=config, **options)
    st.caption(caption)
    return result


def figure(traces: list[Any], height: int, **layout: Any) -> go.Figure:
    base = {"margin": {"l": 0, "r": 8, "t": 12, "b": 0}, "showlegend": False, "hoverlabel": {"align": "left"}}
    return go.Figure(traces, {"height": height, **base, **layout})


def faded(hex_colour: str, opacity: float) -> str:
    return f"rgba({', '.join(str(int(hex_colour[n : n + 2], 16)) for n in (1, 3, 5))}, {opacity})"


def _legend() -> dict[str, Any]:
    return {"showlegend": True, "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom", "title": None}}


def histogram(values: np.ndarray, title: str) -> go.Figure:
    capped = np.minimum(values, np.quantile(values, 0.99))
    counts, edges = np.histogram(capped, min(40, len(np.unique(capped))))
    bars = go.Bar(
        x=(edges[1:] + edges[:-1]) / 2, y=counts, marker_color=PALETTE[0], hovertemplate="%{y:,}<extra></extra>"
    )
    return figure([bars], 200, xaxis_title=title, bargap=0.08)


def lines(table: pd.DataFrame, x: str, columns: dict[str, str], x_title: str, y_title: str) -> go.Figure:
    """On logarithmic axes."""
    traces = [
        go.Scatter(x=table[x], y=table[name], name=title, mode="lines", line={"color": PALETTE[n], "dash": DASHES[n]})
        for n, (name, title) in enumerate(columns.items())
    ]
    axes = {
        "xaxis": {"type": "log", "title": x_title, "dtick": 1},
        "yaxis": {"type": "log", "title": y_title, "dtick": 1},
    }
    return figure(traces, 280, **axes, **_legend())


def measure_by_k(trials: pd.DataFrame, measure: str, best: int) -> go.Figure:
    marker = {
        "color": np.where(trials["k"] == best, PALETTE[1], PALETTE[0]),
        "size": np.where(trials["k"] == best, 13, 7),
    }
    hover = "%{x} topics: %{y:.3~g}<extra></extra>"
    trace = go.Scatter(
        x=trials["k"],
        y=trials[measure],
        marker=marker,
        line_color=PALETTE[0],
        mode="lines+markers",
        hovertemplate=hover,
    )
    ticks = trials["k"].iloc[:: 1 + len(trials) // 6]
    return figure([trace], 170, xaxis={"type": "log", "tickvals": ticks, "title": "topics"})


def lineage(links: pd.DataFrame, top_words: dict[int, list[str]]) -> go.Figure:
    nodes = list(
        dict.fromkeys(
            [
                *zip(links["from_k"], links["from_topic"], strict=True),
                *zip(links["to_k"], links["to_topic"], strict=True),
            ]
        )
    )
    place, words = {node: n for n, node in enumerate(nodes)}, [top_words[int(k)][int(t)] for k, t in nodes]
    node = {
        "label": [plot(", ".join(each.split(", ")[:2]), 26) for each in words],
        "customdata": [f"{int(k)} topics: {plot(each)}" for (k, _), each in zip(nodes, words, strict=True)],
        "hovertemplate": "%{customdata}<extra></extra>",
        "color": PALETTE[0],
        "pad": 7,
        "thickness": 8,
        "line": {"width": 0},
    }
    link = {
        "source": [place[node] for node in zip(links["from_k"], links["from_topic"], strict=True)],
        "target": [place[node] for node in zip(links["to_k"], links["to_topic"], strict=True)],
        "value": links["share"],
        "color": faded(PALETTE[0], 0.16),
        "hoverinfo": "skip",
    }
    return figure([go.Sankey(node=node, link=link, textfont={"shadow": "none"})], int(120 + 20 * links["to_k"].max()))


def over_time(trend: pd.DataFrame, counts: bool) -> go.Figure:
    """`customdata` starts with the topic id and the period's start and end."""
    traces = []
    for n, (topic_id, rows) in enumerate(trend[trend["total"] > 0].groupby("topic_id", sort=False)):
        scale, x, shade = rows["total"] if counts else 1, rows["period_start"], colour(topic_id)
        band = {"x": [*x, *x[::-1]], "y": [*(rows["high"] * scale), *(rows["low"] * scale)[::-1]]}
        traces.append(
            go.Scatter(
                **band, fill="toself", fillcolor=faded(shade, 0.13), mode="none", hoverinfo="skip", showlegend=False
            )
        )
        details = rows[["topic_id", "period_start", "period_end", "count", "total", "share"]].astype(
            {"period_start": str, "period_end": str}
        )
        traces.append(
            go.Scatter(
                x=x,
                y=rows["share"] * scale,
                name=plot(rows["label"].iloc[0], 40),
                mode="lines+markers",
                line={"color": shade, "dash": DASHES[n // 3 % 3], "width": 2},
                marker={"symbol": np.where(rows["partial"], "circle-open", "circle"), "size": 7},
                customdata=details.to_numpy(),
                hovertemplate="%{x}<br>%{customdata[3]:,} of %{customdata[4]:,} (%{customdata[5]:.1%})",
            )
        )
    axis = {
        "tickformat": "," if counts else ".0%",
        "rangemode": "tozero",
        "title": "documents" if counts else "of documents",
    }
    return figure(traces, 430, yaxis=axis, hoverlabel={"namelength": -1}, **_legend())


def intervals(
    table: pd.DataFrame, value: str, names: list[str], colours: list[str], tickformat: str, usual: float
) -> go.Figure:
    """A dot with its interval for each row, beside a line at the `usual` value. Called-out rows are filled."""
    places = np.arange(len(table))
    trace = go.Scatter(
        x=table[value],
        y=places,
        mode="markers",
        marker={
            "color": colours,
            "size": 11,
            "symbol": np.where(table["called_out"], "circle", "circle-open"),
            "line_width": 2 * ~table["called_out"].to_numpy(),
        },
        error_x={
            "array": table["high"] - table[value],
            "arrayminus": table[value] - table["low"],
            "color": NO_TOPIC_COLOUR,
            "width": 0,
            "thickness": 1.5,
        },
        customdata=places[:, None].tolist(),
        hovertemplate=f"%{{x:{tickformat}}}<extra></extra>",
    )
    drawn = figure([trace], 70 + 28 * len(table), xaxis={"tickformat": tickformat}, yaxis=_named_axis(names))
    return drawn.add_vline(usual, line={"color": NO_TOPIC_COLOUR, "dash": "dot", "width": 1})


def _named_axis(names: list[str]) -> dict[str, Any]:
    ticks = {"tickvals": list(range(len(names))), "ticktext": [plot(name, 42) for name in names]}
    return ticks | {"range": [len(names) - 0.5, -0.5], "zeroline": False, "showgrid": False}


HIDDEN_AXES = {"xaxis": {"visible": False}, "yaxis": {"visible": False}}


def free_places(
    points: np.ndarray,
    names: list[str],
    order: np.ndarray,
    choices: list[tuple[int, ...]],
    span: np.ndarray | None = None,
) -> dict[int, int]:
    """By how many lines to lift each label, of its `choices`, so that it covers none that came before in `order`."""
    scaled = points / (np.ptp(points, axis=0) + 1e-9 if span is None else span)
    taken: list[tuple[float, float, int]] = []
    lifts = {}
    for n in order[:MOST_LABELS]:
        for lift in choices[n]:
            x, y, length = scaled[n, 0], scaled[n, 1] + lift * LABEL_HEIGHT, len(names[n]) + 2
            if not any(
                abs(x - a) < (length + c) * LABEL_WIDTH / 2 and abs(y - b) < 0.99 * LABEL_HEIGHT for a, b, c in taken
            ):
                taken.append((x, y, length))
                lifts[int(n)] = lift
                break
    return lifts


def topic_map(topics: Topics, links: np.ndarray | None = None) -> go.Figure:
    """`links` is topics x topics; the strongest positive ones are drawn."""
    points, kept = relations.topic_positions(topics.distributions(topics.kept)), topics.kept
    sizes = np.array([topics.size(topic_id) for topic_id in kept])
    traces = []
    if links is not None:
        first, second = np.triu_indices(len(kept), 1)
        for pair in np.argsort(-links[first, second])[: len(kept)]:
            if (strength := links[first[pair], second[pair]]) > 0.05:
                x, y = points[[first[pair], second[pair]]].T
                line = {"width": 1 + 7 * strength, "color": faded(NO_TOPIC_COLOUR, 0.5)}
                traces.append(go.Scatter(x=x, y=y, mode="lines", line=line, hoverinfo="skip"))
    names = [plot(topics.label(topic_id), 26) for topic_id in kept]
    lifts = free_places(points, names, np.argsort(-sizes), [(1, -1)] * len(kept))
    bubbles = go.Scatter(
        x=points[:, 0],
        y=points[:, 1],
        mode="markers+text",
        text=[name if n in lifts else "" for n, name in enumerate(names)],
        textposition=["top center" if lifts.get(n) == 1 else "bottom center" for n in range(len(kept))],
        marker={
            "color": [colour(t) for t in kept],
            "size": 8 + 38 * np.sqrt(sizes / max(sizes.max(), 1)),
            "opacity": 0.85,
        },
        hovertext=[f"<b>{plot(topics.label(t))}</b><br>{plot(topics.top_words(t), 80)}" for t in kept],
        hoverinfo="text",
        cliponaxis=False,
    )
    return figure([*traces, bubbles], 600, **HIDDEN_AXES, margin={"l": 70, "r": 70, "t": 30, "b": 10})


def topic_tree(topics: Topics) -> go.Figure:
    tree = relations.topic_tree(topics.distributions(topics.kept))
    ids = [topics.kept[position] for position in tree.order]
    branches = go.Scatter(
        x=np.maximum(tree.distances - 0.9 * np.min(tree.linkage[:, 2]), 0),
        y=tree.places,
        mode="lines",
        line_color=NO_TOPIC_COLOUR,
        hoverinfo="skip",
    )
    marker = {"color": [colour(topic_id) for topic_id in ids], "size": 10}
    leaves = go.Scatter(x=[0] * len(ids), y=list(range(len(ids))), mode="markers", marker=marker, hoverinfo="skip")
    axis = _named_axis([topics.label(topic_id) for topic_id in ids])
    return figure([branches, leaves], 60 + 22 * len(ids), xaxis={"visible": False}, yaxis=axis)
