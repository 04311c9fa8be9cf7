"""Which threads this process owns, each proven by a lock that the OS drops when it dies.

Claim and release only inside a write transaction. Then no process can see a running turn whose
owner has yet to take its lock, or hand a turn to an owner that is leaving.
"""

import fcntl
import os
from pathlib import Path


def shell_run_lock(run_id: str) -> str:
    """Name the lock that a process holds for as long as it runs a shell command."""
    return f"shell.{run_id}"


class Ownership:
    def __init__(self, store_folder: Path) -> None:
        self._folder = store_folder / "locks"
        self._locks: dict[str, int] = {}

    def __contains__(self, thread_id: str) -> bool:
        return thread_id in self._locks

    @property
    def threads(self) -> list[str]:
        return list(self._locks)

    def claim(self, thread_id: str) -> bool:
        if thread_id not in self._locks:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            lock = os.open(self._folder / thread_id, os.O_CREAT | os.O_WRONLY, 0o600)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                os.close(lock)
                return False
            self._locks[thread_id] = lock
        return True

    def release(self, thread_id: str) -> None:
        if thread_id in self._locks:
            (self._folder / thread_id).unlink(missing_ok=True)
            os.close(self._locks.pop(thread_id))

    def abandon(self) -> None:
        """Drop every lock as dying would, and leave what was running to recovery."""
        while self._locks:
            os.close(self._locks.popitem()[1])
