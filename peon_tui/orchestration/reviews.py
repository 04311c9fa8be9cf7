"""Builds a thread's review, and keeps the thread's line counts equal to it."""

# Only worktrees need these, so Python 3.15 and later load them at their first use.
__lazy_modules__ = [
    "peon_tui.git.landing.conflicts",
    "peon_tui.git.landing.landing_tree",
    "peon_tui.git.landing.merging",
    "peon_tui.orchestration.racer_files",
]

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import SetLineCounts
from peon_tui.domain.diff import Change, Delta, Diff, FileVersion, combined, delta_of, parse_diff
from peon_tui.domain.review import Review, ReviewScope, doubt_text
from peon_tui.domain.safe_text import pluralise
from peon_tui.domain.state import Thread, Worktree
from peon_tui.git.checkpoints.history import FileHistoryStep, NoCheckpoint
from peon_tui.git.checkpoints.manager import Checkpoints
from peon_tui.git.checkpoints.objects import ObjectStore
from peon_tui.git.command import join_names, split_names
from peon_tui.git.errors import FolderError
from peon_tui.git.landing.conflicts import unresolved
from peon_tui.git.landing.landing_tree import (
    changes_between,
    compare,
    landing_tree,
    leaving_no_objects,
)
from peon_tui.git.landing.merging import base_of, is_ancestor
from peon_tui.git.repository import GITLINK, Checkout
from peon_tui.orchestration.checkouts import Checkouts, ProjectGone
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.racer_files import RacerFiles
from peon_tui.store.notes import Note
from peon_tui.store.store import Store

log = logging.getLogger(__name__)


class _NoHistory(PeonError):
    """A thread has changed files, but none of its checkpoints are left."""


@dataclass(frozen=True)
class _Merge:
    """The move of a base branch by which a thread's work landed, after its turn `turn`."""

    base: str
    old: str
    new: str
    turn: int


_MERGE = Note("latest merge", _Merge)


@dataclass(frozen=True)
class _Checkpointed:
    """A review's two sides, in peon's private git directory."""

    review: Review
    objects: ObjectStore
    delta: Delta

    async def diff(self) -> Diff:
        return await self.objects.diff(self.delta) if self.delta else Diff()

    async def patch(self) -> bytes:
        return await self.objects.patch(*await self.objects.trees(self.delta))

    async def diff_and_patch(self) -> tuple[Diff, bytes]:
        trees = await self.objects.trees(self.delta)
        return await asyncio.gather(
            self.objects.diff(self.delta, trees), self.objects.patch(*trees)
        )

    async def as_in_files(self, change: Change) -> Change:
        return change


@dataclass(frozen=True)
class _Committed:
    """A review's two sides, as trees of the user's repository."""

    review: Review
    objects: ObjectStore
    checkout: Checkout
    old: str
    new: str

    async def diff(self) -> Diff:
        changes, patch = await asyncio.gather(
            changes_between(self.checkout, self.old, self.new),
            compare(self.checkout, self.old, self.new, "--patch"),
        )
        files = list((await asyncio.to_thread(parse_diff, changes, patch)).files)
        encrypted = await self._encrypted([change.path for change in changes if change.binary])
        for index, change in enumerate(changes):
            if change.path in encrypted:
                plain = await self.objects.diff(delta_of([await self.as_in_files(change)]))
                files[index] = plain.files[0] if len(plain.files) == 1 else files[index]
        return Diff(files)

    async def patch(self) -> bytes:
        return await compare(self.checkout, self.old, self.new, "--patch", "--binary")

    async def diff_and_patch(self) -> tuple[Diff, bytes]:
        return await asyncio.gather(self.diff(), self.patch())

    async def as_in_files(self, change: Change) -> Change:
        """Store a change's sides as git would check them out, with filters and line endings."""

        async def stored(side: FileVersion | None, path: str) -> FileVersion | None:
            if side is None:
                return None
            if side.mode == GITLINK:
                raise PeonError(f"{path} is a submodule. Move it to another commit with git.")
            content = await self.checkout.git.run(
                "cat-file", "--filters", f"--path={path}", side.blob
            )
            return FileVersion(side.mode, await self.objects.write_blob(content))

        old, new = await stored(change.old, change.old_path), await stored(change.new, change.path)
        return replace(change, old=old, new=new)

    async def _encrypted(self, paths: Sequence[str]) -> set[str]:
        if not paths:
            return set()
        asked = ("check-attr", "-z", "--stdin", "filter")
        fields = split_names(await self.checkout.git.run(*asked, stdin=join_names(paths)))
        filters = zip(fields[::3], fields[2::3], strict=True)
        return {path for path, name in filters if name.startswith("git-crypt")}


