"""What a change to the user's files would do. It is shown before the change is made."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from peon_tui.domain.basics import PeonError, new_id
from peon_tui.domain.checks import CheckEdit
from peon_tui.domain.diff import Change, Delta
from peon_tui.domain.safe_text import pluralise, some_of

FILES_NAMED = 20
"""The most files that the notice of an undo, a redo or a rewind names."""
ChosenFiles = Literal["all"] | Set[str] | Sequence[str]
"""Which of the files that someone else may have changed are to be reversed as well."""


@dataclass(frozen=True)
class RestorePlan:
    """The files that are to be written in a folder, and those that cannot be."""

    folder: Path
    delta: Delta  # from what is there now to what will be
    conflicts: Mapping[str, str]  # the reason, by path


@dataclass(frozen=True)
class UndoPreview:
    """What an undo, a redo or a rewind would do to the files."""

    kind: Literal["undo", "redo"]
    plan: RestorePlan
    changes: Sequence[Change]  # what will happen to the present files
    reverses: Mapping[str, Sequence[str]] = field(default_factory=dict)
    turns: Sequence[int] = ()
    others: Mapping[str, str] = field(default_factory=dict)  # chosen or not; the doubt, by path
    left: Sequence[str] = ()  # those of the others that are not chosen
    uncovered: Mapping[str, str] = field(default_factory=dict)  # the reason, by path
    commits: Sequence[str] = ()  # made during the turns; they stay
    earlier: int | None = None  # a turn before the one to undo, with something to undo too
    id: str = field(default_factory=new_id, compare=False)

    @property
    def conflicts(self) -> Mapping[str, str]:
        return self.plan.conflicts


@dataclass(frozen=True)
class MergePreview:
    """What merging a worktree into its base branch would do."""

    branch: str
    base: str
    method: Literal["fast-forward", "merge commit", "already merged"]
    folder: Path | None  # where the base is checked out; the files there will change
    uncommitted: Sequence[str]  # in the worktree; committed first
    commits: Sequence[str]
    changes: Sequence[Change]  # what the base will gain
    conflicts: Sequence[str]
    in_the_way: Sequence[str]  # the user's uncommitted or ignored files, which would be overwritten
    tree: str = ""  # the fork point, a colon and the worktree's files; to pass as `reviewed`
    check: str = ""  # the command that must pass on the merged result
    check_edits: Sequence[CheckEdit] = ()

    def is_of(self, reviewed: str) -> bool:
        """Say whether these are the changes that an earlier preview's `tree` or a check's names."""
        return reviewed in (self.tree, self.tree.rpartition(":")[2])

    @property
    def refusal(self) -> str | None:
        if self.conflicts:
            return (
                f"Nothing was merged: {self.branch} conflicts with {self.base} in "
                f"{some_of(self.conflicts)}."
            )
        if self.in_the_way:
            return overwrite_message(self.in_the_way, self.folder)
        return None


def overwrite_message(files: Sequence[str], folder: Path | None) -> str:
    """Say that a merge is refused because of the user's work on these files."""
    return (
        f"Nothing was merged: it would overwrite your work on {some_of(files)} "
        f"in {folder}. Commit, stash or move it first."
    )


@dataclass(frozen=True)
class PushPreview:
    """All that a push would send: what the remote lacked when it was last fetched."""

    remote: str
    branch: str
    commits: Sequence[str]  # made in the worktree
    base_commits: Sequence[str]  # the user's own, which the base has and the remote lacks
    uncommitted: Sequence[str]  # committed first
    files: Sequence[str]  # of all those commits, even if a later one deletes the file
    deleted: Sequence[str]
    head: str
    tree: str
    updates: int | None = None  # the number of the open pull request that it adds to


class RemoteHasCommits(PeonError):
    """A push was refused, because the remote's branch has commits that the worktree lacks."""

    tip: str
    commits: Sequence[str]
    cause: Literal["others", "rewritten", "name taken"]

    def __init__(
        self,
        branch: str,
        tip: str,
        commits: Sequence[str],
        cause: Literal["others", "rewritten", "name taken"],
    ) -> None:
        count = pluralise(len(commits), "commit")
        reasons = {
            "others": f"someone else has pushed {count} to {branch}.",
            "rewritten": f"{branch} has {count} that the worktree has since rewritten or dropped.",
            "name taken": f"{branch} exists already, with other work. Give the worktree's branch "
            "another name, with `git branch --move`.",
        }
        super().__init__(f"Nothing was pushed: {reasons[cause]}")
        self.tip, self.commits, self.cause = tip, commits, cause


def conflict_message(conflicts: Mapping[str, str]) -> str:
    """Say that no file was written, given the reason for each conflicting path."""
    named = some_of(f"{path} ({reason})" for path, reason in conflicts.items())
    return f"Nothing was changed, because of conflicts: {named}."


def undeleted_text(folders: Sequence[str]) -> str:
    """Name the folders that peon could not delete, if there are any."""
    if not folders:
        return ""
    return f"peon may not delete {some_of(folders)}. Remove that yourself, perhaps with sudo."
