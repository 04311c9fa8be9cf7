"""Lets turns outlive the terminal, without a daemon.

The process forks before its heavy imports. The parent, which the shell knows, becomes
`waiting_parent.py`. The child does the work, and can dismiss the parent to go on alone.
"""

import contextlib
import os
import signal
import sys
import threading

from peon_tui.cli import waiting_parent
from peon_tui.cli.waiting_parent import FORWARDED_SIGNALS, PING, reset_terminal

RESET_SECONDS = 0.2
ECHO_SECONDS = 2.0

_to_parent: int | None = None
_echoed = threading.Event()


def fork() -> None:
    """Split into the waiting parent and the working child. It returns only in the child."""
    global _to_parent
    modes = waiting_parent.terminal_modes()
    from_child, to_parent = os.pipe()
    parent_gone, parent_alive = os.pipe()
    # They stay pending until the parent's new program can pass them on.
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, FORWARDED_SIGNALS)
    if child := os.fork():
        os.set_inheritable(from_child, True)
        os.set_inheritable(parent_alive, True)
        arguments = [*map(str, (child, from_child, parent_alive)), modes]
        os.execv(sys.executable, [sys.executable, "-SP", waiting_parent.__file__, *arguments])
    signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
    os.close(from_child)
    os.close(parent_alive)
    _to_parent = to_parent
    threading.Thread(target=_die_with_parent, args=[parent_gone, modes], daemon=True).start()


def die_if_parent_was_killed() -> None:
    """Exit if the parent was killed. Call this before acting on a lost terminal.

    Killing the parent can hang up the terminal, and the hang-up arrives before the news of the
    death. Only a parent that is alive can answer. One that Ctrl+Z has stopped is not waited for.
    """
    if _to_parent is not None:
        _echoed.clear()
        with contextlib.suppress(BrokenPipeError):
            os.write(_to_parent, PING)
        _echoed.wait(ECHO_SECONDS)


def detach(status: int) -> None:
    """Let go of the terminal, and have the parent exit with `status`."""
    global _to_parent
    die_if_parent_was_killed()
    to_parent, _to_parent = _to_parent, None
    if to_parent is None:
        return
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError):
            stream.flush()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    os.close(nowhere)
    os.setsid()
    with contextlib.suppress(BrokenPipeError):
        os.write(to_parent, bytes([status]))


def _die_with_parent(parent_gone: int, modes: str) -> None:
    """Kill this process once the parent is killed. The watchdog then ends the agents."""
    while os.read(parent_gone, 1):
        _echoed.set()
    if _to_parent is not None:
        # A terminal that has stopped reading must not keep the agents alive.
        (mending := threading.Thread(target=reset_terminal, args=[modes])).start()
        mending.join(RESET_SECONDS)
        os.kill(os.getpid(), signal.SIGKILL)
