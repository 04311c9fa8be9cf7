"""Runs the user's `notify` command when a thread that this process owns needs attention."""

import asyncio
import json
import os
from collections.abc import Sequence
from pathlib import Path

from peon_tui.domain import events as ev
from peon_tui.domain.basics import PeonError
from peon_tui.domain.host_paths import split_host
from peon_tui.domain.rules.notify_events import NotifyEvent, TurnEndings
from peon_tui.domain.state import Thread
from peon_tui.git.programs import run_program
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.notices import notice_for
from peon_tui.store.watched import WatchedThreads
from peon_tui.tasks import Tasks

COMMAND_FAILED = "The notify command in config.toml failed."
TIMEOUT_SECONDS = 15


class CommandNotifier:
    """The `Reactor` that calls the user. A thread has one owner, so each event is sent once."""

    def __init__(
        self,
        engine: OrchestrationEngine,
        command: Sequence[str],
        patience: float,
        watched: WatchedThreads,
    ) -> None:
        """`patience` is how many seconds a request waits unanswered first."""
        self._engine, self._command, self._patience = engine, command, patience
        self._watched = watched
        self._endings = TurnEndings()
        self._waiting, self._sending = Tasks(), Tasks()

    def react(self, commit: ev.Commit) -> None:
        if not (self._command and (thread := commit.thread)) or thread.for_loop:
            return
        for event in commit.events:
            if isinstance(event, ev.RequestOpened):
                self._waiting.spawn(self._remind(thread.id, event.request.id))
        if ending := self._endings.hear(thread, commit.events):
            self.send(thread, ending)

    def send(self, thread: Thread, event: NotifyEvent) -> None:
        """Start the command, unless a window shows the thread. Nothing waits for it."""
        if self._command and thread.id not in self._watched:
            self._sending.spawn(self._run(thread, event))

    async def close(self) -> None:
        self._watched.set(())
        await self._waiting.cancel()
        await self._sending.finish()

    async def _remind(self, thread_id: str, request_id: str) -> None:
        def is_gone(thread: Thread) -> bool:
            return all(request.id != request_id for request in thread.requests)

        try:
            await asyncio.wait_for(self._engine.wait_until(thread_id, is_gone), self._patience)
        except TimeoutError:
            if (thread := self._engine.read_model.get(thread_id)) and not is_gone(thread):
                self.send(thread, "needs_you")

    async def _run(self, thread: Thread, event: NotifyEvent) -> None:
        if problem := await run_notify_command(self._command, thread, event):
            self._engine.post(notice_for(thread.id, COMMAND_FAILED, "warning", detail=problem))


async def run_notify_command(command: Sequence[str], thread: Thread, event: NotifyEvent) -> str:
    """Give the command its notice, and return what went wrong, if anything did."""
    host, project = split_host(thread.project)
    notice = {
        "event": event,
        "thread_id": thread.id,
        "title": thread.title,
        "project": project,
        "host": host or os.uname().nodename,
    }
    line = f"{json.dumps(notice)}\n".encode()
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            # Not in the project, where a relative name could find a file that an agent wrote.
            result = await run_program(command, Path.home(), os.environ, stdin=line)
    except TimeoutError:
        return f"It had not ended after {TIMEOUT_SECONDS} seconds."
    except PeonError as error:
        return str(error)
    return result.error_text if result.status else ""
