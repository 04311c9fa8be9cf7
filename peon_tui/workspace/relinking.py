"""A worktree or its repository has moved: git's link between the two holds absolute paths."""

import asyncio
import os
import shutil
from contextlib import suppress
from pathlib import Path

from peon_tui.domain.state import Worktree
from peon_tui.workspace.errors import WorkspaceError, file_errors
from peon_tui.workspace.project_root import project_root
from peon_tui.workspace.repository import Checkout
from peon_tui.workspace.worktrees import remove_worktree


async def relink(folder: Path, worktree: Worktree) -> bool:
    """Link it to the repository that holds `folder`. False if that is not the worktree's own."""
    if (project := await _checkout(folder)) is None:
        return False
    path = Path(worktree.path)
    if (linked := await _checkout(path)) and linked.root == path:
        return linked.common_dir == project.common_dir
    if (record := _record_of(project, path)) is None:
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


async def discard_stranded(worktree: Worktree) -> None:
    """Remove its folder, whatever that holds. The branch goes too if git can still find it."""
    path = Path(worktree.path)
    if (linked := await _checkout(path)) and linked.root == path:
        project = await project_root(path)
        if project != path and (checkout := await _checkout(project)):
            await remove_worktree(checkout, worktree)
    with file_errors(), suppress(FileNotFoundError):
        await asyncio.to_thread(shutil.rmtree, path)


async def _checkout(folder: Path) -> Checkout | None:
    with suppress(WorkspaceError):
        return await Checkout.containing(folder) if folder.is_dir() else None
    return None


def _point_at(record: Path, worktree: Path) -> None:
    (record / "gitdir").write_bytes(os.fsencode(f"{worktree / '.git'}\n"))


def _record_of(project: Checkout, path: Path) -> Path | None:
    """A relative link keeps only its last parts, which name the repository and the worktree."""
    for link in (project.common_dir / "worktrees").glob("*/gitdir"):
        with file_errors():
            target = Path(os.fsdecode(link.read_bytes()).removesuffix("\n"))
        if target.parts[-3:] == (path / ".git").parts[-3:]:
            return link.parent
    return None
