"""The history of a thread's files: its turns, and each undo and redo.

A step is two commits in the private git directory, `refs/threads/THREAD/STEP/before` and
`.../after`. Each holds a checkpoint's tree, and as its message the rest of the step so far. The
log therefore stores no ids, and deleting the refs deletes the history.
"""

import asyncio
import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from peon_tui.domain.diff import Change, Delta, FileVersion, delta_of
from peon_tui.git.checkpoints.objects import ObjectStore, is_empty_tree
from peon_tui.git.checkpoints.snapshots import Checkpoint
from peon_tui.git.command import Git
from peon_tui.git.errors import FolderError

THREAD_REFS = "refs/threads"
SHOWN_REFS = "refs/shown"
_START_REFS = "refs/starts"
UNNAMED = "by a command or a person"


class NoCheckpoint(FolderError):
    def __init__(self, turn: int, advice: str = "") -> None:
        super().__init__(
            f"Turn {turn} has no checkpoint: none was taken, peon 0.1.0 left it empty, or it was "
            f"dropped for space.{advice}"
        )


@dataclass(frozen=True)
class Doubt:
    """Says that a file's change in a turn may not be the thread's own, or not all of it."""

    reason: str
    rest: FileVersion | None = None  # the file without the agent's edits, if they come apart


@dataclass(frozen=True)
class FileHistoryStep:
    kind: Literal["turn", "undo", "redo"]
    number: int  # a turn's number; the others are counted apart from turns
    folder: Path
    before: Checkpoint
    after: Checkpoint | None = None  # None while a turn runs
    changes: Sequence[Change] = ()
    edited: Sequence[str] = ()  # named by the agent's edits; absolute if outside the folder
    reverses: Mapping[str, Sequence[str]] = field(default_factory=dict)  # paths, by step name
    follows: int | None = None  # the latest turn before an undo or a redo
    doubts: Mapping[str, Doubt] | None = None  # by path; None if nobody looked

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.number}"

    @property
    def delta(self) -> Delta:
        return delta_of(self.changes)

    def doubt_about(self, change: Change) -> Doubt | None:
        """Return the doubt about a change, or None if the change is the thread's own."""
        if self.doubts is not None:
            return self.doubts.get(change.path)
        return Doubt(UNNAMED) if change.paths.isdisjoint(self.edited) else None


def reversed_paths(steps: Sequence[FileHistoryStep]) -> Mapping[str, set[str]]:
    """By step name, the paths that a later step has reversed, unless that was reversed in turn."""
    paths: dict[str, set[str]] = defaultdict(set)
    for step in reversed(steps):
        if not paths[step.name]:
            for name, own in step.reverses.items():
                paths[name].update(own)
    return paths


