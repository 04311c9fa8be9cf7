"""The process that serves the API, and the turns that it runs."""

from typing import Protocol

from peon_tui.domain.state import Thread


class HostApi(Protocol):
    async def owned_threads(self) -> list[Thread]:
        """List the threads whose agents belong to this process, and would end with it."""

    async def close_if_idle(self) -> bool:
        """End this process's agents unless it is running a turn, and say whether it is idle."""

    async def finish_work(self) -> None:
        """Wait for this process's turns and their queued prompts, then give up its threads.

        A window or `peon serve` also waits for what `turns.continue_at` has scheduled.
        """
