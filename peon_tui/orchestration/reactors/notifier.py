"""Runs the user's `notify` command when a thread that this process owns needs attention."""

import asyncio
import contextlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from peon_tui.domain import events as ev
from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import AdvanceLoop, ScheduleContinuation
from peon_tui.domain.host_paths import split_host
from peon_tui.domain.rules.notify_events import NotifyEvent, loop_ending, turn_ending
from peon_tui.domain.state import Thread
from peon_tui.git.programs import run_program
from peon_tui.orchestration.engine import EngineClosed, OrchestrationEngine
from peon_tui.orchestration.notices import notice_for
from peon_tui.store.database import StoreError
from peon_tui.store.owed_notices import OwedNotice, OwedNotices
from peon_tui.store.watched import WatchedThreads
from peon_tui.tasks import Tasks

COMMAND_FAILED = "The notify command in config.toml failed."
TIMEOUT_SECONDS = 15
LOOK_SECONDS = 30
"""How often a process that stays looks for the notices of one that has died."""
_TURN_EVENTS = (ev.TurnStarted, ev.TurnCompleted, ev.TurnFailed)


class CommandNotifier:
    """The `Reactor` that calls the user. A thread has one owner, so each event is sent once.

    An ending is noted as owed before it is stored, and until its command has ended. What a killed
    process owed is sent by the next one.
    """

    def __init__(
        self,
        engine: OrchestrationEngine,
        command: Sequence[str],
        patience: float,
        watched: WatchedThreads,
        owed: OwedNotices,
    ) -> None:
        """`patience` is how many seconds a request waits unanswered first."""
        self._engine, self._command, self._patience = engine, command, patience
        self._watched, self._owed = watched, owed
        self._turns: dict[str, OwedNotice] = {}
        """By thread, the notice for a turn that is under way."""
        self._is_looking = False
        self._waiting, self._sending = Tasks(), Tasks()

    def react(self, commit: ev.Commit) -> None:
        if not (self._command and (thread := commit.thread)) or thread.for_loop:
            return
        name = f"{thread.id}.turn"
        for event in commit.events:
            if isinstance(event, ev.RequestOpened):
                self._waiting.spawn(self._remind(thread.id, event.request.id))
            elif isinstance(event, _TURN_EVENTS) and not (thread.loop or thread.id in self._turns):
                self._turns[thread.id] = self._owed.owe(name)
        if not thread.busy and (owed := self._turns.pop(thread.id, None) or self._owed.adopt(name)):
            self._conclude(owed, thread, turn_ending(thread))

    async def announce(
        self, command: AdvanceLoop | ScheduleContinuation, command_id: str = ""
    ) -> None:
        """Dispatch a command that ends a loop or a wait, and tell the user if it takes effect."""
        topic = "loop" if isinstance(command, AdvanceLoop) else "wait"
        owed = self._owed.owe(f"{command.thread_id}.{topic}") if self._command else None
        try:
            stored = await self._engine.dispatch(command, command_id=command_id)
        except BaseException:
            if owed:
                owed.leave()  # it may yet be stored
            raise
        if owed:
            thread = self._engine.read_model.get(command.thread_id) if stored else None
            self._conclude(owed, thread, _ending(thread, topic))

    def take_up(self) -> None:
        """Send what dead processes owed, now and from now on."""
        if self._command and not self._is_looking:
            self._is_looking = True
            self._sending.spawn(self._send_owed())
            self._waiting.spawn(self._keep_looking())

    async def close(self) -> None:
        self._watched.set(())
        await self._waiting.cancel()
        await self._sending.finish()
        while self._turns:
            self._turns.popitem()[1].leave()

    async def _keep_looking(self) -> None:
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            await self._send_owed()

    async def _send_owed(self) -> None:
        for name in self._owed.names():
            thread_id, topic, *is_due = name.split(".")
            with contextlib.suppress(StoreError, EngineClosed):
                thread = await self._engine.thread(thread_id)
                # Whichever process brings its work to an end takes the notice over.
                goes_on = thread and (thread.busy or thread.looping or thread.continue_at)
                if (is_due or not goes_on) and (owed := self._owed.adopt(name)):
                    self._conclude(owed, thread, _ending(thread, topic))

    def _conclude(self, owed: OwedNotice, thread: Thread | None, event: NotifyEvent | None) -> None:
        """Start the command, unless a window shows the thread. Nothing waits for it."""
        if thread and event and thread.id not in self._watched:
            owed.rename(event)
            self._sending.spawn(self._run(thread, event)).add_done_callback(lambda _: owed.settle())
        else:
            owed.settle()

    async def _remind(self, thread_id: str, request_id: str) -> None:
        def is_gone(thread: Thread) -> bool:
            return all(request.id != request_id for request in thread.requests)

        try:
            await asyncio.wait_for(self._engine.wait_until(thread_id, is_gone), self._patience)
        except TimeoutError:
            # A request ends with its process, so its notice is never owed.
            thread = self._engine.read_model.get(thread_id)
            if thread and not is_gone(thread) and thread_id not in self._watched:
                self._sending.spawn(self._run(thread, "needs_you"))

    async def _run(self, thread: Thread, event: NotifyEvent) -> None:
        if problem := await run_notify_command(self._command, thread, event):
            self._engine.post(notice_for(thread.id, COMMAND_FAILED, "warning", detail=problem))


def _ending(thread: Thread | None, topic: str) -> NotifyEvent | None:
    """Say what is owed for a topic. One that had begun to be sent is named after its event."""
    if thread is None:
        return None
    match topic:
        case "turn":
            return turn_ending(thread)
        case "loop":
            return loop_ending(thread.loop_end)
        case "wait":
            return None if thread.loop or thread.for_loop or thread.at_work else "needs_you"
    return next((event for event in get_args(NotifyEvent) if event == topic), None)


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
