"""One ACP session apart from its turns: opening it, its settings, and what it says of itself."""

import asyncio
import re
from collections.abc import Callable

from peon_tui import __version__
from peon_tui.domain.agents import AgentProfile, Capabilities, SlashCommand
from peon_tui.domain.basics import MODES, Mode
from peon_tui.domain.provider_events import ModeChanged
from peon_tui.domain.turns import AgentSession
from peon_tui.providers.acp import failures
from peon_tui.providers.acp.dialects import Dialect
from peon_tui.providers.acp.jsonc import value_at
from peon_tui.providers.acp.settings import PLAN, AcpSettings, Category
from peon_tui.providers.adapter import AgentError, SessionConfig, SessionLost
from peon_tui.providers.conversation import Frame, ProcessLink
from peon_tui.providers.jsonrpc import JsonRpc, RpcError

_INITIALIZE = {
    "protocolVersion": failures.PROTOCOL_VERSION,
    "clientInfo": {"name": "peon", "version": __version__},
    # Offering no files or terminals leaves the agent to use its own, as in its own app.
    "clientCapabilities": {"elicitation": {"form": {}}},
}


class AcpSession:
    def __init__(
        self, rpc: JsonRpc, link: ProcessLink, dialect: Dialect, withheld: set[Mode]
    ) -> None:
        self._rpc, self._link, self._dialect = rpc, link, dialect
        self._name, self._withheld = link.agent.name, withheld
        self._handshake: Frame = {}
        self._settings = AcpSettings()
        self._commands: tuple[SlashCommand, ...] | None = None
        self._changing = asyncio.Lock()
        self.id = ""
        """The session's id. Empty until it is open, and so throughout the replay of its history."""

    async def open(self, cwd: str, earlier: AgentSession | None) -> None:
        # Resumed in another folder, OpenCode would go on working in the first.
        if earlier and (earlier.fork or earlier.ran_outside(cwd)):
            raise SessionLost(f"{self._name} cannot copy a session, or move it to another folder.")
        self._handshake = await self._request("initialize", _INITIALIZE)
        if (version := self._handshake.get("protocolVersion")) != failures.PROTOCOL_VERSION:
            raise failures.wrong_version(version, self._name, self._link.agent.install)
        place = {"cwd": cwd, "mcpServers": []}
        try:
            if earlier:
                await self._resume(earlier, place)
            else:
                await self._request("session/new", place, self._opened)
        except AgentError as error:
            if error.kind == "login":
                self._link.describe(self._profile().but(logged_in=False))
            raise

    async def apply(self, config: SessionConfig) -> None:
        settings = self._settings
        await self.set_mode(config.mode)
        async with self._changing:
            await self._select("model", config.model or settings.initial("model"))
            effort = config.effort or settings.initial("thought_level")
            if effort in settings.choices("thought_level"):
                await self._select("thought_level", effort)

    async def set_mode(self, mode: Mode) -> None:
        async with self._changing:
            await self._select("mode", self._settings.agent_mode(mode))

    def apply_update(self, update: Frame) -> bool:
        """Apply an update if it is about the session itself, and say whether it was."""
        mode = self._settings.current("mode")
        match update["sessionUpdate"]:
            case "available_commands_update":
                listed, broken = update["availableCommands"], self._dialect.broken_commands
                self._commands = tuple(c for c in map(_command, listed) if c.name not in broken)
            case "config_option_update":
                self._settings.read(update)
            case "current_mode_update":
                self._settings.note("mode", str(update["currentModeId"]))
            case _:
                return False
        if self.id:
            self._link.describe(self._profile())
            if mode != PLAN == self._settings.current("mode") and not self._changing.locked():
                self._link.emit(ModeChanged(mode="plan"))
        return True

    def may_have_command(self, name: str) -> bool:
        """Whether the agent has the command, or may have, since its list can come late."""
        if self._commands is None:
            return (
                bool(re.fullmatch(r"[\w:-]+", name)) and name not in self._dialect.broken_commands
            )
        return name == "compact" or any(command.name == name for command in self._commands)

    def explain(self, error: RpcError) -> AgentError:
        return failures.explain(error, self._name, self._login_hint())

    @property
    def capabilities(self) -> Capabilities:
        known = self._dialect.capabilities
        missing = self._withheld | ({PLAN} - self._settings.choices("mode").keys())
        return known.but(
            modes=tuple(mode for mode in MODES if mode not in missing),
            images=self._offers("promptCapabilities", "image"),
            resume=bool(self._resume_method()),
            compaction=known.compaction or any(c.name == "compact" for c in self._commands or ()),
        )

    async def _resume(self, earlier: AgentSession, place: Frame) -> None:
        if not (method := self._resume_method()):
            raise SessionLost(f"{self._name} cannot take up an earlier session.")
        named = {"sessionId": earlier.id}
        try:
            await self._request(method, place | named, lambda state: self._opened(state | named))
        except AgentError as error:
            # Agents agree on no code for a session that they cannot find.
            if error.kind == "error":
                raise SessionLost(f"{self._name} could not resume its session: {error}") from error
            raise

    def _resume_method(self) -> str | None:
        if self._offers("sessionCapabilities", "resume"):
            return "session/resume"
        return "session/load" if self._offers("loadSession") else None

    def _opened(self, state: Frame) -> None:
        if not (isinstance(session_id := state.get("sessionId"), str) and session_id):
            raise AgentError(f"{self._name} opened no session. Is it an ACP agent?")
        self.id = session_id
        self._settings.read(state)
        self._link.describe(self._profile())

    async def _select(self, category: Category, value: str) -> None:
        def selected(state: Frame) -> None:
            self._settings.note(category, value)
            self._settings.read(state)
            self._link.describe(self._profile())

        if request := self._settings.request(category, value):
            method, params = request
            try:
                await self._request(method, {"sessionId": self.id} | params, selected)
            except AgentError as error:
                message = f"{self._name} could not switch to {value}: {error}"
                raise AgentError(message, error.kind) from error

    async def _request(
        self, method: str, params: Frame, then: Callable[[Frame], None] | None = None
    ) -> Frame:
        try:
            return await self._rpc.request(method, params, then)
        except RpcError as error:
            raise self.explain(error) from error

    def _offers(self, *path: str) -> bool:
        """Whether the handshake offers a capability: by `true`, or by any object."""
        return value_at(self._handshake, "agentCapabilities", *path) not in (None, False)

    def _login_hint(self) -> str:
        match self._handshake.get("authMethods"):
            case [{"description": str(advice)}] if not self._dialect.login_hint:
                return f"{advice.removesuffix('.')}."
        program = self._link.agent.command[0]
        return self._dialect.login_hint or f"Log in with `{program}` itself, then try again."

    def _profile(self) -> AgentProfile:
        return AgentProfile(
            capabilities=self.capabilities,
            version=str(value_at(self._handshake, "agentInfo", "version") or ""),
            models=self._settings.models,
            default_model=self._settings.initial("model"),
            commands=self._commands or (),
            logged_in=self._dialect.checks_login or None,
            login_hint=self._login_hint(),
        )


def _command(command: Frame) -> SlashCommand:
    return SlashCommand(
        name=command["name"],
        description=command.get("description") or "",
        hint=str(value_at(command, "input", "hint") or ""),
    )
