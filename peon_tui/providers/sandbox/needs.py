"""What each agent needs inside the sandbox, and which of its files must stay as they are.

A name that ends in a slash is a folder.
"""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from string import Template
from urllib.parse import urlsplit

from peon_tui.providers.presets import PRESETS, Agent

PROJECT_SETTINGS = (".claude/", ".codex/", ".gemini/", ".opencode/", ".agents/", ".mcp.json/")
"""What agents run from a project. An empty folder, unseen by git, stands in for one."""
PROJECT_SETTINGS_RENAMED_IF_NEW = (
    *("opencode.json", "opencode.jsonc", "kilo.json", "kilo.jsonc", ".kilo", ".kilocode"),
    *(".qwen", ".cursor", ".factory", ".vibe", ".augment", ".cline", ".clinerules", ".devin"),
    *(".goose", ".grok", ".kimi", ".kimi-code", ".github/hooks", ".github/copilot"),
    ".github/mcp.json",
)
"""What agents run from a project, and has no placeholder. See `new_settings`."""
PROJECT_SETTINGS_IF_PRESENT = (
    *PROJECT_SETTINGS_RENAMED_IF_NEW,
    *(".vscode", ".idea", ".envrc", ".husky", ".pre-commit-config.yaml", "lefthook.yml"),
)

_FOLDERS = {
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
    "XDG_CACHE_HOME": ".cache",
    "CLAUDE_CONFIG_DIR": ".claude",
    "CODEX_HOME": ".codex",
    "GEMINI_CLI_HOME": "",
}
_BASE_URL = re.compile(r"""base_?url["']?\s*[:=]\s*["']?(https?://[^\s"']+)""", re.I)
_MAKERS = ("api.anthropic.com", "api.openai.com", "generativelanguage.googleapis.com")
_MAKERS_KEYS = r"(ANTHROPIC|OPENAI|GEMINI|GOOGLE_GENERATIVE_AI|OPENROUTER)_API_KEY"


@dataclass(frozen=True)
class Needs:
    state: tuple[str, ...]
    """The folders that it writes. The rest of these paths are relative to the first."""
    settings: tuple[str, ...] = ()
    """What it runs or obeys, also when it is next started outside the sandbox."""
    private: tuple[str, ...] = ()
    """Scripts that it writes and runs. It gets empty folders of its own for them."""
    other: tuple[str, ...] = ()
    """What else is its own, and is hidden from other agents."""
    service_files: tuple[str, ...] = ()
    """The settings that may name its service, and the variable that holds its key."""
    domains: tuple[str, ...] = ()
    variables: str = ""
    ignore_files: tuple[str, ...] = ()
    """The folders in which it must find a .gitignore, since it exits if it cannot write one."""


_KNOWN = {
    "claude": Needs(
        state=("$CLAUDE_CONFIG_DIR",),
        settings=(
            *("settings.json", "settings.local.json", "CLAUDE.md", "hooks/", "commands/"),
            *("agents/", "skills/", "plugins/", "rules/", "output-styles/", "local/"),
        ),
        private=("shell-snapshots/", "session-env/"),
        other=("~/.claude.json", "~/.claude.json.backup"),
        service_files=("settings.json",),
        domains=("*.anthropic.com", "claude.ai", "*.claude.com"),
        variables=r"(ANTHROPIC|CLAUDE)_\w+|MAX_\w+_TOKENS",
    ),
    "codex": Needs(
        state=("$CODEX_HOME",),
        settings=(
            *("config.toml", "hooks.json", "AGENTS.md", "AGENTS.override.md", ".env", "hooks/"),
            *("rules/", "skills/", "prompts/", "plugins/", "agents/", "packages/"),
        ),
        private=("shell_snapshots/", "tmp/", ".tmp/"),
        service_files=("config.toml",),
        domains=("api.openai.com", "auth.openai.com", "chatgpt.com", "*.chatgpt.com"),
        variables=r"(OPENAI|CODEX)_\w+",
    ),
    "gemini": Needs(
        state=("$GEMINI_CLI_HOME/.gemini",),
        settings=(
            *("settings.json", "trustedFolders.json", "trusted_hooks.json", "GEMINI.md", ".env"),
            *("policies/", "extensions/", "commands/", "skills/", "agents/", "hooks/"),
        ),
        private=("tmp/bin/",),
        service_files=(".env",),
        domains=tuple(
            f"{name}.googleapis.com"
            for name in ("generativelanguage", "cloudcode-pa", "oauth2", "aiplatform")
        ),
        variables=r"GEMINI_\w+|GOOGLE_(API_KEY|GEMINI_\w+|VERTEX_\w+)",
    ),
    "opencode": Needs(
        state=("$XDG_DATA_HOME/opencode", "$XDG_STATE_HOME/opencode"),
        settings=("bin/",),
        private=("snapshot/",),
        other=("$XDG_CONFIG_HOME/opencode", "~/.opencode"),
        service_files=tuple(f"$XDG_CONFIG_HOME/opencode/opencode.{e}" for e in ("json", "jsonc")),
        domains=("opencode.ai", "*.opencode.ai", "models.dev", "openrouter.ai", *_MAKERS),
        ignore_files=("$XDG_CONFIG_HOME/opencode", "~/.opencode", ".opencode"),
        variables=rf"OPENCODE_\w+|{_MAKERS_KEYS}",
    ),
}
_OTHER_FOLDERS = {"auggie": "augment", "droid": "factory", "kimi": "kimi-code"}


