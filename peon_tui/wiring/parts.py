"""Builds what stands behind the services: the engine at once, and each other part at first use.

So a command that runs no turn and changes no file loads the code for neither.
"""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator
from functools import cached_property, partial
from typing import TYPE_CHECKING

from peon_tui.config import Config
from peon_tui.domain.events import Commit
from peon_tui.orchestration.checks.forecast_triggers import outdates_forecast
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.listeners import Listeners
from peon_tui.store.store import Store
from peon_tui.wiring.deferred import deferred

if TYPE_CHECKING:
    from peon_tui.git.checkpoints.manager import Checkpoints
    from peon_tui.orchestration.checkouts import Checkouts
    from peon_tui.orchestration.checks.forecaster import Forecaster
    from peon_tui.orchestration.file_operations.runner import FileOperations
    from peon_tui.orchestration.history.importer import HistoryImporter
    from peon_tui.orchestration.projects import Projects
    from peon_tui.orchestration.reactor import TurnStep
    from peon_tui.orchestration.reactors.agent_pool import AgentPool, BuildAdapter
    from peon_tui.orchestration.reactors.notifier import CommandNotifier
    from peon_tui.orchestration.reactors.provider_reactor import ProviderReactor
    from peon_tui.orchestration.reviews import Reviews
    from peon_tui.orchestration.sandboxes import Sandboxes
    from peon_tui.orchestration.secret_replies import SecretReplies
    from peon_tui.orchestration.steps.checkpoint_step import CheckpointStep
    from peon_tui.orchestration.turn_input import TurnInput
    from peon_tui.orchestration.worktree_lifecycle import WorktreeLifecycle
    from peon_tui.store.attachments import Attachments
    from peon_tui.store.watched import WatchedThreads


