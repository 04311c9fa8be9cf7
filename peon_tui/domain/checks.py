"""The check: a command that judges a thread's files. Its verdict belongs to one tree."""

from typing import Literal

from peon_tui.domain.basics import PeonError
from peon_tui.domain.value import Value

Verdict = Literal["passed", "failed", "stopped"]
CheckState = Literal["passed", "failed", "stale"]
EditKind = Literal[
    "check changed", "tests removed", "tests skipped", "assertions removed", "tests changed"
]


class CheckEdit(Value):
    """A change that a thread made to the tests or the check that judge it."""

    path: str
    kind: EditKind

    @property
    def weakens(self) -> bool:
        """Whether a pass may mean less because of it. Such work must not land unseen."""
        return self.kind != "tests changed"

    def __str__(self) -> str:
        return f"{self.path}: {self.kind}"


class MergeCandidate(Value):
    """What a base branch would hold after a merge. No branch has the commit."""

    base: str
    commit: str
    tree: str


class Check(Value):
    """A thread's latest check."""

    index: int
    """The entry that shows it: a call, like an agent's own."""
    started_at: float
    verdict: Verdict | None = None
    """The result, or None until it has ended."""
    command: str = ""
    """The shell command. It is empty in what 0.1.0 stored, where the race has it."""
    at_root: bool = True
    """Whether it runs at the top of the checkout, and not in the agent's folder."""
    merge: MergeCandidate | None = None
    """What it runs on in the merge queue. Otherwise it runs on the thread's own files."""
    tree: str = ""
    """The thread's files when it ran. It is empty where git cannot tell."""
    stale: bool = False
    """Whether the thread's files are no longer that tree, or a turn may be changing them."""
    edits: tuple[CheckEdit, ...] = ()

    @property
    def call_id(self) -> str:
        return f"check-{self.index}"

    @property
    def state(self) -> CheckState | None:
        """What is known of the thread's present files. None while it runs, or if it was stopped."""
        if self.verdict is None or self.verdict == "stopped":
            return None
        return "stale" if self.stale else self.verdict

    @property
    def weakened(self) -> bool:
        """Whether the thread changed the check, or removed or skipped tests."""
        return any(edit.weakens for edit in self.edits)


class CheckFailed(PeonError):
    """Nothing was merged, because the check fails on the merged result."""
