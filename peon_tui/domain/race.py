"""A race: one prompt, several threads, and the check that judges each one's work.

A race has no record of its own. Each racer carries the same `Race`, for as long as it has the
worktree that it was given.
"""

from peon_tui.domain.value import Value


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
