"""Removes the lock files that a stopped git has left, which would refuse every later git.

Git makes a lock first, and only then notes it for removal on a signal. So a signal can leave any
lock behind, and that lock is empty. A lock with content is never touched, nor one that a live
process may hold.
"""

import asyncio
import os
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from peon_tui.git.errors import FolderError
from peon_tui.git.repository import Checkout

PATIENCE_SECONDS = 1.0  # the longest that git itself waits for a lock
_POLL_SECONDS = 0.02
_CLOCK_LAG_SECONDS = 2  # a file's time may be this much behind the clock
_PATTERNS = ("*.lock", "objects/*.lock", "refs/**/*.lock", "reftable/*.lock")


async def unlock_checkout(folder: Path, since: float) -> None:
    """Remove the stale locks made since a time, if the folder is in a repository."""
    with suppress(FolderError):
        checkout = await Checkout.containing(folder)
        await remove_stale_locks({checkout.git_dir, checkout.common_dir}, since, checkout.root)


async def remove_stale_locks(git_dirs: Collection[Path], since: float, *roots: Path) -> bool:
    """Return whether any was removed. `roots` are checkouts that use these git directories."""
    return await asyncio.to_thread(_remove, git_dirs, since, roots)


def _remove(git_dirs: Collection[Path], since: float, roots: Collection[Path]) -> bool:
    found = (lock for folder in git_dirs for pattern in _PATTERNS for lock in folder.glob(pattern))
    locks = {
        lock: made
        for lock in found
        if (made := _time_if_empty(lock)) and made >= since - _CLOCK_LAG_SECONDS
    }
    if not locks:
        return False

    def unchanged() -> set[Path]:
        return {lock for lock, made in locks.items() if _time_if_empty(lock) == made}

    import psutil

    earlier, deadline = psutil.pids(), time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        if not unchanged():
            return False
        time.sleep(_POLL_SECONDS)
    held = set(_maybe_held(locks, earlier, {*roots, *_folders_of(git_dirs)}))
    removed = False
    for lock in unchanged() - held:
        with suppress(OSError):  # git will name it
            lock.unlink()
            removed = True
    return removed


def _time_if_empty(lock: Path) -> float | None:
    with suppress(OSError):
        if not (found := lock.lstat()).st_size and found.st_uid == os.geteuid():
            return found.st_mtime
    return None


def _folders_of(git_dirs: Collection[Path]) -> Iterator[Path]:
    """Yield the git directories, and the checkouts that share them."""
    for git_dir in git_dirs:
        yield git_dir.parent if git_dir.name == ".git" else git_dir
        for link in git_dir.glob("worktrees/*/gitdir"):
            with suppress(OSError):
                yield (link.parent / os.fsdecode(link.read_bytes())).resolve().parent


def _maybe_held(
    locks: Collection[Path], earlier: Collection[int], folders: Collection[Path]
) -> Iterator[Path]:
    """Yield the locks that are open, or that one of the `earlier` processes may have closed."""
    import psutil

    for process in psutil.process_iter():
        with suppress(psutil.Error):
            files = {file.path for file in process.open_files()}
            yield from (lock for lock in locks if os.path.realpath(lock) in files)
            if process.pid in earlier and process.name() == "git":
                cwd = Path(process.cwd())
                if any(cwd.is_relative_to(folder.resolve()) for folder in folders):
                    # Git may close a ref's empty lock while it holds it, but not the index's.
                    yield from (lock for lock in locks if lock.name != "index.lock")
