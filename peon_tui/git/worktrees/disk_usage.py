"""Measures the disk space that a worktree takes."""

import asyncio
import contextlib
import os
import threading

_BLOCK_BYTES = 512


async def disk_usage(folder: str) -> int | None:
    """Count the bytes under a folder, following no link. None if the folder is gone."""
    abandoned = threading.Event()
    try:
        return await asyncio.to_thread(_measure, folder, abandoned)
    finally:
        abandoned.set()  # or quitting would wait for the walk


def _measure(folder: str, abandoned: threading.Event) -> int | None:
    if not os.path.isdir(folder):
        return None
    blocks = 0
    for parent, folders, files in os.walk(folder):
        if abandoned.is_set():
            break
        for name in (*folders, *files):
            with contextlib.suppress(OSError):
                blocks += os.lstat(os.path.join(parent, name)).st_blocks
    return blocks * _BLOCK_BYTES
