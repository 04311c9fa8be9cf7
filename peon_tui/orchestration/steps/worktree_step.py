"""Before a turn: makes the worktree that a thread wants, and sets it up.

If the worktree cannot be made, the turn fails: it never runs in the main checkout instead. A set-up
that was interrupted runs again before the next turn. After one that failed, the turn goes on.
"""

from pathlib import Path

from peon_tui.domain.basics import new_id
from peon_tui.domain.commands import IngestProviderEvent
from peon_tui.domain.provider_events import (
    Activity,
    ProviderEvent,
    ToolCall,
    ToolOutput,
    ToolResult,
)
from peon_tui.domain.state import Thread
from peon_tui.git.checkpoints.manager import Checkpoints
from peon_tui.git.errors import FolderError
from peon_tui.git.worktrees import worktree_setup
from peon_tui.orchestration.checkouts import Checkouts, ProjectGone
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.notices import notice_for
from peon_tui.orchestration.ports import Ports
from peon_tui.orchestration.projects import Projects
from peon_tui.orchestration.racer_files import starting_files
from peon_tui.orchestration.sandboxes import Sandboxes
from peon_tui.orchestration.worktree_lifecycle import WorktreeLifecycle
from peon_tui.providers.adapter import AgentError


class WorktreeStep:
    """The `TurnStep` that makes and sets up a thread's worktree."""

    def __init__(
        self,
        engine: OrchestrationEngine,
        checkpoints: Checkpoints,
        checkouts: Checkouts,
        worktrees: WorktreeLifecycle,
        projects: Projects,
        sandboxes: Sandboxes,
        ports: Ports,
    ) -> None:
        self._sandboxes = sandboxes
        self._engine, self._checkpoints, self._checkouts = engine, checkpoints, checkouts
        self._worktrees, self._projects, self._ports = worktrees, projects, ports

    async def before(self, thread: Thread, turn: int) -> None:
        try:
            if thread.wants_worktree and not thread.worktree:
                await self._report(thread, turn, Activity(text="Making a worktree"))
                checkpoints, race, cwd = self._checkpoints, thread.race, Path(thread.cwd)
                files = await starting_files(checkpoints, race, cwd) if race else None
                if files:
                    await (await checkpoints.history(cwd, thread.id)).pin_start(files.tree)
                await self._worktrees.create(thread.id, files)
                thread = await self._engine.existing_thread(thread.id)
            await self._prepare(await self._ports.assign(thread), turn)
        except ProjectGone as error:
            raise AgentError(str(error), "folder") from error
        except FolderError as error:
            raise FolderError(f"The worktree could not be made, so nothing ran. {error}") from error

    async def after(self, thread: Thread, turn: int) -> None:
        pass

    async def _prepare(self, thread: Thread, turn: int) -> None:
        worktree, checkpoints = thread.worktree, self._checkpoints
        if not (worktree and Path(thread.cwd).is_relative_to(worktree.path)):
            return
        source = await self._checkouts.repository(thread, worktree)
        checkout = await checkpoints.checkout(Path(thread.cwd))
        if worktree_setup.is_ready(checkout):
            await worktree_setup.protect_copies(source, checkout)
            return
        await worktree_setup.clone_submodules(source.root, checkout.root)
        await worktree_setup.copy_included(source, checkout.root)
        if command := (await self._projects.trusted_config(thread.project)).setup:
            await self._run_setup_command(thread, turn, command, worktree.path)
        await worktree_setup.mark_ready(checkout)

    async def _run_setup_command(
        self, thread: Thread, turn: int, command: str, folder: str
    ) -> None:
        call_id = f"setup-{new_id()}"

        async def show(text: str) -> None:
            await self._report(thread, turn, ToolOutput(call_id=call_id, text=text))

        call = ToolCall(call_id=call_id, name="Set up", kind="execute", text=command)
        await self._report(thread, turn, call)
        status = await self._sandboxes.run_shell(thread, command, folder, show)
        result = ToolResult(call_id=call_id, failed=status != 0, exit_code=status)
        await self._report(thread, turn, result)
        if status:
            text = (
                f"The set-up command failed with status {status}, so dependencies may be missing."
            )
            await self._engine.dispatch(notice_for(thread.id, text, "warning"))

    async def _report(self, thread: Thread, turn: int, event: ProviderEvent) -> None:
        command = IngestProviderEvent(thread_id=thread.id, turn=turn, event=event)
        await self._engine.submit(command)
