"""Settings and paths, read once and passed down as values."""

import math
import os
import re
import shlex
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

PROTOCOLS = ("acp", "claude", "codex")
KEYMAPS = ("default", "readline")
THREAD_VARIABLE = "PEON_THREAD"
"""Gives an agent its thread's id, so that a `peon` which it runs is known to be the agent's."""
_SETTINGS = (
    "default_agent",
    "agents",
    "hosts",
    "sandbox",
    "keys",
    "keymap",
    "mouse",
    "notifications",
    "notify",
    "notify_after",
    "on_limit",
)

Role = Literal["command", "guest", "window", "server"]
"""What a process opens the API for.

A `guest` is a command that also works while an older peon keeps the store in its format. A `window`
and a `server` last, so they take up what is scheduled. A `server` has no terminal.
"""


class ConfigError(Exception):
    """A mistake in a settings file or on the command line. The message says how to mend it."""


@dataclass(frozen=True)
class Paths:
    config_file: Path
    data: Path

    @classmethod
    def of_user(cls) -> "Paths":
        def xdg(variable: str, default: str) -> Path:
            chosen = Path(os.environ.get(variable, ""))
            return (chosen if chosen.is_absolute() else Path.home() / default) / "peon"

        config = xdg("XDG_CONFIG_HOME", ".config")
        return cls(config / "config.toml", xdg("XDG_DATA_HOME", ".local/share"))


@dataclass(frozen=True)
class AgentTable:
    """An `[agents.NAME]` table. What it leaves out comes from the preset of that name."""

    command: tuple[str, ...] | None = None
    protocol: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class SandboxTable:
    """The `[sandbox]` table: what the user adds to the sandbox's own lists."""

    domains: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    hide: tuple[str, ...] = ()
    env: tuple[str, ...] = ()


@dataclass(frozen=True)
class HostTable:
    """A `[hosts.NAME]` table: an ssh destination, or else a command that ends in `peon serve`."""

    name: str
    ssh: str = ""
    command: tuple[str, ...] = ()


@dataclass(frozen=True)
class Config:
    paths: Paths
    default_agent: str | None = None
    agents: Mapping[str, AgentTable] = field(default_factory=dict)
    keys: Mapping[str, str] = field(default_factory=dict)
    sandbox: SandboxTable = SandboxTable()
    keymap: str = "default"
    mouse: bool = True
    notifications: bool = True
    notify: tuple[str, ...] = ()
    notify_after: float = 30
    on_limit: str = "stop"
    """At a rate limit: "stop", "wait", or the name of an agent to hand over to."""
    hosts: Mapping[str, HostTable] = field(default_factory=dict)

    def host(self, name: str) -> HostTable:
        """Return a host's table. An unknown name is a usage error."""
        if name not in self.hosts:
            advice = f'Add [hosts.{name}] and ssh = "{name}" to {self.paths.config_file}.'
            hint = suggestion(name, self.hosts) if self.hosts else advice
            raise ConfigError(f"There is no host {name!a}. {hint}")
        return self.hosts[name]


@dataclass(frozen=True)
class ProjectConfig:
    """A project's `.peon.toml`. Its shell commands run only once they are trusted."""

    setup: str = ""
    check: str = ""
    wrapper: str = ""
    run: str = ""
    teardown: str = ""
    worktree: bool = False
    """Whether new threads in the app start in a worktree."""

    @property
    def commands(self) -> dict[str, str]:
        """The commands that are set, by name."""
        return {name: text for name, text in vars(self).items() if text and isinstance(text, str)}


def load_config(paths: Paths) -> Config:
    top = _Table.read(paths.config_file)
    if "theme" in top.values:
        raise top.mistake("theme", "is not a setting. Choose it in the app, with /theme.")
    top.allow_only(*_SETTINGS)
    agents, keys = top.table("agents"), top.table("keys")
    keys.refuse_top_level_settings()
    return Config(
        paths=paths,
        default_agent=top.get("default_agent", str),
        agents={name: _agent_table(agents.table(name)) for name in agents.values},
        hosts={name: _host_table(top.table("hosts"), name) for name in top.table("hosts").values},
        keys=keys.strings(),
        sandbox=_sandbox_table(top.table("sandbox")),
        keymap=top.choice("keymap", KEYMAPS) or "default",
        mouse=top.get("mouse", bool, True),
        notifications=top.get("notifications", bool, True),
        notify=top.command("notify") or (),
        notify_after=top.seconds("notify_after", Config.notify_after),
        on_limit=top.get("on_limit", str) or "stop",
    )


def load_project_config(project: Path) -> ProjectConfig:
    table = _Table.read(project / ".peon.toml")
    table.allow_only("setup", "check", "run", "teardown", "wrapper", "worktree")
    kinds = {key: bool if key == "worktree" else str for key in table.values}
    config = ProjectConfig(**{key: table.get(key, kind) for key, kind in kinds.items()})
    try:
        shlex.split(config.wrapper)
    except ValueError as error:
        raise table.mistake("wrapper", f"is not a command: {error}") from error
    return config


def with_tilde(path: str) -> str:
    """Write a path inside the user's home with a leading ~."""
    folder, home = Path(path), Path.home()
    return str("~" / folder.relative_to(home) if folder.is_relative_to(home) else folder)


def suggestion(word: str, known: Collection[str]) -> str:
    """The sentence that follows "… is unknown"."""
    import difflib

    close = difflib.get_close_matches(word, known, n=1)
    return f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(known)}."


