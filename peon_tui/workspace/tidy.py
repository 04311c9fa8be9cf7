"""Keeps a private git directory within its bound, by dropping the oldest checkpoints."""

import asyncio
import shutil
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from peon_tui.workspace.errors import WorkspaceError
from peon_tui.workspace.history import THREAD_REFS, delete_refs
from peon_tui.workspace.objects import Objects
from peon_tui.workspace.snapshots import MB

MAX_HISTORY_BYTES = 1024 * MB
_MAX_LOOSE_BYTES = 128 * MB
_DAY = 24 * 60 * 60
_PRESENT_REFS = "refs/present"


async def tidy_if_due(objects: Objects) -> None:
    """Tidy once a day, and sooner when much has been added."""
    stamp = objects.directory / "tidied"
    if not stamp.exists():
        stamp.touch()
    counts = await objects.git.text("count-objects")  # "12 objects, 48 kilobytes"
    loose_bytes = int(counts.split()[2]) * 1024
    if loose_bytes > _MAX_LOOSE_BYTES or stamp.stat().st_mtime < time.time() - _DAY:
        await tidy(objects)
        stamp.touch()


async def tidy(
    objects: Objects, budget: int = MAX_HISTORY_BYTES, grace: str = "1.hour.ago"
) -> None:
    """`grace` spares the objects of a checkpoint that another process is still taking."""
    await asyncio.to_thread(_remove_leftovers, objects)
    await asyncio.to_thread(_remove_orphans, objects.directory.parent)
    await _pin_present_files(objects)
    steps = await _steps_oldest_first(objects)
    while len(steps) > 1 and await _history_bytes(objects) > budget:
        count = max(1, len(steps) // 10)
        await delete_refs(objects, (ref for refs in steps[:count] for ref in refs))
        del steps[:count]
    await objects.git.run("gc", "--quiet", f"--prune={grace}")


def _remove_leftovers(objects: Objects) -> None:
    for folder, days in ((objects.scratch, 1), (objects.indexes, 30)):
        for file in folder.iterdir():
            with suppress(FileNotFoundError):
                if file.stat().st_ctime < time.time() - days * _DAY:
                    file.unlink()
    for keep in objects.packs.glob("*.keep"):
        # Once the user's repository has let go of a linked pack, it costs peon's disk.
        if keep.with_suffix(".pack").stat().st_nlink == 1:
            keep.unlink()


def _remove_orphans(home: Path) -> None:
    """No turn will tidy these. The wait is for a repository on a drive that is unplugged."""
    for directory in [orphan.directory for orphan in Objects.orphans(home)]:
        with suppress(OSError):
            stamp = directory / "tidied"
            last_used = (stamp if stamp.exists() else directory).stat().st_mtime
            if last_used < time.time() - 30 * _DAY:
                shutil.rmtree(directory)


async def _pin_present_files(objects: Objects) -> None:
    """Point a ref at what each lasting index holds, which git's gc would not look at."""
    git = objects.git
    stale = set((await git.text("for-each-ref", "--format=%(refname)", _PRESENT_REFS)).split())
    for index in list(objects.indexes.iterdir()):
        ref = f"{_PRESENT_REFS}/{index.name}"
        with suppress(WorkspaceError, FileNotFoundError), objects.scratch_file() as copy:
            copy.hardlink_to(index)
            tree = await git.with_env(GIT_INDEX_FILE=copy).text("write-tree")
            await git.run("update-ref", ref, await git.text("commit-tree", "-m", "present", tree))
            stale.discard(ref)
    await delete_refs(objects, stale)


async def _steps_oldest_first(objects: Objects) -> list[list[str]]:
    order = ("--sort=version:refname", "--sort=committerdate")  # the last key comes first
    refs = await objects.git.text("for-each-ref", *order, "--format=%(refname)", THREAD_REFS)
    steps = defaultdict(list)
    for ref in refs.split():
        steps[ref.rpartition("/")[0]].append(ref)
    return list(steps.values())


async def _history_bytes(objects: Objects) -> int:
    """The disk taken by versions of files that no folder holds any more."""
    git = objects.git
    present = await git.text("for-each-ref", "--format=^%(tree)", _PRESENT_REFS)
    measure = ("rev-list", "--disk-usage", "--objects", f"--glob={THREAD_REFS}", "--stdin")
    return int(await git.text(*measure, stdin=present.encode()))
