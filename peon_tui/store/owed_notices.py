"""The notices that the user's `notify` command is still owed, kept so that a crash loses none."""

import contextlib
import fcntl
import os
from dataclasses import dataclass
from pathlib import Path

from peon_tui.domain.basics import new_id


@dataclass
class OwedNotice:
    """An empty file, named THREAD.TOPIC, that this process locks. The lock dies with it."""

    file: Path
    lock: int | None = None
    """None if the file could not be had, as on a full disk. The notice is sent all the same."""

    def rename(self, topic: str) -> None:
        """Give it a name of its own, so that the thread can be owed its next notice meanwhile."""
        named = self.file.with_name(f"{self.file.name.split('.')[0]}.{topic}.{new_id()}")
        if self.lock is not None:
            with contextlib.suppress(OSError):
                self.file = self.file.rename(named)

    def settle(self) -> None:
        if self.lock is not None:
            with contextlib.suppress(OSError):
                self.file.unlink()
        self.leave()

    def leave(self) -> None:
        """Leave it to the next process."""
        if self.lock is not None:
            os.close(self.lock)
        self.lock = None


class OwedNotices:
    def __init__(self, store_folder: Path) -> None:
        self._folder = store_folder / "owed-notices"

    def owe(self, name: str) -> OwedNotice:
        with contextlib.suppress(OSError):
            self._folder.mkdir(mode=0o700, exist_ok=True)
        return self._locked(name, os.O_CREAT) or OwedNotice(self._folder / name)

    def adopt(self, name: str) -> OwedNotice | None:
        """Take over a notice, if it is owed and its process has ended."""
        return self._locked(name, 0)

    def names(self) -> list[str]:
        return sorted(file.name for file in self._folder.glob("*.*"))

    def _locked(self, name: str, flags: int) -> OwedNotice | None:
        file = self._folder / name
        with contextlib.suppress(OSError), contextlib.ExitStack() as failing:
            lock = os.open(file, os.O_WRONLY | flags, 0o600)
            failing.callback(os.close, lock)
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # Its last holder may have settled it since it was opened.
            if os.path.samestat(os.fstat(lock), file.stat()):
                failing.pop_all()
                return OwedNotice(file, lock)
        return None
