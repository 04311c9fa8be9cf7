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
    TIMED_OUT = 124
    INTERRUPTED = 130
    CLOSED_PIPE = 141


def complain(reason: object, code: ExitCode) -> ExitCode:
    from peon_tui.domain.plain import printable

    with contextlib.suppress(OSError):
        print(f"peon: {printable(str(reason))}", file=sys.stderr)
    return code


def stop_printing(error: OSError) -> ExitCode:
    """Drop the output that is left, which Python would try to flush again as it exits."""
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
    if isinstance(error, BrokenPipeError):
        return ExitCode.CLOSED_PIPE
    reason = ": ".join(str(part) for part in (error.filename, error.strerror or error) if part)
    return complain(f"{reason}.", ExitCode.FAILED)
