"""Shows and reverses what a thread did to files, from its checkpoints."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from peon_tui.api.changes import ChangesApi
from peon_tui.domain.basics import PeonError
from peon_tui.domain.diff import Change, Delta, Diff, Hunk, combined, delta_of
from peon_tui.domain.messages import UserText
from peon_tui.domain.previews import FILES_NAMED, ChosenFiles, UndoPreview
from peon_tui.domain.review import Review, ReviewScope
from peon_tui.domain.safe_text import some_of
from peon_tui.domain.state import Thread
from peon_tui.git import undo
from peon_tui.git.checkpoints.history import FileHistory, FileHistoryStep, NoCheckpoint
from peon_tui.git.errors import FolderError
from peon_tui.orchestration.reviews import Reviews, step_of
from peon_tui.services.dispatcher import Dispatcher
from peon_tui.store.notes import Note
from peon_tui.store.store import Store

if TYPE_CHECKING:
    from peon_tui.git.checkpoints.manager import Checkpoints
    from peon_tui.git.checkpoints.snapshots import Checkpoint
    from peon_tui.orchestration.checkouts import Checkouts
    from peon_tui.orchestration.file_operations.runner import FileOperations
    from peon_tui.services.reversals import Reversals

_PREVIEWS_KEPT = 16
_MARKS_KEPT = 10_000
_READ = Note("read changes", list[str])


class ChangeService(ChangesApi):
    def __init__(
        self,
        dispatcher: Dispatcher,
        store: Store,
        checkpoints: Checkpoints,
        checkouts: Checkouts,
        operations: FileOperations,
        reviews: Reviews,
    ) -> None:
        self._dispatcher, self._store, self._checkpoints = dispatcher, store, checkpoints
        self._checkouts, self._operations, self._reviews = checkouts, operations, reviews
        self._previews: dict[tuple[str, str], UndoPreview] = {}

    async def review(self, thread_id: str, scope: ReviewScope = None) -> Review:
        return await self._reviews.review(await self._dispatcher.thread(thread_id), scope)

    async def diff(self, thread_id: str, scope: ReviewScope = None) -> Diff:
        return (await self.review(thread_id, scope)).diff

    async def patch(self, thread_id: str, scope: ReviewScope = None) -> bytes:
        return await self._reviews.patch(await self._dispatcher.thread(thread_id), scope)

    async def review_with_patch(
        self, thread_id: str, scope: ReviewScope = None
    ) -> tuple[Review, bytes]:
        thread = await self._dispatcher.thread(thread_id)
        return await self._reviews.review_with_patch(thread, scope)

    async def recount(self, thread_id: str) -> None:
        await self._reviews.recount(thread_id)

    async def read_marks(self, thread_id: str) -> list[str]:
        await self._dispatcher.thread(thread_id)
        return await _READ.read(self._store, thread_id) or []

    async def mark_read(self, thread_id: str, marks: Sequence[str], read: bool = True) -> None:
        given = dict.fromkeys(marks)
        kept = [mark for mark in await self.read_marks(thread_id) if mark not in given]
        await _READ.write(self._store, thread_id, [*kept, *(given if read else ())][-_MARKS_KEPT:])

    async def root(self, thread_id: str) -> Path:
        thread = await self._dispatcher.thread(thread_id)
        return (await self._checkpoints.checkout(Path(thread.cwd))).root

    async def preview_undo(
        self, thread_id: str, turn: int | None = None, chosen: ChosenFiles = ()
    ) -> UndoPreview:
        await self._operations.finish_repeated("undo", thread_id, turn)
        thread, history = await self._at_rest(thread_id, "undo")
        steps = await history.steps()
        if turn is None:
            missing = await self.without_checkpoints(thread, steps)
            step = undo.turn_to_undo(steps, leftovers=chosen == "all", missing=missing)
        else:
            step = step_of(thread, steps, turn)
        preview = await undo.preview_undo(history, steps, [step], chosen)
        return self._keep(thread_id, replace(preview, earlier=undo.turn_before(steps, step)))

    async def preview_rewind(
        self, thread_id: str, turn: int, chosen: ChosenFiles = ()
    ) -> UndoPreview | None:
        await self._operations.finish_repeated("rewind", thread_id, turn)
        thread, history = await self._at_rest(thread_id, "rewind")
        steps = await history.steps()
        if missing := [n for n in await self.without_checkpoints(thread, steps) if n >= turn]:
            raise NoCheckpoint(missing[0])
        turns = [s for s in steps if s.kind == "turn" and s.number >= turn and s.changes]
        if len({step.folder for step in turns}) > 1:
            raise PeonError("Those turns ran in different folders. Undo them one at a time.")
        if not turns:
            return None
        return self._keep(thread_id, await undo.preview_undo(history, steps, turns, chosen))

    async def preview_redo(self, thread_id: str) -> UndoPreview:
        await self._operations.finish_repeated("redo", thread_id)
        _, history = await self._at_rest(thread_id, "redo")
        return self._keep(thread_id, await undo.preview_redo(history))

    async def diff_of(self, thread_id: str, preview: UndoPreview) -> Diff:
        objects = (await self._checkouts.history(await self._dispatcher.thread(thread_id))).objects
        return await objects.diff(self._kept(thread_id, preview).plan.delta)

    async def apply(self, thread_id: str, preview: UndoPreview) -> None:
        preview = self._kept(thread_id, preview)
        verb = "undid" if preview.kind == "undo" else "restored"
        turns = f" of turn {_numbers(preview.turns)}" if preview.turns else ""
        text = f"{verb} the changes{turns} to {some_of(preview.plan.delta, FILES_NAMED)}."
        await self._reversals.carry_out(
            preview.kind, thread_id, preview, text if preview.changes else ""
        )
        self._previews.pop((thread_id, preview.id), None)

    async def revert(self, thread_id: str, change: Change, hunk: Hunk | None = None) -> None:
        _, history = await self._at_rest(thread_id, "revert")
        change = await self._own_change(thread_id, history, change)
        preview = await undo.preview_revert(history, await self.root(thread_id), change, hunk)
        if not (preview.changes or preview.conflicts):
            raise PeonError(f"That change to {change.path} has been reverted already.")
        what = f"the change near line {hunk.new_start} of" if hunk else "the changes to"
        await self._reversals.carry_out(
            "revert", thread_id, preview, f"reverted {what} {change.path}."
        )

    async def rewind(
        self, thread_id: str, turn: int, files: UndoPreview | None = None
    ) -> UserText | None:
        return await self._reversals.rewind(thread_id, turn, files and self._kept(thread_id, files))

    async def files_after(self, thread_id: str, turn: int) -> Checkpoint:
        """Return the files as a turn left them, for a new worktree to start from."""
        thread = await self._dispatcher.thread(thread_id)
        step = step_of(thread, await (await self._checkouts.history(thread)).steps(), turn)
        return step.after or step.before

    async def present_files(self, folder: str) -> Checkpoint:
        """Take a checkpoint, uncommitted work included, for a new worktree to start from."""
        return await self._checkpoints.take(Path(folder))

    async def between(self, old_folder: str, new_folder: str) -> Diff:
        """Show how the present files of two checkouts of one repository differ."""
        delta = await self._checkpoints.since(
            await self.present_files(old_folder), Path(new_folder)
        )
        objects = await self._checkpoints.objects(Path(new_folder))
        return await objects.diff(delta)

    def _keep(self, thread_id: str, preview: UndoPreview) -> UndoPreview:
        self._previews[thread_id, preview.id] = preview
        if len(self._previews) > _PREVIEWS_KEPT:
            del self._previews[next(iter(self._previews))]
        return preview

    def _kept(self, thread_id: str, preview: UndoPreview) -> UndoPreview:
        """Return this service's own copy of a preview. Only the id is taken from the caller's."""
        if (kept := self._previews.get((thread_id, preview.id))) is None:
            raise PeonError("That preview has been used or has expired. Ask again to see it.")
        return kept

    async def _own_change(self, thread_id: str, history: FileHistory, shown: Change) -> Change:
        """Find a change in one of the thread's turns, or else in its whole diff."""
        for step in await history.steps():
            for change in step.changes:
                if delta_of([change]) == delta_of([shown]):
                    return change
        if found := await self._reviews.reversible(await self._dispatcher.thread(thread_id), shown):
            return found
        raise PeonError(f"That change to {shown.path} is no longer in this thread's diff.")

    async def without_checkpoints(
        self, thread: Thread, steps: Sequence[FileHistoryStep]
    ) -> list[int]:
        """List the finished turns that may have changed files, of which nothing can be said."""
        return await self._reviews.without_checkpoints(thread, steps)

    async def changed_after(self, thread_id: str, turn: int) -> Delta:
        """Return all that the thread changed or undid after that turn."""
        try:
            history = await self._checkouts.history(await self._dispatcher.thread(thread_id))
            steps = await history.steps()
        except FolderError:
            return {}
        seen = [i + 1 for i, s in enumerate(steps) if s.kind == "turn" and s.number <= turn]
        return combined(step.delta for step in steps[max(seen, default=0) :])

    async def _at_rest(self, thread_id: str, action: str) -> tuple[Thread, FileHistory]:
        """Refuse while a turn runs. The hold ends here, so `apply` checks the files again."""
        async with self._operations.hold_resting(thread_id, action) as (_, thread):
            return thread, await self._checkouts.history(thread)

    @cached_property
    def _reversals(self) -> Reversals:
        from peon_tui.services.reversals import Reversals  # showing a diff needs none of it

        return Reversals(
            self._dispatcher, self._store, self._checkouts, self._operations, self.changed_after
        )


def _numbers(turns: Sequence[int]) -> str:
    return str(turns[0]) if len(turns) == 1 else f"{turns[0]} to {turns[-1]}"
