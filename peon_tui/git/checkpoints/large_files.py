"""A worktree's changes to the files that checkpoints leave out for their size."""

import asyncio
import os
from collections.abc import Collection

from peon_tui.domain.diff import Delta, FileVersion
from peon_tui.git.checkpoints.objects import ObjectStore
from peon_tui.git.checkpoints.snapshots import Checkpoint
from peon_tui.git.command import Git
from peon_tui.git.repository import Checkout


async def changed_large_files(checkout: Checkout, began: Checkpoint, now: Checkpoint) -> set[str]:
    """List the large files that changed. One that `began` left out is compared with its commit."""
    if not (began.skipped and began.head):
        return set(now.skipped)
    edited, untracked = await asyncio.gather(
        checkout.git.names("diff", "--name-only", "--no-renames", began.head, "--"),
        checkout.git.names("ls-files", "--others", "--exclude-standard"),
    )
    return set(now.skipped - began.skipped) | began.skipped.intersection([*edited, *untracked])


async def store_large_files(
    objects: ObjectStore, checkout: Checkout, began: Checkpoint, paths: Collection[str]
) -> Delta:
    """Store both versions of each, and return the changes. One that is unreadable is left out."""
    root = checkout.root
    absent = {path for path in paths if not os.path.lexists(root / path)}
    readable = [p for p in paths if (root / p).is_file() and os.access(root / p, os.R_OK)]
    if not (absent or readable):
        return {}
    present = await objects.store_files(root, readable)
    old = await _entries(objects.git, began.tree, paths)
    if began.head:
        committed = await _entries(checkout.git, began.head, began.skipped.intersection(paths))
        for path, entry in committed.items():
            content = await checkout.git.run("cat-file", "--filters", f"--path={path}", entry.blob)
            old[path] = FileVersion(entry.mode, await objects.write_blob(content))
    pairs = {path: (old.get(path), present.get(path)) for path in absent.union(readable)}
    return {path: (was, now) for path, (was, now) in pairs.items() if was != now}


async def _entries(git: Git, tree: str, paths: Collection[str]) -> dict[str, FileVersion]:
    records = (record.split("\t", 1) for record in await git.names("ls-tree", "-r", tree))
    return {path: FileVersion(line[:6], line.split()[2]) for line, path in records if path in paths}
