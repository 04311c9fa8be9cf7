"""The user's own programs in a thread's folder: commands, the project's server, and shells.

Each operation takes the thread's setup too, which serves while the thread is not yet stored.
"""

from collections.abc import AsyncGenerator
from typing import NamedTuple, Protocol

from peon_tui.domain.shell_runs import ShellRun
from peon_tui.domain.state import Setup


class Workplace(NamedTuple):
    """Where a thread works, and the variables that its programs get."""

    folder: str
    variables: dict[str, str]


class ShellsApi(Protocol):
    def run(
        self, thread_id: str, setup: Setup, command: str | None = None
    ) -> AsyncGenerator[ShellRun | str | int, None]:
        """Run a shell command, or without one the project's `run` command, as a thread's task.

        It streams the run (again when its address is known), the output, and then the exit status.
        One that `tasks.stop` ends has no status. Closing the stream ends all that it started.
        """

    async def workplace(self, thread_id: str, setup: Setup) -> Workplace:
        """Say where to start a shell or an editor. Refused for a front end on another machine."""
