"""Which project a folder belongs to. Trust follows the answer, so a repository cannot choose it."""

import os
from pathlib import Path

from peon_tui.workspace.errors import WorkspaceError
from peon_tui.workspace.repository import Checkout


async def project_root(folder: Path) -> Path:
    """The main checkout of the folder's repository, or else the folder itself."""
    folder = folder.resolve()
    try:
        checkout = await Checkout.containing(folder)
        if not folder.is_relative_to(checkout.root):
            return folder
        if not _is_registered_worktree(checkout):
            return checkout.root
    except (WorkspaceError, OSError):
        return folder
    common = checkout.common_dir
    return common.parent if common.name == ".git" else common


def _is_registered_worktree(checkout: Checkout) -> bool:
    """Any folder can point at a repository. Only a real worktree is pointed back at."""
    if checkout.git_dir.parent != checkout.common_dir / "worktrees":
        return False
    back = os.fsdecode((checkout.git_dir / "gitdir").read_bytes()).removesuffix("\n")
    return (checkout.git_dir / back).resolve() == checkout.root / ".git"
