"""Tells the other processes that the log has grown, so that none has to poll it quickly.

Each process listens on a named pipe of its own, in one folder.
"""

import asyncio
import contextlib
import errno
import os
from collections.abc import Callable
from pathlib import Path

from peon_tui.domain.basics import new_id


class CommitNotifier:
    def __init__(self, folder: Path, on_commit: Callable[[], None]) -> None:
        self._folder, self._name, self._on_commit = folder, new_id(), on_commit
        folder.mkdir(mode=0o700, exist_ok=True)
        # It is moved into view once it has a reader, or it would be taken for a dead process's.
        unseen = folder.parent / f".{self._name}"
        os.mkfifo(unseen, 0o600)
        self._pipe = os.open(unseen, os.O_RDWR | os.O_NONBLOCK)
        unseen.rename(folder / self._name)
        asyncio.get_running_loop().add_reader(self._pipe, self._on_readable)

    def notify_others(self) -> None:
        """Wake the other processes. It never raises, since they also poll the log each second."""
        with contextlib.suppress(OSError):
            for name in os.listdir(self._folder):
                if name != self._name:
                    _notify(self._folder / name)

    def close(self) -> None:
        asyncio.get_running_loop().remove_reader(self._pipe)
        (self._folder / self._name).unlink(missing_ok=True)
        os.close(self._pipe)

    def _on_readable(self) -> None:
        os.read(self._pipe, 1 << 16)
        self._on_commit()


def _notify(path: Path) -> None:
    try:
        pipe = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
    except OSError as error:
        if error.errno == errno.ENXIO:
            path.unlink(missing_ok=True)
        return
    with contextlib.suppress(BlockingIOError, BrokenPipeError):
        os.write(pipe, b".")
    os.close(pipe)
