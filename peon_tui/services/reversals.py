"""Carries out an undo, a redo, a revert or a rewind, as one operation on the files."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING

from peon_tui.domain.basics import PeonError, new_id
from peon_tui.domain.commands import RewindThread
from peon_tui.domain.diff import Delta, combined
from peon_tui.domain.messages import UserText
from peon_tui.domain.previews import FILES_NAMED, UndoPreview
from peon_tui.domain.rules.projector import sessions_after
from peon_tui.domain.safe_text import some_of
from peon_tui.domain.state import Setup, Thread
from peon_tui.git import undo
from peon_tui.orchestration.file_operations.steps.files import RecordReversal, WriteFiles
from peon_tui.orchestration.file_operations.steps.own_work import Recount
from peon_tui.orchestration.file_operations.steps.threads import ArchiveCopy, Dispatch
from peon_tui.orchestration.notices import notice_for
from peon_tui.services.dispatcher import Dispatcher
from peon_tui.store.store import Store

if TYPE_CHECKING:
    from peon_tui.orchestration.checkouts import Checkouts
    from peon_tui.orchestration.file_operations.runner import FileOperations
    from peon_tui.orchestration.file_operations.steps.union import OperationStep


class Reversals:
    def __init__(
        self,
        dispatcher: Dispatcher,
        store: Store,
        checkouts: Checkouts,
        operations: FileOperations,
        changed_after: Callable[[str, int], Awaitable[Delta]],
    ) -> None:
        self._dispatcher, self._store, self._checkouts = dispatcher, store, checkouts
        self._operations, self._changed_after = operations, changed_after

    async def rewind(self, thread_id: str, turn: int, files: UndoPreview | None) -> UserText | None:
        store, operations, signed = self._store, self._operations, self._dispatcher.signed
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

    async def carry_out(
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
            told.append(f"Changes to {some_of(undone, FILES_NAMED)} were undone.")
        if differing := combined([await self._changed_after(thread_id, last_kept), undone]):
            told.append(f"Still changed since then: {some_of(differing, FILES_NAMED)}.")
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
