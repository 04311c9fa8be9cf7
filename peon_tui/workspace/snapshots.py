"""Stores a checkout's present files as a tree, and says which files it left out.

The user's git decides what counts: tracked files, and untracked files that are not ignored, in
submodules and nested repositories too. A lasting private index per checkout spares reading the
files that have not changed.
"""

import asyncio
import os
import stat
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from peon_tui.workspace.diff import Change, Delta, delta_of
from peon_tui.workspace.errors import WorkspaceError, file_errors
from peon_tui.workspace.git import Git, join_names, split_names
from peon_tui.workspace.objects import Objects, folder_key
from peon_tui.workspace.repository import Checkout, ignored_in

MB = 1024 * 1024
MAX_FILE_BYTES = 10 * MB
MAX_UNTRACKED_BYTES = 256 * MB
_MANY_FILES = 500


@dataclass(frozen=True)
class Checkpoint:
    """A folder's files at one moment."""

    tree: str
    head: str | None = None  # the commit that was checked out
    ignored: frozenset[str] = frozenset()  # the names of folders end in a slash
    skipped: frozenset[str] = frozenset()  # too large, or unreadable
    taken_at: float = field(default_factory=time.time)

    def ignores(self, path: str) -> bool:
        folders = (path[: end + 1] for end, character in enumerate(path) if character == "/")
        return path in self.ignored or not self.ignored.isdisjoint(folders)

    def covers(self, path: str) -> bool:
        """Whether the tree tells the truth about `path`: what it held, or that it did not exist."""
        return path not in self.skipped and not self.ignores(path)


@dataclass
class _Listing:
    tracked: set[str]  # may leave out those that the private index already holds
    untracked: set[str]
    ignored: set[str]


@dataclass
class _Update:
    store: list[str]
    drop: set[str]
    skipped: set[str]


def inspector(root: Path) -> Callable[[str], os.stat_result | None]:
    """An `lstat` for paths under `root` that, like git, never looks through a symbolic link."""

    @cache
    def is_folder(path: str) -> bool:
        found = inspect(path)
        return found is not None and stat.S_ISDIR(found.st_mode)

    def inspect(path: str) -> os.stat_result | None:
        parent = path.rpartition("/")[0]
        if parent and not is_folder(parent):
            return None
        try:
            return os.lstat(f"{root}/{path}")
        except FileNotFoundError:
            return None

    return inspect


def is_file(found: os.stat_result) -> bool:
    return stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode)


def can_store(root: Path, path: str, found: os.stat_result) -> bool:
    readable = stat.S_ISLNK(found.st_mode) or os.access(f"{root}/{path}", os.R_OK)
    return readable and found.st_size <= MAX_FILE_BYTES


async def take_snapshot(objects: Objects, checkout: Checkout) -> Checkpoint:
    index = objects.indexes / folder_key(checkout.root)
    try:
        return await _snapshot(objects, checkout, index)
    except WorkspaceError:
        # The index is only a cache, and a power cut can leave it damaged.
        index.unlink(missing_ok=True)
        return await _snapshot(objects, checkout, index)


async def changes_between(objects: Objects, before: Checkpoint, after: Checkpoint) -> list[Change]:
    """What changed, among the files that both checkpoints cover.

    A file that stops being ignored, or shrinks below the limit, appears in only one of the trees.
    Taking it for an added file would let undo delete it.
    """
    changes = await objects.changes(before.tree, after.tree)

    def covered() -> Delta:
        pairs = delta_of(changes).items()
        return {path: pair for path, pair in pairs if before.covers(path) and after.covers(path)}

    delta = await asyncio.to_thread(covered)
    if len(delta) == sum(len(change.paths) for change in changes):
        return changes
    return await objects.changes(*await objects.trees(delta))


async def _snapshot(objects: Objects, checkout: Checkout, index: Path) -> Checkpoint:
    root = checkout.root
    # Git replaces an index rather than writing into it, so a hard link is a free private copy:
    # other processes need no lock, and a crash leaves none behind.
    with file_errors(), objects.scratch_file() as draft:
        with suppress(OSError):
            os.link(index, draft)
        git = objects.git.on_files(root).with_env(GIT_INDEX_FILE=draft)
        git = git.with_setting("core.splitIndex", "true")  # so only changed entries are rewritten
        listing, tracked_names, known_names, touched, head = await asyncio.gather(
            _list_untracked(root),
            Git.inert(root).run("ls-files", "-z", "--deduplicate"),
            git.run("ls-files", "-z"),
            git.names("diff-files", "--name-only"),
            checkout.commit_of("HEAD"),
        )
        # A tracked file that the index knows needs no thought unless it was touched.
        listing.tracked, known = await asyncio.to_thread(_unshared, tracked_names, known_names)
        await _add_nested(root, listing, known)
        update = await asyncio.to_thread(
            _plan_update, root, listing, known, touched, objects.directory.parent
        )
        await _update_index(git, update, bulk=not any(objects.packs.iterdir()))
        tree = await git.text("write-tree")
        draft.replace(index)
    return Checkpoint(tree, head, frozenset(listing.ignored), frozenset(update.skipped))


