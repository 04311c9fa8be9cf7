"""Locks by name, which work across processes and die with their holder.

A lock is a file under `flock`. It names the tree of the programs that its holder starts, so that
after a crash the next holder can end those before it touches the same files.

A name that is a folder, or ends in "of FOLDER", says where those programs may have left git locked.
"""

import asyncio
import contextlib
import fcntl
import hashlib
import os
import re
from collections.abc import AsyncIterator, Callable, Collection
from pathlib import Path

from peon_tui.git.errors import file_errors
from peon_tui.git.stale_locks import unlock_checkout
from peon_tui.processes.watchdog import ProcessTree

POLL_SECONDS = 0.02
_FOLDER = re.compile(r"(?:^| of )(/.*)", re.DOTALL)


class LockBusy(Exception):
    """Someone else holds one of the locks."""


class Locks:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def are_free(self, names: Collection[str]) -> bool:
        """Whether nobody holds any of them, and nobody died holding one."""
        return not any(self._file(name).exists() for name in names)

    @contextlib.asynccontextmanager
    async def holding(
        self,
        names: Collection[str],
        tree: ProcessTree,
        while_waiting: Callable[[], object] | None,
    ) -> AsyncIterator[None]:
        """Take all of the locks or none, so that no two holders wait for each other.

        Without `while_waiting`, this raises `LockBusy` rather than wait.
        """
        with file_errors():
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            while (locks := self._try_all(names)) is None:
                if while_waiting is None:
                    raise LockBusy
                while_waiting()
                await asyncio.sleep(POLL_SECONDS)
        signed = False
        try:
            with file_errors():
                if dead := [lock for lock in locks if os.fstat(lock).st_size]:
                    marks = {os.pread(lock, 100, 0).decode() for lock in dead}
                    await end_programs(marks, names, min(os.fstat(lock).st_mtime for lock in dead))
                for lock in locks:
                    os.pwrite(lock, "".join(tree.environment).encode(), 0)
            signed = True
            yield
        finally:
            self._release(locks, remove=signed)

    def _try_all(self, names: Collection[str]) -> dict[int, Path] | None:
        locks: dict[int, Path] = {}
        try:
            for file in sorted(map(self._file, set(names))):
                locks[_lock(file)] = file
        except OSError as error:
            self._release(locks, remove=False)
            if isinstance(error, BlockingIOError):
                return None
            raise
        return locks

    def _release(self, locks: dict[int, Path], *, remove: bool) -> None:
        """Release locks. A file that names a dead holder's programs stays until they are ended."""
        for lock, file in locks.items():
            if remove or not os.fstat(lock).st_size:
                file.unlink(missing_ok=True)
            os.close(lock)

    def _file(self, name: str) -> Path:
        return self._folder / hashlib.sha256(os.fsencode(name)).hexdigest()[:24]


async def end_programs(marks: Collection[str], names: Collection[str], since: float) -> None:
    """End every process that has one of these trees' variables, and remove git's stale locks.

    `names` and `since` are what their holder held, and from when.
    """
    from peon_tui.processes.sweeper import sweep

    await asyncio.to_thread(sweep, dict.fromkeys(marks, 0))
    for folder in {Path(found[1]) for name in names if (found := _FOLDER.search(name))}:
        await unlock_checkout(folder.parent if folder.name == ".git" else folder, since)


def _lock(file: Path) -> int:
    while True:
        lock = os.open(file, os.O_CREAT | os.O_RDWR, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            os.close(lock)
            raise
        if os.fstat(lock).st_nlink:
            return lock
        os.close(lock)  # its holder removed it just now
