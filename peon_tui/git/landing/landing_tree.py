"""Works out the tree that a merge would land. The review, its counts and the merge all use it."""

import asyncio
import contextlib
import tempfile
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from peon_tui.domain.diff import Change, parse_changes
from peon_tui.git.command import Git
from peon_tui.git.errors import FolderError, file_errors
from peon_tui.git.landing.committing import commit_and_tree, require_no_rebase, uncommitted_work
from peon_tui.git.landing.conflicts import merged_tree
from peon_tui.git.repository import Checkout


@dataclass(frozen=True)
class LandingTree:
    """A worktree's present files, merged with its base. No ref, index or folder knows of it."""

    work: str
    """A commit of the worktree's files, with all that is uncommitted."""
    tree: str
    """What the base would hold after the merge. Files in conflict have markers."""
    conflicts: list[str]
    fork_point: str
    """The latest commit that the work and the base share."""
    fingerprint: str
    """Names the work's changes. Committing them keeps it, and so do new commits on the base."""
    uncommitted: list[str]


async def landing_tree(checkout: Checkout, tip: str) -> LandingTree:
    """Merge a worktree's present files with the base's commit `tip`, changing neither."""
    require_no_rebase(checkout)
    git = checkout.git
    if (uncommitted := await uncommitted_work(checkout)) or await checkout.merge_head():
        work, files = await commit_and_tree(checkout)
    else:
        work = await git.text("rev-parse", "HEAD")
        files = await git.text("rev-parse", f"{work}^{{tree}}")
    if not (fork_point := await git.lookup("merge-base", tip, work)):
        raise FolderError("The worktree's branch shares no history with its base.")
    tree, conflicts = (files, []) if fork_point == tip else await merged_tree(checkout, tip, work)
    return LandingTree(work, tree, conflicts, fork_point, f"{fork_point}:{files}", uncommitted)


async def compare(checkout: Checkout, old: str, new: str, *output: str) -> bytes:
    """Run `git diff-tree` apart from the files, whose `.gitattributes` could hide changed lines."""
    with file_errors(), tempfile.TemporaryDirectory() as empty:
        git = checkout.git.on_files(Path(empty))
        git = git.with_env(GIT_DIR=checkout.git_dir, GIT_INDEX_FILE=Path(empty, "index"))
        options = ("-r", "--find-renames", "--ignore-submodules=none")
        return await git.run("diff-tree", *options, *output, old, new)


async def changes_between(checkout: Checkout, old: str, new: str) -> list[Change]:
    output = await compare(checkout, old, new, "-z", "--raw", "--numstat")
    return await asyncio.to_thread(parse_changes, output)


@dataclass(frozen=True)
class _ScratchCheckout(Checkout):
    objects: str

    @property
    def git(self) -> Git:
        own = str(self.common_dir / "objects").replace("\\", "\\\\").replace('"', '\\"')
        return super().git.with_env(
            GIT_OBJECT_DIRECTORY=self.objects, GIT_ALTERNATE_OBJECT_DIRECTORIES=f'"{own}"'
        )


@contextlib.asynccontextmanager
async def leaving_no_objects(checkout: Checkout, scratch: Path) -> AsyncIterator[Checkout]:
    """Give the checkout with a git that writes objects under `scratch`, and delete them after."""
    with (
        file_errors(),
        tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as objects,
    ):
        yield _ScratchCheckout(checkout.root, checkout.git_dir, checkout.common_dir, objects)
