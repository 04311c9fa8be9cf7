"""Makes the commands that peon suggests reach the same host as the command that was run."""

from collections.abc import Collection
from contextvars import ContextVar

from peon_tui.domain.host_hints import name_host_in

_chosen: ContextVar[tuple[str | None, Collection[str]]] = ContextVar("chosen", default=(None, ()))


def choose_host(host: str | None, commands: Collection[str]) -> None:
    """Record what --host names, and the commands that take it."""
    _chosen.set((host, commands))


def with_host(text: str) -> str:
    """Add --host to each command that a message of peon's own suggests."""
    return name_host_in(text, *_chosen.get())
