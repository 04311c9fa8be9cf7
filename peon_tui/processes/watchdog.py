"""Keeps track of the process trees that peon starts, and ends them if peon dies.

The watchdog is a shell blocked on a pipe that only this process holds. Each line lists the
trees alive. At end of file, the sweeper ends those of the last list. peon may have been upgraded or
removed by then, so the shell keeps the sweeper's text, and holds psutil's files open.
"""

import asyncio
import contextlib
import importlib.util
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

_SCRIPT = """
live=
while read -r line; do live=$line; done
[ -n "$live" ] || exit
"$PYTHON" -P -c "$SWEEPER" $live && exit

# peon's environment is gone. The Python that it was made from may be left.
PATH=/usr/bin:/bin:$PATH
copy=$(mktemp -d) && mkdir "$copy/psutil" && for file in $PSUTIL_FILES; do
    cat "/dev/fd/${file%:*}" >"$copy/psutil/${file#*:}"
done && PYTHONPATH=$copy "$BASE_PYTHON" -SP -c "$SWEEPER" $live && live=
rm -r "$copy"

# With no Python at all, only the process groups can be found.
for signal in TERM KILL; do
    for tree in $live; do [ "${tree#*:}" = 0 ] || kill -s $signal -- "-${tree#*:}"; done
    [ -z "$live" ] || sleep 1
done
"""

_trees: dict[str, int] = {}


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
    _watchdog()
    importlib.import_module("peon_tui.processes.sweeper")


@cache
def _watchdog() -> subprocess.Popen[bytes]:
    with contextlib.ExitStack() as stack:
        files = {stack.enter_context(p.open("rb")).fileno(): p.name for p in _psutil_files()}
        variables = {
            "PYTHON": sys.executable,
            "BASE_PYTHON": os.path.realpath(sys.executable),
            "SWEEPER": _sweeper_text(),
            "PSUTIL_FILES": " ".join(f"{number}:{name}" for number, name in files.items()),
            "PEON_WATCHDOG": _SCRIPT,
        }
        return subprocess.Popen(
            ["/bin/sh", "-c", 'eval "$PEON_WATCHDOG"'],
            env=os.environ | variables,
            pass_fds=list(files),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            cwd="/",
            start_new_session=True,
        )


@cache
def _sweeper_text() -> str:
    return Path(__file__).with_name("sweeper.py").read_text()


def _psutil_files() -> list[Path]:
    spec = importlib.util.find_spec("psutil")
    assert spec and spec.origin
    return [*Path(spec.origin).parent.glob("_*.py"), *Path(spec.origin).parent.glob("*.so")]


def _tell_watchdog() -> None:
    if _watchdog().poll() is not None:
        _watchdog.cache_clear()
    pipe, line = _watchdog().stdin, " ".join(f"{mark}:{pid}" for mark, pid in _trees.items())
    assert pipe is not None
    with contextlib.suppress(BrokenPipeError):
        pipe.write(f"{line}\n".encode())
