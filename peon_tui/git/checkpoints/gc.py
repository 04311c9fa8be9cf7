"""Keeps a private git directory within its bound, and erases what deleted threads left there."""

import asyncio
import shutil
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from peon_tui.git.checkpoints.history import (
    SHOWN_REFS,
    THREAD_REFS,
    FileHistory,
    delete_refs,
    update_refs,
)
from peon_tui.git.checkpoints.objects import ObjectStore
from peon_tui.git.checkpoints.snapshots import MB
from peon_tui.git.command import join_names
from peon_tui.git.errors import FolderError, file_errors

MAX_HISTORY_BYTES = 1024 * MB
_MAX_LOOSE_BYTES = 128 * MB
_DAY = 24 * 60 * 60
_PRESENT_REFS = "refs/present"
_GRACE = "1.hour.ago"
_TO_ERASE = "to-erase"


async def collect_garbage_if_due(objects: ObjectStore) -> None:
    """Collect garbage once a day, and sooner when much has been added."""
    if (objects.directory / _TO_ERASE).exists():
        async with objects.locked(exclusive=True):
            await _erase_listed(objects)
    stamp = objects.directory / "tidied"
    if not stamp.exists():
        stamp.touch()
    counts = await objects.git.text("count-objects")  # "12 objects, 48 kilobytes"
    loose_bytes = int(counts.split()[2]) * 1024
    if loose_bytes > _MAX_LOOSE_BYTES or stamp.stat().st_mtime < time.time() - _DAY:
        await collect_garbage(objects)
        stamp.touch()


