"""The map of documents."""

import re
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from topicexplorer.curation.colours import NO_TOPIC_COLOUR, colour
from topicexplorer.curation.topics import Topics
from topicexplorer.explore.layout import label_positions
from topicexplorer.ui import charts, topic_maps
from topicexplorer.ui.literal import plot, short
from topicexplorer.ui.map_picture import picture

MOST_DOTS = 2000
"""Beyond this many, dots are drawn as a picture."""
HOVER_GRID = 130, 80
"""In a picture, one document in each cell of this grid shows its text when pointed at."""
MARGINS = 0.02, 0.07
"""Beside the dots, and above and below them, where a label may be."""


def _hovers(topics: Topics, rows: np.ndarray) -> np.ndarray:
    """The start of each text, in lines. Shorter on a crowded map, since they all travel to the browser."""

    def wrap(text: str) -> str:
        return "<br>".join(plot(line) for line in re.findall(r".{1,59}(?: |$)|.{40}", short(text, length)))

    length = 240 if len(rows) <= MOST_DOTS else 120
    key = "hovers", topics.collection.key, topics.counting.recipe.columns, rows.tobytes()
    return topics.store.memo(key, lambda: np.array([wrap(text) for text in topics.texts(rows)], object))


def _labels(topics: Topics, points: pd.DataFrame, dark: bool) -> list[dict[str, Any]]:
    """At each topic's densest spot, largest topic first, leaving out any that would cover another."""
    leading, xy = topics.labels.topic[points.index], points.to_numpy()
    spots = topics.store.memo(("spots", topics.labels_key, len(points)), lambda: label_positions(xy, leading))
    if not (ids := sorted(spots.keys() - {0}, key=lambda topic_id: -topics.size(topic_id))):
        return []
    span, names = np.ptp(xy, axis=0) + 1e-9, [short(topics.label(topic_id), 28) for topic_id in ids]
    line = topic_maps.LABEL_HEIGHT * span[1]
    # A label would hide a tight cluster, so there it goes above or below.
    choices: list[tuple[int, ...]] = [
        (1, -1) if xy[leading == topic_id, 1].std() < line else (0, 1, -1) for topic_id in ids
    ]
    left, right = xy[:, 0].min(), xy[:, 0].max()
    # Near an edge, a label moves inwards until it fits.
    reach = np.array([len(name) + 2 for name in names]) * topic_maps.LABEL_WIDTH * span[0] / 2
    centres = np.array([spots[topic_id] for topic_id in ids])
    centres[:, 0] = np.clip(centres[:, 0], left + reach, right - reach)
    lifts = topic_maps.free_places(centres, names, np.arange(len(ids)), choices, span)
    paper, ink = ("rgba(17,21,28,.8)", "#F2F5F9") if dark else ("rgba(255,255,255,.85)", "#1C2330")
    style = {"showarrow": False, "borderpad": 2, "bgcolor": paper, "font": {"size": 12, "color": ink}}
    return [
        {
            "x": centres[n, 0],
            "y": centres[n, 1] + lift * line,
            "text": plot(names[n]),
            "bordercolor": colour(ids[n]),
            **style,
        }
        for n, lift in lifts.items()
    ]


def _colouring(topics: Topics, rows: np.ndarray, groups: pd.Series | None) -> tuple[np.ndarray, list[str], list[str]]:
    """Each row's position in a list of names and a list of colours."""
    if groups is None:
        ids, codes = np.unique(topics.labels.topic[rows], return_inverse=True)
        return codes, [topics.label(t) if t else "No topic" for t in ids.tolist()], [colour(t) for t in ids.tolist()]
    names = [str(name) for name in groups.cat.categories]
    return groups.cat.codes.to_numpy()[rows], names, [colour(n + 1) for n in range(len(names))]


