"""The variables that make OpenCode ask, since it allows everything by default.

Of the rules that match a call, the last one wins. These variables are merged after the user's
settings, but a rule that `tools` names is put ahead of their `permission`. So the rules that ask
are mere defaults. A `?` keeps each from replacing the user's rule for that tool.
"""

import json
import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from peon_tui.providers.acp.jsonc import read_objects, value_at
from peon_tui.providers.acp.launch import AcpLaunch
from peon_tui.providers.conversation import Frame

_ASKS = {"edit": "edi?", "bash": "bas?", "webfetch": "webfetc?"}
_OTHER_NAMES = {"write": "edit", "patch": "edit"}


def environment(launch: AcpLaunch) -> dict[str, str]:
    settings = read_objects(_settings_files(launch))
    asks, denials = _default_rules(settings)
    # A blanket allow goes ahead of the asks, so it covers only the other tools.
    first = ["*", *asks] if _allows_everything(settings) else asks
    tools = dict.fromkeys(first, True) | dict.fromkeys(denials, False)
    plan = {"permission": {"edi?": "deny", "bas?": "deny"}}
    # A subagent's requests are never passed on, so it would wait for ever.
    permissions: dict[str, object] = {**dict.fromkeys(asks, "ask"), "tas?": "deny"}
    if launch.readable:
        permissions["external_director?"] = {f"{launch.readable}/*": "allow"}
    return {
        "OPENCODE_PERMISSION": json.dumps(permissions),
        "OPENCODE_CONFIG_CONTENT": json.dumps({"tools": tools, "agent": {"plan": plan}}),
    }


def may_ask_by_rule(launch: AcpLaunch, _call: Frame) -> bool:
    """Whether peon's asks may hide a denial, as when the user sets OPENCODE_CONFIG_CONTENT."""
    if (content := launch.env.get("OPENCODE_CONFIG_CONTENT")) is None:
        return False
    rules = [each.get("permission") for each in read_objects(_settings_files(launch))]
    return '"deny"' in content + json.dumps(rules)


def _default_rules(settings: Sequence[Mapping[str, object]]) -> tuple[list[str], list[str]]:
    """The patterns to ask about, and those to deny again after them.

    The asks come after the user's own `tools`, and must not bring back what is turned off there.
    """
    tools = _merged(settings, "tools")
    off = [_OTHER_NAMES.get(name, name) for name, on in tools.items() if not on]
    asks = [ask for tool, ask in _ASKS.items() if not any(fnmatchcase(tool, p) for p in off)]
    denials = []
    for server in _merged(settings, "mcp"):
        prefix = re.sub(r"[^\w-]", "_", server, flags=re.ASCII) + "_"
        if not any("*" in p and prefix.startswith(p.partition("*")[0]) for p in off):
            asks.append(f"{prefix}?*")
            # Each is respelt with a `?`, or it would keep its place ahead of the ask.
            denials += [
                f"{prefix[:-1]}?{p.removeprefix(prefix)}" for p in off if p.startswith(prefix)
            ]
    return asks, denials


def _merged(settings: Sequence[Mapping[str, object]], key: str) -> dict[str, object]:
    tables = (each.get(key) for each in settings)
    return {name: value for t in tables if isinstance(t, dict) for name, value in t.items()}


def _allows_everything(settings: Sequence[Mapping[str, object]]) -> bool:
    """Whether a settings file has a blanket allow. A blanket deny in any of them must stay last."""
    rules = [each.get("permission") for each in settings]
    blankets = [rule if isinstance(rule, str) else value_at(rule, "*") for rule in rules]
    return "allow" in blankets and "deny" not in blankets


def _settings_files(launch: AcpLaunch) -> list[Path]:
    """The files that OpenCode merges, with the user's ahead of the project's."""
    cwd, env = launch.cwd, launch.env
    home = Path(env.get("HOME") or Path.home())
    own = Path(env.get("XDG_CONFIG_HOME") or home / ".config", "opencode")
    project: list[Path] = []
    for folder in (Path(cwd), *Path(cwd).parents):
        project.insert(0, folder)
        if (folder / ".git").exists():
            break
    folders = [own, *project, *(folder / ".opencode" for folder in (*project, home))]
    folders += map(Path, filter(None, [env.get("OPENCODE_CONFIG_DIR")]))
    files = [folder / name for folder in folders for name in ("opencode.json", "opencode.jsonc")]
    return [own / "config.json", *map(Path, filter(None, [env.get("OPENCODE_CONFIG")])), *files]
