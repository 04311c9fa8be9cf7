"""How far a worktree's work has got toward its base, and what it would conflict with."""

from typing import Literal

from peon_tui.domain.basics import PeonError
from peon_tui.domain.value import Value

Landing = Literal["unmerged", "pr", "merged"]


class ConflictForecast(Value):
    """Files in which a merge would conflict, with another thread's work or else with the base."""

    paths: tuple[str, ...]
    thread_id: str | None = None


class MergeConflicts(PeonError):
    """Nothing was merged, because the work conflicts with its base."""
