"""Figures of how topics relate, and finding room on a map for their labels."""

import numpy as np
import plotly.graph_objects as go

from topicexplorer.curation.colours import NO_TOPIC_COLOUR, colour
from topicexplorer.curation.topics import Topics
from topicexplorer.explore import relations
from topicexplorer.ui.charts import faded, figure, named_axis
from topicexplorer.ui.literal import plot

MOST_LABELS = 32
LABEL_WIDTH, LABEL_HEIGHT = 0.0062, 0.042
"""A character's width and a label's height, as parts of a map."""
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
    axis = named_axis([topics.label(topic_id) for topic_id in ids])
    return figure([branches, leaves], 60 + 22 * len(ids), xaxis={"visible": False}, yaxis=axis)
