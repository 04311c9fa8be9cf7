"""Claude Code's version, models and commands, read from the handshake, which calls no model."""

import re
from collections.abc import Collection

from peon_tui.domain.agents import AgentProfile, Capabilities, Model, SlashCommand
from peon_tui.domain.basics import MODES, Mode
from peon_tui.providers.adapter import AgentError
from peon_tui.providers.claude.failures import LOGIN_HINT
from peon_tui.providers.conversation import Frame

OLDEST_VERSION = "2.1.340"

CAPABILITIES = Capabilities(
    modes=MODES,
    steering=True,
    images=True,
    questions=True,
    plans=True,
    todos=True,
    subagents=True,
    live_output=True,
    background=True,
    tokens=True,
    cost=True,
    compaction=True,
    resume=True,
    fork=True,
)

# These change only the look of Claude Code's own screen, or what the thread's settings decide.
_UNLISTED_COMMANDS = frozenset({"color", "focus", "model", "effort"})


def require_recent(handshake: Frame) -> None:
    version = handshake.get("claude_code_version", "")
    if _numbers(version) < _numbers(OLDEST_VERSION):
        raise AgentError(
            f"{f'Claude Code {version}' if version else 'This Claude Code'} is too old: "
            f"peon needs {OLDEST_VERSION} or later. Run `claude update`."
        )


def profile(handshake: Frame, default_model: str, withheld: Collection[Mode]) -> AgentProfile:
    rows = [row for row in handshake["models"] if row["value"] != "default"]
    if default_model == "default":
        default_model = next((row.get("resolvedModel", "") for row in handshake["models"]), "")
    aliases = (row["value"] for row in rows if row.get("resolvedModel") == default_model)
    modes = tuple(mode for mode in MODES if mode not in withheld)
    return AgentProfile(
        capabilities=CAPABILITIES.but(modes=modes),
        version=handshake["claude_code_version"],
        models=tuple(map(_model, rows)),
        default_model=next(aliases, default_model),
        commands=slash_commands(handshake["commands"]),
        logged_in=_logged_in(handshake.get("account", {})),
        login_hint=LOGIN_HINT,
    )


def slash_commands(rows: list[Frame]) -> tuple[SlashCommand, ...]:
    return tuple(
        SlashCommand(
            name=row["name"],
            description=row.get("description") or "",
            hint=row.get("argumentHint") or "",
        )
        for row in rows
        if row["name"] not in _UNLISTED_COMMANDS and not row["name"].startswith("__")
    )


def _model(row: Frame) -> Model:
    return Model(
        id=row["value"],
        name=row.get("displayName", ""),
        description=row.get("description", ""),
        efforts=row.get("supportedEffortLevels", ()),
    )


def _logged_in(account: Frame) -> bool | None:
    if account.get("apiProvider", "firstParty") != "firstParty":
        return None
    signs = ("email", "subscriptionType", "tokenSource", "apiKeySource")
    return any(account.get(sign) not in (None, "none") for sign in signs)


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]
