"""The shell commands and servers that the user runs in a thread, and the ports that they get."""

import re

from peon_tui.domain.value import Value

PORT_VARIABLE = "PEON_PORT"
PORTS_EACH = 10
CHECKOUT_PORT = 4000
"""The first port of a thread that has no worktree. Those of worktrees follow."""

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_LOCAL_ADDRESS = re.compile(
    r"(https?)://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):(\d{2,5})(/[\w./?=&%#~-]*)?"
    r"(?=[\s)\]>,'\"]|\.\s)",
    re.ASCII,
)


class ShellRun(Value):
    """A `!command`, or the project's `run` command, while it runs."""

    id: str
    command: str
    folder: str
    started_at: float
    server: bool = False
    """Whether it is the project's `run` command."""
    url: str = ""
    """Where it serves, if that is known."""
    stopping: bool = False

    @property
    def port(self) -> int | None:
        found = _LOCAL_ADDRESS.match(f"{self.url} ")
        return int(found[2]) if found else None


def served_address(output: str) -> str:
    """Find the first whole address on this machine that a command has printed."""
    found = _LOCAL_ADDRESS.search(_COLOUR.sub("", output))
    return f"{found[1]}://localhost:{found[2]}{(found[3] or '').rstrip('.')}" if found else ""


def port_environment(port: int | None) -> dict[str, str]:
    """Return the variables for whatever is run on behalf of a thread with that port."""
    return {PORT_VARIABLE: str(port or CHECKOUT_PORT)}