def figure(
    topics: Topics, points: pd.DataFrame, groups: pd.Series | None, lit: np.ndarray | None, dark: bool
) -> go.Figure:
    """Coloured by topic, or by `groups`. Rows that are not `lit` fade. `customdata` is the row number."""
    # Shuffled, so that no part of a sorted file lies on top.
    shuffled = points.sample(frac=1, random_state=0)
    rows, xy = shuffled.index.to_numpy(), shuffled.to_numpy()
    codes, names, colours = _colouring(topics, rows, groups)
    on = np.arange(len(rows)) if lit is None else np.flatnonzero(lit[rows])
    off, crowded = np.setdiff1d(np.arange(len(rows)), on, assume_unique=True), len(on) > MOST_DOTS
    room = np.multiply(MARGINS, np.ptp(xy, axis=0)) + 0.1
    bounds = np.array([xy.min(axis=0) - room, xy.max(axis=0) + room])
    size = float(np.clip(340 / np.sqrt(len(rows)), 2.3, 11))
    pictured = np.concatenate([off, on]) if crowded else off
    shades = np.concatenate([np.full(len(off), len(colours)), codes[on]])[: len(pictured)]
    inks = [*(f"{each}D9" for each in colours), f"{NO_TOPIC_COLOUR}38"]
    images = [picture(xy[pictured], shades, inks, min(size, 8), bounds)] if len(pictured) else []
    cells = ((xy[on] - bounds[0]) / np.ptp(bounds, axis=0) * HOVER_GRID).astype(int) @ [HOVER_GRID[1], 1]
    pointable = on[~pd.Index(cells).duplicated(keep="last")] if crowded else on
    hovers, traces = _hovers(topics, rows[pointable]), []
    for code, (name, shade) in enumerate(zip(names, colours, strict=True)):
        own = codes[pointable] == code
        (x, y), marker = xy[pointable[own]].T, {"color": shade, "size": max(size, 6), "opacity": 0.8}
        hover = {"text": hovers[own], "hovertemplate": "<b>%{fullData.name}</b><br>%{text}<extra></extra>"}
        # Points with no marker cost the browser nothing to draw, and can still be pointed at.
        dots = {"mode": "none"} if crowded else {"marker": marker, "customdata": rows[pointable[own]].astype(object)}
        traces.append({"mode": "markers", "x": x, "y": y, "name": plot(name, 40), "showlegend": False, **hover, **dots})
        # An empty trace is the legend's entry. Plotly also offers its lasso only if some trace has markers.
        if groups is not None or not code:
            traces.append({"mode": "markers", "x": [None], "name": plot(name, 40), "marker": marker | {"size": 10}})
    axes = {f"{axis}axis": {"visible": False, "range": bounds[:, n].tolist()} for n, axis in enumerate("xy")}
    layout = {
        "dragmode": "lasso",
        "showlegend": groups is not None,
        "legend": {"itemclick": False, "itemdoubleclick": False, "y": 0.93},
        "annotations": _labels(topics, points, dark),
    }
    return charts.figure(traces, 620, images=images, **axes, **layout)


def selected_rows(selection: dict, points: pd.DataFrame) -> np.ndarray:
    """The rows that were clicked, and those inside a lasso or a box."""
    chosen = points.index.isin([point["customdata"] for point in selection["points"] if "customdata" in point])
    x, y = points.to_numpy().T
    boxes = [{"x": [b["x"][n] for n in (0, 1, 1, 0)], "y": [b["y"][n] for n in (0, 0, 1, 1)]} for b in selection["box"]]
    for outline in (*selection["lasso"], *boxes):
        inside, corners = np.zeros(len(points), bool), list(zip(outline["x"], outline["y"], strict=True))
        for (ax, ay), (bx, by) in zip(corners, corners[1:] + corners[:1], strict=True):
            crossing = np.flatnonzero((ay > y) != (by > y))
            inside[crossing] ^= x[crossing] < ax + (bx - ax) * (y[crossing] - ay) / (by - ay)
        chosen |= inside
    return np.sort(points.index[chosen])
