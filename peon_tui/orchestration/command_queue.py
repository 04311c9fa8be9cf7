"""Commands that wait for the writer: a bounded queue for each thread, emptied together."""

import asyncio
from dataclasses import dataclass

from peon_tui.domain import provider_events as pe
from peon_tui.domain.commands import Command, IngestProviderEvent
from peon_tui.domain.events import Event
from peon_tui.domain.frame_clock import next_frame

MAX_WAITING = 256
MAX_DECISIONS = 64


@dataclass(slots=True)
class QueuedCommand:
    command: Command
    done: asyncio.Future[list[Event]] | None = None
    id: str = ""
    """The command's id. If one with this id has been carried out on the thread, it is skipped."""

    @property
    def needs_fsync(self) -> bool:
        """Whether it is committed at once and synced to disk. Output waits for the next frame."""
        if isinstance(self.command, IngestProviderEvent):
            return isinstance(self.command.event, pe.TurnComplete | pe.Error | pe.AwaitingApproval)
        return True


class CommandQueue:
    def __init__(self) -> None:
        self._queues: dict[str, list[list[QueuedCommand]]] = {}
        """For each thread, runs of commands that can be decided as one."""
        self._due = asyncio.Event()
        self._emptied = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        self._last_taken = 0.0

    async def room_for(self, thread_id: str) -> None:
        while (runs := self._queues.get(thread_id)) and (
            len(runs) >= MAX_DECISIONS or len(runs[-1]) >= MAX_WAITING
        ):
            self._due.set()
            self._emptied.clear()
            await self._emptied.wait()

    def put(self, queued: QueuedCommand) -> None:
        runs = self._queues.setdefault(queued.command.thread_id, [])
        if runs and _continues(runs[-1][-1], queued):
            runs[-1].append(queued)
        else:
            runs.append([queued])
        if queued.done or queued.needs_fsync:
            self._due.set()
        elif self._timer is None:
            loop, due_at = asyncio.get_running_loop(), next_frame(self._last_taken)
            if due_at <= loop.time():
                self._due.set()
            else:
                self._timer = loop.call_at(due_at, self._due.set)

    def wake(self) -> None:
        """Make `take` return, even with nothing."""
        self._due.set()

    async def take(self) -> list[QueuedCommand]:
        await self._due.wait()
        self._due.clear()
        if self._timer:
            self._timer.cancel()
        self._timer, self._last_taken = None, asyncio.get_running_loop().time()
        queues, self._queues = self._queues, {}
        self._emptied.set()
        return [_joined(run) for runs in queues.values() for run in runs]


def _continues(earlier: QueuedCommand, later: QueuedCommand) -> bool:
    first, second = earlier.command, later.command
    return (
        isinstance(first, IngestProviderEvent)
        and isinstance(second, IngestProviderEvent)
        and earlier.done is later.done is None
        and first.turn == second.turn
        and pe.continues(first.event, second.event)
    )


def _joined(run: list[QueuedCommand]) -> QueuedCommand:
    if len(run) == 1:
        return run[0]
    commands = [q.command for q in run if isinstance(q.command, IngestProviderEvent)]
    deltas = [command.event for command in commands if isinstance(command.event, pe.Delta)]
    return QueuedCommand(commands[-1].but(event=pe.joined(deltas)))
