"""Shows and reverses what a thread did to files, from its checkpoints."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from peon_tui.api.changes import ChangesApi
from peon_tui.domain.basics import PeonError, new_id
from peon_tui.domain.commands import RewindThread
from peon_tui.domain.diff import Change, Delta, Diff, Hunk, combined, delta_of
from peon_tui.domain.messages import UserText
from peon_tui.domain.previews import ChosenFiles, UndoPreview
from peon_tui.domain.review import Review, ReviewScope
from peon_tui.domain.rules.projector import sessions_after
from peon_tui.domain.safe_text import some_of
from peon_tui.domain.state import Setup, Thread
from peon_tui.git import undo
from peon_tui.git.checkpoints.history import FileHistory, FileHistoryStep, NoCheckpoint
from peon_tui.git.checkpoints.manager import Checkpoints
from peon_tui.git.checkpoints.snapshots import Checkpoint
from peon_tui.git.errors import FolderError
from peon_tui.orchestration.checkouts import Checkouts
from peon_tui.orchestration.file_operations.runner import FileOperations
from peon_tui.orchestration.file_operations.steps import OperationStep
from peon_tui.orchestration.file_operations.steps.files import RecordReversal, WriteFiles
from peon_tui.orchestration.file_operations.steps.own_work import Recount
from peon_tui.orchestration.file_operations.steps.threads import ArchiveCopy, Dispatch
from peon_tui.orchestration.notices import notice_for
from peon_tui.orchestration.reviews import Reviews, step_of
from peon_tui.services.dispatcher import Dispatcher
from peon_tui.store.notes import Note
from peon_tui.store.store import Store

_FILES_NAMED = 20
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
        text = f"{verb} the changes{turns} to {some_of(preview.plan.delta, _FILES_NAMED)}."
        await self._carry_out(preview.kind, thread_id, preview, text if preview.changes else "")
        self._previews.pop((thread_id, preview.id), None)

    async def revert(self, thread_id: str, change: Change, hunk: Hunk | None = None) -> None:
        _, history = await self._at_rest(thread_id, "revert")
        change = await self._own_change(thread_id, history, change)
        preview = await undo.preview_revert(history, await self.root(thread_id), change, hunk)
        if not (preview.changes or preview.conflicts):
            raise PeonError(f"That change to {change.path} has been reverted already.")
        what = f"the change near line {hunk.new_start} of" if hunk else "the changes to"
        await self._carry_out("revert", thread_id, preview, f"reverted {what} {change.path}.")

    async def rewind(
        self, thread_id: str, turn: int, files: UndoPreview | None = None
    ) -> UserText | None:
        store, operations, signed = self._store, self._operations, self._dispatcher.signed
        files = files and self._kept(thread_id, files)
        await operations.finish_repeated("rewind", thread_id, turn)
        async with operations.hold(thread_id, *([files.plan.folder] if files else [])) as hold:
            thread, summaries = (
                await self._dispatcher.thread(thread_id),
                await store.turns(thread_id),
            )
            first = next((each.first_index for each in summaries if each.number == turn), None)
            if first is None:
                raise PeonError(f"This thread has no finished turn {turn}.")
            if thread.busy:
                raise PeonError("This thread is working. Stop it or let it finish, then rewind it.")
            [opening] = await store.entries(thread_id, first, first + 1)
            kept = [summary for summary in summaries if summary.number < turn]
            command = RewindThread(thread_id=thread_id, size=first, sessions=sessions_after(kept))
            copy = ArchiveCopy(thread_id, new_id(), _setup_of_archive(thread))
            steps: list[OperationStep] = [
                copy,
                Dispatch([signed(command)], required=True),
                *(await self._reversal(thread, files) if files else ()),
                await self._rewind_notice(thread_id, kept[-1].number if kept else 0, files, copy),
            ]
            await operations.run(hold, "rewind", thread_id, steps, [turn])
        return opening.message if isinstance(opening.message, UserText) else None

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

    async def _carry_out(
        self, command: str, thread_id: str, preview: UndoPreview, deed: str
    ) -> None:
        """Reverse the files. The `deed`, which begins with a verb, is told to the thread."""
        holding = self._operations.hold_resting(thread_id, command, preview.plan.folder)
        async with holding as (hold, thread):
            told = notice_for(thread_id, f"The user {deed}", for_agent=True, shown=f"You {deed}")
            notice = self._dispatcher.signed(told)
            steps = [*await self._reversal(thread, preview), Dispatch([notice] if deed else [])]
            await self._operations.run(hold, command, thread_id, steps, preview.turns)

    async def _reversal(self, thread: Thread, preview: UndoPreview) -> list[OperationStep]:
        await self._checkouts.require_rest(preview.plan.folder, preview.kind)
        step = await undo.verified_step(await self._checkouts.history(thread), preview)
        return [
            RecordReversal(thread.id, step),
            WriteFiles(thread.id, preview.plan, keep=Path(thread.cwd).resolve()),
            Recount(thread.id),
        ]

    async def _rewind_notice(
        self, thread_id: str, last_kept: int, files: UndoPreview | None, copy: ArchiveCopy
    ) -> Dispatch:
        told, undone = [], files.plan.delta if files else {}
        if undone:
            told.append(f"Changes to {some_of(undone, _FILES_NAMED)} were undone.")
        if differing := combined([await self.changed_after(thread_id, last_kept), undone]):
            told.append(f"Still changed since then: {some_of(differing, _FILES_NAMED)}.")
        deed = " ".join(["rewound the conversation to here.", *told])
        detail = f"The later turns are in the archived thread “{copy.setup.title}”."
        text, shown = f"The user {deed}", f"You {deed}"
        return Dispatch(
            [notice_for(thread_id, text, detail=detail, for_agent=bool(told), shown=shown)]
        )


def _setup_of_archive(thread: Thread) -> Setup:
    return Setup(
        project=thread.project,
        cwd=thread.worktree.origin if thread.worktree else thread.cwd,
        agent=thread.agent,
        model=thread.model,
        effort=thread.effort,
        title=f"Before a rewind: {thread.title}",
    )


def _numbers(turns: Sequence[int]) -> str:
    return str(turns[0]) if len(turns) == 1 else f"{turns[0]} to {turns[-1]}"
