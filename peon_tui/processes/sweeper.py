"""Ends a process and all that it started. The watchdog runs this file's text as a script.

No single test finds every descendant: a child may leave the session, lose its parent, or hide
its environment. So a process is taken if any of the three ties it to the tree.
"""

import contextlib
import os
import signal
import sys
import time
from collections.abc import Iterable, Mapping

import psutil

GRACE_SECONDS = 0.5


def sweep(trees: Mapping[str, int]) -> None:
    """End process trees, each given as its variable's name and its leader's pid (0 if unknown)."""
    signalled: set[psutil.Process] = set()
    deadline, grace_ends = time.monotonic() + 10, 0.0
    # The deadline is for a process stuck in the kernel, which no signal moves.
    while time.monotonic() < deadline and (alive := _members(trees, signalled)):
        # A search is slow on a busy machine, and must not use up the grace.
        grace_ends = grace_ends or time.monotonic() + GRACE_SECONDS
        grace_over = time.monotonic() > grace_ends
        for process in alive if grace_over else alive - signalled:
            with contextlib.suppress(psutil.Error):
                process.send_signal(signal.SIGKILL if grace_over else signal.SIGTERM)
        signalled |= alive
        time.sleep(0.02)


def _members(trees: Mapping[str, int], known: set[psutil.Process]) -> set[psutil.Process]:
    leaders = set(trees.values()) - {0}
    children: dict[int, list[psutil.Process]] = {}
    found = []
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process.status() == psutil.STATUS_ZOMBIE:
                continue
            children.setdefault(process.ppid(), []).append(process)
            if process in known or os.getsid(pid) in leaders or _is_marked(process, trees):
                found.append(process)
    for process in found:
        found += children.pop(process.pid, [])
    return {process for process in found if process.pid != os.getpid()}


def _is_marked(process: psutil.Process, marks: Iterable[str]) -> bool:
    try:
        return not process.environ().keys().isdisjoint(marks)
    except SystemError:
        # On macOS, psutil can raise this for a process that is exiting or is protected.
        return False


if __name__ == "__main__":
    sweep({mark: int(pid) for mark, pid in (word.split(":") for word in sys.argv[1:])})
