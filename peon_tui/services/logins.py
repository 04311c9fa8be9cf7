"""Has an agent log in, by itself or on the user's terminal."""

import asyncio
import os
import tempfile
from collections.abc import AsyncGenerator, Callable

from peon_tui.api.logins import LoginChoice, LoginsApi
from peon_tui.config import Config, ConfigError
from peon_tui.domain.basics import PeonError
from peon_tui.orchestration.reactors.agent_pool import AgentPool
from peon_tui.providers.login import AgentLogin, LoginMethod
from peon_tui.providers.presets import Agent, choose_agent


class LoginService(LoginsApi):
    def __init__(
        self,
        config: Config,
        pool: AgentPool,
        login_for: Callable[[Agent], AgentLogin],
        has_terminal: bool,
    ) -> None:
        self._config, self._pool = config, pool
        self._login_for, self._has_terminal = login_for, has_terminal
        self._offered: dict[str, list[LoginMethod]] = {}
        """What each agent last offered, since asking means starting it."""

    async def choices(self, agent: str) -> list[LoginChoice]:
        methods = await self._methods(choose_agent(self._config, agent))
        return [LoginChoice(m.id, m.name, m.description, bool(m.command)) for m in methods]

    async def log_in(self, agent: str, method: str) -> AsyncGenerator[str, None]:
        known = choose_agent(self._config, agent)
        methods = {m.id: m for m in self._offered.get(agent) or await self._methods(known)}
        if method not in methods:
            names = ", ".join(methods)
            raise ConfigError(f'{agent} has no login method "{method}". Choose one of: {names}.')
        if methods[method].command:
            await self._run_on_terminal(known, methods[method])
        else:
            lines: asyncio.Queue[str | None] = asyncio.Queue()
            work = asyncio.Task(
                self._login_for(known).authenticate(methods[method], lines.put_nowait)
            )
            work.add_done_callback(lambda _: lines.put_nowait(None))
            try:
                while (line := await lines.get()) is not None:
                    yield line
                work.result()
            finally:
                work.cancel()
                await asyncio.wait([work])
        # An agent that is already running may have read its credentials only as it started.
        await self._pool.retire_idle(agent)

    async def _methods(self, agent: Agent) -> list[LoginMethod]:
        if not (methods := await self._login_for(agent).methods()):
            raise PeonError(
                f"{agent.name} offers no way to log in from here. Run `{agent.command[0]}` itself."
            )
        self._offered[agent.name] = methods
        return methods

    async def _run_on_terminal(self, agent: Agent, method: LoginMethod) -> None:
        if not self._has_terminal:
            raise PeonError(
                "That needs a terminal on the agent's own machine. "
                f"Run `peon login {agent.name}` there."
            )
        # An agent runs a project's hooks as it starts, and this folder has none.
        with tempfile.TemporaryDirectory(prefix="peon-", ignore_cleanup_errors=True) as folder:
            env = {**os.environ, **agent.env, **method.env, "PWD": folder}
            try:
                process = await asyncio.create_subprocess_exec(*method.command, cwd=folder, env=env)
            except OSError as error:
                raise PeonError(
                    f"Could not run `{method.command[0]}`: {error.strerror}."
                ) from error
            try:
                status = await process.wait()
            finally:
                if process.returncode is None:
                    process.kill()
                    await process.wait()
        if status:
            raise PeonError(f"The login did not finish: {agent.name} exited with status {status}.")
