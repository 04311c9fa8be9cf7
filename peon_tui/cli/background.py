"""Lets turns outlive the terminal, without a daemon.

The process forks before its heavy imports. The parent, which the shell knows, only waits and
passes signals on. The child does the work, and can dismiss the parent to go on alone.
"""

import contextlib
import os
import signal
import sys
import termios
import threading
from typing import Any, NoReturn

RESET_SECONDS = 0.2
ECHO_SECONDS = 2.0
_PING = b"\xff"
"""The parent echoes this byte. Any other is the status with which it is to exit."""
_FORWARDED_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGQUIT)
# Mouse, focus, paste and keyboard reporting off; wrapping, the cursor and the main screen back.
_PLAIN_TERMINAL = (
    b"\x1b[?2026l\x1b[?1000l\x1b[?1003l\x1b[?1015l\x1b[?1006l\x1b[?1016l\x1b[?1004l\x1b[?2004l"
    b"\x1b[?2048l\x1b[<u\x1b[>4m\x1b[?7h\x1b[0m\x1b[?1049l\x1b[?25h"
)

_to_parent: int | None = None
_echoed = threading.Event()


def fork() -> None:
    """Split into the waiting parent and the working child. It returns only in the child."""
    global _to_parent
    modes = termios.tcgetattr(0) if os.isatty(0) else None
    from_child, to_parent = os.pipe()
    parent_gone, parent_alive = os.pipe()
    if child := os.fork():
        os.close(to_parent)
        _wait_for(child, from_child, parent_alive, modes)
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
            os.write(_to_parent, _PING)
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


def _wait_for(child: int, from_child: int, to_child: int, modes: list[Any] | None) -> NoReturn:
    def pass_on(number: int, _: object) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(child, number)

    for number in _FORWARDED_SIGNALS:
        # Under nohup, a hang-up is meant to change nothing.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, pass_on)
    while (dismissal := os.read(from_child, 1)) == _PING:
        os.write(to_child, _PING)
    if dismissal:
        os._exit(dismissal[0])
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status < 0:
        _reset_terminal(modes)
        _explain_death(-status)
    os._exit(128 - status if status < 0 else status)


def _explain_death(number: int) -> None:
    """Say which signal ended the child, since the shell sees only the parent's exit."""
    if number not in (*_FORWARDED_SIGNALS, signal.SIGPIPE):
        cause = f"peon was ended by signal {number} ({signal.strsignal(number)})."
        with contextlib.suppress(OSError):
            os.write(2, f"{cause} Your threads are stored: run `peon` to go on.\n".encode())


def _die_with_parent(parent_gone: int, modes: list[Any] | None) -> None:
    """Kill this process once the parent is killed. The watchdog then ends the agents."""
    while os.read(parent_gone, 1):
        _echoed.set()
    if _to_parent is not None:
        # A terminal that has stopped reading must not keep the agents alive.
        (mending := threading.Thread(target=_reset_terminal, args=[modes])).start()
        mending.join(RESET_SECONDS)
        os.kill(os.getpid(), signal.SIGKILL)


def _reset_terminal(modes: list[Any] | None) -> None:
    """Undo the app's settings, if it died with them in force."""
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTTOU])
    with contextlib.suppress(OSError, termios.error):
        if modes and termios.tcgetattr(0) != modes:
            os.write(2, _PLAIN_TERMINAL)
            termios.tcsetattr(0, termios.TCSANOW, modes)
