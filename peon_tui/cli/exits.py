"""Exit codes, which scripts rely on."""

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

    print(f"peon: {printable(str(reason))}", file=sys.stderr)
    return code