def expand(path: str, env: Mapping[str, str]) -> Path:
    """Fill in `~` and the variables that move an agent's or the desktop's folders."""
    home = Path(env.get("HOME") or Path.home())
    folders = {name: home / (env.get(name) or usual) for name, usual in _FOLDERS.items()}
    return home / Template(path.removeprefix("~/")).substitute(folders)


class AgentNeeds:
    """One agent's needs, with its paths filled in."""

    def __init__(self, agent: Agent) -> None:
        self._agent, self._env = agent, {**os.environ, **agent.env}
        self._needs = _needs_of(agent)
        self.state = [expand(each, self._env) for each in self._needs.state]
        self.own = [*self.state, *map(self._path, self._needs.other)]
        self.private = [self._path(name) for name in self._needs.private]

    @property
    def settings(self) -> dict[Path, str | None]:
        """Each protected path, with the content that means nothing there. None is a folder."""
        return {
            self._path(name): None if name.endswith("/") else "{}" * name.endswith(".json")
            for name in self._needs.settings
        }

    def ignore_files(self, folders: list[Path]) -> dict[Path, str | None]:
        """Give the placeholders without which it would not start in those folders."""
        needed: dict[Path, str | None] = {}
        for name in self._needs.ignore_files:
            for place in [self._path(name)] if name[0] in "~$" else [f / name for f in folders]:
                needed |= {place: None, place / ".gitignore": ".gitignore\n"}
        return needed

    @property
    def scripts(self) -> list[Path]:
        """The scripts and profiles that the user keeps beside its state, such as a status line."""
        patterns: tuple[str, ...] = (
            "*.sh",
            "*.py",
            "*.js",
            "*.mjs",
            "*.ts",
            "*.toml",
            "*.yaml",
            "scripts",
            "bin",
        )
        patterns += ("*settings*.json", "*config*.json", "mcp*.json", ".claude.json")
        return sorted(path for folder in self.state for p in patterns for path in folder.glob(p))

    @property
    def domains(self) -> list[str]:
        """Its maker's hosts, and any service that the user has pointed it at."""
        own = (name for name in self._env if self._is_own(name))
        text = "\n".join([*(f"{name}={self._env[name]}" for name in own), *self._service_texts()])
        found = list(self._needs.domains)
        for address in _BASE_URL.findall(text):
            with contextlib.suppress(ValueError):
                url = urlsplit(address)
                found.append(f"{url.hostname}:{url.port or (80 if url.scheme == 'http' else 443)}")
        return found

    @property
    def variables(self) -> list[str]:
        """The variables that are its own, or that its settings name."""
        named = set(re.findall(r"\w+", "\n".join(self._service_texts())))
        return sorted(re.escape(n) for n in self._env if n in named or self._is_own(n))

    def _is_own(self, variable: str) -> bool:
        return variable in self._agent.env or bool(re.fullmatch(self._needs.variables, variable))

    def _service_texts(self) -> Iterator[str]:
        for name in self._needs.service_files:
            with contextlib.suppress(OSError):
                yield re.sub(
                    r"(?m)^\s*(#|//).*", "", self._path(name).read_text("utf-8", "replace")
                )

    def _path(self, name: str) -> Path:
        return expand(name, self._env) if name[0] in "~$" else self.state[0] / name


def _needs_of(agent: Agent) -> Needs:
    program = Path(agent.command[0]).name
    name = next((each.name for each in PRESETS if each.command[0] == program), agent.name)
    if known := _KNOWN.get(agent.protocol) or _KNOWN.get(name):
        return known
    if name not in (each.name for each in PRESETS):
        # Its name could be that of any folder, so the user lists what it may write.
        return Needs(state=(), domains=_MAKERS, variables=_MAKERS_KEYS)
    folder = _OTHER_FOLDERS.get(name, name)
    return Needs(
        state=(f"~/.{folder}", f"$XDG_DATA_HOME/{folder}", f"$XDG_STATE_HOME/{folder}"),
        settings=("hooks/", "commands/", "skills/", "plugins/", "extensions/"),
        other=(f"$XDG_CONFIG_HOME/{folder}",),
        domains=_MAKERS,
        variables=rf"({name.upper()}|{folder.upper()})_\w+|{_MAKERS_KEYS}",
    )
