"""Forks a thread, by copying its turns into a new one."""

import asyncio
import contextlib
from collections.abc import Sequence

from peon_tui.api.forks import ForksApi
from peon_tui.domain.basics import PeonError
from peon_tui.domain.rules.permissions import mode_after_move
from peon_tui.domain.safe_text import some_of
from peon_tui.domain.state import Setup, Thread, WorktreeStart
from peon_tui.domain.turns import TurnSummary
from peon_tui.orchestration.file_operations.runner import FileOperations
from peon_tui.orchestration.notices import notice_for
from peon_tui.orchestration.thread_copies import ThreadCopies
from peon_tui.orchestration.worktree_lifecycle import WorktreeLifecycle
from peon_tui.services.changes import ChangeService
from peon_tui.services.dispatcher import Dispatcher
from peon_tui.services.threads import ThreadService
from peon_tui.store.store import Store

_TITLE_PREFIX = "Fork: "
_FILES_NAMED = 20


class ForkService(ForksApi):
    def __init__(
        self,
        dispatcher: Dispatcher,
        store: Store,
        copies: ThreadCopies,
        worktrees: WorktreeLifecycle,
        changes: ChangeService,
        threads: ThreadService,
        operations: FileOperations,
    ) -> None:
        self._operations = operations
        self._dispatcher, self._store, self._copies = dispatcher, store, copies
        self._worktrees, self._changes, self._threads = worktrees, changes, threads

    async def fork(
        self, thread_id: str, turn: int, agent: str | None = None, *, worktree: bool = False
    ) -> str:
        original, fork_id = await self._dispatcher.thread(thread_id), self._dispatcher.new_id()
        # After a lost link the call is made again, perhaps while the first is still at work.
        async with self._operations.hold(f"fork {fork_id}"):
            if not await self._store.thread(fork_id):
                await self._make(fork_id, original, turn, agent, worktree)
        return fork_id

    async def _make(
        self, fork_id: str, original: Thread, turn: int, agent: str | None, worktree: bool
    ) -> None:
        turns = await self._store.turns(original.id)
        kept = [summary for summary in turns if summary.number <= turn]
        if not kept or kept[-1].number != turn:
            raise PeonError(f"This thread has no finished turn {turn}.")
        later = turns[len(kept) :]
        files = await self._changes.files_after(original.id, turn) if worktree else None
        setup = await self._setup(original, agent or original.agent, worktree)
        try:
            await self._copies.copy(original, turns, turn, fork_id, setup)
            await self._dispatcher.dispatch(
                notice_for(fork_id, f"Forked from “{original.title}” after turn {turn}.")
            )
            if files:
                base = original.worktree.base if original.worktree else ""
                await self._worktrees.create(fork_id, files, start=WorktreeStart(base=base))
            elif warning := await self._about_files(original, turn, later):
                await self._dispatcher.dispatch(notice_for(fork_id, warning, for_agent=True))
        except BaseException:
            with contextlib.suppress(PeonError):
                await asyncio.shield(self._threads.delete(fork_id, discard=True))
            raise

    async def has_files_after(self, thread_id: str, turn: int) -> bool:
        with contextlib.suppress(PeonError):
            await self._changes.files_after(thread_id, turn)
            return True
        return False

    async def _setup(self, original: Thread, agent: str, worktree: bool) -> Setup:
        """Set up the fork. A worktree goes with its thread, so a fork never shares one."""
        isolated = original.worktree is not None or original.wants_worktree
        mode = mode_after_move(original.mode) if isolated and not worktree else original.mode
        setup = Setup(
            project=original.project,
            cwd=original.worktree.origin if original.worktree else original.cwd,
            agent=agent,
            mode=await self._threads.mode_for(agent, original.project, mode),
            wants_worktree=worktree,
            title=_TITLE_PREFIX + original.title.removeprefix(_TITLE_PREFIX),
        )
        same = agent == original.agent
        kept = setup.but(model=original.model, effort=original.effort, options=original.options)
        return kept if same else setup

    async def _about_files(self, original: Thread, turn: int, later: Sequence[TurnSummary]) -> str:
        """Say how the files differ from what the fork's agent remembers."""
        if worktree := original.worktree:
            return (
                f"This thread works in {worktree.origin}, "
                "which does not have the changes that were made in the original's worktree."
            )
        by_turns = [change.path for summary in later for change in summary.changes]
        with_undos = await self._changes.changed_after(original.id, turn)
        if changed := dict.fromkeys([*by_turns, *with_undos]):
            files = some_of(changed, _FILES_NAMED)
            return f"The original thread has since changed, or undone changes to, {files}."
        return ""
