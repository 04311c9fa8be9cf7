"""Stores a checkout's present files as a tree, and says which files it left out.

The user's git decides what counts: tracked files, and untracked files that are not ignored, in
submodules and nested repositories too. A lasting private index per checkout spares reading the
files that have not changed.
"""

import asyncio
import os
import re
import stat
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from peon_tui.domain.diff import EXECUTABLE, SYMLINK, Change, FileVersion, delta_of
from peon_tui.domain.safe_text import some_of
from peon_tui.git.checkpoints.objects import ObjectStore, folder_key
from peon_tui.git.command import Git, join_names, split_names
from peon_tui.git.errors import FolderError, file_errors
from peon_tui.git.index_notes import IndexNotes, folders_above, usual_permissions
from peon_tui.git.repository import Checkout, ignored_in

MB = 1024 * 1024
MAX_FILE_BYTES = 10 * MB
MAX_UNTRACKED_BYTES = 256 * MB
_MANY_FILES = 500
_UNREAD_FOLDER = re.compile(rb"warning: could not open directory '(.+/)': ")
_NAME_THAT_GIT_REFUSES = re.compile(r"(^|/)\.git(/|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Checkpoint:
    """A folder's files at one moment."""

    tree: str
    head: str | None = None  # the commit that was checked out
    ignored: frozenset[str] = frozenset()  # the names of folders end in a slash
    skipped: frozenset[str] = frozenset()  # too large, or unreadable
    taken_at: float = field(default_factory=time.time)
    umask: int | None = None  # None if permissions were not recorded
    permissions: Mapping[str, int] = field(default_factory=dict)  # those that it does not give
    proven: bool = False  # the tree was compared with the list of files; peon 0.1.0 did not
    folders: Mapping[str, int] = field(default_factory=dict)  # as `permissions`, for folders

    def with_permissions(self, path: str, entry: FileVersion | None) -> FileVersion | None:
        if entry is None or self.umask is None:
            return entry
        folders = {name: self.folders[name] for name in folders_above(path) if name in self.folders}
        if entry.mode == SYMLINK:
            return replace(entry, folders=folders)
        usual = usual_permissions(self.umask, executable=entry.mode == EXECUTABLE)
        return FileVersion(entry.mode, entry.blob, self.permissions.get(path, usual), folders)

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
    new: set[str]  # those to store that the index lacks
    drop: set[str]
    skipped: set[str]
    seen: dict[str, os.stat_result | None]  # each file that was looked at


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
    refused = _NAME_THAT_GIT_REFUSES.search(path) or (
        stat.S_ISLNK(found.st_mode) and ".gitmodules" in path.lower().split("/")
    )
    return readable and not refused and found.st_size <= MAX_FILE_BYTES


async def take_snapshot(objects: ObjectStore, checkout: Checkout) -> Checkpoint:
    index = objects.indexes / folder_key(checkout.root)
    try:
        return await _snapshot(objects, checkout, index)
    except FolderError:
        # The index is only a cache, and a power cut can leave it damaged.
        index.unlink(missing_ok=True)
        return await _snapshot(objects, checkout, index)


async def changes_between(
    objects: ObjectStore, before: Checkpoint, after: Checkpoint
) -> list[Change]:
    """List the changes among the files that both checkpoints cover.

    A file that stops being ignored, or shrinks below the limit, appears in only one of the trees.
    Taking it for an added file would let undo delete it.
    """
    changes = await objects.changes(before.tree, after.tree)

    def covered() -> tuple[list[Change], bool]:
        whole = all(before.covers(p) and after.covers(p) for c in changes for p in c.paths)
        return [
            replace(
                change,
                old=before.with_permissions(change.old_path, change.old),
                new=after.with_permissions(change.path, change.new),
            )
            for change in changes
        ], whole

    changes, whole = await asyncio.to_thread(covered)
    if whole:
        return changes
    pairs = delta_of(changes).items()
    return await objects.changes_of(
        {path: pair for path, pair in pairs if before.covers(path) and after.covers(path)}
    )


async def _snapshot(objects: ObjectStore, checkout: Checkout, index: Path) -> Checkpoint:
    root, began = checkout.root, time.time()
    # Git replaces an index rather than writing into it, so a hard link is a free private copy:
    # other processes need no lock, and a crash leaves none behind.
    with file_errors(), objects.scratch_file() as draft:
        with suppress(OSError):
            os.link(index, draft)
        git = objects.git.on_files(root).with_env(GIT_INDEX_FILE=draft)
        git = git.with_setting("core.splitIndex", "true")  # so only changed entries are rewritten
        listing, touched, tracked_names, known_names = await asyncio.gather(
            _list_untracked(root),
            git.names("diff-files", "--name-only"),
            Git.inert(root).run("ls-files", "-z", "--deduplicate"),
            git.run("ls-files", "-z"),
        )
        notes_file, umask = objects.index_notes / index.name, objects.umask

        def compare() -> tuple[set[str], set[str], IndexNotes]:
            # A tracked file that the index knows needs no thought unless it was touched.
            tracked, known = _names_in_only_one(tracked_names, known_names)
            return tracked, known, IndexNotes.load(notes_file, draft) or IndexNotes()

        listing.tracked, known, notes = await asyncio.to_thread(compare)
        await _add_nested(root, listing, known)
        update = await asyncio.to_thread(
            _plan_update, root, listing, known, touched, objects.directory.parent
        )

        async def store() -> tuple[str, set[str], set[str]]:
            await _update_index(git, update, bulk=not any(objects.packs.iterdir()))
            tree = await git.text("write-tree")
            return tree, *await _names_gained_and_lost(objects.git, tree, known_names, notes)

        def note_permissions() -> dict[str, int]:
            again = notes.recent if notes.tree else split_names(known_names)
            seen = _stat_all(root, set(again) - update.seen.keys()) | update.seen
            notes.update(seen | dict.fromkeys(update.drop), umask, began)
            return notes.update_folders(seen, inspector(root), umask)

        # Storing is one program after another, which leaves a core free for the rest.
        (tree, gained, lost), head, folders = await asyncio.gather(
            store(), checkout.commit_of("HEAD"), asyncio.to_thread(note_permissions)
        )

        def verify_and_save() -> None:
            _verify_tree(root, gained, lost, update, began)
            notes.tree, notes.files = tree, known_names.count(0) + len(gained) - len(lost)
            with objects.scratch_file() as notes_draft:
                notes.save(notes_file, draft, notes_draft)

        await asyncio.to_thread(verify_and_save)
        draft.replace(index)
    ignored, skipped = frozenset(listing.ignored), frozenset(update.skipped)
    return Checkpoint(
        tree, head, ignored, skipped, began, umask, notes.unusual, proven=True, folders=folders
    )


async def _names_gained_and_lost(
    git: Git, tree: str, known: bytes, notes: IndexNotes
) -> tuple[set[str], set[str]]:
    """How the tree's names differ from those that the index knew. Read from the tree itself.

    `git` should have no index, which it would spend most of its time reading.
    """
    if not (notes.tree and notes.files == known.count(0)):
        held = await git.run("ls-tree", "-r", "-z", "--name-only", tree)
        return await asyncio.to_thread(_names_in_only_one, held, known)
    if tree == notes.tree:
        return set(), set()
    fields = await git.names("diff-tree", "-r", "--name-status", notes.tree, tree)
    changes = list(zip(fields[::2], fields[1::2], strict=True))
    return {p for kind, p in changes if kind == "A"}, {p for kind, p in changes if kind == "D"}


def _verify_tree(
    root: Path, gained: set[str], lost: set[str], update: _Update, began: float
) -> None:
    """Raise unless the tree gained and lost just the names that the update asked for."""
    missing = (update.new - gained) | (lost - update.drop)
    for path, found in _stat_all(root, missing.intersection(update.store)).items():
        if found is None or found.st_ctime >= began:  # it was removed while git worked
            missing.remove(path)
    if wrong := missing | (gained - update.new) | (update.drop - lost):
        raise FolderError(
            "The checkpoint that git stored does not match the folder, "
            f"at {some_of(sorted(wrong))}. Run `peon doctor`."
        )


def _stat_all(root: Path, paths: Collection[str]) -> dict[str, os.stat_result | None]:
    inspect = inspector(root)
    seen = {}
    for path in paths:
        with suppress(PermissionError):
            seen[path] = inspect(path)
    return seen


def _names_in_only_one(first: bytes, second: bytes) -> tuple[set[str], set[str]]:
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
    git = Git.inert(root / prefix).with_env(LC_ALL="C")
    listed, ignored = await asyncio.gather(
        git.attempt("ls-files", "-z", "--others", "--exclude-standard"), ignored_in(git)
    )
    if listed.status:
        raise FolderError(f"git ls-files failed: {listed.error_text}")
    # Git only warns of a folder that it cannot read, whose files would then seem to be deleted.
    ignored += map(os.fsdecode, _UNREAD_FOLDER.findall(listed.stderr))
    untracked = {prefix + name for name in split_names(listed.stdout)}
    return _Listing(set(), untracked, {prefix + name for name in ignored})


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
        except FolderError:  # one broken repository must not cost the whole checkpoint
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
    """Plan the index's update. `known` is the rest of it, and `touched` differs from the disk."""
    untracked = listing.untracked
    if own_folder.is_relative_to(root):  # a home folder that is itself a repository
        own = f"{own_folder.relative_to(root)}/"
        untracked = {path for path in untracked if not path.startswith(own)}
    drop = known - listing.tracked - untracked
    stale = (listing.tracked - known).union(untracked - known, touched) - drop

    inspect = inspector(root)
    sizes: dict[str, int] = {}
    skipped: set[str] = set()
    seen: dict[str, os.stat_result | None] = {}
    for path in stale | untracked:
        try:
            found = seen[path] = inspect(path)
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
    store, held = stale - drop - skipped, known.union(touched)
    return _Update(sorted(store), store - held, (drop | skipped) & held, skipped, seen)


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
