"""The files of a folder, without those that git ignores."""

import asyncio
import os
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from peon_tui.git.command import Git
from peon_tui.git.errors import FolderError

MAX_WALKED_FILES = 50_000


async def list_files(folder: Path) -> AsyncIterator[list[str]]:
    """Yield ever better lists of relative paths. The first is quick, and the last is right."""
    ls_files = partial(Git.inert(folder).names, "ls-files")
    try:
        tracked = await ls_files("--recurse-submodules")
        yield tracked
        deleted = set(await ls_files("--deleted"))
        untracked = await ls_files("--others", "--exclude-standard")
        yield [path for path in tracked if path not in deleted] + untracked
    except FolderError:
        yield await asyncio.to_thread(_walk, folder)


def _walk(top: Path) -> list[str]:
    """List files without git, nearest first, because the folder can be as large as a home."""
    files: list[str] = []
    folders = deque([""])
    while folders and len(files) < MAX_WALKED_FILES:
        folder = folders.popleft()
        with suppress(OSError), os.scandir(top / folder) as entries:
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    files.append(folder + entry.name)
                elif not entry.name.startswith("."):
                    folders.append(f"{folder}{entry.name}/")
    return files
