"""The edit log: entries that are only ever appended, and the state that they add up to.

An edit is a JSON merge patch (RFC 7386) on the `State`, so it holds its result and replaying computes nothing.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec

from topicexplorer.curation.state import State
from topicexplorer.store import pack, unpack

Patch = dict[str, Any]
_STRUCTURE = {"batches", "segments", "steps"}


@dataclass(frozen=True)
class Entry:
    """A "fixed" entry cannot be undone: a project's first rows and first fit, and what a stream delivers."""

    kind: Literal["edit", "fixed", "undo", "redo"]
    summary: str
    time: str
    patch: Patch = field(default_factory=dict)


def difference(before: State, after: State) -> Patch:
    def compare(old: Patch, new: Patch) -> Patch:
        patch: Patch = dict.fromkeys(old.keys() - new.keys())
        for name, value in new.items():
            if value != old.get(name):
                nested = isinstance(value, dict) and isinstance(old.get(name), dict)
                patch[name] = compare(old[name], value) if nested else value
        return patch

    return compare(*(unpack(pack(state), dict) for state in (before, after)))


def _apply(target: Patch, patch: Patch) -> Patch:
    for name, value in patch.items():
        if value is None:
            target.pop(name, None)
        else:
            target[name] = _apply(target.get(name, {}), value) if isinstance(value, dict) else value
    return target


class History:
    """The entries so far, which of them can be undone or redone, and the resulting state."""

    def __init__(self, entries: list[Entry]) -> None:
        self.entries = entries
        self.undoable: list[int] = []
        self.redoable: list[int] = []
        self.undone: set[int] = set()
        for position, entry in enumerate(entries):
            self._follow(position, entry)
        plain: Patch = {}
        for position, entry in enumerate(entries):
            if position not in self.undone:
                _apply(plain, entry.patch)
        # Ids that an undone edit handed out stay used.
        plain["last_id"] = max((entry.patch.get("last_id", 0) for entry in entries), default=0)
        self._plain = plain
        self.state = self.draft()

    def draft(self) -> State:
        """A copy of the state, to change."""
        return msgspec.convert(self._plain, State, str_keys=True)

    def _follow(self, position: int, entry: Entry) -> None:
        if entry.kind == "undo":
            self.redoable.append(self.undoable.pop())
            self.undone.add(self.redoable[-1])
        elif entry.kind == "redo":
            self.undoable.append(self.redoable.pop())
            self.undone.remove(self.undoable[-1])
        elif entry.kind == "edit":
            self.undoable.append(position)
            self.redoable.clear()
        else:
            # A fixed entry builds on the rows and the fit before it, so those are settled too.
            built_on = [n for n, earlier in enumerate(self.undoable) if _STRUCTURE & self.entries[earlier].patch.keys()]
            del self.undoable[: max(built_on, default=-1) + 1]
            self.redoable.clear()

    def next_up(self, kind: Literal["undo", "redo"]) -> Entry | None:
        """The edit that undo or redo would act on."""
        stack = self.undoable if kind == "undo" else self.redoable
        return self.entries[stack[-1]] if stack else None