async def collect_garbage(
    objects: ObjectStore, budget: int = MAX_HISTORY_BYTES, grace: str = _GRACE
) -> None:
    """Drop history past the budget, and run gc. `grace` spares a checkpoint still being taken."""
    await asyncio.to_thread(_remove_orphans, objects.directory.parent)
    async with objects.locked():
        await asyncio.to_thread(_remove_leftovers, objects)
        await _pin_present_files(objects)
        shown = await objects.git.text("for-each-ref", "--format=%(refname)", SHOWN_REFS)
        await delete_refs(objects, shown.split())
        steps = await _steps_oldest_first(objects)
        while len(steps) > 1 and await _history_bytes(objects) > budget:
            count = max(1, len(steps) // 10)
            await delete_refs(objects, (ref for refs in steps[:count] for ref in refs))
            del steps[:count]
        await objects.run_locking("gc", "--quiet", f"--prune={grace}")


async def erase(history: FileHistory) -> None:
    """Drop a thread's history, and remove from the disk the contents that only it held.

    Safe to repeat. The objects are listed in a file before their refs go, so that the next
    `erase` or `collect_garbage_if_due` finishes one that was interrupted.
    """
    objects = history.objects
    listing = objects.directory / _TO_ERASE
    if not (await history.refs() or listing.exists()):
        return
    async with objects.locked(exclusive=True):
        if refs := await history.refs():
            await _unlist(objects, {p for step in await history.steps() for p in step.delta})
            held = await _reachable(objects, "--stdin", stdin="\n".join(refs).encode())
            with file_errors(), listing.open("a") as file:
                file.write("".join(f"\n{id}" for id in held))
            await delete_refs(objects, refs)
        await _erase_listed(objects)


async def _unlist(objects: ObjectStore, paths: set[str]) -> None:
    """Take files out of the lasting indexes. The next checkpoint stores those that still exist."""
    for index in list(objects.indexes.iterdir()) if paths else ():
        with suppress(FileNotFoundError), objects.scratch_file() as copy:
            copy.hardlink_to(index)
            git = objects.git.on_files(objects.scratch).with_env(GIT_INDEX_FILE=copy)
            remove = ("update-index", "--force-remove", "-z", "--stdin")
            if (await git.attempt(*remove, stdin=join_names(paths))).status:
                index.unlink()  # it is damaged, and only a cache
            else:
                copy.replace(index)


async def _erase_listed(objects: ObjectStore) -> None:
    """Erase the listed objects now. Others keep their grace: an undo or keep may need them."""
    git, listing = objects.git, objects.directory / _TO_ERASE
    if not listing.exists():
        return
    with file_errors():
        await asyncio.to_thread(_remove_leftovers, objects)
        await _pin_present_files(objects)
        unwanted = set(listing.read_text().split()) - await _reachable(objects, "--all")
        for index in objects.packs.glob("*.idx"):
            if not index.with_suffix(".keep").exists():  # those are the user's own packs
                packed = await git.text("show-index", stdin=index.read_bytes())
                if not unwanted.isdisjoint(packed.split()):
                    await git.run("repack", "-a", "-d", "-q")
                    break
        await git.run("prune", f"--expire={_GRACE}")
        loose = [objects.directory / "objects" / id[:2] / id[2:] for id in unwanted if id[2:]]
        await asyncio.to_thread(_unlink_all, loose)
        listing.unlink()


def _unlink_all(files: list[Path]) -> None:
    for file in files:
        file.unlink(missing_ok=True)


async def _reachable(objects: ObjectStore, *start: str, stdin: bytes | None = None) -> set[str]:
    options = ("--objects", "--no-object-names")
    return set((await objects.git.text("rev-list", *options, *start, stdin=stdin)).split())


def _remove_leftovers(objects: ObjectStore) -> None:
    for folder, days in ((objects.scratch, 1), (objects.indexes, 30)):
        for file in folder.iterdir():
            with suppress(FileNotFoundError):
                if file.stat().st_ctime < time.time() - days * _DAY:
                    shutil.rmtree(file) if file.is_dir() else file.unlink()
    for file in objects.index_notes.glob("*"):
        if not (objects.indexes / file.name).exists():
            file.unlink(missing_ok=True)
    for keep in objects.packs.glob("*.keep"):
        # Once the user's repository has let go of a linked pack, it costs peon's disk.
        if keep.with_suffix(".pack").stat().st_nlink == 1:
            keep.unlink()


def _remove_orphans(home: Path) -> None:
    """Delete directories whose repository has been gone a month, and not merely unplugged."""
    for directory in [orphan.directory for orphan in ObjectStore.orphans(home)]:
        with suppress(OSError):
            stamp = directory / "tidied"
            last_used = (stamp if stamp.exists() else directory).stat().st_mtime
            if last_used < time.time() - 30 * _DAY:
                shutil.rmtree(directory)


async def _pin_present_files(objects: ObjectStore) -> None:
    """Point a ref at what each lasting index holds, which git's gc would not look at."""
    git = objects.git
    stale = set((await git.text("for-each-ref", "--format=%(refname)", _PRESENT_REFS)).split())
    for index in list(objects.indexes.iterdir()):
        ref = f"{_PRESENT_REFS}/{index.name}"
        with suppress(FileNotFoundError), objects.scratch_file() as copy:
            copy.hardlink_to(index)
            try:
                tree = await git.with_env(GIT_INDEX_FILE=copy).text("write-tree")
            except FolderError:
                index.unlink()  # or else it would go on naming objects that are about to go
                continue
            await update_refs(objects, {ref: await git.text("commit-tree", "-m", "present", tree)})
            stale.discard(ref)
    await delete_refs(objects, stale)


async def _steps_oldest_first(objects: ObjectStore) -> list[list[str]]:
    order = ("--sort=version:refname", "--sort=committerdate")  # the last key comes first
    refs = await objects.git.text("for-each-ref", *order, "--format=%(refname)", THREAD_REFS)
    steps = defaultdict(list)
    for ref in refs.split():
        steps[ref.rpartition("/")[0]].append(ref)
    return list(steps.values())


async def _history_bytes(objects: ObjectStore) -> int:
    """The disk taken by versions of files that no folder holds any more."""
    git = objects.git
    present = await git.text("for-each-ref", "--format=^%(tree)", _PRESENT_REFS)
    measure = ("rev-list", "--disk-usage", "--objects", f"--glob={THREAD_REFS}", "--stdin")
    return int(await git.text(*measure, stdin=present.encode()))
