"""Keeps the ignored files that peon copied into a worktree, such as `.env`, out of its commits.

A worktree may lack the line that ignores one: the user has not committed it, or the agent removed
it. Git has no ignore file for one worktree, so the repository's `info/exclude` then names the file
for as long as the worktree exists. That also keeps it from the agent's `git add`, and checkpoints.
"""

import asyncio
import fcntl
import os
import re
from collections.abc import Collection
from pathlib import Path

from peon_tui.git.command import Git, join_names, split_names
from peon_tui.git.errors import file_errors
from peon_tui.git.repository import Checkout, ignored_in

_RECORD = "peon-copied"


def has_record(worktree: Checkout) -> bool:
    return (worktree.git_dir / _RECORD).exists()


def copied_into(worktree: Checkout) -> set[str]:
    with file_errors():
        record = (worktree.git_dir / _RECORD).read_bytes() if has_record(worktree) else b""
    return set(split_names(record))


def record_copies(worktree: Checkout, paths: Collection[str]) -> None:
    with file_errors():
        _replace(worktree.git_dir / _RECORD, join_names(copied_into(worktree).union(paths)))


async def keep_ignored(source: Checkout, worktree: Checkout) -> None:
    """Have git ignore the copies that it would take for new files."""
    if not (copied := copied_into(worktree)):
        return
    untracked = await worktree.git.names("ls-files", "--others", "--exclude-standard")
    # The source reads that file too, where nothing that the user now sees may be hidden.
    if not (exposed := await ignored_among(source.git, copied.intersection(untracked))):
        return
    folders = [name for name in await ignored_in(source.git) if name.endswith("/")]
    names = {next(filter(path.startswith, folders), path) for path in exposed}
    patterns = {f"/{literal_pattern(name)}" for name in names}
    await asyncio.to_thread(_set_excludes, worktree.common_dir, worktree.git_dir.name, patterns)


async def forget_excludes(project: Checkout, record: Path) -> None:
    """Take back the lines that were added for the worktree whose git directory is `record`."""
    await asyncio.to_thread(_set_excludes, project.common_dir, record.name, ())


async def ignored_among(git: Git, paths: Collection[str]) -> list[str]:
    if not paths:
        return []
    # "./" keeps a leading colon from being read as pathspec magic.
    asked = join_names(f"./{path}" for path in paths)
    ignored = await git.run("check-ignore", "-z", "--stdin", stdin=asked, ok=(0, 1))
    return [path.removeprefix("./") for path in split_names(ignored)]


def literal_pattern(name: str) -> str:
    """Make a git pattern for this name. It cannot spell a line break, so `?` stands for that."""
    return re.sub(r"[\r\n]", "?", re.sub(r"[\\*?\[ ]", r"\\\g<0>", name))


def _set_excludes(common_dir: Path, worktree: str, patterns: Collection[str]) -> None:
    """Add to the worktree's block of lines or, with no patterns, remove the block."""
    file = (common_dir / "info/exclude").resolve()
    start = os.fsencode(f"\n# peon: copied into the worktree {worktree}\n")
    end = b"# peon: end\n"
    with file_errors():
        lock = os.open(common_dir, os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            old = file.read_bytes() if file.exists() else b""
            before, _, rest = old.partition(start)
            block, closed, after = rest.partition(end)
            if not closed:
                before, block = old, b""
            if patterns:
                lines = sorted({*block.splitlines(), *map(os.fsencode, patterns)})
                before += start + b"\n".join(lines) + b"\n" + end
            elif before and after and b"\n" not in (before[-1:], after[:1]):
                before += b"\n"
            if before + after != old:
                file.parent.mkdir(exist_ok=True)
                _replace(file, before + after)
        finally:
            os.close(lock)


def _replace(file: Path, content: bytes) -> None:
    draft = file.with_name(f"{file.name}.new")
    draft.write_bytes(content)
    draft.replace(file)
