"""Lets a caller wait for one thread's commits, one at a time."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from typing import Protocol

from peon_tui.api.turns import NotRecorded
from peon_tui.domain.events import Commit


class CommitSource(Protocol):
    """The engine, or the events of an API."""

    def subscribe(self, listener: Callable[[Commit], object], /) -> Callable[[], None]: ...

    def on_failure(
        self, listener: Callable[[object, set[str]], object], /
    ) -> Callable[[], None]: ...


class CommitFeed:
    def __init__(self) -> None:
        self._news: asyncio.Queue[Commit | Exception] = asyncio.Queue()

    def put(self, item: Commit | Exception) -> None:
        self._news.put_nowait(item)

    async def next(self) -> Commit:
        """Wait for the next commit. An error is raised in its turn."""
        if isinstance(item := await self._news.get(), Exception):
            raise item
        return item


@contextlib.contextmanager
def commits_of(source: CommitSource, thread_id: str) -> Iterator[CommitFeed]:
    """Feed a thread's commits from now on, and `NotRecorded` if the store fails it."""
    feed = CommitFeed()

    def committed(commit: Commit) -> None:
        if commit.thread_id == thread_id:
            feed.put(commit)

    def failed(error: object, thread_ids: set[str]) -> None:
        if thread_id in thread_ids:
            feed.put(NotRecorded(str(error)))

    with contextlib.ExitStack() as stack:
        stack.callback(source.subscribe(committed))
        stack.callback(source.on_failure(failed))
        yield feed
