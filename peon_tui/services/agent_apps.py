"""Runs an agent's own app on a thread's session, and afterwards imports what was said there."""

import asyncio
import contextlib
import os
import shlex
from collections.abc import Awaitable, Callable, Mapping, Sequence

from peon_tui.api.agent_apps import AgentAppResult, AgentAppsApi
from peon_tui.config import Config
from peon_tui.domain.basics import PeonError, Untrusted
from peon_tui.domain.state import Thread
from peon_tui.git.errors import file_errors
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.history.importer import HistoryImporter
from peon_tui.orchestration.projects import Projects
from peon_tui.orchestration.reactors.agent_pool import AgentPool
from peon_tui.providers.presets import choose_agent

RunInTerminal = Callable[[Sequence[str], str, Mapping[str, str]], Awaitable[int]]
"""Runs a command in a folder with an environment, and gives its exit status."""


async def _run_in_terminal(command: Sequence[str], folder: str, env: Mapping[str, str]) -> int:
    with file_errors():
        process = await asyncio.create_subprocess_exec(*command, cwd=folder, env=env)
    return await process.wait()


class AgentAppService(AgentAppsApi):
    def __init__(
        self,
        config: Config,
        engine: OrchestrationEngine,
        projects: Projects,
        pool: AgentPool,
        importer: HistoryImporter,
        has_terminal: bool,
    ) -> None:
        self._config, self._engine, self._projects = config, engine, projects
        self._pool, self._importer, self._has_terminal = pool, importer, has_terminal

    async def check(self, thread_id: str) -> None:
        await self._command_line(await self._engine.existing_thread(thread_id))

    async def open(self, thread_id: str, run: RunInTerminal = _run_in_terminal) -> AgentAppResult:
        thread = await self._engine.existing_thread(thread_id)
        command, agent = await self._command_line(thread), choose_agent(self._config, thread.agent)
        async with self._pool.lend(thread):
            status = await run(command, thread.cwd, {**os.environ, **agent.env, "PWD": thread.cwd})
            for found in await self._importer.find(agent.name):
                if found.session.id == thread.sessions[agent.name].id:
                    thread = await self._engine.existing_thread(thread_id)
                    return AgentAppResult(status, await self._importer.catch_up(thread, found))
        return AgentAppResult(status, 0)

    async def _command_line(self, thread: Thread) -> list[str]:
        if not self._has_terminal:
            raise PeonError("That needs a terminal on the thread's own machine. Run `peon` there.")
        agent = choose_agent(self._config, thread.agent)
        if (history := self._importer.histories(agent.name).get(agent.name)) is None:
            raise PeonError(f"peon cannot open a session in {agent.name}'s own app.")
        resume, wrapper = history.resume_arguments(await self._session_to_lend(thread)), ""
        with contextlib.suppress(Untrusted):  # the app then asks for trust itself
            wrapper = (await self._projects.trusted_config(thread.project)).wrapper
        return agent.command_line(shlex.split(wrapper)) + resume

    async def _session_to_lend(self, thread: Thread) -> str:
        agent = thread.agent
        if thread.busy:
            raise PeonError("This thread is working. Stop it or let it finish first.")
        if thread.background:
            raise PeonError(f"That would end {agent}'s background tasks. Let them finish first.")
        if not os.path.isdir(thread.cwd):
            raise PeonError(f"The folder {thread.cwd} has gone. Choose another with /folder.")
        session = thread.sessions.get(agent)
        if not (session and await self._importer.last_turn_in(thread, session.id)):
            raise PeonError(
                f"{agent} has no session that matches this thread yet. Send it a prompt first."
            )
        return session.id
