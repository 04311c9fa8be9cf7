"""Kept until the screen uses the API."""

from typing import Any

from peon_tui.api import Api
from peon_tui.config import Config
from peon_tui.domain.state import Thread
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.history.importer import HistoryImporter
from peon_tui.orchestration.projects import Projects
from peon_tui.orchestration.reactors.agent_pool import AgentPool
from peon_tui.store.attachments import Attachments
from peon_tui.store.store import Store


class Core:
    def __init__(self, local: Any) -> None:
        self.api: Api = local
        self.config: Config = local.config
        self.engine: OrchestrationEngine = local.engine
        self.store: Store = local.store
        self.projects: Projects = local._projects
        self.agents: AgentPool = local.pool
        self.attachments: Attachments = local.attachments
        self.imports: HistoryImporter = local.importer
        self.changes, self.worktrees = self.api.changes, self.api.worktrees
        self.delete_thread = self.api.threads.delete
        self.stop, self.finish_working = self.api.turns.stop, self.api.host.finish_work
        self.folders = self.checkpoints = self
        self.thread = self.engine.existing_thread
        self.require_rest, self.prepare = (
            local.checkouts.require_rest,
            local.checkpoint_step.prepare,
        )

    async def named_thread(self, prefix: str) -> Thread:
        return await self.api.threads.named(prefix)

    async def is_lost(self, thread: Thread) -> bool:
        return await self.api.relocation.is_lost(thread.id)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.api, name)
