"""See and reverse what a thread did to files. The command line and the screens both call this.

Whatever changes files comes in two halves: a `preview_...`, which changes nothing, and `apply`.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from peon_tui.domain.basics import PeonError, new_id
from peon_tui.domain.commands import AdjustLineCounts, RewindThread
from peon_tui.domain.messages import UserText
from peon_tui.domain.rules.projector import sessions_after
from peon_tui.domain.state import Setup, Thread
from peon_tui.git import undo
from peon_tui.git.checkpoints.history import FileHistory, FileHistoryStep, NoCheckpoint
from peon_tui.git.checkpoints.snapshots import Checkpoint
from peon_tui.git.diff import Change, Delta, Diff, Hunk, combined
from peon_tui.git.errors import FolderError, some_of
from peon_tui.git.undo import ChosenFiles, UndoPreview
from peon_tui.orchestration.file_operations.runner import FileOperations
from peon_tui.orchestration.file_operations.steps import OperationStep
from peon_tui.orchestration.file_operations.steps.files import RecordReversal, WriteFiles
from peon_tui.orchestration.file_operations.steps.threads import ArchiveCopy, Dispatch
from peon_tui.orchestration.folders import Folders, notice_for

_FILES_NAMED = 20


class Changes:
    def __init__(self, folders: Folders, operations: FileOperations) -> None:
        self._folders, self._checkpoints = folders, folders.checkpoints
        self._operations = operations

    async def diff(self, thread_id: str, turn: int | None = None) -> Diff:
        """One turn, or else the whole thread less what was undone. A running turn counts so far."""
        history, delta = await self._delta(thread_id, turn)
        return await history.objects.diff(delta)

    async def patch(self, thread_id: str, turn: int | None = None) -> bytes:
        """The same as `diff`, for `git apply`."""
        history, delta = await self._delta(thread_id, turn)
        return await history.objects.patch(*await history.objects.trees(delta))

    async def root(self, thread_id: str) -> Path:
        """The folder that the paths in a diff are relative to."""
        thread = await self._folders.thread(thread_id)
        return (await self._checkpoints.checkout(Path(thread.cwd))).root

    async def preview_undo(
        self, thread_id: str, turn: int | None = None, chosen: ChosenFiles = ()
    ) -> UndoPreview:
        """Of one turn, or else of the last that changed files and is not yet undone."""
        await self._operations.finish_repeated("undo", thread_id, turn)
        thread, history = await self._at_rest(thread_id, "undo")
        steps = await history.steps()
        if turn is None:
            missing = await self.without_checkpoints(thread, steps)
            step = undo.turn_to_undo(steps, leftovers=chosen == "all", missing=missing)
        else:
            step = _step_of(thread, steps, turn)
        preview = await undo.preview_undo(history, steps, [step], chosen)
        return replace(preview, earlier=undo.turn_before(steps, step))

    async def preview_rewind(
        self, thread_id: str, turn: int, chosen: ChosenFiles = ()
    ) -> UndoPreview | None:
        """Of undoing that turn and all later ones. None if they changed no files."""
        await self._operations.finish_repeated("rewind", thread_id, turn)
        thread, history = await self._at_rest(thread_id, "rewind")
        steps = await history.steps()
        if missing := [n for n in await self.without_checkpoints(thread, steps) if n >= turn]:
            raise NoCheckpoint(missing[0])
        turns = [s for s in steps if s.kind == "turn" and s.number >= turn and s.changes]
        if len({step.folder for step in turns}) > 1:
            raise PeonError("Those turns ran in different folders. Undo them one at a time.")
        return await undo.preview_undo(history, steps, turns, chosen) if turns else None

    async def preview_redo(self, thread_id: str) -> UndoPreview:
        await self._operations.finish_repeated("redo", thread_id)
        _, history = await self._at_rest(thread_id, "redo")
        return await undo.preview_redo(history)

    async def diff_of(self, thread_id: str, preview: UndoPreview) -> Diff:
        """What applying a preview would do to the present files, line by line."""
        objects = (await self._folders.history(await self._folders.thread(thread_id))).objects
        return await objects.diff(preview.plan.delta)

    async def apply(self, thread_id: str, preview: UndoPreview) -> None:
        """Do what a preview showed, and tell the agent. On a conflict nothing changes."""
        verb = "undid" if preview.kind == "undo" else "restored"
        turns = f" of turn {_numbers(preview.turns)}" if preview.turns else ""
        text = f"The user {verb} the changes{turns} to {some_of(preview.plan.delta, _FILES_NAMED)}."
        await self._carry_out(preview.kind, thread_id, preview, text if preview.changes else "")

    async def revert(self, thread_id: str, change: Change, hunk: Hunk | None = None) -> None:
        """Reverse one file of a diff, or one of its hunks. Redo brings it back."""
        _, history = await self._at_rest(thread_id, "revert")
        preview = await undo.preview_revert(history, await self.root(thread_id), change, hunk)
        if not (preview.changes or preview.conflicts):
            raise PeonError(f"That change to {change.path} has been reverted already.")
        what = f"the change near line {hunk.new_start} of" if hunk else "the changes to"
        await self._carry_out(
            "revert", thread_id, preview, f"The user reverted {what} {change.path}."
        )

    async def rewind(
        self, thread_id: str, turn: int, files: UndoPreview | None = None
    ) -> UserText | None:
        """Drop that turn and all later ones from the conversation, and return its prompt.

        The whole conversation stays as an archived thread. With a preview from `preview_rewind`,
        the files go back too. For files alone, `apply` it.
        """
        store, operations = self._folders.store, self._operations
        await operations.finish_repeated("rewind", thread_id, turn)
        async with operations.hold(thread_id, *([files.plan.folder] if files else [])) as hold:
            thread, summaries = await self._folders.thread(thread_id), await store.turns(thread_id)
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
                Dispatch([command], required=True),
                *(await self._reversal(thread, files) if files else ()),
                await self._rewind_notice(thread_id, kept[-1].number if kept else 0, files, copy),
            ]
            await operations.run(hold, "rewind", thread_id, steps, [turn])
        return opening.message if isinstance(opening.message, UserText) else None

    async def files_after(self, thread_id: str, turn: int) -> Checkpoint:
        """The files as a turn left them, for a new worktree to start from."""
        thread = await self._folders.thread(thread_id)
        step = _step_of(thread, await (await self._folders.history(thread)).steps(), turn)
        return step.after or step.before

    async def present_files(self, folder: str) -> Checkpoint:
        """Uncommitted work included, for a new worktree to start from."""
        return await self._checkpoints.take(Path(folder))

    async def between(self, old_folder: str, new_folder: str) -> Diff:
        """How the present files of two checkouts of one repository differ."""
        delta = await self._checkpoints.since(
            await self.present_files(old_folder), Path(new_folder)
        )
        objects = await self._checkpoints.objects(Path(new_folder))
        return await objects.diff(delta)

    async def _delta(self, thread_id: str, turn: int | None) -> tuple[FileHistory, Delta]:
        thread = await self._folders.thread(thread_id)
        history = await self._folders.history(thread)
        steps = await history.steps()
        if turn is not None:
            steps = [_step_of(thread, steps, turn)]
        elif not steps and (thread.added or thread.removed):
            raise PeonError(
                "This thread changed files, but has no checkpoints in this repository: they were "
                "taken in another, left empty by peon 0.1.0, or dropped for space."
            )
        if steps and thread.busy and steps[-1].kind == "turn" and not steps[-1].after:
            steps[-1] = await self._checkpoints.so_far(history, steps[-1])
        deltas = [step.delta for step in steps]
        # All that is edited in a worktree lands with it, so there the user's edits show too.
        delta = (
            combined(deltas) if thread.worktree else await history.objects.combined_apart(deltas)
        )
        if not delta and turn is None and (gaps := await self.without_checkpoints(thread, steps)):
            raise NoCheckpoint(gaps[-1])
        return history, delta

    async def without_checkpoints(
        self, thread: Thread, steps: Sequence[FileHistoryStep]
    ) -> list[int]:
        """The finished turns that may have changed files, of which nothing can be said."""
        whole = {step.number for step in steps if step.kind == "turn" and step.after}
        return [
            turn.number
            for turn in await self._folders.store.turns(thread.id)
            if turn.changes or (turn.session and not turn.copied)
            if turn.number not in whole and turn.number not in thread.unsettled
        ]

    async def changed_after(self, thread_id: str, turn: int) -> Delta:
        try:
            history = await self._folders.history(await self._folders.thread(thread_id))
            steps = await history.steps()
        except FolderError:
            return {}
        seen = [i + 1 for i, s in enumerate(steps) if s.kind == "turn" and s.number <= turn]
        return combined(step.delta for step in steps[max(seen, default=0) :])

    async def _at_rest(self, thread_id: str, action: str) -> tuple[Thread, FileHistory]:
        """For a preview, which `apply` checks against the files again."""
        async with self._operations.hold_resting(thread_id, action) as (_, thread):
            return thread, await self._folders.history(thread)

    async def _carry_out(
        self, command: str, thread_id: str, preview: UndoPreview, text: str
    ) -> None:
        holding = self._operations.hold_resting(thread_id, command, preview.plan.folder)
        async with holding as (hold, thread):
            notice = Dispatch([notice_for(thread_id, text, for_agent=True)] if text else [])
            steps = [*await self._reversal(thread, preview), notice]
            await self._operations.run(hold, command, thread_id, steps, preview.turns)

    async def _reversal(self, thread: Thread, preview: UndoPreview) -> list[OperationStep]:
        await self._folders.require_rest(preview.plan.folder, preview.kind)
        step = await undo.verified_step(await self._folders.history(thread), preview)
        return [
            RecordReversal(thread.id, step),
            WriteFiles(thread.id, preview.plan, keep=Path(thread.cwd).resolve()),
            Dispatch([_line_adjustment(thread.id, preview)]),
        ]

    async def _rewind_notice(
        self, thread_id: str, last_kept: int, files: UndoPreview | None, copy: ArchiveCopy
    ) -> Dispatch:
        told, undone = [], files.plan.delta if files else {}
        if undone:
            told.append(f"Changes to {some_of(undone, _FILES_NAMED)} were undone.")
        if differing := combined([await self.changed_after(thread_id, last_kept), undone]):
            told.append(f"Still changed since then: {some_of(differing, _FILES_NAMED)}.")
        text = " ".join(["The user rewound the conversation to here.", *told])
        detail = f"The later turns are in the archived thread “{copy.setup.title}”."
        return Dispatch([notice_for(thread_id, text, detail=detail, for_agent=bool(told))])


def _line_adjustment(thread_id: str, preview: UndoPreview) -> AdjustLineCounts:
    added = sum(change.added for change in preview.changes)
    removed = sum(change.removed for change in preview.changes)
    if preview.kind == "redo":
        return AdjustLineCounts(thread_id=thread_id, added=added, removed=removed)
    return AdjustLineCounts(thread_id=thread_id, added=-removed, removed=-added)


def _setup_of_archive(thread: Thread) -> Setup:
    return Setup(
        project=thread.project,
        cwd=thread.worktree.origin if thread.worktree else thread.cwd,
        agent=thread.agent,
        model=thread.model,
        effort=thread.effort,
        title=f"Before a rewind: {thread.title}",
    )


def _step_of(thread: Thread, steps: Sequence[FileHistoryStep], turn: int) -> FileHistoryStep:
    if not 1 <= turn <= thread.turns:
        raise PeonError(f"There is no turn {turn}: this thread's latest is {thread.turns}.")
    for step in steps:
        if (step.kind, step.number) == ("turn", turn) and (step.after or thread.busy):
            return step
    raise NoCheckpoint(turn)


def _numbers(turns: Sequence[int]) -> str:
    return str(turns[0]) if len(turns) == 1 else f"{turns[0]} to {turns[-1]}"
