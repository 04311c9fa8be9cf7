"""The session's model, effort and mode. All changes are to the process: none reaches a file.

peon's decider grants what `edits` and `full` allow, so in those the agent asks.
"""

import asyncio

from peon_tui.domain.basics import Mode
from peon_tui.providers.adapter import AgentError, SessionConfig
from peon_tui.providers.claude.control import ControlChannel
from peon_tui.providers.conversation import Frame

COMMAND_TOOLS = ("Bash", "PowerShell", "Monitor")


def permission_mode(mode: Mode) -> str:
    return mode if mode in ("plan", "auto") else "default"


class ClaudeSettings:
    def __init__(self, control: ControlChannel) -> None:
        self._control = control
        self._lock = asyncio.Lock()
        self._aliases: dict[str, str] = {}
        self.default_model = ""
        self.has_ask_rules = False
        self.withheld_modes: set[Mode] = set()
        self._model = ""
        self._effort = ""
        self._default_efforts: dict[str, str | None] = {}
        self._guarded = False

    async def load(self, models: list[Frame], from_environment: str, resumed: bool) -> None:
        """Note the user's defaults, since resetting the model or effort gives Anthropic's."""
        self._aliases = {row["value"]: row.get("resolvedModel") or row["value"] for row in models}
        settings = await self._control.request("get_settings")
        permissions = settings["effective"].get("permissions", {})
        self.has_ask_rules = bool(permissions.get("ask"))
        if permissions.get("disableBypassPermissionsMode"):
            self.withheld_modes.add("full")
        forbids_auto = (settings["effective"] | permissions).get("disableAutoMode")
        if forbids_auto or not any(row.get("supportsAutoMode") for row in models):
            self.withheld_modes.add("auto")
        configured = from_environment or settings["effective"].get("model")
        running = settings["applied"]["model"]
        # A resumed session starts on the model that it last used.
        self.default_model = configured or ("default" if resumed else running)
        self._model = running if resumed else self._resolve(self.default_model)
        self._default_efforts = {self._model: settings["applied"].get("effort")}

    async def apply(self, config: SessionConfig) -> None:
        async with self._lock:
            model = config.model or self.default_model
            if self._resolve(model) != self._model:
                await self._control.request("set_model", model=model)
                self._model = self._resolve(model)
            if config.effort != self._effort:
                effort = config.effort or self._default_efforts.get(self._model)
                await self._override(effortLevel=effort)
                self._effort = config.effort
            await self._enter(config.mode)

    async def set_mode(self, mode: Mode) -> None:
        async with self._lock:
            await self._enter(mode)

    async def _enter(self, mode: Mode) -> None:
        if (planning := mode == "plan") != self._guarded:
            await (self._guard_plan() if planning else self._override(permissions=None))
            self._guarded = planning
        # Sent even if peon has not changed it, because the agent can.
        try:
            await self._control.request("set_permission_mode", mode=permission_mode(mode))
        except AgentError as error:
            if mode != "auto":
                raise
            raise AgentError(f"{str(error).rstrip('.')}. Choose another mode or model.") from error

    async def _guard_plan(self) -> None:
        """Make plan mode ask about the commands that a rule or a classifier would allow."""
        settings = await self._control.request("get_settings")
        allowed = settings["effective"].get("permissions", {}).get("allow", [])
        commands = [rule for rule in allowed if rule.startswith(COMMAND_TOOLS)]
        await self._override(permissions={"ask": commands}, useAutoModeDuringPlan=False)

    async def _override(self, **settings: object) -> None:
        await self._control.request("apply_flag_settings", settings=settings)

    def _resolve(self, model: str) -> str:
        return self._aliases.get(model, model)
