"""The process that the shell waits for. It passes signals on to the child that does the work.

`background.fork` runs this file as a script in a new interpreter. That lasts as long as the window,
so it imports nothing that it can do without: `posix` is `os` at a tenth of the size.
"""

import marshal
import posix
import signal
import sys
import termios

PING = b"\xff"
"""The parent echoes this byte. Any other is the status with which it is to exit."""
FORWARDED_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGQUIT)
# Mouse, focus, paste and keyboard reporting off; wrapping, the cursor and the main screen back.
_PLAIN_TERMINAL = (
    b"\x1b[?2026l\x1b[?1000l\x1b[?1003l\x1b[?1015l\x1b[?1006l\x1b[?1016l\x1b[?1004l\x1b[?2004l"
    b"\x1b[?2048l\x1b[<u\x1b[>4m\x1b[?7h\x1b[0m\x1b[?1049l\x1b[?25h"
)


def terminal_modes() -> str:
    """Give the terminal's settings as one word, which is empty if there is no terminal."""
    return marshal.dumps(termios.tcgetattr(0)).hex() if posix.isatty(0) else ""


def reset_terminal(saved_modes: str) -> None:
    """Undo the app's settings, if it died with them in force."""
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTTOU])
    modes = marshal.loads(bytes.fromhex(saved_modes)) if saved_modes else None
    try:
        if modes and termios.tcgetattr(0) != modes:
            posix.write(2, _PLAIN_TERMINAL)
            termios.tcsetattr(0, termios.TCSANOW, modes)
    except (OSError, termios.error):
        pass


def _wait_for(child: int, from_child: int, to_child: int, modes: str) -> int:
    """Wait until the child ends or dismisses this process, and return the status to exit with."""

    def pass_on(number: int, _: object) -> None:
        try:
            posix.kill(child, number)
        except ProcessLookupError:
            return

    for number in FORWARDED_SIGNALS:
        # Under nohup, a hang-up is meant to change nothing.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, pass_on)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, FORWARDED_SIGNALS)
    while (dismissal := posix.read(from_child, 1)) == PING:
        try:
            posix.write(to_child, PING)
        except BrokenPipeError:
            continue  # the child has ended since it asked
    if dismissal:
        return dismissal[0]
    status = posix.waitstatus_to_exitcode(posix.waitpid(child, 0)[1])
    if status >= 0:
        return status
    reset_terminal(modes)
    _explain_death(-status)
    return 128 - status


def _explain_death(number: int) -> None:
    """Say which signal ended the child, since the shell sees only the parent's exit."""
    if number not in (*FORWARDED_SIGNALS, signal.SIGPIPE):
        cause = f"peon was ended by signal {number} ({signal.strsignal(number)})."
        try:
            posix.write(2, f"{cause} Your threads are stored: run `peon` to go on.\n".encode())
        except OSError:
            return


if __name__ == "__main__":
    posix._exit(_wait_for(int(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4]))
