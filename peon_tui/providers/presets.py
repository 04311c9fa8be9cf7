"""The agents that peon can start: the well-known ones, and those in config.toml."""

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from peon_tui.config import Config, ConfigError, suggestion


@dataclass(frozen=True)
class Agent:
    name: str
    command: tuple[str, ...]
    protocol: str = "acp"
    env: Mapping[str, str] = field(default_factory=dict)
    install: str = ""
    """The command that installs it."""
    usual_folders: tuple[str, ...] = ()
    """Where its installers put it, which may not be on PATH."""
    data: Path | None = field(default=None, compare=False)
    """peon's data folder, where the way that the user logs in to it is noted."""

    @property
    def path(self) -> str | None:
        """Where its program is, if it is installed."""
        # bash expands a literal ~ in PATH, and nothing else does.
        folders = [*os.get_exec_path({**os.environ, **self.env}), *self.usual_folders]
        return shutil.which(self.command[0], path=os.pathsep.join(map(os.path.expanduser, folders)))

    def command_line(self, wrapper: Sequence[str] = ()) -> list[str]:
        """Return its command. A wrapper may run it on another system, so gets its plain name."""
        if wrapper or os.sep in self.command[0]:
            return [*wrapper, *self.command]
        return [self.path or self.command[0], *self.command[1:]]

    @property
    def missing(self) -> str:
        remedy = f"Install it with `{self.install}`, or set" if self.install else "Check"
        return (
            f"{self.name} is not installed: `{self.command[0]}` was not found. "
            f"{remedy} agents.{self.name}.command in config.toml."
        )


PRESETS = (
    Agent(
        "claude",
        ("claude",),
        "claude",
        install="npm install -g @anthropic-ai/claude-code",
        usual_folders=("~/.local/bin", "~/.claude/local"),
    ),
    Agent(
        "codex",
        ("codex",),
        "codex",
        install="npm install -g @openai/codex",
        usual_folders=("~/.local/bin",),
    ),
    Agent("gemini", ("gemini", "--acp"), install="npm install -g @google/gemini-cli"),
    Agent(
        "opencode",
        ("opencode", "acp"),
        install="npm install -g opencode-ai",
        usual_folders=("~/.opencode/bin",),
    ),
    Agent("auggie", ("auggie", "--acp")),
    Agent("copilot", ("copilot", "--acp", "--stdio"), install="npm install -g @github/copilot"),
    Agent("goose", ("goose", "acp")),
    Agent("kimi", ("kimi", "acp"), install="npm install -g @moonshot-ai/kimi-code"),
    Agent("qwen", ("qwen", "--acp"), install="npm install -g @qwen-code/qwen-code"),
    Agent("vibe", ("vibe-acp",), install="uv tool install mistral-vibe"),
    Agent("cline", ("cline", "--acp"), install="npm install -g cline"),
    # Its installer also calls it `agent`, a name that other programs have too.
    Agent("cursor", ("cursor-agent", "acp"), usual_folders=("~/.local/bin",)),
    Agent("devin", ("devin", "acp"), usual_folders=("~/.local/bin",)),
    Agent("droid", ("droid", "exec", "--output-format", "acp"), install="npm install -g droid"),
    Agent("grok", ("grok", "agent", "stdio"), install="npm install -g @xai-official/grok"),
    Agent("kilo", ("kilo", "acp"), install="npm install -g @kilocode/cli"),
)


def known_agents(config: Config) -> dict[str, Agent]:
    agents = {agent.name: agent for agent in PRESETS}
    for name, table in config.agents.items():
        base = agents.get(name, Agent(name, ()))
        if not (command := table.command or base.command):
            raise ConfigError(
                f"{config.paths.config_file}: agents.{name} needs a command, "
                f'such as command = ["{name}", "--acp"]'
            )
        protocol, env = table.protocol or base.protocol, {**base.env, **table.env}
        agents[name] = replace(base, command=command, protocol=protocol, env=env)
    return {name: replace(agent, data=config.paths.data) for name, agent in agents.items()}


def installed_agents(config: Config) -> list[Agent]:
    return [agent for agent in known_agents(config).values() if agent.path]


def choose_agent(config: Config, name: str | None = None) -> Agent:
    """The named agent, else the default, else the first that is installed."""
    agents = known_agents(config)
    origin = "" if name else f"{config.paths.config_file}: default_agent is wrong. "
    if (name := name or config.default_agent) is None:
        if installed := installed_agents(config):
            return installed[0]
        raise ConfigError(
            f"No agent is installed. Install one (`{PRESETS[0].install}`), "
            f"name yours in {config.paths.config_file}, or try `peon demo`."
        )
    if name not in agents:
        raise ConfigError(f'{origin}There is no agent "{name}". {suggestion(name, agents)}')
    if not agents[name].path:
        raise ConfigError(agents[name].missing)
    return agents[name]
