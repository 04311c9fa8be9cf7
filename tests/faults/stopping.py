"""Runs a command in a forked process, and stops it at a chosen point by a real fault.

The points are found with Python's audit hook, so peon itself knows nothing of these tests. A full
disk is a limit on the size of files, which fails the writes of peon, SQLite and git alike.
"""

import asyncio
import contextlib
import functools
import os
import resource
import signal
import subprocess
import sys
import traceback
import warnings
from collections import Counter
from pathlib import Path

from peon_tui.domain.basics import AlreadyFinished, PeonError
from peon_tui.processes import watchdog
from peon_tui.wiring.local_api import open_local_api
from tests.faults.agent import EditingAgent
from tests.world import start_tasks_as_the_app_does

FAULTS = ("kill", "signal", "full disk")
MIDDLE = "m.txt"
"""The file at which a fault strikes midway. Only it is too large for what is left of the disk."""
MIDDLE_TEXT = "a line of the large file\n" * 400
_ROOM = 8000
_MISSED, _CRASHED = 70, 71


def with_core(config, command, *, already_open=False):
    """Return `command(core)`. A peon that was `already_open` has not recovered from any crash."""

    async def run():
        start_tasks_as_the_app_does()
        role = "guest" if already_open else "command"
        async with open_local_api(config, EditingAgent().build, role=role) as core:
            return await command(core)

    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        return runner.run(run())


def repeat(config, command):
    """Returns what peon says if it has only finished an earlier run."""
    try:
        with_core(config, command)
    except AlreadyFinished as finished:
        return str(finished)
    return None


def points_of(config, command):
    """Run the command whole, and list the points at which it could have been stopped."""
    reading, writing = os.pipe()
    status = _in_child(config, command, lambda point, _: os.write(writing, f"{point}\n".encode()))
    os.close(writing)
    with open(reading) as points:
        assert status == 0
        return points.read().splitlines()


def stop_at(config, command, point, fault="kill", *, must_reach=True):
    """Returns the exit status. A point is a kind and a count, such as "step 2".

    With no point, the command brings its own fault.
    """
    reached = []

    def strike(at, git_environment):
        if at == point:
            reached.append(at)
            _strike(fault, at, git_environment)

    status = _in_child(config, command, strike, lambda: reached or not (point and must_reach))
    assert status != _CRASHED, f"{fault} at {point} ended in a traceback"
    assert status != _MISSED, f"{point} was never reached"
    return status


def _strike(fault, point, git_environment):
    number = signal.SIGKILL if fault == "kill" else signal.SIGINT
    if fault == "full disk":
        room = _ROOM if point.startswith(("git", "write")) else 0
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
    elif git_environment:
        attributes = Path.home() / "attributes"
        attributes.write_text(f"{MIDDLE} filter=stop\n")
        git_environment["GIT_CONFIG_PARAMETERS"] = (
            f"'core.attributesFile={attributes}' "
            f"'filter.stop.smudge=kill -{number:d} {os.getpid()}; exec sleep 60'"
        )
    else:
        # Not `os.kill`: another thread may take that signal, and only after the command has ended.
        signal.raise_signal(number)


def _kind_of_point(event, arguments):
    if event == "subprocess.Popen":
        words = list(map(str, arguments[1]))
        writes = words[1:3] in (["merge", "--quiet"], ["worktree", "add"])
        return "git" if writes else None
    if event not in ("os.rename", "os.remove"):
        return None
    path = Path(os.fsdecode(arguments[0]))
    if path.parent.name == "operations":
        if event == "os.rename":
            return "step"  # the plan, or a step that is done, is about to be recorded
        return "end" if path.suffix != ".new" else None
    if event == "os.rename":
        return (
            "write" if Path(os.fsdecode(arguments[1])).name < MIDDLE and _is_draft(path) else None
        )
    return "trash" if path == Path(MIDDLE) else None


def _is_draft(path):
    return path.name == ".peon-unfinished-write"


def _in_child(config, command, at_point, reached=lambda: True):
    counts = Counter()

    def audit(event, arguments):
        if kind := _kind_of_point(event, arguments):
            counts[kind] += 1
            at_point(f"{kind} {counts[kind]}", arguments[3] if kind == "git" else None)

    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        if child := os.fork():
            return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    status = _CRASHED
    try:
        watchdog._watchdog.cache_clear()  # the parent's
        signal.signal(signal.SIGINT, signal.default_int_handler)
        # So that on a full disk git too gets an error, rather than SIGXFSZ.
        subprocess.Popen = functools.partial(subprocess.Popen, restore_signals=False)
        sys.addaudithook(audit)
        with contextlib.suppress(PeonError, KeyboardInterrupt):
            status = 1
            with_core(config, command)
            status = 0
        status = status if reached() else _MISSED
    except BaseException:
        status = _CRASHED
        resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        traceback.print_exc()
        sys.stderr.flush()
    finally:
        os._exit(status)
