"""What removing a worktree would lose, and how the user agrees to that."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from peon_tui.domain.basics import PeonError
from peon_tui.domain.safe_text import some_of
from peon_tui.domain.state import Worktree


@dataclass(frozen=True)
class WorktreeLosses:
    """What exists only in a worktree, and would go with it. False if there is nothing."""

    uncommitted: Sequence[str] = ()
    commits: Sequence[str] = ()  # on no other branch, tag or remote
    ignored: Sequence[str] = ()  # ignored files that were edited or made after the set-up
    unknown: str = ""  # why git cannot tell
    written: Sequence[str] = field(default=(), compare=False)  # when, for each uncommitted file

    def __bool__(self) -> bool:
        return bool(self.uncommitted or self.commits or self.ignored or self.unknown)

    def __str__(self) -> str:
        kinds = {
            "uncommitted work": self.uncommitted,
            "unmerged commits": self.commits,
            "edited ignored files": self.ignored,
        }
        return " and ".join(f"{kind} ({some_of(names)})" for kind, names in kinds.items() if names)


class WouldLoseWork(PeonError):
    """A worktree was not removed. Ask the user, and pass `losses` as `discard` if they agree."""

    losses: WorktreeLosses

    def __init__(self, worktree: Worktree, losses: WorktreeLosses) -> None:
        text = f"The worktree {worktree.path} has {losses}, which would be lost."
        if losses.unknown:
            text = (
                f"{losses.unknown} The worktree {worktree.path} may have unmerged work, which "
                "would be lost. To keep it, point the thread at the project with /folder."
            )
        super().__init__(text)
        self.losses = losses


Discard = bool | WorktreeLosses
"""What may go with a worktree: anything, nothing, or what the user was shown and agreed to lose."""
