"""Plotly figures of counts, shares and scores."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from topicexplorer.curation.colours import NO_TOPIC_COLOUR, PALETTE, colour
from topicexplorer.ui.literal import plot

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
    drawn = figure([trace], 70 + 28 * len(table), xaxis={"tickformat": tickformat}, yaxis=named_axis(names))
    return drawn.add_vline(usual, line={"color": NO_TOPIC_COLOUR, "dash": "dot", "width": 1})


def named_axis(names: list[str]) -> dict[str, Any]:
    ticks = {"tickvals": list(range(len(names))), "ticktext": [plot(name, 42) for name in names]}
    return ticks | {"range": [len(names) - 0.5, -0.5], "zeroline": False, "showgrid": False}
