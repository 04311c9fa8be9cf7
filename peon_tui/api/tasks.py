"""What runs on a thread's behalf beside its agent's reply, such as subagents and servers."""

from typing import Protocol

from peon_tui.domain.background_tasks import BackgroundTask


class TasksApi(Protocol):
    async def running(self, thread_id: str) -> list[BackgroundTask]:
        """List the thread's tasks. They change only with a commit of that thread."""

    async def stop(self, thread_id: str, task_id: str) -> None:
        """Stop one task, and wait until it has gone. The turn and the other tasks go on."""
