"""Lists the installed agents, and passes on their profiles from the pool."""

from collections.abc import Callable

from peon_tui.api.agents import AgentsApi, InstalledAgent
from peon_tui.api.events import Unsubscribe
from peon_tui.config import Config
from peon_tui.domain.agents import AgentProfile
from peon_tui.domain.basics import PeonError
from peon_tui.domain.state import Setup
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.reactors.agent_pool import AgentPool
from peon_tui.providers.presets import choose_agent, installed_agents
from peon_tui.services.arguments import is_id, valid_id


class AgentService(AgentsApi):
    def __init__(self, config: Config, engine: OrchestrationEngine, pool: AgentPool) -> None:
        self._config, self._engine, self._pool = config, engine, pool

    async def installed(self) -> list[InstalledAgent]:
        return [InstalledAgent(a.name, a.path or "") for a in installed_agents(self._config)]

    async def choose(self, name: str | None = None) -> str:
        return choose_agent(self._config, name).name

    async def profile(self, agent: str, project: str) -> AgentProfile:
        return await self._pool.profile(agent, project)

    def on_profile(self, listener: Callable[[str, AgentProfile], object]) -> Unsubscribe:
        return self._pool.on_profile(listener)

    def warm_up(self, thread_id: str, setup: Setup) -> None:
        if is_id(thread_id):
            self._pool.warm_up(thread_id, setup)

    async def restart(self, thread_id: str, setup: Setup) -> None:
        thread = await self._engine.thread(valid_id(thread_id))
        if thread and (thread.busy or thread.background):
            raise PeonError("That would end the agent's work. Let it finish, or stop it first.")
        if not await self._engine.claim(thread_id):
            raise PeonError(f"Another peon has {setup.agent} running for this thread.")
        await self._pool.retire(thread_id)
        self._pool.warm_up(thread_id, setup)
