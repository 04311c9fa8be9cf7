"""Running the project's check on a thread's files. `Thread.check` holds the latest one."""

from typing import Literal, Protocol

from peon_tui.domain.checks import Check


class ChecksApi(Protocol):
    async def start(self, thread_id: str, command: str | None = None) -> None:
        """Start a check of a thread at rest: by default its race's, the project's, or its last.

        It is stopped as a turn is, and by the next prompt.
        """

    async def run(self, thread_id: str, command: str | None = None) -> Check:
        """Start a check, and return it once it has ended. Cancelling stops it."""

    async def output(self, thread_id: str) -> str:
        """Return what the latest check has printed."""

    async def send_failure(self, thread_id: str) -> None:
        """Send the failed check's output to the agent.

        After a failure in the merge queue, the base is first merged into the worktree.
        """

    async def fix(
        self, thread_id: str, *, attached: bool = False
    ) -> Literal["conflicts", "failure"]:
        """Send the agent the conflicts with its base, or else the failed check, and say which."""

    def refresh(self, thread_id: str) -> None:
        """Look for edits by hand, which may make the verdict stale or change the conflicts."""
