"""The map of documents."""

import re
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from topicexplorer.curation.colours import NO_TOPIC_COLOUR, PALETTE, colour
from topicexplorer.curation.topics import Topics
from topicexplorer.explore.layout import label_positions
from topicexplorer.ui import charts
from topicexplorer.ui.literal import plot, short

MOST_DRAWN = 20_000


def drawn_rows(points: pd.DataFrame) -> pd.DataFrame:
    return points if len(points) <= MOST_DRAWN else points.sample(MOST_DRAWN, random_state=0).sort_index()


def _hovers(topics: Topics, rows: np.ndarray) -> np.ndarray:
    """The start of each text, in lines. Shorter on a crowded map, since they all travel to the browser."""

    def wrap(text: str) -> str:
        return "<br>".join(plot(line) for line in re.findall(r".{1,59}(?: |$)|.{40}", short(text, length)))

    length = 240 if len(rows) < 5000 else 110
    key = "hovers", topics.collection.key, topics.counting.recipe.columns, rows.tobytes()
    return topics.store.memo(key, lambda: np.array([wrap(text) for text in topics.texts(rows)], object))


def _labels(topics: Topics, points: pd.DataFrame, dark: bool) -> list[dict[str, Any]]:
    """At each topic's densest spot, largest topic first, leaving out any that would cover another."""
    leading, xy = topics.labels.topic[points.index], points.to_numpy()
    spots = topics.store.memo(("spots", topics.labels_key, len(points)), lambda: label_positions(xy, leading))
    if not (ids := sorted(spots.keys() - {0}, key=lambda topic_id: -topics.size(topic_id))):
        return []
    span, names = np.ptp(xy, axis=0) + 1e-9, [short(topics.label(topic_id), 28) for topic_id in ids]
    line = charts.LABEL_HEIGHT * span[1]
    # A label would hide a tight cluster, so there it goes above or below.
    choices: list[tuple[int, ...]] = [
        (1, -1) if xy[leading == topic_id, 1].std() < line else (0, 1, -1) for topic_id in ids
    ]
    lifts = charts.free_places(np.array([spots[t] for t in ids]), names, np.arange(len(ids)), choices, span)
    paper, ink = ("rgba(17,21,28,.8)", "#F2F5F9") if dark else ("rgba(255,255,255,.85)", "#1C2330")
    style = {"showarrow": False, "borderpad": 2, "bgcolor": paper, "font": {"size": 12, "color": ink}}
    return [
        {
            "x": spots[ids[n]][0],
            "y": spots[ids[n]][1] + lift * line,
            "text": plot(names[n]),
            "bordercolor": colour(ids[n]),
            **style,
        }
        for n, lift in lifts.items()
    ]


def figure(
    topics: Topics, points: pd.DataFrame, groups: pd.Series | None, lit: np.ndarray | None, dark: bool
) -> go.Figure:
    """Coloured by topic, or by `groups`. Rows that are not `lit` fade. `customdata` is the row number."""
    shown = drawn_rows(points)
    rows = shown.index.to_numpy()
    hovers, size = _hovers(topics, rows), float(np.clip(260 / np.sqrt(len(rows)), 3, 11))
    if groups is None:
        codes = topics.labels.topic[rows]
        styles = {
            code: (topics.label(code) if code else "No topic", colour(code)) for code in np.unique(codes).tolist()
        }
    else:
        codes = groups.cat.codes.to_numpy()[rows]
        styles = {code: (str(name), PALETTE[code % len(PALETTE)]) for code, name in enumerate(groups.cat.categories)}
    on = np.ones(len(rows), bool) if lit is None else lit[rows]
    faint = {"color": NO_TOPIC_COLOUR, "size": size * 0.8, "opacity": 0.18}
    xy = shown.to_numpy()

    def dots(own: np.ndarray, **style: Any) -> dict[str, Any]:
        return {"type": "scattergl", "mode": "markers", "x": xy[own, 0], "y": xy[own, 1], **style}

    traces = [dots(~on, marker=faint, hoverinfo="skip", showlegend=False)]
    for code, (name, shade) in styles.items():
        own, marker = on & (codes == code), {"color": shade, "size": size, "opacity": 0.75}
        hover = {"text": hovers[own], "hovertemplate": "<b>%{fullData.name}</b><br>%{text}<extra></extra>"}
        traces.append(dots(own, name=plot(name, 40), marker=marker, customdata=rows[own].astype(object), **hover))
    layout = {
        "dragmode": "lasso",
        "showlegend": groups is not None,
        "legend": {"itemsizing": "constant"},
        "uirevision": "map",
    }
    return charts.figure(traces, 620, annotations=_labels(topics, points, dark), **charts.HIDDEN_AXES, **layout)


def selected_rows(selection: dict, points: pd.DataFrame) -> np.ndarray:
    """The chosen points' rows and, where a sample is drawn, the undrawn rows inside the same outline."""
    rows = np.array([point["customdata"] for point in selection["points"] if "customdata" in point], int)
    if len(points) > MOST_DRAWN:
        x, y = points.to_numpy().T
        boxes = [
            {"x": [b["x"][n] for n in (0, 1, 1, 0)], "y": [b["y"][n] for n in (0, 0, 1, 1)]} for b in selection["box"]
        ]
        for outline in (*selection["lasso"], *boxes):
            inside, corners = np.zeros(len(points), bool), list(zip(outline["x"], outline["y"], strict=True))
            for (ax, ay), (bx, by) in zip(corners, corners[1:] + corners[:1], strict=True):
                if ay != by:
                    inside ^= ((ay > y) != (by > y)) & (x < ax + (bx - ax) * (y - ay) / (by - ay))
            rows = np.concatenate([rows, points.index[inside]])
    return np.unique(rows)
