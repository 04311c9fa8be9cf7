"""Makes the demo's project a git repository."""

import contextlib
from pathlib import Path

from peon_tui.git.command import Git
from peon_tui.git.errors import FolderError


async def commit_project(project: Path) -> None:
    """Give the project its first commit. Without git there is a demo still, but no undo."""
    git = Git.private(project / ".git").on_files(project)
    with contextlib.suppress(FolderError):
        await git.run("init", "--initial-branch=main")
        await git.run("add", ".")
        await git.run("commit", "--message=Split a bill")
