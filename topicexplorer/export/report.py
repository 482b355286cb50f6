"""The report: one HTML file, with no scripts and nothing to fetch."""

from datetime import date
from typing import IO, Any

import jinja2
import numpy as np
import pandas as pd

from topicexplorer.curation.colours import colour
from topicexplorer.curation.examples import precision
from topicexplorer.curation.topics import Topics
from topicexplorer.explore import breakdowns
from topicexplorer.export.method import method
from topicexplorer.export.quotes import quotes
from topicexplorer.wording import percent

CHART_WIDTH, CHART_HEIGHT = 260, 70
MOST_FINDINGS = 8


def _chart(trend: pd.DataFrame) -> dict[str, Any] | None:
    """SVG points for a topic's share over time, and for its interval."""
    trend = trend[trend["total"] > 0]
    if len(trend) < 2:
        return None
    starts, top = trend["period_start"], max(float(trend["share"].max()) * 1.3, 0.01)
    xs = (starts - starts.min()) / (starts.max() - starts.min()) * CHART_WIDTH

    def points(column: str) -> list[str]:
        ys = CHART_HEIGHT * (1 - np.minimum(trend[column] / top, 1))
        return [f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True)]

    band = " ".join(points("high") + points("low")[::-1])
    return {
        "line": " ".join(points("share")),
        "band": band,
        "peak": trend["share"].max(),
        "first": starts.min().date(),
        "last": starts.max().date(),
    }


def write_report(topics: Topics, file: IO[bytes]) -> None:
    collection, table = topics.collection, topics.table().query("status == 'kept'")
    dated = collection.clear_dates() is not None and topics.kept
    trends = dict(list(breakdowns.over_time(topics).groupby("topic_id"))) if dated else {}
    entries = [
        row
        | {
            "colour": colour(row["topic_id"]),
            "quotes": quotes(topics, row["topic_id"]),
            "chart": _chart(trends[row["topic_id"]]) if trends else None,
            "checked": precision(topics, row["topic_id"]),
        }
        for row in table.sort_values("documents", ascending=False, kind="stable").to_dict("records")
    ]
    differences = [
        row | {"column": column, "overall": topics.size(row["topic_id"]) / topics.answers}
        for column in (breakdowns.grouping_columns(collection) if topics.kept else [])
        for row in breakdowns.by_column(topics, column).query("called_out").to_dict("records")
    ]
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True)
    environment.filters |= {"percent": percent, "count": "{:,}".format}
    page = environment.get_template("report.html").render(
        name=collection.name,
        today=date.today(),
        rows=len(collection),
        answers=topics.answers,
        unlabelled=topics.labels.unlabelled(),
        topics=entries,
        latest=breakdowns.latest_against_previous(topics),
        movers=breakdowns.movers(topics).query("called_out").to_dict("records")[:MOST_FINDINGS] if dated else [],
        differences=sorted(differences, key=lambda row: row["overall"] - row["low"])[:MOST_FINDINGS],
        method=method(topics),
        size=(CHART_WIDTH, CHART_HEIGHT),
    )
    file.write(page.encode())
