"""Finds threads, changes their settings, and deletes them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from peon_tui.api.threads import Choices, ThreadsApi
from peon_tui.config import Config, ConfigError
from peon_tui.domain.agents import option_problem
from peon_tui.domain.basics import Mode, PeonError
from peon_tui.domain.commands import RevokeRule, UpdateThread
from peon_tui.domain.safe_text import one_line
from peon_tui.domain.state import Settings, Setup, Thread
from peon_tui.domain.worktree_losses import Discard
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.providers.presets import choose_agent
from peon_tui.services.arguments import storable_path
from peon_tui.services.dispatcher import Dispatcher
from peon_tui.store.store import Store

if TYPE_CHECKING:
    from peon_tui.orchestration.checkouts import Checkouts
    from peon_tui.orchestration.file_operations.runner import FileOperations
    from peon_tui.orchestration.file_operations.steps.union import OperationStep
    from peon_tui.orchestration.history.importer import HistoryImporter
    from peon_tui.orchestration.projects import Projects
    from peon_tui.orchestration.reactors.agent_pool import AgentPool
    from peon_tui.orchestration.worktree_lifecycle import WorktreeLifecycle


class ThreadService(ThreadsApi):
    def __init__(
        self,
        config: Config,
        engine: OrchestrationEngine,
        dispatcher: Dispatcher,
        store: Store,
        projects: Projects,
        pool: AgentPool,
        importer: HistoryImporter,
        checkouts: Checkouts,
        operations: FileOperations,
        worktrees: WorktreeLifecycle,
    ) -> None:
        self._config, self._engine, self._dispatcher = config, engine, dispatcher
        self._store, self._projects, self._pool, self._importer = store, projects, pool, importer
        self._checkouts, self._operations, self._worktrees = checkouts, operations, worktrees

    async def get(self, thread_id: str) -> Thread | None:
        return await self._engine.thread(thread_id)

    async def find(self, prefix: str) -> Thread:
        return await self._store.find_thread(prefix)

    async def named(self, prefix: str) -> Thread:
        try:
            return await self.find(prefix)
        except PeonError as error:
            raise ConfigError(str(error)) from error

    async def page(
        self, limit: int = -1, *, archived: bool = False, project: str | None = None
    ) -> list[Thread]:
        return await self._store.threads(limit, archived=archived, project=project)

    async def latest_in(self, folder: str) -> Thread | None:
        threads = await self.page(project=await self._projects.root(here := storable_path(folder)))
        mine = (t for t in threads if here in (t.cwd, t.worktree and t.worktree.origin))
        return max(mine, key=lambda thread: thread.updated_at, default=None)

    async def choose(self, thread_id: str, choices: Choices) -> Thread:
        thread = await self._dispatcher.thread(thread_id)
        choices = await self._completed(thread, choices)
        if choices.agent not in (None, thread.agent):
            # Afterwards, the last agent's session would no longer be looked at.
            await self._importer.refresh(thread_id)
        if thread.worktree:
            if choices.start:
                raise PeonError(f"This thread has a worktree already, on {thread.worktree.branch}.")
            choices = choices.but(wants_worktree=None)
        await self._update(thread_id, Settings(**dict(choices)))
        return await self._dispatcher.thread(thread_id)

    async def choose_for_new(self, setup: Setup, choices: Choices) -> Setup:
        choices = await self._completed(setup, choices)
        return setup.but(**{name: value for name, value in choices if value is not None})

    async def mode_for(self, agent: str, project: str, mode: Mode) -> Mode:
        """Return the mode that a thread keeps when it goes to that agent.

        If the agent lacks `ask` too, the mode stays, and its next prompt is refused.
        """
        modes = (await self._pool.profile(agent, project)).capabilities.modes
        return mode if mode in (*modes, "sandbox") or "ask" not in modes else "ask"

    async def rename(self, thread_id: str, title: str) -> None:
        if not (title := one_line(title)):
            raise PeonError("The title is empty.")
        await self._update(thread_id, Settings(title=title))

    async def pin(self, thread_id: str, pinned: bool) -> None:
        await self._update(thread_id, Settings(pinned=pinned))

    async def archive(self, thread_id: str, archived: bool) -> None:
        await self._update(thread_id, Settings(archived=archived))

    def mark_read(self, thread_id: str) -> None:
        command = UpdateThread(thread_id=thread_id, settings=Settings(unread=False))
        self._engine.post(self._dispatcher.signed(command))

    async def revoke(self, thread_id: str, scope: str) -> None:
        await self._dispatcher.dispatch(RevokeRule(thread_id=thread_id, rule=scope))

    async def delete(self, thread_id: str, *, discard: Discard = False) -> list[str]:
        # Every command finds its thread here, and few need the code that changes files.
        from peon_tui.orchestration.file_operations.steps.threads import EraseThread

        await self.finish_deleting(thread_id)
        thread = await self._dispatcher.thread(thread_id)
        # An unfinished change to its checkout may need contents that only this thread holds.
        root = await self._checkouts.root_of(thread)
        async with self._operations.hold(*self._worktrees.names_to_hold(thread), root) as hold:
            thread = await self._dispatcher.thread(thread_id)
            if thread.busy:
                raise PeonError("This thread is working. Stop it or let it finish, then delete it.")
            steps: list[OperationStep] = []
            if thread.worktree:
                await self._checkouts.require_rest(thread.worktree.path, "remove the worktree")
                steps.append(await self._worktrees.removal(thread, discard=discard))
            steps.append(EraseThread(thread_id))
            await self._operations.run(hold, "delete", thread_id, steps)
        return hold.undeleted

    async def finish_deleting(self, prefix: str) -> None:
        await self._operations.finish_repeated("delete", prefix)

    async def _completed(self, setup: Setup, choices: Choices) -> Choices:
        """Add what follows from a change of agent, of model or of options."""
        same_agent = choices.agent in (None, setup.agent)
        if choices.options or not same_agent:
            await self._check_options(choices.agent or setup.agent, setup, choices.options or {})
            kept = setup.options if same_agent else {}
            choices = choices.but(options=kept | (choices.options or {}))
        if choices.agent not in (None, setup.agent):
            agent = choose_agent(self._config, choices.agent).name
            mode = choices.mode or await self.mode_for(agent, setup.project, setup.mode)
            return choices.but(model=choices.model or "", effort=choices.effort or "", mode=mode)
        if choices.model not in (None, setup.model) and choices.effort is None and setup.effort:
            profile = await self._pool.profile(setup.agent, setup.project)
            if setup.effort not in profile.efforts_of(choices.model or ""):
                return choices.but(effort="")
        return choices

    async def _check_options(self, agent: str, setup: Setup, options: dict[str, str]) -> None:
        """Refuse what the agent does not offer. One that has never run says so in its turn."""
        for name, value in options.items():
            profile = await self._pool.profile(agent, setup.project)
            described = profile.version or profile.models or profile.options
            if described and (problem := option_problem(profile.options, name, value)):
                raise ConfigError(problem)

    async def _update(self, thread_id: str, settings: Settings) -> None:
        await self._dispatcher.dispatch(UpdateThread(thread_id=thread_id, settings=settings))
