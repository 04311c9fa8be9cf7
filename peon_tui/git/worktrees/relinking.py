"""Mends git's link between a worktree and its repository, after either has moved."""

import os
from contextlib import suppress
from pathlib import Path

from peon_tui.domain.state import Worktree
from peon_tui.git.errors import FolderError, file_errors
from peon_tui.git.project_root import project_root
from peon_tui.git.repository import Checkout
from peon_tui.git.worktrees.lifecycle import record_of


async def relink(folder: Path, worktree: Worktree) -> bool:
    """Link a worktree to the repository that holds `folder`. False if that is not its own."""
    if (project := await _checkout(folder)) is None:
        return False
    path = Path(worktree.path)
    if (linked := await _checkout(path)) and linked.root == path:
        return linked.common_dir == project.common_dir
    if (record := record_of(project, path)) is None:
        return False
    # `git worktree repair` would also rewrite the links of the user's own worktrees.
    with file_errors():
        (path / ".git").write_bytes(os.fsencode(f"gitdir: {record}\n"))
        _point_at(record, path)
    return True


async def found_at(folder: Path, worktree: Worktree, project: Checkout) -> Path | None:
    """The worktree's new place, if it has been moved to hold `folder`. Git is told of it."""
    moved = await _checkout(folder)
    if not moved or moved.git_dir.parent != project.common_dir / "worktrees":
        return None
    same_record = moved.git_dir.name.startswith(Path(worktree.path).name)
    if not same_record or await moved.branch() != worktree.branch:
        return None
    with file_errors():
        _point_at(moved.git_dir, moved.root)
    return moved.root


async def owner_of_stranded(worktree: Worktree) -> Checkout | None:
    """The checkout that a worktree belongs to, if git can still find it from the worktree."""
    path = Path(worktree.path)
    if (linked := await _checkout(path)) and linked.root == path:
        project = await project_root(path)
        return await _checkout(project) if project != path else None
    return None


async def _checkout(folder: Path) -> Checkout | None:
    with suppress(FolderError):
        return await Checkout.containing(folder) if folder.is_dir() else None
    return None


def _point_at(record: Path, worktree: Path) -> None:
    (record / "gitdir").write_bytes(os.fsencode(f"{worktree / '.git'}\n"))
