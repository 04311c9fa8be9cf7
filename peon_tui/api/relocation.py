"""Pointing a thread at another folder. It never leaves a worktree that still holds its work."""

from typing import Protocol


class RelocationApi(Protocol):
    async def is_lost(self, thread_id: str) -> bool:
        """Say whether the thread's folder or project has gone, so that no turn can run."""

    async def check(self, thread_id: str, folder: str) -> bool:
        """Say whether a move would restart the agent. Raises what `move` is sure to refuse."""

    async def move(self, thread_id: str, folder: str) -> str:
        """Move the thread, and return what happened. The thread and its agent are told too."""
