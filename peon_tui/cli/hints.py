"""Makes the commands that peon suggests reach the same host as the command that was run."""

import re
from contextvars import ContextVar

chosen_host: ContextVar[str | None] = ContextVar("chosen_host", default=None)
"""What --host names."""

# One that names a host already, or is to be run "there", is left as it is.
_SUGGESTION = r"(?:`|: |&& |see )peon ([a-z-]+)\b(?! --host\b|[^`\n]*` there)"


def with_host(text: str) -> str:
    """Add --host to each command that a message of peon's own suggests."""
    if (host := chosen_host.get()) is None:
        return text
    from peon_tui.cli.parser import COMMANDS

    def add(match: re.Match[str]) -> str:
        arguments = command.arguments if (command := COMMANDS.get(match[1])) else ()
        takes_host = any(argument.name == "--host" for argument in arguments)
        return f"{match[0]} --host {host}" if takes_host else match[0]

    return re.sub(_SUGGESTION, add, text)
