"""Builds what an agent gets for a turn: the thread's settings, and what its session has missed."""

import asyncio
import os
import shlex

from peon_tui.domain.commands import AddNotice
from peon_tui.domain.export import markdown_pieces
from peon_tui.domain.handover import handover, missed_turns, reminders, with_briefing
from peon_tui.domain.messages import Entry, Notice, Prompt
from peon_tui.domain.safe_text import pluralise
from peon_tui.domain.state import Setup, Thread
from peon_tui.domain.turns import AgentSession
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.projects import Projects
from peon_tui.orchestration.sandboxes import Sandboxes
from peon_tui.providers.adapter import AgentError, SessionConfig
from peon_tui.store.attachments import Attachments
from peon_tui.store.store import Store

_TRANSCRIPT = "transcript.md"


def session_config(thread_id: str, setup: Setup) -> SessionConfig:
    return SessionConfig(
        thread_id=thread_id,
        agent=setup.agent,
        cwd=setup.cwd,
        model=setup.model,
        effort=setup.effort,
        options=setup.options,
        mode=setup.mode,
        port=setup.port if isinstance(setup, Thread) else None,
        session=setup.sessions.get(setup.agent) if isinstance(setup, Thread) else None,
    )


class TurnInput:
    def __init__(
        self,
        engine: OrchestrationEngine,
        store: Store,
        projects: Projects,
        attachments: Attachments,
        sandboxes: Sandboxes,
    ) -> None:
        self._engine, self._store, self._sandboxes = engine, store, sandboxes
        self._projects, self._attachments = projects, attachments

    async def wrapper(self, setup: Setup) -> tuple[str, ...]:
        """The words to put before the agent. Raises unless an agent may start in that folder."""
        if not os.path.isdir(setup.cwd):
            raise AgentError(
                f"The folder {setup.cwd} has been moved or deleted. "
                "Put it back, or point this thread at another with /folder.",
                "folder",
            )
        if not isinstance(setup, Thread):
            await self._projects.require_root(setup.project, setup.cwd)
        return tuple(shlex.split((await self._projects.trusted_config(setup.project)).wrapper))

    async def sandbox(self, thread_id: str, setup: Setup) -> tuple[str, ...]:
        """The words that confine the agent, if its thread is in the sandbox."""
        return await self._sandboxes.for_agent(thread_id, setup)

    def rename_new_settings(self) -> None:
        """Keep the agents' settings that a sandbox has made from being loaded."""
        self._sandboxes.rename_new_settings()

    def transcript(self, thread_id: str) -> str:
        """The file that the thread's hand-overs name, if it has had one."""
        return self._attachments.find(thread_id, _TRANSCRIPT)

    def output_folder(self, thread_id: str) -> str:
        """The folder for output that is too long for the thread to hold."""
        return self._attachments.folder_of(thread_id)

    async def prompt(self, thread: Thread, prompt: Prompt) -> Prompt:
        """The running turn's prompt, after what the agent should know first."""
        session = thread.sessions.get(thread.agent) or AgentSession(id="")
        now = thread.turn.first_index if thread.turn else 0
        missed: list[Entry] = []
        for start, stop in session.missed(now):
            missed += await self._store.entries(thread.id, start, stop)
        turns = await asyncio.to_thread(missed_turns, missed) if missed else []
        if prompt.is_command:
            # Before the command a briefing would hide it, and after it become its argument.
            if turns:
                text = f"{thread.agent} gets the earlier turns with your next ordinary prompt."
                await self._tell(thread, text)
            return prompt
        # The steps before this turn may have added one, such as of a new worktree.
        prepared = await self._store.entries(thread.id, now + 1) if thread.size > now + 1 else []
        told = reminders([*missed, *prepared])
        if turns:
            history = await self._store.entries(thread.id, 0, now) if session.seen else missed
            file = await asyncio.to_thread(self._write_transcript, thread, history)
            told = f"{handover(turns, thread.todos, file)}\n\n{told}".strip()
            count = pluralise(len(turns), "earlier turn")
            await self._tell(thread, f"Handed {count} over to {thread.agent}.", told)
        return with_briefing(prompt, told)

    def _write_transcript(self, thread: Thread, history: list[Entry]) -> str:
        # Piece by piece, since one call on all of it would hold the GIL for too long.
        pieces = map(str.encode, markdown_pieces(thread.title, history))
        return self._attachments.write(thread.id, _TRANSCRIPT, b"".join(pieces))

    async def _tell(self, thread: Thread, text: str, detail: str = "") -> None:
        notice = Notice(text=text, detail=detail)
        await self._engine.submit(AddNotice(thread_id=thread.id, notice=notice))
