"""What Gemini CLI's settings mean for peon's modes.

The user's allow rules outrank Gemini's plan mode, so peon holds it with an `--admin-policy`.
"""

import re
import sys
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path

from peon_tui.domain.basics import Mode
from peon_tui.providers.acp.jsonc import read_objects, value_at
from peon_tui.providers.acp.launch import AcpLaunch
from peon_tui.providers.conversation import Frame

_POLICY = Path(__file__).with_name("gemini_plan.toml")
_SYSTEM_FOLDER = Path(
    "/Library/Application Support/GeminiCli" if sys.platform == "darwin" else "/etc/gemini-cli"
)
_FORBID_YOLO = (("security", "disableYoloMode"), ("admin", "secureModeEnabled"))


def arguments(launch: AcpLaunch) -> tuple[str, ...]:
    policy = (f"--admin-policy={_POLICY}",) if _takes_policy(launch) else ()
    return (*policy, f"--include-directories={launch.readable}") if launch.readable else policy


def withheld_modes(launch: AcpLaunch) -> set[Mode]:
    """The modes that Gemini's settings forbid, or whose promise they would break."""
    withheld: set[Mode] = set() if _takes_policy(launch) else {"plan"}
    if any(value_at(each, *key) for each in _settings(launch) for key in _FORBID_YOLO):
        withheld.add("full")
    return withheld


def may_ask_by_rule(launch: AcpLaunch, call: Frame) -> bool:
    """Whether a policy may be why it asks. Gemini's own YOLO mode stops for those.

    A request names neither the rule nor the arguments, so a rule that might match counts.
    """
    return any(
        rule.get("decision") == "ask_user"
        and "yolo" in (rule.get("modes") or ["yolo"])
        and _may_match(rule, call)
        for rule in _policy_rules(launch)
    )


def _may_match(rule: Frame, call: Frame) -> bool:
    # A call's id begins with its tool's name, and a command's title is the command.
    tools = ["mcp_"] if rule.get("mcpName") else _strings(rule.get("toolName")) or [""]
    if not any(fnmatchcase(call["toolCallId"], f"{tool}*") for tool in tools):
        return False
    prefixes, title = _strings(rule.get("commandPrefix")), call.get("title")
    return not (prefixes and title) or any(prefix in title for prefix in prefixes)


def _policy_rules(launch: AcpLaunch) -> Iterator[Frame]:
    """Read the policies' rules. A file that cannot be read is left for Gemini to report."""
    places = [_SYSTEM_FOLDER / "policies", _home(launch) / ".gemini/policies"]
    for settings, key in product(_settings(launch), ("policyPaths", "adminPolicyPaths")):
        named = (
            re.sub(r"^~(?=/)", lambda _: str(_home(launch)), p) for p in _strings(settings.get(key))
        )
        places += [Path(launch.cwd, path) for path in named]
    for place in places:
        for file in place.glob("*.toml") if place.is_dir() else [place]:
            with suppress(OSError, ValueError, TypeError):
                rules = tomllib.loads(file.read_text("utf-8-sig", "replace")).get("rule", ())
                yield from (rule for rule in rules if isinstance(rule, dict))


def _strings(value: object) -> list[str]:
    return [
        each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)
    ]


def _home(launch: AcpLaunch) -> Path:
    return Path(launch.env.get("GEMINI_CLI_HOME") or launch.env.get("HOME") or Path.home())


def _takes_policy(launch: AcpLaunch) -> bool:
    """Whether `--admin-policy` fits: it replaces `adminPolicyPaths`, and the system's win."""
    named = any(each.get("adminPolicyPaths") for each in _settings(launch))
    # An upgrade can take the file away, and Gemini skips a missing one without a word.
    return _POLICY.is_file() and not (named or any(_SYSTEM_FOLDER.glob("policies/*.toml")))


def _settings(launch: AcpLaunch) -> list[dict[str, object]]:
    cwd, env = launch.cwd, launch.env
    system = Path(env.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or _SYSTEM_FOLDER / "settings.json")
    defaults = env.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or system.parent / "system-defaults.json"
    own = (Path(each, ".gemini/settings.json") for each in (_home(launch), cwd))
    return read_objects([system, Path(defaults), *own])