def _agent_table(table: "_Table") -> AgentTable:
    table.refuse_top_level_settings()
    table.allow_only("command", "protocol", "env")
    return AgentTable(
        command=table.command("command"),
        protocol=table.choice("protocol", PROTOCOLS),
        env=table.table("env").strings(),
    )


def _sandbox_table(table: "_Table") -> SandboxTable:
    paths = r"(~|~?/.*)", 'whole paths, such as ["~/.cache/uv"]'
    forms = {
        "domains": (
            r"(\*\.[\w-]+\.)?[\w-]+(\.[\w-]+)*(:\d{1,5})?",
            'hosts, such as ["example.com", "*.example.com", "localhost:5432"]',
        ),
        "write": paths,
        "read": paths,
        "hide": paths,
        "env": (r"\w+", 'names of variables, such as ["NPM_TOKEN"]'),
    }
    table.refuse_top_level_settings()
    table.allow_only(*forms)
    for key, words in table.values.items():
        form, wanted = forms[key]
        for word in words if isinstance(words, list) else [None]:
            if not (isinstance(word, str) and re.fullmatch(form, word)):
                wrong = "" if word is None else f" {word!a} is not one."
                raise table.mistake(key, f"must be a list of {wanted}.{wrong}")
    return SandboxTable(**{k: tuple(map(os.path.expanduser, v)) for k, v in table.values.items()})


def _host_table(hosts: "_Table", name: str) -> HostTable:
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise hosts.mistake(ascii(name), "is not a name. Use letters, digits, dots and hyphens.")
    table = hosts.table(name)
    table.refuse_top_level_settings()
    table.allow_only("ssh", "command")
    if len(table.values) != 1:
        raise hosts.mistake(name, 'needs either ssh = "me@machine" or a command, and not both.')
    if "command" in table.values:
        return HostTable(name, command=_agent_table(table).command or ())
    if not re.fullmatch(r"[^\s\0-][^\s\0]*", ssh := table.get("ssh", str)):
        raise table.mistake("ssh", 'must be like "me@machine". Put options in ~/.ssh/config.')
    if re.fullmatch(r"[^:]+:\d+", ssh):
        raise table.mistake("ssh", f'has a port, so write it as "ssh://{ssh}".')
    return HostTable(name, ssh=ssh)


def _line_of(error: tomllib.TOMLDecodeError, text: str) -> str:
    """Escaped, since the fault may be a curly quote or a no-break space."""
    place = re.search(r"at line (\d+)", str(error))
    return ": " + ascii(text.split("\n")[int(place[1]) - 1]) if place else "."


class _Table:
    """A TOML table that names its file and key in each complaint."""

    KINDS: Mapping[type, str] = {
        str: "text in quotes",
        bool: "true or false",
        dict: "a table",
        list: 'a list of words, such as ["my-agent", "--acp"]',
    }

    def __init__(self, file: Path, prefix: str, values: dict[str, Any]) -> None:
        self._file, self._prefix, self.values = file, prefix, values

    @classmethod
    def read(cls, file: Path) -> "_Table":
        try:
            text = file.read_text(encoding="utf-8-sig")
            return cls(file, "", tomllib.loads(text))
        except (FileNotFoundError, NotADirectoryError):
            return cls(file, "", {})
        except UnicodeDecodeError as error:
            raise ConfigError(f"{file} is not UTF-8 text. Save it again as UTF-8.") from error
        except tomllib.TOMLDecodeError as error:
            raise ConfigError(f"{file} is not TOML. {error}{_line_of(error, text)}") from error
        except OSError as error:
            raise ConfigError(f"{file}: {error}") from error

    def mistake(self, key: str, complaint: str) -> ConfigError:
        return ConfigError(f"{self._file}: {self._prefix}{key} {complaint}")

    def allow_only(self, *known: str) -> None:
        for key in self.values:
            if key not in known:
                raise self.mistake(key, f"is not a setting. {suggestion(key, known)}")

    def refuse_top_level_settings(self) -> None:
        """A line added at the end of the file falls into its last table."""
        for key in self.values:
            if key in _SETTINGS:
                raise self.mistake(key, f"is misplaced. Move {key} above the first [table].")

    def get(self, key: str, kind: type, default: Any = None) -> Any:
        if key in self.values and not isinstance(self.values[key], kind):
            raise self.mistake(key, f"must be {self.KINDS[kind]}.")
        return self.values.get(key, default)

    def command(self, key: str) -> tuple[str, ...] | None:
        if (words := self.get(key, list)) is None:
            return None
        if not (words and all(isinstance(word, str) and "\0" not in word for word in words)):
            raise self.mistake(key, f"must be {self.KINDS[list]}")
        return (os.path.expanduser(words[0]), *words[1:])

    def seconds(self, key: str, default: float) -> float:
        value: float = self.values.get(key, default)
        if type(value) not in (int, float) or not 0 <= value < math.inf:
            raise self.mistake(key, "must be a number of seconds, from 0 up.")
        return value

    def choice(self, key: str, choices: Collection[str]) -> str | None:
        value: str | None = self.get(key, str)
        if value is not None and value not in choices:
            raise self.mistake(key, f'cannot be "{value}". {suggestion(value, choices)}')
        return value

    def table(self, key: str) -> "_Table":
        return _Table(self._file, f"{self._prefix}{key}.", self.get(key, dict, {}))

    def strings(self) -> dict[str, str]:
        return {key: self.get(key, str) for key in self.values}
