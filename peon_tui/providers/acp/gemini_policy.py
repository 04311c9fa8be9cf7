"""Keeps Gemini CLI's plan mode read-only, whatever commands the user's rules allow."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

_POLICY = Path(__file__).with_name("gemini_plan.toml")
_SYSTEM_FOLDER = (
    "/Library/Application Support/GeminiCli" if sys.platform == "darwin" else "/etc/gemini-cli"
)


def plan_policy(cwd: str, env: Mapping[str, str]) -> tuple[str, ...]:
    """The flag would replace an administrator's policies, so it is left out where there are any."""
    for file in _settings_files(cwd, env):
        with suppress(OSError):
            if b'"adminPolicyPaths"' in file.read_bytes():
                return ()
    return (f"--admin-policy={_POLICY}",)


def _settings_files(cwd: str, env: Mapping[str, str]) -> list[Path]:
    home = env.get("GEMINI_CLI_HOME") or env.get("HOME") or Path.home()
    system = Path(env.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or f"{_SYSTEM_FOLDER}/settings.json")
    defaults = env.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or system.parent / "system-defaults.json"
    return [system, Path(defaults), *(Path(each, ".gemini/settings.json") for each in (home, cwd))]
