"""Lists a thread's background tasks, and has their owner stop one."""

import asyncio

from peon_tui.api.tasks import TasksApi
from peon_tui.domain.background_tasks import BackgroundTask, all_tasks
from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import StopShellRun, StopTask
from peon_tui.domain.state import Thread
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.services.dispatcher import Dispatcher

STOP_SECONDS = 15


class TaskService(TasksApi):
    def __init__(self, engine: OrchestrationEngine, dispatcher: Dispatcher) -> None:
        self._engine, self._dispatcher = engine, dispatcher

    async def running(self, thread_id: str) -> list[BackgroundTask]:
        return all_tasks(await self._dispatcher.thread(thread_id))

    async def stop(self, thread_id: str, task_id: str) -> None:
        def has_gone(thread: Thread) -> bool:
            return all(task.id != task_id for task in all_tasks(thread))

        thread = await self._dispatcher.thread(thread_id)
        if not task_id:
            raise PeonError(f"Only {thread.agent} can stop that task. Ask it to, in a prompt.")
        if has_gone(thread):
            raise PeonError(f'No task "{task_id}" is running in this thread. It may have ended.')
        if any(run.id == task_id for run in thread.shell_runs):
            await self._dispatcher.dispatch(StopShellRun(thread_id=thread_id, run_id=task_id))
        else:
            await self._dispatcher.dispatch(StopTask(thread_id=thread_id, task_id=task_id))
        try:
            await asyncio.wait_for(self._engine.wait_until(thread_id, has_gone), STOP_SECONDS)
        except TimeoutError:
            raise PeonError("The task has not stopped. Try again.") from None
