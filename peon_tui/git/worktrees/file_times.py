"""Backdates a new worktree's newest files, so that git need not read them again and again.

Git cannot trust the time of a file that was written in the same second as the index, and reads it
whole at every `status` or `add` until the index is rewritten. peon's reads never rewrite it.
"""

import asyncio
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from peon_tui.git.confined_hooks import without_hooks
from peon_tui.git.errors import file_errors
from peon_tui.git.repository import Checkout

SMALL_INDEX_BYTES = 20_000
"""The index of about 200 files, which take less time to read than git takes to start."""
_SECOND = 1_000_000_000


async def backdate_newest_files(worktree: Checkout) -> None:
    """Nothing else may be writing to the worktree yet."""
    with file_errors():
        index = (worktree.git_dir / "index").stat()
    if index.st_size < SMALL_INDEX_BYTES:
        return
    # The last moment of the second before, so that no file becomes older than one that it followed.
    moment = index.st_mtime_ns // _SECOND * _SECOND - 1
    paths = await worktree.git.names("ls-files")
    await asyncio.to_thread(_backdate, worktree.root, paths, moment)
    # It fails if an editor's `git status` has the index locked, which only costs speed.
    await (await without_hooks(worktree.git)).attempt("update-index", "-q", "--refresh")


def _backdate(root: Path, paths: Sequence[str], moment: int) -> None:
    for path in paths:
        # A sparse checkout lacks some, and a file that keeps its time is only read more often.
        with suppress(OSError):
            if os.lstat(file := f"{root}/{path}").st_mtime_ns > moment:
                os.utime(file, ns=(moment, moment), follow_symlinks=False)
