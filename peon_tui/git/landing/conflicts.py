"""Finds conflicts: those that a merge would have, and those that are still in the files."""

import asyncio
import re
from contextlib import suppress

from peon_tui.git.command import join_names, split_names
from peon_tui.git.errors import FolderError
from peon_tui.git.repository import Checkout

_USUAL_MARKER_SIZE = 7


async def merged_tree(checkout: Checkout, ours: str, theirs: str) -> tuple[str, list[str]]:
    """Return the tree of a merge, and the paths in conflict. There are none only if it is clean."""
    options = ("--write-tree", "--name-only", "--no-messages", "-z")
    finished = await checkout.git.attempt("merge-tree", *options, ours, theirs)
    if finished.status not in (0, 1) or not finished.stdout:
        raise FolderError(
            f"Merging needs git 2.38 or later. git merge-tree failed: {finished.error_text}"
        )
    tree, *conflicts = split_names(finished.stdout)
    if finished.status and not conflicts:
        conflicts = await _folders_in_conflict(checkout, ours, theirs) or ["."]
    return tree, conflicts


async def _folders_in_conflict(checkout: Checkout, ours: str, theirs: str) -> list[str]:
    """Find conflicts that are no file's, such as a split folder's. Only messages name those."""
    options = ("--write-tree", "--name-only", "--messages", "-z")
    output = await checkout.git.run("merge-tree", *options, ours, theirs, ok=(0, 1))
    fields, paths = split_names(output)[2:], set[str]()
    while fields and fields[0].isdecimal():
        count = int(fields[0])
        if fields[count + 1].startswith("CONFLICT"):
            paths.update(fields[1 : count + 1])
        fields = fields[count + 3 :]
    return sorted(paths)


async def unmerged(checkout: Checkout) -> list[str]:
    return await checkout.git.names("diff-files", "--name-only", "--diff-filter=U")


async def unresolved(checkout: Checkout) -> list[str]:
    """The files in conflict that still hold markers. Those of a merge count even once staged."""
    if await checkout.merge_head():
        _, conflicts = await merged_tree(checkout, "HEAD", "MERGE_HEAD")
    else:
        conflicts = await unmerged(checkout)
    if not conflicts:
        return []
    query = ("check-attr", "-z", "--stdin", "conflict-marker-size")
    answers = split_names(await checkout.git.run(*query, stdin=join_names(conflicts)))
    sizes = {p: int(n) for p, n in zip(answers[::3], answers[2::3], strict=True) if n.isdecimal()}

    def has_markers(path: str) -> bool:
        size = sizes.get(path) or _USUAL_MARKER_SIZE
        marker = re.compile(rb"^(<{%d}|>{%d}) " % (size, size), re.MULTILINE)
        with suppress(OSError):
            return bool(marker.search((checkout.root / path).read_bytes()))
        return False

    return await asyncio.to_thread(lambda: list(filter(has_markers, conflicts)))
