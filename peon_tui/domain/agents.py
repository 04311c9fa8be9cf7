"""What an agent can do, and what it reports of its own work."""

from collections.abc import Sequence
from typing import Literal

from peon_tui.domain.basics import Mode, PeonError
from peon_tui.domain.value import Value

TodoState = Literal["pending", "active", "done"]


class Capabilities(Value):
    """The features that an agent supports. The screen offers only what is declared here."""

    modes: tuple[Mode, ...] = ("ask", "edits", "sandbox", "full")
    steering: bool = False
    images: bool = False
    questions: bool = False
    plans: bool = False
    todos: bool = False
    subagents: bool = False
    live_output: bool = False
    background: bool = False
    """Whether it lists the commands that it leaves running."""
    tokens: bool = False
    cost: bool = False
    compaction: bool = False
    """Whether the prompt `/compact` shortens the agent's context."""
    resume: bool = False
    fork: bool = False


class Model(Value):
    id: str
    name: str = ""
    description: str = ""
    efforts: tuple[str, ...] = ()


class SlashCommand(Value):
    """A command or skill of the agent's, run by a prompt that starts with `/name`."""

    name: str
    description: str = ""
    hint: str = ""


class McpServer(Value):
    """One of the MCP servers in an agent's own settings."""

    name: str
    state: Literal["connected", "starting", "needs_login", "failed", "disabled"]
    tools: int | None = None
    error: str = ""
    sign_in: str = ""
    """The shell command that signs in to it, if it needs that."""


class OptionValue(Value):
    id: str
    name: str = ""
    description: str = ""


class AgentOption(Value):
    """A setting of the agent's own, beyond its model and effort, that a thread can choose."""

    id: str
    name: str = ""
    description: str = ""
    default: str = ""
    values: tuple[OptionValue, ...] = ()


def option_problem(options: Sequence[AgentOption], name: str, value: str) -> str:
    """Say why an option cannot be set to that value, or return an empty string if it can."""
    offered = {option.id: [each.id for each in option.values] for option in options}
    if name not in offered:
        listed = f"Choose one of: {', '.join(offered)}." if offered else "It lists none."
        return f'The agent has no option "{name}". {listed}'
    if value not in offered[name]:
        return f'The option {name} cannot be "{value}". Choose one of: {", ".join(offered[name])}.'
    return ""


class AgentProfile(Value):
    """An agent's capabilities, models and commands, as the running agent reports them."""

    capabilities: Capabilities
    version: str = ""
    models: tuple[Model, ...] = ()
    default_model: str = ""
    commands: tuple[SlashCommand, ...] = ()
    options: tuple[AgentOption, ...] = ()
    logged_in: bool | None = None
    """Whether the user is logged in, or None where the protocol does not tell."""
    login_hint: str = ""
    mcp_servers: tuple[McpServer, ...] | None = None
    """Its MCP servers in this project, or None if it has not listed them."""
    withheld_reason: str = ""
    """Says what it does unasked, if that is why it lacks some modes."""

    def mode_problem(self, agent: str, mode: Mode) -> str:
        """Say why the agent cannot work in a mode, or return an empty string if it can."""
        if mode in (modes := self.capabilities.modes):
            return ""
        reason = self.withheld_reason or "It lacks one, or its settings rule that out."
        return f"{agent} has no {mode} mode. {reason} Choose one of: {', '.join(modes)}."

    def require_images(self, agent: str) -> None:
        if not self.capabilities.images:
            raise PeonError(f"{agent} does not take images.")

    def efforts_of(self, model_id: str) -> tuple[str, ...]:
        """List the efforts of a model, or with no id those of the default one."""
        wanted = model_id or self.default_model
        return next((model.efforts for model in self.models if model.id == wanted), ())


class Subagent(Value):
    """A subagent that is at work, and how far it has got."""

    id: str
    name: str
    doing: str = ""
    steps: int = 0
    """The tool calls that it has made."""
    tokens: int = 0


class Todo(Value):
    text: str
    state: TodoState = "pending"
