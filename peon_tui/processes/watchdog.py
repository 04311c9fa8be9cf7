"""Keeps track of the process trees that peon starts, and ends them if peon dies.

The watchdog is a shell blocked on a pipe that only this process holds. Each line lists the
trees alive. At end of file, the sweeper ends those of the last list. The shell becomes the
sweeper then, or earlier on `load_sweeper`, which a short command never needs.
"""

import asyncio
import contextlib
import importlib
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

_SCRIPT = (
    'while read -r line && [ "$line" != load ]; do live=$line; done; '
    '[ -z "$line$live" ] || exec "$0" -P "$1" $live'
)

_trees: dict[str, int] = {}
_sweeper_wanted = False


class ProcessTree:
    """A process and its descendants. Start it in a new session, with `environment` added."""

    def __init__(self) -> None:
        # The name is what is unique, so the agents of a nested peon carry both marks.
        self._mark = f"PEON_FAMILY_{os.urandom(8).hex()}"
        self.environment = {self._mark: "1"}
        self.set_leader(0)

    def set_leader(self, pid: int) -> None:
        _trees[self._mark] = pid
        _tell_watchdog()

    async def end(self) -> None:
        """Send its processes SIGTERM, then SIGKILL, until none is left."""
        from peon_tui.processes.sweeper import sweep

        if self._mark in _trees:
            await asyncio.to_thread(sweep, {self._mark: _trees[self._mark]})
            self.release()

    def release(self) -> None:
        """Stop watching it, so that whatever it left running outlives peon."""
        _trees.pop(self._mark, None)
        _tell_watchdog()


def load_sweeper() -> None:
    """Load the code that ends trees, here and in the watchdog, before peon's files change."""
    global _sweeper_wanted
    if not _sweeper_wanted:
        _tell_watchdog()
        _send("load")
        _sweeper_wanted = True
        importlib.import_module("peon_tui.processes.sweeper")


@cache
def _watchdog() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        ["/bin/sh", "-c", _SCRIPT, sys.executable, Path(__file__).with_name("sweeper.py")],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        cwd="/",
        start_new_session=True,
    )


def _tell_watchdog() -> None:
    _send(" ".join(f"{mark}:{pid}" for mark, pid in _trees.items()))


def _send(line: str) -> None:
    if _watchdog().poll() is not None:
        _watchdog.cache_clear()
        if _sweeper_wanted:
            line = f"load\n{line}"
    pipe = _watchdog().stdin
    assert pipe is not None
    with contextlib.suppress(BrokenPipeError):
        pipe.write(f"{line}\n".encode())