class Reviews:
    def __init__(
        self,
        engine: OrchestrationEngine,
        store: Store,
        checkpoints: Checkpoints,
        checkouts: Checkouts,
    ) -> None:
        self._engine, self._store = engine, store
        self._checkpoints, self._checkouts = checkpoints, checkouts

    async def review(self, thread: Thread, scope: ReviewScope = None) -> Review:
        """Build a review. The thread's counts follow its usual one."""
        async with self._sides(thread, scope) as sides:
            diff = await sides.diff()
        await self._set_counts(thread, scope, diff)
        return replace(sides.review, diff=diff)

    async def review_with_patch(self, thread: Thread, scope: ReviewScope) -> tuple[Review, bytes]:
        async with self._sides(thread, scope) as sides:
            diff, patch = await sides.diff_and_patch()
        await self._set_counts(thread, scope, diff)
        return replace(sides.review, diff=diff), patch

    async def patch(self, thread: Thread, scope: ReviewScope = None) -> bytes:
        async with self._sides(thread, scope) as sides:
            return await sides.patch()

    async def reversible(self, thread: Thread, shown: Change) -> Change | None:
        """Find a change in the thread's whole diffs, and give it as it is in the files."""
        scopes: list[ReviewScope] = [None, "turns"] if thread.worktree else [None]
        for scope in scopes:
            async with self._sides(thread, scope) as sides:
                for file in (await sides.diff()).files:
                    if delta_of([file.change]) == delta_of([shown]):
                        return await sides.as_in_files(file.change)
        return None

    async def recount(self, thread_id: str, *, insist: bool = False) -> None:
        """Make the thread's counts those of its review. If it has none, they stay.

        So they do when git or the disk fails, unless `insist` has that raised.
        """
        try:
            if thread := await self._engine.thread(thread_id):
                await self.review(thread)
        except (NoCheckpoint, ProjectGone, _NoHistory):
            pass
        except PeonError as error:
            if insist:
                raise
            log.debug("A thread's lines could not be counted: %s", type(error).__name__)

    async def note_merge(self, thread: Thread, base: str, old: str, new: str) -> None:
        """Keep what a merge landed as the thread's review, until it changes more files."""
        await _MERGE.write(self._store, thread.id, _Merge(base, old, new, thread.turns))

    async def without_checkpoints(
        self, thread: Thread, steps: Sequence[FileHistoryStep]
    ) -> list[int]:
        """List the finished turns that may have changed files, of which nothing can be said."""
        whole = {step.number for step in steps if step.kind == "turn" and step.after}
        return [
            turn.number
            for turn in await self._store.turns(thread.id)
            if turn.changes or (turn.session and not turn.copied)
            if turn.number not in whole and turn.number not in thread.unsettled
        ]

    async def _set_counts(self, thread: Thread, scope: ReviewScope, diff: Diff) -> None:
        usual = scope is None or (scope == "landing" and not thread.race)
        if usual and (diff.added, diff.removed) != (thread.added, thread.removed):
            await self._engine.dispatch(
                SetLineCounts(thread_id=thread.id, added=diff.added, removed=diff.removed)
            )

    @contextlib.asynccontextmanager
    async def _sides(
        self, thread: Thread, scope: ReviewScope
    ) -> AsyncIterator[_Checkpointed | _Committed]:
        worktree = thread.worktree
        if not (worktree and (scope == "landing" or (scope is None and not thread.race))):
            if scope == "landing":
                raise PeonError("This thread has no worktree, and so nothing to land.")
            yield (scope is None and await self._landed(thread)) or await self._turns(thread, scope)
            return
        async with contextlib.AsyncExitStack() as stack:
            sides: _Checkpointed | _Committed
            try:
                sides = await self._landing(thread, worktree, stack)
            except FolderError as error:
                if scope or isinstance(error, ProjectGone):
                    raise
                sides = await self._turns(thread, "turns")
                note = f"This is what the turns did, as nothing can land now. {error}"
                sides = replace(sides, review=replace(sides.review, note=note))
            yield sides

    async def _landing(
        self, thread: Thread, worktree: Worktree, stack: contextlib.AsyncExitStack
    ) -> _Committed:
        project = await self._checkouts.repository(thread, worktree)
        if not Path(worktree.path).is_dir():
            raise FolderError(f"The worktree {worktree.path} no longer exists.")
        objects = await self._checkpoints.objects(project.root)
        own = await self._checkpoints.checkout(Path(worktree.path))
        checkout = await stack.enter_async_context(leaving_no_objects(own, objects.scratch))
        base, tip = await base_of(project, worktree)
        landing = await landing_tree(checkout, tip)
        old, new, note = tip, landing.tree, ""
        warnings = dict.fromkeys(await unresolved(checkout), "It still has conflict markers.")
        if landing.conflicts:
            old, new = landing.fork_point, landing.work
            warnings |= dict.fromkeys(landing.conflicts, f"It conflicts with {base}.")
            note = f"This conflicts with {base}, so it is shown against where it left {base}."
        elif fetched := await _fetched_part(checkout, worktree, tip, landing.work):
            count = pluralise(len(await checkout.commits(f"{tip}..{fetched}")), "commit")
            note = (
                f"This includes {count} from {worktree.upstream} that your {base} lacks, and that "
                f"a merge brings too. Pull {base} to see only this thread's work."
            )
        return _Committed(
            Review(Diff(), "landing", base, warnings, note), objects, checkout, old, new
        )

    async def _landed(self, thread: Thread) -> _Committed | None:
        if thread.worktree or not (merge := await _MERGE.read(self._store, thread.id)):
            return None
        later = (turn for turn in await self._store.turns(thread.id) if turn.number > merge.turn)
        if thread.turn or any(turn.changes for turn in later) or not Path(thread.cwd).is_dir():
            return None
        checkout = await self._checkpoints.checkout(Path(thread.cwd))
        if (tip := await checkout.tip_of(merge.base)) != merge.new:
            exists = await checkout.commit_of(merge.new)
            if not (tip and exists and await is_ancestor(checkout, merge.new, tip)):
                return None
        objects = await self._checkpoints.objects(checkout.root)
        review = Review(Diff(), "landed", merge.base)
        return _Committed(review, objects, checkout, merge.old, merge.new)

    async def _turns(self, thread: Thread, scope: ReviewScope) -> _Checkpointed:
        history = await self._checkouts.history(thread)
        steps, objects = await history.steps(), history.objects
        if isinstance(scope, int):
            steps = [step_of(thread, steps, scope)]
        elif not steps and (thread.added or thread.removed) and await self._changed_files(thread):
            raise _NoHistory(
                "This thread changed files, but has no checkpoints in this repository: they were "
                "taken in another, left empty by peon 0.1.0, or dropped for space."
            )
        review = Review(Diff(), "turn" if isinstance(scope, int) else "turns")
        if scope is None and thread.race and thread.worktree:
            racers = RacerFiles(self._store, self._checkpoints, self._checkouts)
            review, delta = replace(review, kind="racer"), (await racers.survey(thread)).work
        else:
            if steps and thread.busy and steps[-1].kind == "turn" and not steps[-1].after:
                steps[-1] = replace(await self._checkpoints.so_far(history, steps[-1]), doubts={})
            deltas = [step.delta for step in steps]
            delta = combined(deltas) if thread.worktree else await objects.combined_apart(deltas)
            review = replace(review, warnings=_doubts(steps, delta))
        whole = not isinstance(scope, int)
        if whole and not delta and (gaps := await self.without_checkpoints(thread, steps)):
            raise NoCheckpoint(gaps[-1])
        return _Checkpointed(review, objects, delta)

    async def _changed_files(self, thread: Thread) -> bool:
        return any(turn.changes for turn in await self._store.turns(thread.id))


def step_of(thread: Thread, steps: Sequence[FileHistoryStep], turn: int) -> FileHistoryStep:
    """Find a turn among a thread's steps, or say why it is not there."""
    if not 1 <= turn <= thread.turns:
        raise PeonError(f"There is no turn {turn}: this thread's latest is {thread.turns}.")
    for step in steps:
        if (step.kind, step.number) == ("turn", turn) and (step.after or thread.busy):
            return step
    raise NoCheckpoint(turn)


def _doubts(steps: Sequence[FileHistoryStep], delta: Delta) -> dict[str, str]:
    return {
        change.path: doubt_text(doubt.reason)
        for step in steps
        if step.kind == "turn"
        for change in step.changes
        if change.path in delta and (doubt := step.doubt_about(change))
    }


async def _fetched_part(checkout: Checkout, worktree: Worktree, tip: str, work: str) -> str | None:
    """Find the latest commit that the work took from the remote, if the local base lacks it."""
    if not (worktree.upstream and await checkout.commit_of(f"refs/remotes/{worktree.upstream}")):
        return None
    shared = await checkout.git.lookup("merge-base", f"refs/remotes/{worktree.upstream}", work)
    return shared if shared and not await is_ancestor(checkout, shared, tip) else None
