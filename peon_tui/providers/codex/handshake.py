"""The requests that make a new process ready: the handshake, the session and the catalogue."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress

from peon_tui import __version__
from peon_tui.providers.adapter import AgentError, SessionConfig, SessionLost
from peon_tui.providers.codex.catalogue import Catalogue, enabled_skills
from peon_tui.providers.codex.sandbox import CodexSandbox
from peon_tui.providers.codex.settings import ASK_PEON
from peon_tui.providers.conversation import Frame
from peon_tui.providers.jsonrpc import JsonRpc, RpcError

OLDEST = (0, 173, 0)

# These repeat what peon already has. The first holds every change of the turn, each time.
_UNWANTED = ["turn/diff/updated", "thread/status/changed", "thread/settings/updated"]


def too_old(version: str = "") -> AgentError:
    return AgentError(
        f"codex {version or 'as installed'} is too old: peon needs {'.'.join(map(str, OLDEST))} "
        "or later. Update it with `npm install -g @openai/codex@latest`."
    )


async def initialize(rpc: JsonRpc) -> str:
    """Introduce peon to Codex, and return Codex's version."""
    client = {"name": "peon", "title": "peon", "version": __version__}
    options = {"experimentalApi": True, "optOutNotificationMethods": _UNWANTED}
    server = await rpc.request("initialize", {"clientInfo": client, "capabilities": options})
    rpc.notify("initialized")
    return _version(server.get("userAgent", ""))


async def open_session(
    rpc: JsonRpc, config: SessionConfig, sandbox: CodexSandbox, then: Callable[[Frame], None]
) -> Frame:
    # Opening with a writable sandbox makes Codex mark the folder as trusted in the user's
    # config.toml. Widening the sandbox for a turn does not.
    params: Frame = {"cwd": config.cwd, "sandbox": "read-only", **ASK_PEON}
    params["config"] = sandbox.session_config()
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
                "This session is open in another Codex, whose background server may keep it for a "
                "while after it closes. Send the prompt again later, or go on in a copy with /fork."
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


async def read_sandbox(rpc: JsonRpc, cwd: str) -> CodexSandbox:
    own, imposed = await asyncio.gather(
        _optional(rpc, "config/read", {"cwd": cwd}),
        _optional(rpc, "configRequirements/read", None),
    )
    return CodexSandbox(own.get("config") or {}, imposed.get("requirements") or {})


async def git_folders(rpc: JsonRpc, cwd: str) -> list[str]:
    """Ask Codex for the folders that a commit writes to. A wrapper may give it other paths."""
    command = ["git", "rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir"]
    unconfined = {"type": "dangerFullAccess"}  # a sandbox would take longer to start than git
    params = {"command": command, "cwd": cwd, "sandboxPolicy": unconfined}
    folders = (await _optional(rpc, "command/exec", params)).get("stdout", "").split("\n")[:-1]
    # More lines than two are the pieces of a path that holds a newline.
    return sorted(set(folders)) if len(folders) == 2 else []


async def unreviewed_hooks(rpc: JsonRpc, cwd: str) -> list[str]:
    """The files with hooks that Codex skips, and says nothing of, until the user trusts them."""
    listing = await _optional(rpc, "hooks/list", {"cwds": [cwd]})
    hooks = (hook for folder in listing.get("data", ()) for hook in folder["hooks"])
    skipped = (hook for hook in hooks if hook.get("trustStatus") in ("untrusted", "modified"))
    return sorted({hook["sourcePath"] for hook in skipped if hook["enabled"]})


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
