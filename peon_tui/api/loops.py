"""Loops, which take a thread's work to a passing check, a review and its landing.

A loop shows as `Thread.loop`. `turns.interrupt` and `turns.stop` end it, and `turns.wait` waits.
"""

from typing import Protocol

from peon_tui.domain.loops import LoopGoal
from peon_tui.domain.messages import Prompt
from peon_tui.domain.state import Setup


class LoopsApi(Protocol):
    async def start(
        self,
        thread_id: str,
        goal: LoopGoal,
        prompt: Prompt | None = None,
        setup: Setup | None = None,
    ) -> None:
        """Loop a thread, or with a setup and a prompt a new one. Raises `Untrusted`.

        Without a prompt it continues an unfinished turn, or else begins with the check. A goal
        that lands gives a new thread a worktree.
        """

    async def follow_pull_request(self, thread_id: str, rounds: int = 5) -> None:
        """Mend and push for failing CI, and for the comments of people with write access."""

    async def take_up(self) -> None:
        """Have this process do the loops and continuations that no other is doing.

        A window and `peon serve` always do. `host.finish_work` then waits for them.
        """
