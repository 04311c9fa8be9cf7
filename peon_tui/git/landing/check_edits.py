"""Reads the changed files that may be tests or parts of the check, for the rule to judge."""

import asyncio
from collections.abc import Sequence

from peon_tui.domain.checks import CheckEdit
from peon_tui.domain.diff import Change, FileVersion
from peon_tui.domain.rules.check_edits import EditedFile, check_edits, may_judge
from peon_tui.git.command import Git
from peon_tui.git.repository import GITLINK

_READ_BYTES = 1_000_000


async def check_edits_in(
    git: Git, changes: Sequence[Change], command: str
) -> tuple[CheckEdit, ...]:
    """List the edits to tests and to the check among changes whose contents `git` has."""
    chosen = await asyncio.to_thread(
        lambda: [c for c in changes if any(may_judge(path, command) for path in c.paths)]
    )
    versions = [v for c in chosen if not c.binary for v in (c.old, c.new) if v]
    contents = await git.read_objects({v.blob for v in versions if v.mode != GITLINK})

    def text(version: FileVersion | None) -> str:
        if version is None:
            return ""
        content = contents.get(version.blob, version.blob.encode())
        return content[:_READ_BYTES].decode(errors="replace")

    files = [EditedFile(c.old_path, c.path, text(c.old), text(c.new)) for c in chosen]
    return await asyncio.to_thread(check_edits, files, command)
