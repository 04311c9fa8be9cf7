"""Lets a caller name a call, so that making it again after a lost reply does nothing twice."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar

_COMMAND_ID = ContextVar("command id", default="")


@contextlib.contextmanager
def command_id(name: str) -> Iterator[None]:
    """Give an id, such as one from `new_id`, to the one call that is made inside the block.

    A call with an id that the thread has seen adds nothing to the log. It returns as the first
    did, or is refused because the first has done its work.
    """
    token = _COMMAND_ID.set(name)
    try:
        yield
    finally:
        _COMMAND_ID.reset(token)


def current_command_id() -> str:
    """Return the id of the call that is being made, or nothing if it has none."""
    return _COMMAND_ID.get()
