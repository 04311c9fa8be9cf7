"""A worktree whose repository has moved: git's link between the two holds absolute paths."""

import asyncio
import os
import shutil
from contextlib import suppress
from pathlib import Path

from peon_tui.domain.state import Worktree
from peon_tui.workspace.errors import NotARepository, file_errors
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
        (record / "gitdir").write_bytes(os.fsencode(f"{path / '.git'}\n"))
    return True


async def discard_stranded(worktree: Worktree) -> None:
    """Remove its folder, whatever that holds. The branch goes too if git can still find it."""
    path = Path(worktree.path)
    if (linked := await _checkout(path)) and linked.root == path:
        project = await project_root(path)
        if project != path:
            await remove_worktree(await Checkout.containing(project), worktree)
    with file_errors(), suppress(FileNotFoundError):
        await asyncio.to_thread(shutil.rmtree, path)


async def _checkout(folder: Path) -> Checkout | None:
    with suppress(NotARepository):
        return await Checkout.containing(folder) if folder.is_dir() else None
    return None


def _record_of(project: Checkout, path: Path) -> Path | None:
    """A relative link keeps only its last parts, which name the repository and the worktree."""
    for link in (project.common_dir / "worktrees").glob("*/gitdir"):
        with file_errors():
            target = Path(os.fsdecode(link.read_bytes()).removesuffix("\n"))
        if target.parts[-3:] == (path / ".git").parts[-3:]:
            return link.parent
    return None
