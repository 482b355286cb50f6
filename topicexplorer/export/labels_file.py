"""A table of topics that was exported and edited in a spreadsheet, coming back."""

import re
from typing import Any

from topicexplorer.corpus import Source, as_text, read
from topicexplorer.curation import edits
from topicexplorer.curation.state import State
from topicexplorer.curation.topics import Topics
from topicexplorer.errors import UserError
from topicexplorer.export.spreadsheet import unguarded
from topicexplorer.wording import plural


def import_labels(topics: Topics, state: State, source: Source) -> str:
    """Take labels, notes, groups and status from a topics table that was exported and edited."""
    frame = read(source).frame.rename(columns=lambda name: name.strip().lower().replace(" ", "_"))
    if "topic_id" not in frame or "label" not in frame:
        raise UserError(f"A labels file needs the columns topic_id and label. This one has: {', '.join(frame)}.")
    rows: list[dict[str, Any]] = frame.apply(lambda column: as_text(column).map(unguarded)).to_dict("records")
    changed, seen = 0, set()
    for row in rows:
        if not re.fullmatch(r"\d{1,9}(\.0*)?", given := row["topic_id"].strip()) or int(float(given)) in seen:
            raise UserError(f"“{given}” in the topic_id column is not a topic's number, or comes twice.")
        seen.add(topic_id := topics.require(int(float(given))))
        status = row.get("status", "").strip().lower()
        if status not in ("", "kept", "pruned"):
            raise UserError(f"Topic {topic_id} has the status “{row['status']}”. It must be kept or pruned.")
        if row["label"].strip() != topics.label(topic_id):
            edits.rename(topics, state, topic_id, row["label"])
        topic = state.change(topic_id)
        topic.note, topic.group = row.get("note", topic.note).strip(), row.get("group", topic.group).strip()
        topic.pruned = status == "pruned" if status else topic.pruned
        changed += topic != topics.state.topic(topic_id)
    return f"Imported changes to {plural(changed, 'topic')}"
