"""Lends a thread's session to the agent's own app, and afterwards brings in what was said there."""

import os
import shlex
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import NamedTuple

from peon_tui.domain.basics import PeonError
from peon_tui.domain.state import Thread
from peon_tui.orchestration.projects import Untrusted
from peon_tui.providers.presets import choose_agent
from peon_tui.services.core import Core

RunInTerminal = Callable[[Sequence[str], str, Mapping[str, str]], Awaitable[int]]
"""Runs a command in a folder with an environment, and gives its exit status."""


class AgentAppResult(NamedTuple):
    status: int
    """The app's exit status."""
    turns: int
    """How many were added to the thread."""


async def open_in_agent_app(core: Core, thread_id: str, run: RunInTerminal) -> AgentAppResult:
    thread = await core.folders.thread(thread_id)
    agent = choose_agent(core.config, thread.agent)
    if (history := core.imports.histories(agent.name).get(agent.name)) is None:
        raise PeonError(f"peon cannot open a session in {agent.name}'s own app.")
    session_id = await _session_to_lend(core, thread)
    command = agent.command_line(await _wrapper(core, thread))
    command += history.resume_arguments(session_id)
    async with core.agents.lend(thread):
        status = await run(command, thread.cwd, {**os.environ, **agent.env, "PWD": thread.cwd})
        for conversation in await core.imports.find(agent.name):
            if conversation.session.id == session_id:
                thread = await core.folders.thread(thread_id)
                return AgentAppResult(status, await core.imports.catch_up(thread, conversation))
    return AgentAppResult(status, 0)


async def _session_to_lend(core: Core, thread: Thread) -> str:
    if thread.busy:
        raise PeonError("This thread is working. Stop it or let it finish first.")
    if thread.background:
        raise PeonError(f"That would end {thread.agent}'s background tasks. Let them finish first.")
    if not os.path.isdir(thread.cwd):
        raise PeonError(f"The folder {thread.cwd} has gone. Choose another with /folder.")
    session = thread.sessions.get(thread.agent)
    if not (session and await core.imports.last_turn_in(thread, session.id)):
        raise PeonError(
            f"{thread.agent} has no session that matches this thread yet. Send it a prompt first."
        )
    return session.id


async def _wrapper(core: Core, thread: Thread) -> list[str]:
    """In a project that peon does not trust, the app asks for trust itself."""
    try:
        return shlex.split((await core.projects.trusted_config(thread.project)).wrapper)
    except Untrusted:
        return []
