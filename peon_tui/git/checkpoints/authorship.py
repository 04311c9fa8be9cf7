"""Tells which of the changes during a turn were the thread's own.

A change is its own if the agent's recorded edits account for all of it. In the thread's own
worktree, so is a change made while one of its commands ran, unless another thread could have made
it or the agent was waiting for the user. Anything else is in doubt. Where the agent's edits come
apart from the rest of a file's change, only the rest is.
"""

import asyncio
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from peon_tui.domain.diff import SYMLINK, Change, FileVersion
from peon_tui.git.checkpoints.history import UNNAMED, Doubt, FileHistoryStep
from peon_tui.git.checkpoints.objects import ObjectStore
from peon_tui.git.checkpoints.patches import replayed, same_text, taken_back

_LAG_SECONDS = 1.0  # a command can start before peon hears of it
CLOCK_TICK_SECONDS = 0.02  # a file's time can be this far behind the clock
_FILES_AT_ONCE = 50  # bounds the contents held in memory


class AgentEdit(NamedTuple):
    path: str  # absolute
    patch: str | None  # None if the agent did not say what it changed
    until: float


class AgentCommand(NamedTuple):
    text: str
    at: float
    until: float

    def ran_at(self, moment: float) -> bool:
        return self.at - _LAG_SECONDS <= moment <= self.until


@dataclass(frozen=True)
class AgentActions:
    """The edits and commands by which agents can have changed files, in order."""

    edits: Sequence[AgentEdit] = ()
    commands: Sequence[AgentCommand] = ()


@dataclass(frozen=True)
class TurnRecord:
    """The actions that the log records for the time in which a turn ran."""

    own: AgentActions = AgentActions()
    neighbours: AgentActions = AgentActions()  # of the other threads in the same checkout
    in_own_worktree: bool = False
    cut_short: bool = False  # peon ended, and the closing checkpoint is taken at its next start
    waits: Sequence[tuple[float, float]] = ()  # from each request to the user until its answer


async def attributed(
    objects: ObjectStore, step: FileHistoryStep, record: TurnRecord
) -> FileHistoryStep:
    """Add to a turn that has just ended the files that its agent edited, and those in doubt."""
    evidence = await asyncio.to_thread(_Evidence, step, record)
    doubts = {}
    for start in range(0, len(step.changes), _FILES_AT_ONCE):
        batch = step.changes[start : start + _FILES_AT_ONCE]
        blobs = {e.blob for c in batch if evidence.patches(c) for e in (c.old, c.new) if e}
        contents = await objects.read(blobs) if blobs else {}
        for change in await asyncio.to_thread(evidence.unexplained, batch, contents):
            rest = None
            if patches := evidence.patches(change):
                rest = await _without_edits(objects, change, patches, contents)
            if rest is None or rest != change.old:
                doubts[change.path] = Doubt(evidence.reason(change, apart=bool(rest)), rest)
    return replace(step, edited=tuple(sorted(evidence.edits)), doubts=doubts)


class _Evidence:
    def __init__(self, step: FileHistoryStep, record: TurnRecord) -> None:
        self._root, self._record = step.folder, record
        self.edits = _by_name(step.folder, record.own.edits)
        self._theirs = _by_name(step.folder, record.neighbours.edits).keys()

    def patches(self, change: Change) -> list[str]:
        return [edit.patch for edit in self._edits_of(change) if edit.patch]

    def unexplained(self, changes: Sequence[Change], contents: Mapping[str, bytes]) -> list[Change]:
        return [c for c in changes if not (self._by_edits(c, contents) or self._by_command(c))]

    def reason(self, change: Change, *, apart: bool) -> str:
        who = UNNAMED if self._theirs.isdisjoint(change.paths) else "by another thread"
        if not self._edits_of(change):
            return who
        return f"the rest, {who}" if apart else f"also {who}"

    def _edits_of(self, change: Change) -> list[AgentEdit]:
        paths = dict.fromkeys([change.old_path, change.path])
        return [edit for path in paths for edit in self.edits.get(path, ())]

    def _by_edits(self, change: Change, contents: Mapping[str, bytes]) -> bool:
        if not (edits := self._edits_of(change)):
            return False
        if patches := self.patches(change):
            old, new = (contents[e.blob] if e else b"" for e in (change.old, change.new))
            if (expected := replayed(patches, old, new)) is not None and same_text(expected, new):
                return True
        if len(patches) == len(edits) or not self._theirs.isdisjoint(change.paths):
            return False
        # With no patch to compare, the only sign of someone else is a write after the last edit.
        return (self._written_at(change) or 0) <= max(edit.until for edit in edits)

    def _by_command(self, change: Change) -> bool:
        record = self._record
        if not (record.in_own_worktree and self._theirs.isdisjoint(change.paths)):
            return False
        commands, theirs = record.own.commands, record.neighbours.commands
        name = os.path.basename(change.old_path)
        if (written := self._written_at(change)) is None:  # a deletion leaves no time of its own
            if self._was_waiting(self._folder_changed_at(change)):
                return any(name in command.text for command in commands)
            if theirs or record.cut_short:
                return any(name in command.text for command in commands)
            return bool(commands)
        if self._was_waiting(written) or any(command.ran_at(written) for command in theirs):
            return False
        if any(command.ran_at(written) for command in commands):
            return True
        # An edit that came later has hidden when a command wrote the file.
        edited_last = any(written <= edit.until for edit in self._edits_of(change))
        return edited_last and any(name in command.text for command in commands)

    def _was_waiting(self, moment: float) -> bool:
        return any(start < moment < end - CLOCK_TICK_SECONDS for start, end in self._record.waits)

    def _folder_changed_at(self, change: Change) -> float:
        for folder in (self._root / change.path).parents:
            with suppress(OSError):
                return folder.lstat().st_ctime
        return 0

    def _written_at(self, change: Change) -> float | None:
        with suppress(OSError):
            return os.lstat(self._root / change.path).st_ctime if change.new else None
        return None


async def _without_edits(
    objects: ObjectStore, change: Change, patches: Sequence[str], contents: Mapping[str, bytes]
) -> FileVersion | None:
    """The file's new version less the agent's edits, if there is one clear answer."""
    old, new = change.old, change.new
    if not (old and new) or change.kind == "renamed" or SYMLINK in (old.mode, new.mode):
        return None
    before, after = contents[old.blob], contents[new.blob]
    blob = None
    if (edited := await asyncio.to_thread(replayed, patches, before, after)) is not None:
        blob = await objects.merge(await objects.write_blob(edited), new.blob, old.blob)
    # If someone else came first, the patches fit only the end result.
    elif (rest := await asyncio.to_thread(taken_back, patches, before, after)) is not None:
        blob = await objects.write_blob(rest)
    return replace(new, blob=blob) if blob and blob != new.blob else None


def _by_name(root: Path, edits: Sequence[AgentEdit]) -> dict[str, list[AgentEdit]]:
    """Group edits by git's name for the file. An edit through a link changes the file behind it."""
    named = defaultdict(list)
    for edit in edits:
        file = Path(os.path.realpath(edit.path))
        named[str(file.relative_to(root) if file.is_relative_to(root) else file)].append(edit)
    return dict(named)
