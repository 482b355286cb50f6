"""A whole project as one file."""

import re
import shutil
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import msgspec

from topicexplorer.curation.history import Entry
from topicexplorer.errors import UserError
from topicexplorer.export.checks import UNREADABLE, check_archive, check_format, check_model
from topicexplorer.project import creating
from topicexplorer.project.core import OpenProject
from topicexplorer.project.storage import FORMAT, Settings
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
                check_format(msgspec.json.decode(text)["format"], FORMAT, "That project file")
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
