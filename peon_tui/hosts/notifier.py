"""Runs this machine's `notify` command for the threads of other hosts, while a window is open."""

import asyncio
import hashlib
from collections import Counter
from collections.abc import Callable

from peon_tui.config import Config
from peon_tui.domain import events as ev
from peon_tui.domain.host_paths import split_host
from peon_tui.domain.rules.notify_events import NotifyEvent, TurnEndings, loop_ending
from peon_tui.domain.state import Thread
from peon_tui.orchestration.reactors.notifier import COMMAND_FAILED, run_notify_command
from peon_tui.store.sent_notices import claim_notice
from peon_tui.store.watched import WatchedThreads
from peon_tui.tasks import Tasks

MOST_WAITING = 200
"""How many of one host's notices may wait to be sent. Further ones are dropped."""
MOST_CHARACTERS = 1_000
"""Of a notice's title, and of its project."""


class HostNotifier:
    """Sends one notice at a time. Every window hears every commit, so each is claimed first."""

    def __init__(
        self,
        config: Config,
        latest: Callable[[str], Thread | None],
        report: Callable[[str], object],
    ) -> None:
        """`latest` gives a thread as it was last heard of, and `report` is told of a failure."""
        self._config, self._latest, self._report = config, latest, report
        self._endings, self._watched = TurnEndings(), WatchedThreads(config.paths.data)
        self._ended_at: dict[str, float] = {}
        """By thread. The time of an event names it alike in every window."""
        self._waiting: Counter[str] = Counter()
        self._in_turn, self._tasks = asyncio.Lock(), Tasks()

    def hear(self, commit: ev.Commit) -> None:
        thread = commit.thread
        if not (thread and (host := split_host(thread.project)[0])) or thread.for_loop:
            return
        ending = self._endings.hear(thread, commit.events)
        for event in commit.events:
            if isinstance(event, ev.RequestOpened) and event.request in thread.requests:
                self._begin(host, thread, "needs_you", event.at, _digest(event.request.id))
            elif isinstance(event, ev.TurnEnded):
                self._ended_at[thread.id] = event.at
            elif isinstance(event, ev.LoopChanged) and event.loop.end:
                ending, self._ended_at[thread.id] = loop_ending(event.loop.end), event.at
        if ending:
            self._begin(host, thread, ending, self._ended_at[thread.id])

    async def close(self) -> None:
        await self._tasks.cancel()

    def _begin(
        self, host: str, thread: Thread, event: NotifyEvent, at: float, request: str = ""
    ) -> None:
        if self._waiting[host] < MOST_WAITING:
            self._waiting[host] += 1
            key = _digest(f"{thread.id} {at} {request}")
            task = self._tasks.spawn(self._send(thread.id, event, request, key))
            task.add_done_callback(lambda _: self._waiting.subtract([host]))

    async def _send(self, thread_id: str, event: NotifyEvent, request: str, key: str) -> None:
        if request:
            await asyncio.sleep(self._config.notify_after)
        async with self._in_turn:
            thread = self._latest(thread_id)
            if thread is None or thread_id in self._watched:
                return
            if request and all(_digest(each.id) != request for each in thread.requests):
                return
            if await asyncio.to_thread(claim_notice, self._config.paths.data, key):
                short = {n: getattr(thread, n)[:MOST_CHARACTERS] for n in ("title", "project")}
                thread = thread.model_copy(update=short)
                if problem := await run_notify_command(self._config.notify, thread, event):
                    self._report(f"{COMMAND_FAILED} {problem}")


def _digest(text: str) -> str:
    """Stand in for a text of the host's, which may be of any length."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]
