"""Finds conflicts: those that a merge would have, and those that are still in the files."""

import asyncio
import re
from contextlib import suppress

from peon_tui.git.command import split_names
from peon_tui.git.errors import FolderError
from peon_tui.git.repository import Checkout

_CONFLICT_MARKER = re.compile(rb"^(<{7}|>{7}) ", re.MULTILINE)


async def merged_tree(checkout: Checkout, ours: str, theirs: str) -> tuple[str, list[str]]:
    options = ("--write-tree", "--name-only", "--no-messages", "-z")
    finished = await checkout.git.attempt("merge-tree", *options, ours, theirs)
    if finished.status not in (0, 1) or not finished.stdout:
        raise FolderError(
            f"Merging needs git 2.38 or later. git merge-tree failed: {finished.error_text}"
        )
    tree, *conflicts = split_names(finished.stdout)
    return tree, conflicts


async def unmerged(checkout: Checkout) -> list[str]:
    return await checkout.git.names("diff-files", "--name-only", "--diff-filter=U")


async def unresolved(checkout: Checkout) -> list[str]:
    """The files in conflict that still hold markers. Those of a merge count even once staged."""
    if await checkout.merge_head():
        _, conflicts = await merged_tree(checkout, "HEAD", "MERGE_HEAD")
    else:
        conflicts = await unmerged(checkout)

    def has_markers(path: str) -> bool:
        with suppress(OSError):
            return bool(_CONFLICT_MARKER.search((checkout.root / path).read_bytes()))
        return False

    return await asyncio.to_thread(lambda: list(filter(has_markers, conflicts)))
