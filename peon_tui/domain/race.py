"""A race: one prompt, several threads, and the check that judges each one's work.

A race has no record of its own. Each racer carries the same `Race`, for as long as it has the
worktree that it was given.
"""

from typing import Literal

from peon_tui.domain.value import Value

Verdict = Literal["passed", "failed", "stopped"]


class StartingFiles(Value):
    """The checkpoint of the user's files from which every racer's worktree is made."""

    tree: str
    head: str
    skipped: tuple[str, ...] = ()


class Race(Value):
    racers: tuple[str, ...]
    """The ids of its threads."""
    title: str
    files: StartingFiles
    check: str = ""
    """A shell command: the project's, as it was trusted at the start, or one that the user gave."""
    check_at_root: bool = True
    """Whether it runs at the top of the worktree, and not in the agent's folder."""


class Check(Value):
    """The check of a racer's latest turn."""

    index: int
    """The entry that shows it: a call, like an agent's own."""
    started_at: float
    verdict: Verdict | None = None
    """The result, or None until it has ended."""

    @property
    def call_id(self) -> str:
        return f"check-{self.index}"
