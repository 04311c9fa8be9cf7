"""One ACP session apart from its turns: opening it, its settings, and what it says of itself."""

import asyncio
import re
from collections.abc import Callable

from peon_tui.domain.agents import AgentProfile, Capabilities, SlashCommand, option_problem
from peon_tui.domain.basics import MODES, Mode
from peon_tui.domain.messages import Notice
from peon_tui.domain.provider_events import Activity, ModeChanged
from peon_tui.domain.turns import AgentSession
from peon_tui.providers.acp import failures
from peon_tui.providers.acp.dialects import Dialect
from peon_tui.providers.acp.handshake import INITIALIZE, Handshake
from peon_tui.providers.acp.jsonc import value_at
from peon_tui.providers.acp.login import (
    LOGIN_SECONDS,
    chosen_method,
    login_hint,
    only_method,
    remember,
)
from peon_tui.providers.acp.settings import EFFORT, MODE, MODEL, AcpSettings
from peon_tui.providers.adapter import AgentError, SessionConfig, SessionLost
from peon_tui.providers.conversation import Frame, ProcessLink
from peon_tui.providers.jsonrpc import JsonRpc, RpcError
from peon_tui.providers.login import LoginMethod


class AcpSession:
    def __init__(
        self, rpc: JsonRpc, link: ProcessLink, dialect: Dialect, withheld: set[Mode]
    ) -> None:
        self._rpc, self._link, self._dialect = rpc, link, dialect
        self._name, self._withheld = link.agent.name, withheld
        self._handshake = Handshake()
        self._settings = AcpSettings(dialect.plan_mode)
        self._place: Frame = {}
        self._own_mode = ""
        self._login_due: LoginMethod | None = None
        self._commands: tuple[SlashCommand, ...] | None = None
        self._changing = asyncio.Lock()
        self.id = ""
        """The session's id. Empty until it is open, and so throughout the replay of its history."""

    async def open(self, cwd: str, earlier: AgentSession | None) -> None:
        """Open the session. If that takes a login that may open a browser, `apply` finishes it."""
        # Resumed in another folder, OpenCode would go on working in the first.
        if earlier and (earlier.fork or earlier.ran_outside(cwd)):
            raise SessionLost(f"{self._name} cannot copy a session, or move it to another folder.")
        agent, self._place = self._link.agent, {"cwd": cwd, "mcpServers": []}
        self._handshake = Handshake.checked(await self._request("initialize", INITIALIZE), agent)
        try:
            await self._enter(earlier)
        except AgentError as error:
            if error.kind != "login":
                raise
            chosen = chosen_method(agent, self._handshake)
            if not (method := chosen or only_method(agent, self._handshake)):
                self._link.describe(self._profile().but(logged_in=False))
                raise
            if chosen or earlier:
                await self._log_in_and_enter(method, earlier)
            else:
                self._login_due = method
                self._link.describe(self._profile().but(logged_in=False))

    async def apply(self, config: SessionConfig) -> None:
        """Bring the session to the thread's mode, model, effort and options."""
        settings = self._settings
        if method := self._login_due:
            self._link.emit(Activity(text=f"Logging in: {method.name}"))
            await self._log_in_and_enter(method, None)
            remember(self._link.agent, method)
            if problem := self._profile().mode_problem(self._name, config.mode):
                raise AgentError(problem)
        self._own_mode = config.options.get(MODE, "")
        await self.set_mode(config.mode)
        async with self._changing:
            for switch in settings.unasking_switches:
                await self._select(switch, "off")
            await self._select(MODEL, config.model or settings.initial(MODEL))
            effort = config.effort or settings.initial(EFFORT)
            if effort in settings.choices(EFFORT):
                await self._select(EFFORT, effort)
            for name, value in config.options.items():
                if problem := option_problem(settings.options, name, value):
                    text = f"{name}={value} is left out. {problem}"
                    self._link.emit(Notice(text=text, level="warning"))
                elif name != MODE:
                    await self._select(name, value)

    async def set_mode(self, mode: Mode) -> None:
        async with self._changing:
            await self._select(MODE, self._settings.agent_mode(mode, self._own_mode))

    def apply_update(self, update: Frame) -> bool:
        """Apply an update if it is about the session itself, and say whether it was."""
        mode = self._settings.current(MODE)
        match update["sessionUpdate"]:
            case "available_commands_update":
                listed, broken = update["availableCommands"], self._dialect.broken_commands
                self._commands = tuple(c for c in map(_command, listed) if c.name not in broken)
            case "config_option_update":
                self._settings.read(update)
            case "current_mode_update":
                self._settings.note(MODE, str(update["currentModeId"]))
            case _:
                return False
        if self.id:
            self._link.describe(self._profile())
            plan = self._settings.plan_mode
            if mode != plan == self._settings.current(MODE) and not self._changing.locked():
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
        if cause := self._dialect.explain(failures.full_text(error)):
            return AgentError(cause)
        return failures.explain(error, self._name, login_hint(self._link.agent, self._handshake))

    @property
    def capabilities(self) -> Capabilities:
        known = self._dialect.capabilities
        may_plan = self._settings.plan_mode or self._login_due  # its modes are not yet known
        missing = self._withheld | {"auto"} | (set() if may_plan else {"plan"})
        return known.but(
            modes=tuple(mode for mode in MODES if mode not in missing),
            images=self._handshake.offers("promptCapabilities", "image"),
            resume=bool(self._resume_method()),
            compaction=known.compaction or any(c.name == "compact" for c in self._commands or ()),
        )

    async def _enter(self, earlier: AgentSession | None) -> None:
        if earlier:
            await self._resume(earlier, self._place)
        else:
            await self._request("session/new", self._place, self._opened)

    async def _log_in_and_enter(self, method: LoginMethod, earlier: AgentSession | None) -> None:
        try:
            try:
                async with asyncio.timeout(LOGIN_SECONDS):
                    await self._rpc.request("authenticate", {"methodId": method.id})
            except (RpcError, TimeoutError) as error:
                reason = str(error) or "The login was not finished in time."
                raise self.explain(
                    RpcError({"code": failures.AUTH_REQUIRED, "message": reason})
                ) from error
            await self._enter(earlier)
        except AgentError as error:
            if error.kind == "login":
                self._link.describe(self._profile().but(logged_in=False))
            raise

    async def _resume(self, earlier: AgentSession, place: Frame) -> None:
        if not (method := self._resume_method()):
            raise SessionLost(f"{self._name} cannot take up an earlier session.")
        named = {"sessionId": earlier.id}
        try:
            await self._request(method, place | named, lambda state: self._opened(state | named))
        except AgentError as error:
            # Agents agree on no code for a session that they cannot find.
            if error.kind == "error" and not self._dialect.explain(str(error)):
                raise SessionLost(f"{self._name} could not resume its session: {error}") from error
            raise

    def _resume_method(self) -> str | None:
        if self._handshake.offers("sessionCapabilities", "resume"):
            return "session/resume"
        return "session/load" if self._handshake.offers("loadSession") else None

    def _opened(self, state: Frame) -> None:
        if not (isinstance(session_id := state.get("sessionId"), str) and session_id):
            raise AgentError(f"{self._name} opened no session. Is it an ACP agent?")
        self.id, self._login_due = session_id, None
        self._settings.read(state)
        self._link.describe(self._profile())

    async def _select(self, key: str, value: str) -> None:
        def selected(state: Frame) -> None:
            self._settings.note(key, value)
            self._settings.read(state)
            self._link.describe(self._profile())

        if request := self._settings.request(key, value):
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

    def _profile(self) -> AgentProfile:
        return AgentProfile(
            capabilities=self.capabilities,
            version=self._handshake.version,
            models=self._settings.models,
            default_model=self._settings.initial(MODEL),
            commands=self._commands or (),
            options=self._settings.options,
            withheld_reason=self._dialect.withheld_reason,
            logged_in=self._dialect.checks_login or None,
            login_hint=login_hint(self._link.agent, self._handshake),
        )


def _command(command: Frame) -> SlashCommand:
    return SlashCommand(
        name=command["name"],
        description=command.get("description") or "",
        hint=str(value_at(command, "input", "hint") or ""),
    )
