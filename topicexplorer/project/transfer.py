"""A whole project as one file, and labels edited in a spreadsheet coming back."""

import re
import shutil
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import msgspec

from topicexplorer.corpus import Source, as_text, read
from topicexplorer.curation import edits
from topicexplorer.curation.history import Entry
from topicexplorer.curation.state import State
from topicexplorer.curation.topics import Topics
from topicexplorer.errors import UserError
from topicexplorer.export.model_file import UNREADABLE, check_archive, check_model
from topicexplorer.export.spreadsheet import unguarded
from topicexplorer.project import creating
from topicexplorer.project.core import OpenProject
from topicexplorer.project.storage import FORMAT, Settings, check_format
from topicexplorer.store import replacing

MANIFEST = "project.json"
MEMBER = re.compile(r"rows/[a-z0-9-]+\.parquet|kept/[a-z0-9-]+\.npz")


@dataclass(frozen=True)
class Manifest:
    format: int
    settings: Settings
    log: list[Entry]


def write_project(project: OpenProject, file: IO[bytes]) -> None:
    now = project.snapshot()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(MANIFEST, msgspec.json.encode(Manifest(FORMAT, now.settings, now.history.entries)))
        for path in sorted(project.folder.glob("*/*")):
            if MEMBER.fullmatch(name := path.relative_to(project.folder).as_posix()):
                archive.write(path, name)


def read_project(project: OpenProject, file: Path | str | IO[bytes]) -> None:
    """Unpack into the project's folder. Only the members that a project has are written, under their own names."""
    with creating.all_or_nothing(project):
        try:
            with zipfile.ZipFile(file) as archive:
                check_archive(archive, ratio=2)
                text = archive.read(MANIFEST)
                check_format(msgspec.json.decode(text)["format"], "That project file")
                manifest = msgspec.json.decode(text, type=Manifest)
                for name in filter(MEMBER.fullmatch, archive.namelist()):
                    with archive.open(name) as member, replacing(project.folder / name) as copy:
                        shutil.copyfileobj(member, copy)
            project.storage.initialise(manifest.settings, manifest.log)
            now = project.snapshot()
            if any(len(batch.load()) != batch.size for batch in now.collection.batches) or not len(now.collection):
                raise ValueError("rows are missing")
            if now.fitted:
                check_model(now.topics)
        except UserError:
            raise
        except UNREADABLE as error:
            raise UserError(f"That is not a whole Topic Explorer project file ({error}). Export it again.") from error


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
    return f"Imported changes to {changed} topic{'s' * (changed != 1)}"
