"""Hearing what happens, in this process or any other that shares the store."""

from collections.abc import AsyncGenerator, Callable
from typing import Protocol

from peon_tui.domain.events import Commit
from peon_tui.domain.query_results import LogPage, LogPosition

Unsubscribe = Callable[[], None]
"""Ends a subscription."""


class EventsApi(Protocol):
    def subscribe(self, listener: Callable[[Commit], object]) -> Unsubscribe:
        """Hear every commit from now on. A call's own commits are heard before it returns."""

    async def position(self) -> LogPosition:
        """Return the position at the present end of the log."""

    def follow(self, after: LogPosition) -> AsyncGenerator[LogPage, None]:
        """Stream the log from a position, and go on as it grows.

        Resuming from the last page's position misses and repeats nothing. Of a thread that has
        been deleted meanwhile, only its `ThreadDeleted` is left.
        """

    def on_failure(self, listener: Callable[[str, set[str]], object]) -> Unsubscribe:
        """Hear why the store failed, and the ids of the threads whose output it lost."""

    def on_file_wait(self, listener: Callable[[], object]) -> Unsubscribe:
        """Hear that a change to files has been waiting a while for another to finish."""
