"""Holds what a command has heard and has yet to print, while its reader is slow."""

import asyncio
from collections.abc import Callable
from typing import Generic, TypeVar

from peon_tui.domain.basics import PeonError

MAX_BACKLOG_BYTES = 256_000_000
_ITEM_BYTES = 100
"""What even an empty item counts for."""

T = TypeVar("T")


class Backlog(Generic[T]):
    """A queue that fails when a host overfills it. With no host, it has no limit."""

    def __init__(self, host: str | None, size_of: Callable[[T], int]) -> None:
        self._host, self._size_of = host, size_of
        self._queue: asyncio.Queue[tuple[T, int] | PeonError] = asyncio.Queue()
        self._bytes, self._failed = 0, False

    def empty(self) -> bool:
        return self._queue.empty()

    def put(self, item: T) -> None:
        if self._failed:
            return
        size = _ITEM_BYTES + self._size_of(item) if self._host else 0
        self._bytes += size
        if self._bytes > MAX_BACKLOG_BYTES:
            lead = f"{self._host} is over {MAX_BACKLOG_BYTES // 10**6} MB ahead of this output"
            self.fail(PeonError(f"{lead}, so the rest is not printed. Its work goes on there."))
        else:
            self._queue.put_nowait((item, size))

    def fail(self, error: PeonError) -> None:
        """Take no more, and have `get` raise the error after the items that are here."""
        self._failed = True
        self._queue.put_nowait(error)

    async def get(self) -> T:
        if isinstance(entry := await self._queue.get(), PeonError):
            raise entry
        self._bytes -= entry[1]
        return entry[0]
