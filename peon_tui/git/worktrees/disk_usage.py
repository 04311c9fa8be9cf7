"""Measures the disk space that a worktree takes."""

import asyncio
import contextlib
from asyncio.subprocess import DEVNULL, PIPE


async def disk_usage(folder: str) -> int | None:
    """Count the bytes under an absolute path, following no link. None if it cannot be measured."""
    try:
        du = await asyncio.create_subprocess_exec(
            "du", "-sk", folder, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL
        )
    except OSError:
        return None
    try:
        output, _ = await du.communicate()
    except asyncio.CancelledError:
        with contextlib.suppress(ProcessLookupError):
            du.kill()
        await du.wait()
        raise
    return int(output.split()[0]) * 1024 if output else None
