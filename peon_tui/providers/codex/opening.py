"""The requests that make a new process ready: the handshake, the session and the catalogue."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from peon_tui import __version__
from peon_tui.providers.adapter import AgentError, SessionConfig, SessionLost
from peon_tui.providers.codex.catalogue import Catalogue, enabled_skills
from peon_tui.providers.codex.settings import ASK_PEON, Settings
from peon_tui.providers.conversation import Frame
from peon_tui.providers.jsonrpc import JsonRpc, RpcError

OLDEST = (0, 173, 0)

# These repeat what peon already has. The first holds every change of the turn, each time.
_UNWANTED = ["turn/diff/updated", "thread/status/changed", "thread/settings/updated"]


class Server(NamedTuple):
    version: str
    home: str


def too_old(version: str = "") -> AgentError:
    return AgentError(
        f"codex {version or 'as installed'} is too old: peon needs {'.'.join(map(str, OLDEST))} "
        "or later. Update it with `npm install -g @openai/codex@latest`."
    )


async def shake_hands(rpc: JsonRpc) -> Server:
    client = {"name": "peon", "title": "peon", "version": __version__}
    wishes = {"experimentalApi": True, "optOutNotificationMethods": _UNWANTED}
    server = await rpc.request("initialize", {"clientInfo": client, "capabilities": wishes})
    rpc.notify("initialized")
    return Server(_version(server.get("userAgent", "")), server.get("codexHome", ""))


async def open_session(rpc: JsonRpc, config: SessionConfig, then: Callable[[Frame], None]) -> Frame:
    # Opening with a writable sandbox makes Codex mark the folder as trusted in the user's
    # config.toml. Widening the sandbox for a turn does not.
    params: Frame = {"cwd": config.cwd, "sandbox": "read-only", **ASK_PEON}
    if config.model:
        params["model"] = config.model
    if (session := config.session) is None:
        return await rpc.request("thread/start", params, then)

    params |= {"threadId": session.id, "excludeTurns": True}
    if session.fork:
        params |= {"lastTurnId": session.anchor or None, "deferGoalContinuation": True}
    try:
        return await rpc.request("thread/fork" if session.fork else "thread/resume", params, then)
    except RpcError as error:
        if "active writer" in str(error):
            raise AgentError(
                "This session is open in another Codex. Close it there, and send the prompt again."
            ) from error
        # A mistake in config.toml is no reason to give up the session.
        if "failed to load configuration" in str(error):
            raise
        raise SessionLost(str(error)) from error


async def read_catalogue(rpc: JsonRpc, version: str, cwd: str) -> Catalogue:
    account, models, skills = await asyncio.gather(
        _optional(rpc, "account/read", {}),
        _optional(rpc, "model/list", {}),
        read_skills(rpc, cwd),
    )
    return Catalogue(version, account, models.get("data", []), skills)


async def read_skills(rpc: JsonRpc, cwd: str) -> dict[str, Frame]:
    return enabled_skills(await _optional(rpc, "skills/list", {"cwds": [cwd]}))


async def read_settings(rpc: JsonRpc, cwd: str, usual_model: str) -> Settings:
    own, imposed = await asyncio.gather(
        _optional(rpc, "config/read", {"cwd": cwd}),
        _optional(rpc, "configRequirements/read", None),
    )
    user = own.get("config") or {}
    sandboxes = (imposed.get("requirements") or {}).get("allowedSandboxModes")
    return Settings(
        user,
        default_model=user.get("model") or usual_model,
        may_drop_sandbox=sandboxes is None or "danger-full-access" in sandboxes,
    )


async def unreviewed_hooks(rpc: JsonRpc, cwd: str) -> list[str]:
    """The files with hooks that Codex skips, and says nothing of, until the user trusts them."""
    listing = await _optional(rpc, "hooks/list", {"cwds": [cwd]})
    hooks = (hook for folder in listing.get("data", ()) for hook in folder["hooks"])
    skipped = (hook for hook in hooks if hook.get("trustStatus") in ("untrusted", "modified"))
    return sorted({hook["sourcePath"] for hook in skipped if hook["enabled"]})


def rule_files(server: Server, cwd: str) -> list[str]:
    """A command that one of these allows runs unasked and outside the sandbox, in any mode."""
    folders = Path(server.home, "rules"), Path(cwd, ".codex/rules")
    return [str(file) for folder in folders for file in sorted(folder.glob("*.rules"))]


def _version(user_agent: str) -> str:
    if not (version := re.search(r"/((\d+)\.(\d+)\.(\d+)\S*)", user_agent)):
        return ""
    # A build from source calls itself 0.0.0.
    if (0, 0, 0) < tuple(map(int, version.groups()[1:])) < OLDEST:
        raise too_old(version[1])
    return version[1]


async def _optional(rpc: JsonRpc, method: str, params: Frame | None) -> Frame:
    with suppress(RpcError):
        return await rpc.request(method, params)
    return {}
