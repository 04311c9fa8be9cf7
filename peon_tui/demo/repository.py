"""Makes the demo's project a git repository."""

from pathlib import Path

from peon_tui.git.command import Git
from peon_tui.git.errors import FolderError

_SETTINGS = {
    "user.name": "peon demo",
    "user.email": "demo@example.com",
    "commit.gpgSign": "false",
    "core.hooksPath": "/dev/null",
}
"""With these, the demo's merge needs no name or key of the user's, and runs none of their hooks."""


async def commit_project(project: Path) -> bool:
    """Give the project its first commit. False without git: the demo then has no undo or merge."""
    git = Git.private(project / ".git").on_files(project)
    try:
        await git.run("init", "--initial-branch=main")
        for name, value in _SETTINGS.items():
            await git.run("config", "--local", name, value)
        await git.run("add", ".")
        await git.run("commit", "--message=Split a bill")
    except FolderError:
        return False
    return True
