"""Forks a thread at the end of a turn.

The fork has its own copy of everything up to there, so it outlives the original. An agent that can
fork its session does so at the fork's first prompt. Any other gets a hand-over then.
"""

import asyncio
import contextlib
from collections.abc import Sequence

from peon_tui.domain.basics import PeonError, new_id
from peon_tui.domain.rules.permissions import mode_after_move
from peon_tui.domain.state import Setup, Thread
from peon_tui.domain.turns import TurnSummary
from peon_tui.git.errors import some_of
from peon_tui.orchestration.thread_copies import ThreadCopies
from peon_tui.services.core import Core

_TITLE_PREFIX = "Fork: "
_FILES_NAMED = 20


class Forks:
    def __init__(self, core: Core) -> None:
        self._core = core

    async def fork(
        self, thread_id: str, turn: int, agent: str | None = None, *, worktree: bool = False
    ) -> str:
        """Return the new thread's id. A worktree holds the files as the turn left them."""
        core, original = self._core, await self._core.folders.thread(thread_id)
        turns = await core.store.turns(original.id)
        kept = [summary for summary in turns if summary.number <= turn]
        if not kept or kept[-1].number != turn:
            raise PeonError(f"This thread has no finished turn {turn}.")
        later = turns[len(kept) :]
        files = await core.changes.files_after(original.id, turn) if worktree else None
        setup, fork_id = await self._setup(original, agent or original.agent, worktree), new_id()
        try:
            await ThreadCopies(core.folders, core.attachments).copy(
                original, turns, turn, fork_id, setup
            )
            await core.folders.tell(fork_id, f"Forked from “{original.title}” after turn {turn}.")
            if files:
                await core.worktrees.create(fork_id, files)
            elif warning := await self._about_files(original, turn, later):
                await core.folders.tell(fork_id, warning, for_agent=True)
        except BaseException:
            with contextlib.suppress(PeonError):
                await asyncio.shield(core.delete_thread(fork_id, discard=True))
            raise
        return fork_id

    async def has_files_after(self, thread_id: str, turn: int) -> bool:
        """Outside git, and for a turn that was copied, there is no checkpoint."""
        with contextlib.suppress(PeonError):
            await self._core.changes.files_after(thread_id, turn)
            return True
        return False

    async def _setup(self, original: Thread, agent: str, worktree: bool) -> Setup:
        """A worktree goes with its thread, so a fork never shares one."""
        modes = (await self._core.agents.profile(agent, original.project)).capabilities.modes
        isolated = original.worktree is not None or original.wants_worktree
        mode = mode_after_move(original.mode) if isolated and not worktree else original.mode
        setup = Setup(
            project=original.project,
            cwd=original.worktree.origin if original.worktree else original.cwd,
            agent=agent,
            mode=mode if mode in modes else "ask",
            wants_worktree=worktree,
            title=_TITLE_PREFIX + original.title.removeprefix(_TITLE_PREFIX),
        )
        same = agent == original.agent
        return setup.but(model=original.model, effort=original.effort) if same else setup

    async def _about_files(self, original: Thread, turn: int, later: Sequence[TurnSummary]) -> str:
        """How the files differ from what the fork's agent remembers."""
        if worktree := original.worktree:
            return (
                f"This thread works in {worktree.origin}, "
                "which does not have the changes that were made in the original's worktree."
            )
        by_turns = [change.path for summary in later for change in summary.changes]
        with_undos = await self._core.changes.changed_after(original.id, turn)
        if changed := dict.fromkeys([*by_turns, *with_undos]):
            files = some_of(changed, _FILES_NAMED)
            return f"The original thread has since changed, or undone changes to, {files}."
        return ""
