"""Commits a worktree's uncommitted work."""

import asyncio
import shutil
import tempfile
from pathlib import Path

from peon_tui.workspace.conflicts import unresolved
from peon_tui.workspace.errors import WorkspaceError, some_of
from peon_tui.workspace.git import PEON_IDENTITY, Git
from peon_tui.workspace.repository import Checkout


async def commit_all(checkout: Checkout, message: str, *, attached: bool = False) -> None:
    """Commit all uncommitted work, if there is any, with the user's hooks and signing."""
    require_no_rebase(checkout)
    if not await has_work(checkout):
        return
    if not message.strip():
        raise WorkspaceError("The commit message is empty.")
    if files := await unresolved(checkout):
        raise WorkspaceError(f"{some_of(files)} still has conflict markers. Resolve them first.")
    git = Git.as_user(checkout.root, attached=attached)
    await git.run("add", "--all")
    await git.run("commit", "--quiet", "--cleanup=whitespace", f"--message={message}")


async def as_if_committed(checkout: Checkout) -> str:
    """The commit that `commit_all` would make. No ref or index knows of it."""
    with tempfile.TemporaryDirectory() as scratch:
        index = Path(scratch, "index")
        await asyncio.to_thread(shutil.copy2, checkout.git_dir / "index", index)
        git = checkout.git.with_env(GIT_INDEX_FILE=index, **PEON_IDENTITY)
        await git.run("add", "--all")
        tree = await git.text("write-tree")
    merging = ("-p", "MERGE_HEAD") if await checkout.commit_of("MERGE_HEAD") else ()
    return await git.text("commit-tree", "--no-gpg-sign", "-p", "HEAD", *merging, "-m", "-", tree)


def require_no_rebase(checkout: Checkout) -> None:
    """Halfway through one, HEAD holds only some of the branch's work."""
    if any((checkout.git_dir / state).exists() for state in ("rebase-merge", "rebase-apply")):
        raise WorkspaceError(f"A rebase is under way in {checkout.root}. Finish or abort it first.")


async def has_work(checkout: Checkout) -> bool:
    return bool(await checkout.uncommitted() or await checkout.commit_of("MERGE_HEAD"))
