"""The process that serves the API, and the turns that it runs."""

from collections.abc import Sequence
from typing import Protocol

from peon_tui.domain.state import Thread


class HostApi(Protocol):
    async def owned_threads(self) -> list[Thread]:
        """List the threads whose agents or loops belong to this process."""

    def watch(self, thread_ids: Sequence[str]) -> None:
        """Say which threads the user is looking at. `notify` is not run for those."""

    async def close_if_idle(self) -> bool:
        """End this process's agents unless it is running a turn, and say whether it is idle."""

    async def finish_work(self) -> None:
        """Wait for this process's turns and their queued prompts, then give up its threads.

        A window or `peon serve` also waits for its loops, and for what is scheduled.
        """
