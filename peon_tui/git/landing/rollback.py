"""Takes back what git had done to a checkout when it was stopped halfway through a merge.

Git deletes a file and then writes it anew. So a file is git's work if it is missing, holds either
version, or holds the start of one and was written while git was at work. Any other file has been
edited since, and stays as it is.
"""

import asyncio
import os
import stat
import tempfile
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from peon_tui.domain.diff import Delta, FileVersion, delta_of, parse_changes
from peon_tui.git.checkpoints.snapshots import inspector, is_file
from peon_tui.git.command import Git, join_names
from peon_tui.git.errors import file_errors
from peon_tui.git.repository import GITLINK, Checkout
from peon_tui.git.restore import remove_files

_WRITING_SECONDS = 10  # how long after its last sign of work git may still have been writing


async def roll_back_files(checkout: Checkout, old: str, new: str, began: float) -> None:
    """Return the index and the files from anywhere between two trees to the first. Repeatable.

    `began` is when the merge did.
    """
    git, root = checkout.git, checkout.root
    marker = checkout.git_dir / "peon-rollback"  # dates the writes of a rollback that is stopped
    listing = ("diff-tree", "-r", "-z", "--no-renames", "--raw", "--numstat", old, new)
    delta = delta_of(parse_changes(await git.run(*listing)))
    sparse = {name[2:] for name in await git.names("ls-files", "-t") if name[0] == "S"}
    await _restore_index(git, delta, old, new, sparse)

    files = {
        path: pair
        for path, pair in delta.items()
        if path not in sparse and not any(entry and entry.mode == GITLINK for entry in pair)
    }
    written = await _written_by_git(git, root, files, began, marker)
    with file_errors():
        await asyncio.to_thread(remove_files, root, written, None)
        missing = await asyncio.to_thread(_vacant, root, [p for p in written if files[p][0]])
        marker.touch()
    await git.run("checkout-index", "--index", "-z", "--stdin", stdin=join_names(missing))
    marker.unlink(missing_ok=True)


async def _restore_index(
    git: Git, delta: Delta, old: str, new: str, sparse: Collection[str]
) -> None:
    unlike_old, unlike_new, unmerged = await asyncio.gather(
        git.names("diff-index", "--cached", "--name-only", old),
        git.names("diff-index", "--cached", "--name-only", new),
        git.names("diff-index", "--cached", "--name-only", "--diff-filter=U", old),
    )
    if paths := delta.keys() & set(unlike_old).difference(unlike_new).union(unmerged):
        entries = {path: entry for path in paths if (entry := delta[path][0])}
        records = (f"{entry.mode} {entry.blob}\t{path}" for path, entry in entries.items())
        await git.run("update-index", "--force-remove", "-z", "--stdin", stdin=join_names(paths))
        await git.run("update-index", "-z", "--index-info", stdin=join_names(records))
        skipped = join_names(entries.keys() & sparse)
        await git.run("update-index", "--skip-worktree", "-z", "--stdin", stdin=skipped)


async def _written_by_git(
    git: Git, root: Path, delta: Delta, began: float, marker: Path
) -> list[str]:
    """List git's files. The half-written come first, since the whole ones date them."""
    inspect = inspector(root)
    with file_errors():
        found = await asyncio.to_thread(lambda: {path: inspect(path) for path in delta})
    present = await _entries(git, [path for path, it in found.items() if it and is_file(it)])
    times = {path: it.st_mtime for path, it in found.items() if it and path in present}
    whole = [path for path, (_, new) in delta.items() if present.get(path) in (None, new)]
    at_work = [began, *(times[path] for path in whole if path in times)]
    if marker.exists():
        at_work.append(marker.stat().st_mtime)
        at_work += [times[path] for path in present if present[path] == delta[path][0]]
    halves = [
        path
        for path, entry in present.items()
        if entry not in delta[path]
        if any(abs(times[path] - moment) <= _WRITING_SECONDS for moment in at_work)
        if await _is_start_of(git, root, path, *delta[path])
    ]
    return halves + whole


async def _entries(git: Git, paths: Collection[str]) -> dict[str, FileVersion]:
    with tempfile.TemporaryDirectory() as scratch:
        git = git.with_env(GIT_INDEX_FILE=Path(scratch, "index"))
        adding = ("update-index", "--add", "--info-only", "-z", "--stdin")
        await git.run(*adding, stdin=join_names(paths))
        records = [record.split("\t", 1) for record in await git.names("ls-files", "--stage")]
    return {path: FileVersion(details[:6], details.split()[1]) for details, path in records}


async def _is_start_of(git: Git, root: Path, path: str, *versions: FileVersion | None) -> bool:
    if (root / path).is_symlink():
        return False
    with file_errors():
        content = await asyncio.to_thread((root / path).read_bytes)
    for version in filter(None, versions):
        whole = await git.run("cat-file", "--filters", f"--path={path}", version.blob)
        if whole.startswith(content):
            return True
    return False


def _vacant(root: Path, paths: Collection[str]) -> list[str]:
    """Keep the paths that can be written without replacing a file or a folder."""
    inspect = inspector(root)

    def is_vacant(path: str) -> bool:
        parents = filter(None, map(inspect, map(str, PurePosixPath(path).parents[:-1])))
        return all(stat.S_ISDIR(it.st_mode) for it in parents) and not os.path.lexists(root / path)

    return list(filter(is_vacant, paths))
