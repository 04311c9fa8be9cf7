"""Tries merges between worktrees and their base, in git's object store and in no folder."""

import asyncio
import hashlib
import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from peon_tui.domain.safe_text import storable
from peon_tui.git.landing.committing import as_if_committed, require_no_rebase
from peon_tui.git.landing.conflicts import merged_tree, unresolved
from peon_tui.git.repository import Checkout


@dataclass(frozen=True)
class WorkSnapshot:
    """A worktree's work, as the commit that would land."""

    stamp: str
    """A digest of what is quick to read. While it stays the same, so does the rest."""
    parents: str
    commit: str
    tree: str
    unresolved: Sequence[str]


@dataclass(frozen=True)
class BaseComparison:
    """How a snapshot's commit stands to one commit of its base."""

    commit: str
    tip: str
    fork: str
    paths: Sequence[str]
    """The files that the work has changed since the fork."""
    conflicts: Sequence[str]
    adds_nothing: bool


async def snapshot_work(checkout: Checkout, last: WorkSnapshot | None) -> WorkSnapshot:
    """Take a snapshot. If the files are as in the last one, that one's commit is kept."""
    require_no_rebase(checkout)
    dirty = await checkout.uncommitted()
    parents = await checkout.git.text("rev-parse", "HEAD")
    if merging := await checkout.merge_head():
        parents += f" {merging}"
    stamp = await asyncio.to_thread(_stamp, checkout.root, parents, dirty)
    if last and stamp and last.stamp == stamp:
        return last
    commit = await as_if_committed(checkout) if dirty or " " in parents else parents
    tree = await checkout.git.text("rev-parse", f"{commit}^{{tree}}")
    if last and (last.parents, last.tree) == (parents, tree):
        commit = last.commit
    marked = [storable(path) for path in await unresolved(checkout)]
    return WorkSnapshot(stamp, parents, commit, tree, marked)


async def compare_with_base(checkout: Checkout, commit: str, tip: str) -> BaseComparison:
    """Find what a commit has changed, and try its merge into the base."""
    git = checkout.git
    fork = await git.text("merge-base", tip, commit)
    paths = await git.names("diff-tree", "-r", "--name-only", "--no-renames", fork, commit)
    conflicts: list[str] = []
    adds_nothing = not paths
    if paths and fork != tip:
        tree, conflicts = await merged_tree(checkout, tip, commit)
        adds_nothing = not conflicts and tree == await git.text("rev-parse", f"{tip}^{{tree}}")
    return BaseComparison(commit, tip, fork, _stored(paths), _stored(conflicts), adds_nothing)


def overlap(one: BaseComparison, other: BaseComparison) -> bool:
    """Say whether both changed one file, or one has a file where the other has a folder."""
    ours, theirs = set(one.paths), set(other.paths)
    return bool(ours & theirs or ours & _folders(theirs) or theirs & _folders(ours))


async def conflicts_between(checkout: Checkout, one: str, other: str) -> list[str]:
    """List the files in which two commits conflict."""
    return _stored((await merged_tree(checkout, one, other))[1])


def _folders(paths: Collection[str]) -> set[str]:
    deepest = {path.rpartition("/")[0] for path in paths}
    return deepest | {str(parent) for each in deepest for parent in PurePosixPath(each).parents}


def _stored(paths: Collection[str]) -> list[str]:
    return sorted(set(map(storable, paths)))


def _stamp(root: Path, parents: str, dirty: Sequence[str]) -> str:
    """Digest the uncommitted files' sizes and times. A changed submodule gives no stamp."""
    digest = hashlib.sha256(parents.encode())
    for path in dirty:
        if (root / path).is_dir():
            return ""
        try:
            found = os.lstat(root / path)
            details = f"{found.st_size} {found.st_ino} {found.st_mtime_ns} {found.st_ctime_ns}"
        except OSError:
            details = "deleted"
        digest.update(os.fsencode(f"\0{path}\0{details}"))
    return digest.hexdigest()
