"""Forking a thread at the end of a turn.

The fork has its own copy of everything up to there, so it outlives the original. An agent that can
fork its session does so at the fork's first prompt. Any other gets a hand-over then.
"""

from typing import Protocol


class ForksApi(Protocol):
    async def fork(
        self, thread_id: str, turn: int, agent: str | None = None, *, worktree: bool = False
    ) -> str:
        """Fork, and return the new thread's id. A worktree gets the files as the turn left them."""

    async def has_files_after(self, thread_id: str, turn: int) -> bool:
        """Say whether a fork can have a worktree: not outside git, nor after a copied turn."""
