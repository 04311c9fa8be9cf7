"""Tries the store, git and each agent, and says how to mend what does not work."""

import asyncio
import os
import re
import shutil
import tempfile
from collections.abc import AsyncGenerator, Iterator
from pathlib import Path

from peon_tui.api.doctor import DoctorApi, Finding
from peon_tui.config import Config, with_tilde
from peon_tui.domain.agents import AgentProfile
from peon_tui.domain.basics import PeonError, new_id
from peon_tui.domain.provider_events import ThreadReport
from peon_tui.git.programs import run_program
from peon_tui.git.self_test import try_checkpoints
from peon_tui.orchestration.reactors.agent_pool import BuildAdapter
from peon_tui.providers.adapter import SessionConfig
from peon_tui.providers.presets import Agent, known_agents
from peon_tui.providers.sandbox.policy import Policy, SandboxUnavailable
from peon_tui.store.store import Store
from peon_tui.tasks import Tasks

TIMEOUT_SECONDS = 60
OLDEST_GIT = (2, 38)

_NAMESPACES = (
    "On Linux it needs user namespaces, which containers and Ubuntu 24.04 restrict. "
    "See docs/sandbox.md."
)
_LOGINS = {True: "logged in", False: "not logged in", None: "login unknown until the first prompt"}


class DoctorService(DoctorApi):
    def __init__(self, config: Config, build: BuildAdapter) -> None:
        self._config, self._build = config, build

    async def examine(self) -> AsyncGenerator[Finding, None]:
        config, tasks = self._config, Tasks()
        agents = known_agents(config).values()
        wanted = [agent for agent in agents if agent.path or agent.name in config.agents]
        checks = [
            _store(config),
            _git(),
            _sandbox(),
            *(_agent(self._build, agent) for agent in wanted),
        ]
        try:
            for check in list(map(tasks.spawn, checks)):
                yield await check
        finally:
            await tasks.cancel()
        if absent := [agent.name for agent in agents if agent not in wanted]:
            yield Finding("absent", "not found", ", ".join(absent))


async def _git_version() -> str:
    try:
        finished = await run_program(["git", "--version"], Path("/"), os.environ)
    except PeonError:
        return ""
    return finished.stdout.decode(errors="replace")


async def _store(config: Config) -> Finding:
    try:
        async with Store.open(config.paths.data) as store:
            size = await store.verified_size()
    except PeonError as error:
        return Finding("broken", "store", str(error))
    return Finding("well", "store", f"{with_tilde(str(config.paths.data))} · {size / 1e6:.1f} MB")


async def _git() -> Finding:
    needed = f"Install git {OLDEST_GIT[0]}.{OLDEST_GIT[1]} or later."
    if not (version := re.search(r"(\d+)\.(\d+)\S*", await _git_version())):
        return Finding("doubtful", "git", f"Not found: no diffs, undo or worktrees. {needed}")
    text = f"{version[0]} · {shutil.which('git')}"
    if (int(version[1]), int(version[2])) < OLDEST_GIT:
        return Finding("doubtful", "git", f"{text}\nIt is too old to merge a worktree. {needed}")
    try:
        await try_checkpoints()
    except PeonError as error:
        return Finding("broken", "git", f"{text}\nDiffs and undo do not work with it. {error}")
    return Finding("well", "git", f"{text}\nA trial checkpoint was taken and undone.")


async def _sandbox() -> Finding:
    with tempfile.TemporaryDirectory() as folder:
        try:
            command = Policy(records=folder).command()
        except SandboxUnavailable as error:
            return Finding("absent", "sandbox", f"Only `sandbox` mode needs it. {error.cause}")
        # It succeeds only if it has started, and then cannot write there.
        trial = [*command, "/bin/sh", "-c", "! true 2>/dev/null >trial"]
        finished = await run_program(trial, Path(folder), os.environ)
    if finished.status:
        cause = finished.error_text.replace("peon-sandbox: failed ", "")
        return Finding("doubtful", "sandbox", f"`sandbox` mode cannot run. {cause}\n{_NAMESPACES}")
    return Finding("well", "sandbox", f"{shutil.which('srt')}\nA trial write was blocked.")


class _ProfileListener:
    """An `AdapterListener` that keeps the agent's last word on itself."""

    profile: AgentProfile | None = None

    def reported(self, thread_id: str, report: ThreadReport) -> None:
        pass

    def described(self, config: SessionConfig, profile: AgentProfile) -> None:
        self.profile = profile


async def _agent(build: BuildAdapter, agent: Agent) -> Finding:
    adapter = build(agent.name, listener := _ProfileListener())
    trouble = ""
    # An agent runs a project's hooks as it starts, and this folder has none.
    with tempfile.TemporaryDirectory(prefix="peon-doctor-") as folder:
        session = SessionConfig(new_id(), agent.name, os.path.realpath(folder))
        try:
            await asyncio.wait_for(adapter.warm_up(session), TIMEOUT_SECONDS)
        except PeonError as error:
            trouble = str(error)
        except TimeoutError:
            trouble = (
                f"It did not answer in {TIMEOUT_SECONDS:g} s. "
                f"Run `{agent.command[0]}` by itself, to see what it is waiting for."
            )
        finally:
            await adapter.close(session.thread_id)
    profile = listener.profile
    if profile and profile.logged_in is False:
        trouble = trouble or profile.login_hint
    lines = _described(agent, profile, working=not trouble)
    text = "\n".join(filter(None, [*lines, trouble]))
    return Finding("broken" if trouble else "well", agent.name, text)


def _described(agent: Agent, profile: AgentProfile | None, *, working: bool) -> Iterator[str]:
    path = with_tilde(agent.path or "")
    if profile is None:
        yield path
        return
    yield " · ".join(filter(None, [profile.version, path, _LOGINS[profile.logged_in]]))
    if working:
        features = [name.replace("_", " ") for name, has in profile.capabilities if has is True]
        yield f"modes: {', '.join(profile.capabilities.modes)}"
        yield f"has: {', '.join(features)}"
        for option in profile.options:
            yield f"option {option.id}: {', '.join(value.id for value in option.values)}"
