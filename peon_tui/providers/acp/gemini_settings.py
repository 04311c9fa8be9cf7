"""What Gemini CLI's settings mean for peon's modes.

The user's allow rules outrank Gemini's plan mode, so peon holds it with an `--admin-policy`.
"""

import sys
from pathlib import Path

from peon_tui.domain.basics import Mode
from peon_tui.providers.acp.jsonc import read_objects, value_at
from peon_tui.providers.acp.launch import AcpLaunch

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


def _takes_policy(launch: AcpLaunch) -> bool:
    """The flag would replace `adminPolicyPaths`, and is ignored beside the system's policies."""
    named = any(each.get("adminPolicyPaths") for each in _settings(launch))
    return not (named or any(_SYSTEM_FOLDER.glob("policies/*.toml")))


def _settings(launch: AcpLaunch) -> list[dict[str, object]]:
    cwd, env = launch.cwd, launch.env
    home = env.get("GEMINI_CLI_HOME") or env.get("HOME") or Path.home()
    system = Path(env.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or _SYSTEM_FOLDER / "settings.json")
    defaults = env.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or system.parent / "system-defaults.json"
    own = (Path(each, ".gemini/settings.json") for each in (home, cwd))
    return read_objects([system, Path(defaults), *own])
