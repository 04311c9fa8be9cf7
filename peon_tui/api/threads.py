"""Finding threads, changing their settings, and deleting them."""

from typing import Protocol

from peon_tui.domain.basics import Mode
from peon_tui.domain.state import Setup, Thread, WorktreeStart
from peon_tui.domain.value import Value
from peon_tui.domain.worktree_losses import Discard


class Choices(Value):
    """Changes to how a thread's next turns run. None leaves a choice as it is."""

    agent: str | None = None
    model: str | None = None
    effort: str | None = None
    options: dict[str, str] | None = None
    """Values for the agent's own options. Those that it does not name stay as they are."""
    mode: Mode | None = None
    wants_worktree: bool | None = None
    start: WorktreeStart | None = None


class ThreadsApi(Protocol):
    async def get(self, thread_id: str) -> Thread | None:
        """Return a thread as it is now, or None if it is not stored."""

    async def find(self, prefix: str) -> Thread:
        """Find a thread by a prefix of its id."""

    async def named(self, prefix: str) -> Thread:
        """Find a thread by a prefix of its id. A wrong id is a usage error, a `ConfigError`."""

    async def page(
        self, limit: int = -1, *, archived: bool = False, project: str | None = None
    ) -> list[Thread]:
        """List threads: working, pinned and unread ones first, and within that the latest first."""

    async def latest_in(self, folder: str) -> Thread | None:
        """Find the latest thread that works in the folder, or in a worktree made from it."""

    async def choose(self, thread_id: str, choices: Choices) -> Thread:
        """Change a stored thread's choices, and return the thread.

        Another agent starts with its own model and effort. If it lacks the thread's mode and no
        other is chosen, the mode becomes `ask`. Another model keeps the effort only if it has it.
        """

    async def choose_for_new(self, setup: Setup, choices: Choices) -> Setup:
        """Apply choices, by the rules of `choose`, to a thread that is not stored yet."""

    async def rename(self, thread_id: str, title: str) -> None:
        """Give a thread a title, which the agent's suggestions then leave alone."""

    async def pin(self, thread_id: str, pinned: bool) -> None:
        """Keep a thread at the top of its list, or stop doing so."""

    async def archive(self, thread_id: str, archived: bool) -> None:
        """Put a resting thread away, or bring it back."""

    def mark_read(self, thread_id: str) -> None:
        """Record that the user has seen the thread's last turn."""

    async def revoke(self, thread_id: str, scope: str) -> None:
        """Take back one "always" answer, as `Thread.allowed` or `Thread.patterns` words it."""

    async def delete(self, thread_id: str, *, discard: Discard = False) -> list[str]:
        """Erase a resting thread and its worktree. Returns the folders that could not be deleted.

        Raises `WouldLoseWork` if the worktree may hold anything unmerged, beyond `discard`.
        The agent's own record of the session stays.
        """

    async def finish_deleting(self, prefix: str) -> None:
        """Finish an interrupted deletion, if there is one, and then raise `AlreadyFinished`."""
