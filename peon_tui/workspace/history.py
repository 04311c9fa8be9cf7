"""What has been done to a thread's files: its turns, and each undo and redo.

A step is two commits in the private git directory, `refs/threads/THREAD/STEP/before` and
`.../after`. Each holds a checkpoint's tree, and as its message the rest of the step so far. The
log therefore stores no ids, and deleting the refs deletes the history.
"""

import asyncio
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from peon_tui.workspace.diff import Change, Delta, Entry, delta_of
from peon_tui.workspace.objects import Objects
from peon_tui.workspace.snapshots import Checkpoint

THREAD_REFS = "refs/threads"


@dataclass(frozen=True)
class Step:
    kind: Literal["turn", "undo", "redo"]
    number: int  # a turn's number; for the others, the time in nanoseconds
    folder: Path
    before: Checkpoint
    after: Checkpoint | None = None  # None while a turn runs
    changes: Sequence[Change] = ()
    edited: Sequence[str] = ()  # named by the agent's edits; absolute if outside the folder
    reverses: Mapping[str, Sequence[str]] = field(default_factory=dict)  # paths, by step name

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.number}"

    @property
    def delta(self) -> Delta:
        return delta_of(self.changes)


def reversed_paths(steps: Sequence[Step]) -> Mapping[str, set[str]]:
    """By step name, the paths that a later step has reversed, unless that was reversed in turn."""
    paths: dict[str, set[str]] = defaultdict(set)
    for step in reversed(steps):
        if not paths[step.name]:
            for name, own in step.reverses.items():
                paths[name].update(own)
    return paths


@dataclass(frozen=True)
class History:
    objects: Objects
    thread_id: str

    @property
    def _refs(self) -> str:
        return f"{THREAD_REFS}/{self.thread_id}"

    async def record(self, step: Step) -> None:
        """Record a step as it begins, and again when it has ended."""
        git = self.objects.git
        side = "after" if step.after else "before"
        message = await asyncio.to_thread(_encode, step)
        commit = await git.text("commit-tree", (step.after or step.before).tree, stdin=message)
        await git.run("update-ref", f"{self._refs}/{step.name}/{side}", commit)

    async def steps(self) -> list[Step]:
        """Oldest first."""
        return await self._read(self._refs)

    async def turn(self, number: int) -> Step | None:
        return next(iter(await self._read(f"{self._refs}/turn-{number}")), None)

    async def _read(self, prefix: str) -> list[Step]:
        # In this order a step's "after" follows its "before", and supersedes it.
        output = await self.objects.git.run(
            "for-each-ref", "--sort=-refname", "--format=%(contents:subject)", prefix
        )

        def decode() -> list[Step]:
            steps = {step.name: step for step in map(_decode, output.splitlines())}
            return sorted(steps.values(), key=lambda step: step.before.taken_at)

        return await asyncio.to_thread(decode)

    async def copy_from(self, other: Objects) -> None:
        """Take the steps that the thread has in another private directory."""
        refs = f"+{self._refs}/*:{self._refs}/*"
        quietly = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc")
        await self.objects.git.run("fetch", *quietly, other.directory, refs)

    async def forget(self) -> None:
        refs = await self.objects.git.text("for-each-ref", "--format=%(refname)", self._refs)
        await delete_refs(self.objects, refs.split())


async def delete_refs(objects: Objects, refs: Iterable[str]) -> None:
    orders = "".join(f"delete {ref}\n" for ref in refs)
    await objects.git.run("update-ref", "--stdin", stdin=orders.encode())


def _encode(step: Step) -> bytes:
    def plain(value: object) -> object:
        if isinstance(value, Path):
            return str(value)
        return sorted(value) if isinstance(value, frozenset) else vars(value)

    return json.dumps(step, default=plain).encode()


def _decode(message: bytes) -> Step:
    def checkpoint(fields: dict[str, Any]) -> Checkpoint:
        fields.update({key: frozenset(fields[key]) for key in ("ignored", "skipped")})
        return Checkpoint(**fields)

    def change(fields: dict[str, Any]) -> Change:
        fields.update({key: Entry(*fields[key]) for key in ("old", "new") if fields[key]})
        return Change(**fields)

    step = json.loads(message)
    return Step(
        kind=step["kind"],
        number=step["number"],
        folder=Path(step["folder"]),
        before=checkpoint(step["before"]),
        after=checkpoint(step["after"]) if step["after"] else None,
        changes=[change(fields) for fields in step["changes"]],
        edited=tuple(step["edited"]),
        reverses=step["reverses"],
    )
