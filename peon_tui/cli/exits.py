"""Exit codes, which scripts rely on."""

import contextlib
import os
import sys
from enum import IntEnum


class ExitCode(IntEnum):
    OK = 0
    FAILED = 1
    USAGE = 2
    DENIED = 3
    WAITING = 4
    NOT_PASSED = 5
    TIMED_OUT = 124
    INTERRUPTED = 130
    CLOSED_PIPE = 141


def report_error(reason: object, code: ExitCode) -> ExitCode:
    """Print why a command failed, and return the code."""
    from peon_tui.cli.hints import with_host
    from peon_tui.domain.safe_text import printable

    with contextlib.suppress(OSError):
        print(f"peon: {printable(with_host(str(reason)))}", file=sys.stderr)
    return code


def drop_unprinted() -> None:
    """Drop output that cannot be written, over which Python would change the exit code."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            _silence(stream.fileno())


def _silence(descriptor: int) -> None:
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), descriptor)


def stop_printing(error: OSError) -> ExitCode:
    """Give up on stdout after a write has failed, and return the code for that failure."""
    _silence(1)
    if isinstance(error, BrokenPipeError):
        return ExitCode.CLOSED_PIPE
    reason = ": ".join(str(part) for part in (error.filename, error.strerror or error) if part)
    return report_error(f"{reason}.", ExitCode.FAILED)
