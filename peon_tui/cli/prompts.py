"""A prompt from the command line, and the trust that it needs before an agent can have it."""

import io
import sys

from peon_tui.api import Api
from peon_tui.cli.common import print_err
from peon_tui.cli.requests import confirm, has_terminal
from peon_tui.config import ConfigError, ProjectConfig
from peon_tui.domain.basics import MAX_PROMPT_CHARACTERS, Untrusted
from peon_tui.domain.messages import Prompt
from peon_tui.domain.safe_text import reveal_hidden


def read_prompt(argument: str) -> Prompt:
    """Take the prompt from its argument or, given "-", from standard input."""
    text = argument
    if argument == "-":
        try:
            source = io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8-sig")
            text = source.read(MAX_PROMPT_CHARACTERS + 1)
            source.detach()
        except UnicodeDecodeError as error:
            raise ConfigError("Standard input is not UTF-8 text. Save it as UTF-8.") from error
    if "\0" in text:
        raise ConfigError("Standard input is not UTF-8 text: it holds NUL bytes. Save it as UTF-8.")
    if len(text) > MAX_PROMPT_CHARACTERS:
        raise ConfigError(
            f"The prompt is over the limit of {MAX_PROMPT_CHARACTERS:,} characters. "
            "Name the file in a short prompt instead."
        )
    if not text.strip():
        raise ConfigError("The prompt is empty.")
    return Prompt(text=text)


def commands_of(config: ProjectConfig) -> str:
    """List a project's commands, each on a new line."""
    commands = config.commands.items()
    return "".join(f"\n  {name}: {reveal_hidden(command)}" for name, command in commands)


async def require_trust(api: Api, project: str) -> None:
    """Ask the user to trust the project if need be. A refusal is a usage error."""
    if await api.projects.is_trusted(project):
        return
    if has_terminal():
        config = await api.projects.config(project)
        print_err(f"Agents run a project's own hooks and settings.{commands_of(config)}")
        if await confirm(f"Trust {reveal_hidden(project)}?"):
            await api.projects.trust(project, config)
            return
    raise ConfigError(str(Untrusted(project)))
