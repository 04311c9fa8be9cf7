"""Adds --host to the commands that a host's own notices and errors suggest."""

from typing import Any, TypeVar, cast

from peon_tui.domain.events import MessageAppended, ThreadStatusChanged, TurnFailed
from peon_tui.domain.host_hints import name_host_in
from peon_tui.domain.messages import Entry, Notice, TurnEnd
from peon_tui.domain.state import Error, Thread

T = TypeVar("T")

_WORDED_BY_PEON: dict[type, tuple[str, ...]] = {
    Entry: ("message",),
    Error: ("message",),
    MessageAppended: ("message",),
    Notice: ("text", "shown"),
    Thread: ("status",),
    ThreadStatusChanged: ("status",),
    TurnEnd: ("text",),
    TurnFailed: ("message",),
}
"""The fields that are peon's words, or lead to them. Prompts and replies stay as they are."""


def with_hints_for(host: str, value: T) -> T:
    """Return a thread, an entry or an event whose suggested commands name the host."""
    if isinstance(value, str):
        return cast(T, name_host_in(value, host))
    for name in _WORDED_BY_PEON.get(type(value), ()):
        if (new := with_hints_for(host, old := getattr(value, name))) is not old:
            value = cast(Any, value).model_copy(update={name: new})
    return value
