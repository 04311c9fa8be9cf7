"""The only place where concrete parts meet."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator
from functools import partial

from peon_tui.config import Config
from peon_tui.domain.basics import PeonError
from peon_tui.git.checkpoints.manager import Checkpoints
from peon_tui.logs import logging_to
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.file_operations.runner import FileOperations
from peon_tui.orchestration.folders import Folders
from peon_tui.orchestration.projects import Projects
from peon_tui.orchestration.racer_files import RacerFiles
from peon_tui.orchestration.reactor import TurnStep
from peon_tui.orchestration.reactors.agent_pool import AgentPool, BuildAdapter
from peon_tui.orchestration.reactors.provider_reactor import ProviderReactor
from peon_tui.orchestration.steps.check_step import CheckStep
from peon_tui.orchestration.steps.checkpoint_step import CheckpointStep
from peon_tui.orchestration.steps.wait_step import WaitForFilesStep, WaitingTurnInput
from peon_tui.orchestration.steps.worktree_step import WorktreeStep
from peon_tui.orchestration.turn_input import TurnInput
from peon_tui.providers.adapter import AdapterListener, AgentError, ProviderAdapter
from peon_tui.providers.conversation import Conversation
from peon_tui.providers.history import AgentHistory
from peon_tui.providers.presets import known_agents
from peon_tui.providers.process_adapter import ProcessAdapter
from peon_tui.services.changes import Changes
from peon_tui.services.core import Core
from peon_tui.services.imports import Imports
from peon_tui.services.worktrees import Worktrees
from peon_tui.store.attachments import Attachments
from peon_tui.store.store import Store

LAST_STOP_SECONDS = 10


def conversation_for(protocol: str) -> type[Conversation]:
    """Each is imported only when an agent needs it."""
    match protocol:
        case "claude":
            from peon_tui.providers.claude.conversation import ClaudeConversation

            return ClaudeConversation
        case "codex":
            from peon_tui.providers.codex.conversation import CodexConversation

            return CodexConversation
        case _:
            from peon_tui.providers.acp.conversation import AcpConversation

            return AcpConversation


def history_for(protocol: str) -> type[AgentHistory] | None:
    match protocol:
        case "claude":
            from peon_tui.providers.claude.history.reader import ClaudeHistory

            return ClaudeHistory
        case "codex":
            from peon_tui.providers.codex.history.reader import CodexHistory

            return CodexHistory
    return None


def histories(config: Config, only: str | None = None) -> dict[str, AgentHistory]:
    return {
        name: reader({**os.environ, **agent.env})
        for name, agent in known_agents(config).items()
        if only in (None, name) and (reader := history_for(agent.protocol))
    }


def build_adapter(config: Config, name: str, listener: AdapterListener) -> ProviderAdapter:
    if (agent := known_agents(config).get(name)) is None:
        raise AgentError(
            f'There is no agent "{name}". Add it to {config.paths.config_file}, '
            "or choose another for this thread."
        )
    return ProcessAdapter(agent, conversation_for(agent.protocol), listener)


@contextlib.asynccontextmanager
async def open_core(
    config: Config, build: BuildAdapter | None = None, *, guest: bool = False
) -> AsyncIterator[Core]:
    """Leaving it stops whatever this process is still running. For `guest`, see `Store.open`."""
    data = config.paths.data
    async with contextlib.AsyncExitStack() as stack:
        store = await stack.enter_async_context(Store.open(data, guest=guest))
        stack.enter_context(logging_to(data / "logs"))
        engine = OrchestrationEngine(store)
        projects, attachments = Projects(store), Attachments(data / "attachments")
        turn_input = TurnInput(engine, store, projects, attachments)
        agents = AgentPool(engine, store, turn_input, build or partial(build_adapter, config))
        folders = Folders(engine, store, Checkpoints(data / "checkpoints"))
        operations = FileOperations(folders, attachments, data / "operations")
        worktrees = Worktrees(folders, operations, data / "worktrees")
        checkpoints = CheckpointStep(folders, projects)
        stack.push_async_callback(checkpoints.close)
        gate = WaitForFilesStep(engine, operations)
        steps: list[TurnStep] = [
            gate,
            WorktreeStep(folders, worktrees, projects),
            checkpoints,
            CheckStep(engine, RacerFiles(folders)),
        ]
        gated = WaitingTurnInput(engine, gate, turn_input)
        engine.add_reactor(ProviderReactor(engine, agents.manager, steps, gated))
        engine.add_reactor(agents)
        await stack.enter_async_context(engine.running())
        core = Core(
            config,
            engine,
            store,
            projects,
            agents,
            attachments,
            folders,
            checkpoints,
            Changes(folders, operations),
            worktrees,
            Imports(engine, store, projects, partial(histories, config)),
            operations,
        )
        stack.push_async_callback(operations.close)
        try:
            if not guest:
                await operations.recover()
            yield core
        finally:
            # If the store is failing, the agents are ended all the same and recovery does the rest.
            with contextlib.suppress(PeonError, TimeoutError):
                await asyncio.wait_for(core.stop_working(), LAST_STOP_SECONDS)
