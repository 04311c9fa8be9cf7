"""The variables that make OpenCode and its fork Kilo ask, since they allow much by default.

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
_FOLDERS = {"opencode": (".opencode",), "kilo": (".kilocode", ".kilo", ".opencode")}
_OTHER_NAMES = {"write": "edit", "patch": "edit"}


def environment(launch: AcpLaunch, app: str = "opencode") -> dict[str, str]:
    settings = read_objects(_settings_files(launch, app))
    asks, denials = _default_rules(settings)
    # A blanket allow goes ahead of the asks, so it covers only the other tools.
    first = ["*", *asks] if _allows_everything(settings) else asks
    tools = dict.fromkeys(first, True) | dict.fromkeys(denials, False)
    plan = {"permission": {"edi?": "deny", "bas?": "deny"}}
    # A subagent's requests are never passed on, so it would wait for ever.
    permissions: dict[str, object] = {**dict.fromkeys(asks, "ask"), "tas?": "deny"}
    if app == "kilo" and "bas?" in asks and "deny" not in _blankets(settings):
        permissions["ba?h"] = _shell_rules(settings)
    if launch.readable:
        permissions["external_director?"] = {f"{launch.readable}/*": "allow"}
    return {
        f"{app.upper()}_PERMISSION": json.dumps(permissions),
        f"{app.upper()}_CONFIG_CONTENT": json.dumps({"tools": tools, "agent": {"plan": plan}}),
    }


def may_ask_by_rule(launch: AcpLaunch, _call: Frame, app: str = "opencode") -> bool:
    """Whether peon's asks may hide a denial, as when the user sets OPENCODE_CONFIG_CONTENT."""
    if (content := launch.env.get(f"{app.upper()}_CONFIG_CONTENT")) is None:
        return False
    rules = [each.get("permission") for each in read_objects(_settings_files(launch, app))]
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


def _shell_rules(settings: Sequence[Mapping[str, object]]) -> dict[str, object]:
    """Ask about every command, then repeat the user's rules for commands, less a blanket allow.

    Kilo writes that allow into the user's settings by itself, as it starts.
    """
    rules: dict[str, object] = {"*": "ask"}
    for rule in (value_at(each, "permission", "bash") for each in settings):
        rules |= {"*": rule} if isinstance(rule, str) else rule if isinstance(rule, dict) else {}
    return rules | ({"*": "ask"} if rules["*"] == "allow" else {})


def _merged(settings: Sequence[Mapping[str, object]], key: str) -> dict[str, object]:
    tables = (each.get(key) for each in settings)
    return {name: value for t in tables if isinstance(t, dict) for name, value in t.items()}


def _allows_everything(settings: Sequence[Mapping[str, object]]) -> bool:
    """Whether a settings file has a blanket allow. A blanket deny in any of them must stay last."""
    blankets = _blankets(settings)
    return "allow" in blankets and "deny" not in blankets


def _blankets(settings: Sequence[Mapping[str, object]]) -> list[object]:
    rules = [each.get("permission") for each in settings]
    return [rule if isinstance(rule, str) else value_at(rule, "*") for rule in rules]


def _settings_files(launch: AcpLaunch, app: str) -> list[Path]:
    """The files that OpenCode merges, with the user's ahead of the project's."""
    cwd, env = launch.cwd, launch.env
    home = Path(env.get("HOME") or Path.home())
    own = Path(env.get("XDG_CONFIG_HOME") or home / ".config", app)
    project: list[Path] = []
    for folder in (Path(cwd), *Path(cwd).parents):
        project.insert(0, folder)
        if (folder / ".git").exists():
            break
    hidden = [folder / name for folder in (*project, home) for name in _FOLDERS[app]]
    folders = [own, *project, *hidden]
    folders += map(Path, filter(None, [env.get(f"{app.upper()}_CONFIG_DIR")]))
    names = [
        f"{stem}.{kind}" for stem in dict.fromkeys((app, "opencode")) for kind in ("json", "jsonc")
    ]
    files = [folder / name for folder in folders for name in names]
    return [
        own / "config.json",
        *map(Path, filter(None, [env.get(f"{app.upper()}_CONFIG")])),
        *files,
    ]
