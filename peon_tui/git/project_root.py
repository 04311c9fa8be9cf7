"""Finds the project of a folder. Trust follows the answer, so a repository cannot choose it."""

import os
from pathlib import Path

from peon_tui.git.errors import FolderError
from peon_tui.git.real_path import real_path
from peon_tui.git.repository import Checkout


async def project_root(folder: Path) -> Path:
    """The main checkout of the folder's repository, or else the folder itself."""
    folder = Path(real_path(folder))
    try:
        checkout = await Checkout.containing(folder)
        if not folder.is_relative_to(checkout.root) or is_only_under_home(folder, checkout):
            return folder
        if not _is_registered_worktree(checkout):
            return checkout.root
    except (FolderError, OSError):
        return folder
    common = checkout.common_dir
    return common.parent if common.name == ".git" else common


def is_only_under_home(folder: Path, checkout: Checkout) -> bool:
    """Whether the folder is in that checkout merely because the user's home is.

    Such a repository holds dotfiles, beside keys and all else that the user has. Naming one
    folder of it does not mean the rest, so that folder counts as a plain one.
    """
    holds_home = Path(real_path(Path.home())).is_relative_to(checkout.root)
    return holds_home and not folder.samefile(checkout.root)


def _is_registered_worktree(checkout: Checkout) -> bool:
    """Whether the repository points back at the checkout. Any folder can point at a repository."""
    if checkout.git_dir.parent != checkout.common_dir / "worktrees":
        return False
    back = os.fsdecode((checkout.git_dir / "gitdir").read_bytes()).removesuffix("\n")
    return (checkout.git_dir / back).resolve() == checkout.root / ".git"
