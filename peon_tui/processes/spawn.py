"""Starts a process in a way that a cancellation cannot cut in half."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Any


async def spawn(
    protocol: asyncio.SubprocessProtocol, command: Sequence[str | Path], **options: Any
) -> asyncio.SubprocessTransport:
    """A cancellation is put off to the caller's next `await`, by when it can end the process.

    Cancelled while it connects the pipes, asyncio kills the process alone, and then waits for as
    long as any child of that process holds them.
    """
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    starting = asyncio.Task(loop.subprocess_exec(lambda: protocol, *command, **options))
    try:
        await asyncio.shield(starting)
    except asyncio.CancelledError:
        await asyncio.wait([starting])
        if task is None or starting.exception():
            raise
        task.uncancel()
        task.cancel()
    return starting.result()[0]
