"""The agents that peon can start: the well-known ones, and those in config.toml."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from peon_tui.config import Config, ConfigError, suggestion


@dataclass(frozen=True)
class Agent:
    name: str
    command: tuple[str, ...]
    protocol: str = "acp"
    env: Mapping[str, str] = field(default_factory=dict)
    install: str = ""
    """The command that installs it."""

    @property
    def path(self) -> str | None:
        """Where its program is, if it is installed."""
        return shutil.which(self.command[0], path=self.env.get("PATH", os.environ.get("PATH")))

    @property
    def missing(self) -> str:
        remedy = f"Install it with `{self.install}`, or set" if self.install else "Check"
        return (
            f"{self.name} is not installed: `{self.command[0]}` was not found. "
            f"{remedy} agents.{self.name}.command in config.toml."
        )


PRESETS = (
    Agent("claude", ("claude",), "claude", install="npm install -g @anthropic-ai/claude-code"),
    Agent("codex", ("codex",), "codex", install="npm install -g @openai/codex"),
    Agent("gemini", ("gemini", "--acp"), install="npm install -g @google/gemini-cli"),
    Agent("opencode", ("opencode", "acp"), install="npm install -g opencode-ai"),
    Agent("auggie", ("auggie", "--acp")),
    Agent("copilot", ("copilot", "--acp", "--stdio")),
    Agent("goose", ("goose", "acp")),
    Agent("kimi", ("kimi", "acp")),
    Agent("qwen", ("qwen", "--acp")),
    Agent("vibe", ("vibe-acp",)),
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
    return agents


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