def _unshared(first: bytes, second: bytes) -> tuple[set[str], set[str]]:
    """The names that only one of two sorted lists has.

    The lists are long and nearly equal, so equal stretches are skipped without being split.
    """
    only_first, only_second = set(), set()
    i = j = 0
    while i < len(first) and j < len(second):
        stretch = first[i : first.index(0, min(i + 2048, len(first) - 1)) + 1]
        if not second.startswith(stretch, j):
            stretch, other = first[i : first.index(0, i) + 1], second[j : second.index(0, j) + 1]
            if stretch < other:
                only_first.add(os.fsdecode(stretch[:-1]))
                i += len(stretch)
                continue
            if other < stretch:
                only_second.add(os.fsdecode(other[:-1]))
                j += len(other)
                continue
        i, j = i + len(stretch), j + len(stretch)
    return only_first.union(split_names(first[i:])), only_second.union(split_names(second[j:]))


async def _list_untracked(root: Path, prefix: str = "") -> _Listing:
    git = Git.inert(root / prefix)
    lists = await asyncio.gather(
        git.names("ls-files", "--others", "--exclude-standard"), ignored_in(git)
    )
    untracked, ignored = ({prefix + name for name in names} for names in lists)
    return _Listing(set(), untracked, ignored)


async def _add_nested(root: Path, listing: _Listing, known: set[str]) -> None:
    """Add the files of submodules and nested repositories, each of which git lists as one name."""

    def nested_folders() -> list[str]:
        submodules = [
            f"{path}/" for path in listing.tracked - known if os.path.exists(f"{root}/{path}/.git")
        ]
        # An untracked folder whose .git is a file is a worktree, with checkpoints of its own.
        clones = [p for p in listing.untracked if p[-1] == "/" and (root / p / ".git").is_dir()]
        return [folder for folder in submodules + clones if not (root / folder).is_symlink()]

    nested = await asyncio.to_thread(nested_folders)
    listing.ignored |= {path for path in listing.untracked if path[-1] == "/"}.difference(nested)
    for folder in nested:
        try:
            inner = await _list_untracked(root, folder)
            names = await Git.inert(root / folder).names("ls-files")
            inner.tracked = {folder + name for name in names}
        except WorkspaceError:  # one broken repository must not cost the whole checkpoint
            listing.ignored.add(folder)
            continue
        inner.tracked.discard(f"{folder}./")  # git's answer when the .git there is not valid
        await _add_nested(root, inner, known)
        (listing.untracked if folder in listing.untracked else listing.tracked).update(
            inner.tracked
        )
        listing.untracked |= inner.untracked
        listing.ignored |= inner.ignored


def _plan_update(
    root: Path, listing: _Listing, known: set[str], touched: Collection[str], own_folder: Path
) -> _Update:
    """`known` is the rest of the index, and `touched` is all of it that differs from the disk."""
    untracked = listing.untracked
    if own_folder.is_relative_to(root):  # a home folder that is itself a repository
        own = f"{own_folder.relative_to(root)}/"
        untracked = {path for path in untracked if not path.startswith(own)}
    drop = known - listing.tracked - untracked
    stale = (listing.tracked - known).union(untracked - known, touched) - drop

    inspect = inspector(root)
    sizes: dict[str, int] = {}
    skipped: set[str] = set()
    for path in stale | untracked:
        try:
            found = inspect(path)
        except PermissionError:
            skipped.add(path)
            continue
        if found is None or not is_file(found):
            drop.add(path)
        elif can_store(root, path, found):
            sizes[path] = found.st_size
        else:
            skipped.add(path)

    total = 0
    for size, path in sorted((sizes[path], path) for path in untracked & sizes.keys()):
        total += size
        if total > MAX_UNTRACKED_BYTES:
            skipped.add(path)
    return _Update(sorted(stale - drop - skipped), (drop | skipped) & known.union(touched), skipped)


async def _update_index(git: Git, update: _Update, *, bulk: bool) -> None:
    if update.drop:
        names = join_names(update.drop)
        await git.run("update-index", "--force-remove", "-z", "--stdin", stdin=names)
    if bulk and len(update.store) > _MANY_FILES:
        # With no packs to link, one new pack is quicker and smaller than a file for each blob.
        git = git.with_setting("core.bigFileThreshold", "1")
    if update.store:
        names = join_names(update.store)
        await git.run(
            "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=names
        )
