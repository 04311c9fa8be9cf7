"""Which threads the user is looking at, in any window."""

import contextlib
import fcntl
import os
from collections.abc import Collection
from pathlib import Path

from peon_tui.domain.basics import new_id


class WatchedThreads:
    """Each window lists its threads in a file, which counts only while the window locks it."""

    def __init__(self, store_folder: Path) -> None:
        self._file = store_folder / "watched" / new_id()
        self._lock: int | None = None
        self._own: frozenset[str] = frozenset()

    def set(self, thread_ids: Collection[str]) -> None:
        """Replace this process's list."""
        if self._own == (wanted := frozenset(thread_ids)):
            return
        self._own, earlier, self._lock = wanted, self._lock, None
        # On a full disk, the user gets a notice too many.
        with contextlib.suppress(OSError):
            self._file.unlink(missing_ok=True)
            if wanted:
                self._file.parent.mkdir(mode=0o700, exist_ok=True)
                self._lock = os.open(self._file, os.O_CREAT | os.O_WRONLY, 0o600)
                fcntl.flock(self._lock, fcntl.LOCK_EX)
                os.write(self._lock, "\n".join(wanted).encode())
        if earlier is not None:
            os.close(earlier)

    def __contains__(self, thread_id: str) -> bool:
        for file in self._file.parent.glob("*"):
            with contextlib.suppress(FileNotFoundError), file.open() as listing:
                listed = listing.read().split()
                try:
                    fcntl.flock(listing, fcntl.LOCK_SH | fcntl.LOCK_NB)
                except BlockingIOError:
                    if thread_id in listed:
                        return True
                else:
                    if listed:  # an empty one is about to be locked
                        file.unlink()
        return False
