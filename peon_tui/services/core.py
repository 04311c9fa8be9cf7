"""All that the screen and the command line work with."""

import asyncio
import contextlib
from dataclasses import dataclass

from peon_tui.config import Config, ConfigError
from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import InterruptTurn
from peon_tui.domain.rules.decision import Rejected
from peon_tui.domain.state import Thread
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.file_operations.runner import FileOperations
from peon_tui.orchestration.file_operations.steps import OperationStep
from peon_tui.orchestration.file_operations.steps.threads import EraseThread
from peon_tui.orchestration.folders import Folders
from peon_tui.orchestration.projects import Projects
from peon_tui.orchestration.reactors.agent_pool import AgentPool
from peon_tui.orchestration.steps.checkpoint_step import CheckpointStep
from peon_tui.services.changes import Changes
from peon_tui.services.imports import Imports
from peon_tui.services.worktrees import Discard, Worktrees
from peon_tui.store.attachments import Attachments
from peon_tui.store.store import Store


@dataclass(frozen=True)
class Core:
    config: Config
    engine: OrchestrationEngine
    store: Store
    projects: Projects
    agents: AgentPool
    attachments: Attachments
    folders: Folders
    checkpoints: CheckpointStep
    changes: Changes
    worktrees: Worktrees
    imports: Imports
    operations: FileOperations

    async def named_thread(self, prefix: str) -> Thread:
        """For where exit code 1 means that the work failed, so that a wrong id is a usage error."""
        try:
            return await self.store.find_thread(prefix)
        except PeonError as error:
            raise ConfigError(str(error)) from error

    async def delete_thread(self, thread_id: str, *, discard: Discard = False) -> list[str]:
        """Remove its text from the disk. The agent's own record of the session is the agent's.

        Raises `WouldLoseWork` if its worktree may hold anything unmerged, beyond `discard`.
        Returns the folders that could not be deleted.
        """
        await self.operations.finish_repeated("delete", thread_id)
        thread = await self.folders.thread(thread_id)
        # An unfinished change to its checkout may need contents that only this thread holds.
        root = await self.folders.root_of(thread)
        async with self.operations.hold(root, *self.worktrees.names_to_hold(thread)) as hold:
            thread = await self.folders.thread(thread_id)
            if thread.busy:
                raise PeonError("This thread is working. Stop it or let it finish, then delete it.")
            steps: list[OperationStep] = []
            if thread.worktree:
                await self.folders.require_rest(thread.worktree.path, "remove the worktree")
                steps.append(await self.worktrees.removal(thread, discard=discard))
            steps.append(EraseThread(thread_id))
            await self.operations.run(hold, "delete", thread_id, steps)
        return hold.undeleted

    async def stop(self, thread_id: str) -> None:
        """Interrupt the thread's turn, whoever runs it, and wait until its agent has stopped."""
        with contextlib.suppress(Rejected):
            while (thread := await self.engine.thread(thread_id)) and thread.busy:
                await self.engine.dispatch(InterruptTurn(thread_id=thread_id))
                await self.engine.wait_until(thread_id, lambda thread: not thread.unsettled)

    async def stop_working(self) -> None:
        """Stop the turns that this process runs. Their queued prompts stay, paused.

        A race's check stays due, so the next process runs it again.
        """
        turns = [thread for thread in self.engine.working if not thread.checking]
        await asyncio.gather(*(self.stop(thread.id) for thread in turns))

    async def finish_working(self) -> None:
        """Let this process's turns and their queued prompts finish, then give up its threads."""
        while True:
            while working := self.engine.working:
                await self.engine.wait_until(working[0].id, lambda thread: not thread.busy)
            # Another process may hand over a turn up to the moment that the lock is released.
            await self.agents.retire_all()
            if not self.engine.working:
                return
