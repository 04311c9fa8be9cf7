"""Removes the lock files that a stopped git has left, which would refuse every later git.

Git makes a lock first, and only then notes it for removal on a signal. So a signal can leave any
lock behind, and that lock is empty. A lock with content is never touched, nor one that a live
process may hold.
"""

import asyncio
import os
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from peon_tui.git.errors import FolderError
from peon_tui.git.repository import Checkout

if TYPE_CHECKING:
    from psutil import Process

PATIENCE_SECONDS = 1.0  # the longest that git itself waits for a lock
_POLL_SECONDS = 0.02
_CLOCK_LAG_SECONDS = 2  # a file's time may be this much behind the clock
_PATTERNS = ("*.lock", "packed-refs.new", "objects/*.lock", "objects/info/*.lock")
_REF_FOLDERS = ("refs", "reftable")
_OPTIONS_WITH_VALUES = ("-c", "-C", "--git-dir", "--work-tree")
# These lock no ref, and may run for hours: under an editor, or behind a pager.
_READING_COMMANDS = (
    "blame",
    "cat-file",
    "check-attr",
    "check-ignore",
    "diff",
    "grep",
    "log",
    "show",
)


async def unlock_checkout(folder: Path, since: float) -> None:
    """Remove the stale locks made since a time, if the folder is in a repository."""
    with suppress(FolderError):
        checkout = await Checkout.containing(folder)
        await remove_stale_locks({checkout.git_dir, checkout.common_dir}, since, checkout.root)


async def remove_stale_locks(git_dirs: Collection[Path], since: float, *roots: Path) -> None:
    """`roots` are checkouts that use these git directories."""
    await asyncio.to_thread(_remove, git_dirs, since, roots)


def _remove(git_dirs: Collection[Path], since: float, roots: Collection[Path]) -> None:
    locks = {
        lock: made
        for git_dir in git_dirs
        for lock in _locks_in(git_dir)
        if (made := _time_if_empty(lock)) and made >= since - _CLOCK_LAG_SECONDS
    }
    if not locks:
        return

    def unchanged() -> set[Path]:
        return {lock for lock, made in locks.items() if _time_if_empty(lock) == made}

    import psutil

    earlier, deadline = psutil.pids(), time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        if not unchanged():
            return
        time.sleep(_POLL_SECONDS)
    folders = {folder.resolve() for folder in (*roots, *_folders_of(git_dirs))}
    held: set[Path] = set()
    for process in psutil.process_iter():
        is_git = process.pid in earlier and _is_git_working_in(process, folders)
        held.update(_maybe_held_by(process, locks, is_git=is_git))
    for lock in unchanged() - held:
        with suppress(OSError):  # git will name it
            lock.unlink()


def _locks_in(git_dir: Path) -> Iterator[Path]:
    for pattern in _PATTERNS:
        yield from git_dir.glob(pattern)
    for top in _REF_FOLDERS:
        # Unlike a glob on Python 3.11, a walk outlives a folder that git removes meanwhile.
        for folder, _, names in os.walk(git_dir / top):
            yield from (Path(folder, name) for name in names if name.endswith(".lock"))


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


def _is_git_working_in(process: "Process", folders: Collection[Path]) -> bool:
    """Whether it is a git that may write refs, and is in or names one of the folders."""
    with suppress(Exception):  # psutil lets errors of many kinds out for a process that is ending
        if process.name().partition("-")[0] != "git":
            return False
        words = process.cmdline()
        if _git_command(words) in _READING_COMMANDS:
            return False
        named = [
            value.removeprefix("--git-dir=")
            for option, value in pairwise(words)
            if option == "--git-dir" or value.startswith("--git-dir=")
        ]
        cwd, variable = process.cwd(), process.environ().get("GIT_DIR", "")
        places = (Path(cwd, place).resolve() for place in ("", variable, *named))
        return any(place.is_relative_to(folder) for place in places for folder in folders)
    return False


def _git_command(words: Sequence[str]) -> str:
    for before, word in pairwise(words):
        if before not in _OPTIONS_WITH_VALUES and not word.startswith("-"):
            return word
    return ""


def _maybe_held_by(process: "Process", locks: Collection[Path], *, is_git: bool) -> list[Path]:
    try:
        files = {file.path for file in process.open_files()}
    except Exception:  # one file in a folder that we may not read hides them all
        return list(locks) if is_git and process.is_running() else []
    # Git may close a ref's empty lock while it holds it, but not the index's.
    return [
        lock
        for lock in locks
        if os.path.realpath(lock) in files or (is_git and lock.name != "index.lock")
    ]
