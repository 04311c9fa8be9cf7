"""The variables that make OpenCode ask, since it allows everything by default.

Of the rules that match a call, the last one wins. These variables are merged after the user's
settings, but a rule that `tools` names is put first. So the three that ask are mere defaults.
A `?` keeps each from replacing the user's rule for that tool.
"""

import json
from collections.abc import Mapping
from pathlib import Path

from peon_tui.providers.acp.jsonc import read_objects, value_at

_ASKS = ("edi?", "bas?", "webfetc?")
# A subagent's requests are never passed on, so it would wait for ever.
_PERMISSIONS = dict.fromkeys(_ASKS, "ask") | {"tas?": "deny"}


def environment(cwd: str, env: Mapping[str, str]) -> dict[str, str]:
    # A blanket allow goes ahead of the asks, so it covers only the other tools.
    first = ("*", *_ASKS) if _allows_everything(cwd, env) else _ASKS
    plan = {"permission": {"edi?": "deny", "bas?": "deny"}}
    config = {"tools": dict.fromkeys(first, True), "agent": {"plan": plan}}
    return {
        "OPENCODE_PERMISSION": json.dumps(_PERMISSIONS),
        "OPENCODE_CONFIG_CONTENT": json.dumps(config),
    }


def access_to(folder: str) -> dict[str, str]:
    """The variables that also let it read a folder outside its own."""
    permissions = _PERMISSIONS | {"external_director?": {f"{folder}/*": "allow"}}
    return {"OPENCODE_PERMISSION": json.dumps(permissions)}


def _allows_everything(cwd: str, env: Mapping[str, str]) -> bool:
    """Whether a settings file has a blanket allow. A blanket deny in any of them must stay last."""
    rules = [settings.get("permission") for settings in read_objects(_settings_files(cwd, env))]
    blankets = [rule if isinstance(rule, str) else value_at(rule, "*") for rule in rules]
    return "allow" in blankets and "deny" not in blankets


def _settings_files(cwd: str, env: Mapping[str, str]) -> list[Path]:
    home = Path(env.get("HOME") or Path.home())
    own = Path(env.get("XDG_CONFIG_HOME") or home / ".config", "opencode")
    folders = [own, home / ".opencode", *map(Path, filter(None, [env.get("OPENCODE_CONFIG_DIR")]))]
    for folder in (Path(cwd), *Path(cwd).parents):
        folders += [folder, folder / ".opencode"]
        if (folder / ".git").exists():
            break
    files = [folder / name for folder in folders for name in ("opencode.json", "opencode.jsonc")]
    return [own / "config.json", *files, *map(Path, filter(None, [env.get("OPENCODE_CONFIG")]))]
