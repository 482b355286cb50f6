"""One person's projects. Every path and job that the app uses is reached through here."""

import hashlib
import io
import os
import re
import shutil
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import platformdirs

from topicexplorer.errors import UserError
from topicexplorer.project.jobs import WORKER, Job

if TYPE_CHECKING:
    from topicexplorer.corpus import Upload
    from topicexplorer.project.facade import Project

HOME_VARIABLE = "TOPICEXPLORER_HOME"
_ID = re.compile(r"[^./\\\x00][^/\\:\x00]*")


@dataclass(frozen=True)
class Listing:
    """`problem` says why a project cannot be opened."""

    id: str
    name: str
    changed: datetime
    rows: int = 0
    fitted: bool = False
    problem: str = ""


class Workspace:
    """A folder of projects. `person` is a signed-in visitor's lasting identity, or None on one's own machine."""

    def __init__(self, person: str | None = None) -> None:
        home = Path(os.environ.get(HOME_VARIABLE) or platformdirs.user_data_dir("topic-explorer", appauthor=False))
        self.local = person is None
        own = home if person is None else home / "people" / hashlib.sha256(person.encode()).hexdigest()[:32]
        self.folder = own.expanduser().resolve() / "projects"

    def _project(self, project_id: str) -> "Project":
        # Imported here, so that an empty workspace's first page does not wait for pandas and numba.
        from topicexplorer.project.facade import Project

        if not _ID.fullmatch(project_id) or len(project_id) > 200:
            raise UserError("That is not the address of a project.")
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return Project(self.folder / project_id)

    def open(self, project_id: str) -> "Project":
        project = self._project(project_id)
        if not project.storage.exists():
            raise UserError("That project is not in your list. It may have been deleted.")
        return project

    def latest(self) -> str | None:
        """The id of the project that changed last."""
        databases = sorted(self.folder.glob("[!.]*/project.sqlite"), key=lambda path: path.stat().st_mtime)
        return next((path.parent.name for path in reversed(databases) if path.stat().st_size), None)

    def projects(self) -> list[Listing]:
        """The most recently changed first."""
        found = []
        for database in self.folder.glob("[!.]*/project.sqlite"):
            project_id, changed = database.parent.name, datetime.fromtimestamp(database.stat().st_mtime)
            try:
                project = self._project(project_id)
                if project.storage.exists():
                    name, state = project.storage.settings().name, project.storage.history().state
                    rows = sum(part.rows for part in state.batches.values())
                    found.append(Listing(project_id, name, changed, rows, bool(state.segments)))
            except UserError as error:
                found.append(Listing(project_id, project_id, changed, problem=str(error)))
        return sorted(found, key=lambda listing: listing.changed, reverse=True)

    def create(self, name: str, data: Any, source: str = "", **options: Any) -> str:
        """Returns the new project's id."""
        from topicexplorer.project import creating

        project = self._project(uuid.uuid4().hex[:10])
        creating.create(project, data, options, source, name=name)
        return project.folder.name

    def upload(self, name: str, uploads: Sequence["Upload"], **options: Any) -> str:
        """Like `create`, and keeps the files, so that they can be read again in another way."""
        from topicexplorer.store import replacing

        project_id = self.create(name, list(uploads), **options)
        for number, upload in enumerate(uploads):
            for suffix, content in (("name", upload.name.encode()), ("data", upload.data)):
                with replacing(self.folder / project_id / "uploads" / f"{number:06}.{suffix}", durable=False) as file:
                    file.write(content)
        return project_id

    def has_uploads(self, project_id: str) -> bool:
        return (self.open(project_id).folder / "uploads").is_dir()

    def read_again(self, project_id: str, **options: Any) -> str:
        """A new project from the same files. The old one is deleted only if it has no topics yet."""
        from topicexplorer.corpus import Upload

        old = self.open(project_id)
        names = sorted(old.folder.glob("uploads/*.name"))
        uploads = [Upload(name.read_text("utf-8"), name.with_suffix(".data").read_bytes()) for name in names]
        before = old.snapshot()
        new_id = self.upload(before.settings.name + " (read again)" * before.fitted, uploads, **options)
        if not before.fitted:
            self.delete(project_id)
        return new_id

    def sample(self) -> str:
        """The State of the Union addresses, one row a passage."""
        from topicexplorer.corpus import guess_columns, read, split_passages
        from topicexplorer.shipped_files import SAMPLE

        table = read(SAMPLE)
        passages = split_passages(table.frame, guess_columns(table, split="passages"))
        frame = table.frame.drop(columns="text").iloc[passages.row].assign(text=passages.texts.to_pylist())
        return self.create(
            "State of the Union addresses", frame, text="text", date="year", split="none", source="the sample"
        )

    def import_project(self, content: bytes) -> str:
        from topicexplorer.project.transfer import read_project

        project = self._project(uuid.uuid4().hex[:10])
        read_project(project, io.BytesIO(content))
        return project.folder.name

    def rename(self, project_id: str, name: str) -> None:
        if not name.strip():
            raise UserError("A project's name cannot be blank.")
        self.open(project_id).change_settings(name=name.strip())

    def delete(self, project_id: str) -> None:
        folder = self._project(project_id).folder
        WORKER.cancel_all(folder)
        # Renamed first, so that a deletion that is cut short leaves no half of a project in the list.
        shutil.rmtree(folder.rename(folder.with_name(f".deleted-{uuid.uuid4().hex}")), ignore_errors=True)

    def start(self, project_id: str, task: str, **arguments: Any) -> Job:
        """Run one of the worker's tasks on a project, in place of any that is running under that name."""
        return WORKER.start(self.open(project_id).folder, task, arguments)

    def job(self, project_id: str, task: str) -> Job | None:
        return WORKER.job(self._project(project_id).folder, task)
