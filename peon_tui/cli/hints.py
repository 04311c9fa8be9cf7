"""Makes the commands that peon suggests reach the same host as the command that was run."""

import re
from collections.abc import Collection
from contextvars import ContextVar

_chosen: ContextVar[tuple[str | None, Collection[str]]] = ContextVar("chosen", default=(None, ()))

# One that names a host already, or is to be run "there", is left as it is.
_SUGGESTION = r"(?:`|: |&& |see )peon ([a-z-]+)\b(?! --host\b|[^`\n]*` there)"


def choose_host(host: str | None, commands: Collection[str]) -> None:
    """Record what --host names, and the commands that take it."""
    _chosen.set((host, commands))


def with_host(text: str) -> str:
    """Add --host to each command that a message of peon's own suggests."""
    host, commands = _chosen.get()
    if host is None:
        return text
    return re.sub(
        _SUGGESTION, lambda m: f"{m[0]} --host {host}" if m[1] in commands else m[0], text
    )
