"""Logging in to an ACP agent: by `authenticate`, or by running its program on the terminal.

peon never guesses among several methods. Told to use another one, Gemini CLI erases its stored
login and changes its settings.
"""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from peon_tui.providers.acp import failures
from peon_tui.providers.acp.connection import AcpConnection
from peon_tui.providers.acp.dialects import dialect_of
from peon_tui.providers.acp.handshake import Handshake
from peon_tui.providers.adapter import AgentError
from peon_tui.providers.conversation import Frame
from peon_tui.providers.jsonrpc import RpcError
from peon_tui.providers.login import AgentLogin, LoginMethod
from peon_tui.providers.presets import Agent

LOGIN_SECONDS = 300


def methods_of(agent: Agent, handshake: Handshake) -> list[LoginMethod]:
    """List the ways to log in that an agent offers, less those of a kind that peon cannot do."""
    return [method for offer in handshake.auth_methods if (method := _method(agent, offer))]


def chosen_method(agent: Agent, handshake: Handshake) -> LoginMethod | None:
    """Return the method that the user chose, for an agent that must be told it at every start."""
    with contextlib.suppress(OSError, ValueError):
        if file := _choice_file(agent):
            chosen = file.read_text(encoding="utf-8")
            return next((m for m in methods_of(agent, handshake) if m.id == chosen), None)
    return None


def only_method(agent: Agent, handshake: Handshake) -> LoginMethod | None:
    """Return the agent's method if it has just one, and that needs no terminal."""
    methods = methods_of(agent, handshake)
    return methods[0] if len(methods) == 1 and not methods[0].command else None


def login_hint(agent: Agent, handshake: Handshake) -> str:
    """Say how to log in, and name the agent's ways to do so."""
    if not (methods := methods_of(agent, handshake)):
        return f"Log in with `{agent.command[0]}` itself, then try again."
    ways = "; ".join(method.name for method in methods)
    if len(methods) == 1 and methods[0].description:
        ways += f" ({methods[0].description.removesuffix('.')})"
    return f"Type /login, or run `peon login {agent.name}`. It offers: {ways}."


class AcpLogin(AgentLogin):
    def __init__(self, agent: Agent) -> None:
        self._agent = agent

    async def methods(self) -> list[LoginMethod]:
        async with AcpConnection.open(self._agent) as connection:
            return methods_of(self._agent, connection.handshake)

    async def authenticate(self, method: LoginMethod, tell: Callable[[str], object]) -> None:
        agent, dialect = self._agent, dialect_of(self._agent)
        # An address or a code to type, for a user without a browser, comes on standard error.
        async with AcpConnection.open(agent, _line_by_line(tell)) as connection:
            if dialect.refuses_with_login_code and (refusal := await _refusal(connection)):
                tell(refusal)
            try:
                await connection.request("authenticate", {"methodId": method.id}, LOGIN_SECONDS)
            except RpcError as error:
                reason = dialect.explain(text := failures.full_text(error)) or text
                raise AgentError(f"{agent.name} could not log in. {reason}", "login") from error
            if refusal := await _refusal(connection):
                reason = dialect.explain(refusal) or refusal
                raise AgentError(f"{agent.name} is still not logged in. {reason}", "login")
        async with AcpConnection.open(agent) as connection:
            forgets = bool(await _refusal(connection))
        remember(agent, method if forgets else None)


def remember(agent: Agent, method: LoginMethod | None) -> None:
    """Note the method that the agent must be told at every start, or that it needs none."""
    if not (file := _choice_file(agent)):
        return
    try:
        if method:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(method.id, encoding="utf-8")
        else:
            file.unlink(missing_ok=True)
    except OSError as error:
        raise AgentError(f"Could not write {file}: {error.strerror}.") from error


async def _refusal(connection: AcpConnection) -> str:
    """Try to open a session, and return the agent's words if it wants a login first."""
    try:
        await connection.request("session/new", {"cwd": connection.folder, "mcpServers": []})
    except RpcError as error:
        if failures.needs_login(error):
            return failures.full_text(error)
    return ""


def _choice_file(agent: Agent) -> Path | None:
    return agent.data and agent.data / "login-methods" / f"{quote(agent.name, safe='')}.txt"


def _method(agent: Agent, offer: Frame) -> LoginMethod | None:
    command: tuple[object, ...] = ()
    terminal: Frame = {}
    match offer:
        # Agents that send both forms get the older right, and not always the newer.
        case {"_meta": {"terminal-auth": {"command": str(program)} as terminal}}:
            # A bare name means the agent's program, and Kilo gives OpenCode's there.
            own = program if os.path.isabs(program) else agent.command_line()[0]
            command = (own, *_arguments(terminal))
        case {"type": "terminal"}:
            command, terminal = (*agent.command_line(), *_arguments(offer)), offer
        case {"_meta": {"type": "terminal"} as terminal}:
            command = (agent.command_line()[0], *_arguments(terminal))
        case _ if offer.get("type") not in (None, "agent"):
            return None
    env = terminal.get("env")
    return LoginMethod(
        id=offer["id"],
        name=str(offer.get("name") or offer["id"]),
        description=str(offer.get("description") or ""),
        command=tuple(map(str, command)),
        env={name: str(value) for name, value in env.items()} if isinstance(env, dict) else {},
    )


def _arguments(terminal: Frame) -> list[object]:
    return arguments if isinstance(arguments := terminal.get("args"), list) else []


def _line_by_line(tell: Callable[[str], object]) -> Callable[[bytes], None]:
    unfinished = b""

    def feed(data: bytes) -> None:
        nonlocal unfinished
        *lines, unfinished = (unfinished + data).split(b"\n")
        for line in filter(bytes.strip, lines):
            tell(line.decode(errors="replace").rstrip())

    return feed