class Parts:
    """The engine and the parts around it. As its one `Reactor`, this makes the others when due."""

    def __init__(self, config: Config, store: Store, build: BuildAdapter | None) -> None:
        self.config, self.store, self._chosen_build = config, store, build
        self._data = config.paths.data
        self.engine = OrchestrationEngine(store)
        self._file_waits: Listeners[[]] = Listeners()
        self._stop_forecasting = self.engine.subscribe(self._forecast_after)
        self.engine.add_reactor(self)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Run the engine, and afterwards close the parts that were made."""
        async with contextlib.AsyncExitStack() as stack:
            stack.push_async_callback(self._close_if_made, "checkpoint_step")
            await stack.enter_async_context(self.engine.running())
            stack.push_async_callback(self._close_if_made, "operations")
            yield

    def react(self, commit: Commit) -> None:
        self._reactions.notify(commit)

    async def close(self) -> None:
        await self._close_if_made("_provider_reactor", "pool", "_notifier")
        self._stop_forecasting()
        await self._close_if_made("forecaster")

    async def _close_if_made(self, *names: str) -> None:
        for name in names:
            if name in vars(self):
                await getattr(self, name).close()

    def _forecast_after(self, commit: Commit) -> None:
        if outdates_forecast(commit):
            self._forecast(commit.thread_id)

    def _forecast(self, thread_id: str) -> None:
        """Look at a thread's files, but not halfway through a merge or a keep."""
        if "operations" in vars(self):
            self.operations.when_not_held(thread_id, lambda: self.forecaster.look_at(thread_id))
        else:
            self.forecaster.look_at(thread_id)

    @cached_property
    def _reactions(self) -> Listeners[[Commit]]:
        reactions: Listeners[[Commit]] = Listeners()
        for reactor in (self._provider_reactor, self.pool, self._notifier):
            reactions.add(reactor.react)
        return reactions

    @cached_property
    def _provider_reactor(self) -> ProviderReactor:
        from peon_tui.orchestration.agent_reports import AgentReports
        from peon_tui.orchestration.lasting_edits import LastingEdits
        from peon_tui.orchestration.reactors.provider_reactor import ProviderReactor
        from peon_tui.orchestration.steps.wait_step import WaitForFilesStep

        return ProviderReactor(
            self.engine,
            self.pool.manager,
            self._turn_steps(),
            self._turn_input,
            WaitForFilesStep(self.engine, self.operations).before,
            AgentReports(self.engine, self.store),
            self._secrets,
            LastingEdits(self.checkpoints),
        )

    def _turn_steps(self) -> list[TurnStep]:
        from peon_tui.orchestration.checks.checked_files import CheckedFiles
        from peon_tui.orchestration.checks.merge_checkouts import MergeCheckouts
        from peon_tui.orchestration.racer_files import RacerFiles
        from peon_tui.orchestration.steps.check_step import CheckStep
        from peon_tui.orchestration.steps.count_step import CountStep
        from peon_tui.orchestration.steps.limit_step import LimitStep
        from peon_tui.orchestration.steps.worktree_step import WorktreeStep

        engine, store, projects, sandboxes = self.engine, self.store, self._projects, self.sandboxes
        checkpoints, checkouts, ports = self.checkpoints, self.checkouts, self.operations.ports
        return [
            WorktreeStep(
                engine, checkpoints, checkouts, self.lifecycle, projects, sandboxes, ports
            ),
            self.checkpoint_step,
            CountStep(store, self.reviews),
            LimitStep(engine, store, self.config.on_limit),
            CheckStep(
                engine,
                projects,
                checkouts,
                CheckedFiles(store, checkpoints, checkouts),
                RacerFiles(store, checkpoints, checkouts),
                MergeCheckouts(checkouts, self.operations, self._data / "merge-checks"),
                sandboxes,
            ),
        ]

    @cached_property
    def _build(self) -> BuildAdapter:
        from peon_tui.wiring.agents import build_adapter

        return self._chosen_build or partial(build_adapter, self.config)

    @cached_property
    def importer(self) -> HistoryImporter:
        from peon_tui.orchestration.history.importer import HistoryImporter
        from peon_tui.wiring.agents import histories

        readers = partial(histories, self.config)
        return HistoryImporter(self.engine, self.store, self._projects, readers)

    @cached_property
    def operations(self) -> FileOperations:
        from peon_tui.orchestration.file_operations.runner import FileOperations

        operations = FileOperations(
            self.engine,
            self.store,
            self.checkpoints,
            self.checkouts,
            self.attachments,
            deferred(lambda: self.sandboxes),
            self._data / "operations",
        )
        operations.waits.add(self._file_waits.notify)
        operations.changes.add(self._forecast)
        return operations

    @cached_property
    def attachments(self) -> Attachments:
        from peon_tui.store.attachments import Attachments

        return Attachments(self._data / "attachments")

    @cached_property
    def checkouts(self) -> Checkouts:
        from peon_tui.orchestration.checkouts import Checkouts

        return Checkouts(self.store, self.checkpoints)

    @cached_property
    def checkpoint_step(self) -> CheckpointStep:
        from peon_tui.orchestration.steps.checkpoint_step import CheckpointStep

        return CheckpointStep(
            self.engine, self.store, self.checkpoints, self.checkouts, self._projects
        )

    @cached_property
    def checkpoints(self) -> Checkpoints:
        from peon_tui.git.checkpoints.manager import Checkpoints

        return Checkpoints(self._data / "checkpoints")

    @cached_property
    def forecaster(self) -> Forecaster:
        from peon_tui.orchestration.checks.forecaster import Forecaster

        return Forecaster(self.engine, self.store, self._projects, self.checkpoints, self.checkouts)

    @cached_property
    def lifecycle(self) -> WorktreeLifecycle:
        from peon_tui.orchestration.worktree_lifecycle import WorktreeLifecycle

        return WorktreeLifecycle(
            self.engine, self.checkouts, self.operations, self._data / "worktrees"
        )

    @cached_property
    def _notifier(self) -> CommandNotifier:
        from peon_tui.orchestration.reactors.notifier import CommandNotifier
        from peon_tui.store.owed_notices import OwedNotices

        config, owed = self.config, OwedNotices(self._data)
        return CommandNotifier(self.engine, config.notify, config.notify_after, self._watched, owed)

    @cached_property
    def pool(self) -> AgentPool:
        from peon_tui.orchestration.reactors.agent_pool import AgentPool

        return AgentPool(self.engine, self.store, self._turn_input, self._build)

    @cached_property
    def _projects(self) -> Projects:
        from peon_tui.orchestration.projects import Projects

        return Projects(self.store)

    @cached_property
    def reviews(self) -> Reviews:
        from peon_tui.orchestration.reviews import Reviews

        return Reviews(self.engine, self.store, self.checkpoints, self.checkouts)

    @cached_property
    def sandboxes(self) -> Sandboxes:
        from peon_tui.orchestration.sandboxes import Sandboxes

        return Sandboxes(self.config, self.engine, self.store)

    @cached_property
    def _secrets(self) -> SecretReplies:
        from peon_tui.orchestration.secret_replies import SecretReplies

        return SecretReplies(self._data / "secrets")

    @cached_property
    def _turn_input(self) -> TurnInput:
        from peon_tui.orchestration.turn_input import TurnInput

        return TurnInput(
            self.engine,
            self.store,
            self._projects,
            self.attachments,
            deferred(lambda: self.sandboxes),
        )

    @cached_property
    def _watched(self) -> WatchedThreads:
        from peon_tui.store.watched import WatchedThreads

        return WatchedThreads(self._data)
