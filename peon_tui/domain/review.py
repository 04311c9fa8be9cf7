"""What the user reviews: a diff, what it is of, and which of its files need a word."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from peon_tui.domain.basics import new_id
from peon_tui.domain.diff import Change, Diff

ReviewScope = int | Literal["turns", "landing"] | None
"""One turn, all the turns, or what a merge would land. None is the thread's usual review."""


@dataclass(frozen=True)
class Review:
    diff: Diff
    kind: Literal["landing", "landed", "racer", "turns", "turn"]
    base: str = ""
    """The branch that the work would land on, or has landed on."""
    warnings: Mapping[str, str] = field(default_factory=dict)
    """By path, why a file's change may not be the thread's own, or cannot land as it is."""
    note: str = ""
    """What else the user must know to read this diff rightly."""


def read_mark(change: Change) -> str:
    """Name one change to one file. A mark is of that, so the file is unread once it changes."""
    sides = [f"{side.mode} {side.blob}" if side else "" for side in (change.old, change.new)]
    named = os.fsencode("\0".join([change.old_path, change.path, *sides]))
    return hashlib.sha256(named).hexdigest()[:16]


@dataclass(frozen=True)
class CommitPreview:
    """What committing a thread's work would do."""

    folder: Path
    branch: str
    """Empty when HEAD is detached."""
    changes: Sequence[Change]
    others: Mapping[str, str] = field(default_factory=dict)
    """By path, why some of a file's uncommitted change is left out unless it is chosen."""
    fingerprint: str = field(default_factory=new_id)


@dataclass(frozen=True)
class UpdatePreview:
    """What bringing a worktree up to date with its base would do."""

    source: str
    """The base branch, or the remote branch that the worktree started from."""
    commits: Sequence[str]
    """Those that the worktree lacks."""
    uncommitted: Sequence[str]
    """In the worktree; committed first."""
    conflicts: Sequence[str]


def doubt_text(reason: str) -> str:
    """Turn undo's reason for listing a file apart into a sentence."""
    who = reason[reason.index("by ") :]
    how = "Changed" if reason == who else "Also changed"
    return f"{how} {who} while this thread worked."