@dataclass(frozen=True)
class FileHistory:
    objects: ObjectStore
    thread_id: str

    @property
    def _refs(self) -> str:
        return f"{THREAD_REFS}/{self.thread_id}"

    async def record(self, step: FileHistoryStep) -> None:
        """Record a turn as it begins and again when it has ended, and any other step once.

        Safe to repeat.
        """
        sides = {"after" if step.after else "before": step}
        if step.after and step.kind != "turn":
            sides = {"before": replace(step, after=None, changes=(), reverses={}), **sides}
        commits = await asyncio.gather(*map(self._commit, sides.values()))
        refs = (f"{self._refs}/{step.name}/{side}" for side in sides)
        await update_refs(self.objects, dict(zip(refs, commits, strict=True)))

    async def _commit(self, step: FileHistoryStep) -> str:
        git = self.objects.git
        parents = []
        if rests := {path: d.rest for path, d in (step.doubts or {}).items() if d.rest}:
            # No checkpoint holds these versions, so a parent commit keeps them from git's gc.
            tree = await self.objects.write_tree(rests)
            parents = ["-p", await git.text("commit-tree", "-m", "rest", tree)]
        message = await asyncio.to_thread(_encode, step)
        tree = (step.after or step.before).tree
        return await git.text("commit-tree", *parents, tree, stdin=message)

    async def note_shown(self, tree: str) -> None:
        """Count a tree that no step holds as the thread's, so that it is erased with the thread."""
        await update_refs(self.objects, {f"{SHOWN_REFS}/{self.thread_id}/{tree}": tree})

    async def pin_start(self, tree: str) -> None:
        """Keep the files that a racer starts with for as long as the thread exists."""
        await update_refs(self.objects, {f"{_START_REFS}/{self.thread_id}/files": tree})

    async def steps(self) -> list[FileHistoryStep]:
        """List the steps, oldest first, without turns that peon 0.1.0 wrongly recorded as empty."""
        return await self._read(self._refs)

    async def turn(self, number: int) -> FileHistoryStep | None:
        return next(iter(await self._read(f"{self._refs}/turn-{number}")), None)

    async def _read(self, prefix: str) -> list[FileHistoryStep]:
        # In this order a step's "after" follows its "before", and supersedes it.
        output = await self.objects.git.run(
            "for-each-ref", "--sort=-refname", "--format=%(contents:subject)", prefix
        )

        def decode() -> list[FileHistoryStep]:
            return _in_order({s.name: s for s in map(_decode, output.splitlines())}.values())

        return [step for step in await asyncio.to_thread(decode) if await self._is_reliable(step)]

    async def _is_reliable(self, step: FileHistoryStep) -> bool:
        """Whether the folder really had no files, wherever an unproven checkpoint says so."""
        before, after = (
            side and not side.proven and is_empty_tree(side.tree)
            for side in (step.before, step.after)
        )
        if step.kind != "turn" or not (before or after):
            return True
        if self.objects.damage_marker.exists() and (after or not step.after):
            return False
        if not (before and step.before.head):
            return True
        # An older git deletes the sign of damage after two weeks, so the commit is asked too.
        if not (repository := self.objects.repository).is_dir():
            return False
        git = Git.inert(repository).with_env(GIT_DIR=repository)
        tree = await git.lookup("rev-parse", "--verify", "--quiet", f"{step.before.head}^{{tree}}")
        return tree is not None and is_empty_tree(tree)

    async def copy_from(self, other: ObjectStore) -> None:
        """Take the steps that the thread has in another private directory."""
        refs = [f"+{own}/*:{own}/*" for own in (self._refs, f"{_START_REFS}/{self.thread_id}")]
        quietly = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc")
        other.repair()
        if other.damage_marker.exists():
            self.objects.damage_marker.touch()
        await self.objects.run_locking("fetch", *quietly, other.directory, *refs)

    async def refs(self) -> list[str]:
        prefixes = [f"{kind}/{self.thread_id}" for kind in (THREAD_REFS, SHOWN_REFS, _START_REFS)]
        return (
            await self.objects.git.text("for-each-ref", "--format=%(refname)", *prefixes)
        ).split()


def _in_order(steps: Collection[FileHistoryStep]) -> list[FileHistoryStep]:
    """Sort steps by number, since the clock can step back. Only 0.1.0's undos go by time."""
    turns = [step for step in steps if step.kind == "turn"]

    def place(step: FileHistoryStep) -> tuple[int, int]:
        if step.kind == "turn":
            return step.number, 0
        if step.follows is not None:
            return step.follows, step.number
        earlier = (t for t in turns if t.before.taken_at <= step.before.taken_at)
        return max((t.number for t in earlier if not t.before.proven), default=0), step.number

    return sorted(steps, key=place)


async def update_refs(objects: ObjectStore, targets: Mapping[str, str]) -> None:
    commands = "".join(f"update {ref} {target}\n" for ref, target in targets.items())
    await objects.run_locking("update-ref", "--stdin", stdin=commands.encode())


async def delete_refs(objects: ObjectStore, refs: Iterable[str]) -> None:
    commands = "".join(f"delete {ref}\n" for ref in refs)
    await objects.run_locking("update-ref", "--stdin", stdin=commands.encode())


def _encode(step: FileHistoryStep) -> bytes:
    def plain(value: object) -> object:
        if isinstance(value, Path):
            return str(value)
        if isinstance(value, FileVersion):
            return value.mode, value.blob, value.permissions, value.folders
        return sorted(value) if isinstance(value, frozenset) else vars(value)

    return json.dumps(step, default=plain).encode()


def _decode(message: bytes) -> FileHistoryStep:
    def checkpoint(fields: dict[str, Any]) -> Checkpoint:
        fields.update({key: frozenset(fields[key]) for key in ("ignored", "skipped")})
        return Checkpoint(**fields)

    def change(fields: dict[str, Any]) -> Change:
        fields.update({key: FileVersion(*fields[key]) for key in ("old", "new") if fields[key]})
        return Change(**fields)

    def doubt(fields: dict[str, Any]) -> Doubt:
        return Doubt(fields["reason"], fields["rest"] and FileVersion(*fields["rest"]))

    step = json.loads(message)
    doubts = step.get("doubts")
    return FileHistoryStep(
        kind=step["kind"],
        number=step["number"],
        folder=Path(step["folder"]),
        before=checkpoint(step["before"]),
        after=checkpoint(step["after"]) if step["after"] else None,
        changes=[change(fields) for fields in step["changes"]],
        edited=tuple(step["edited"]),
        reverses=step["reverses"],
        follows=step.get("follows"),
        doubts=doubts and {path: doubt(fields) for path, fields in doubts.items()},
    )
