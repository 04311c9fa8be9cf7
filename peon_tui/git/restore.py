"""Carries changes into a folder's present files by three-way merge.

Planning writes nothing in the folder. A plan with a conflict is never applied, and neither is one
whose files have changed since it was made. Only the paths in the plan are touched, and whatever
they held is in the private git directory first.
"""

import asyncio
import os
import stat
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from peon_tui.domain.diff import EXECUTABLE, SYMLINK, Delta, FileVersion
from peon_tui.domain.previews import RestorePlan, conflict_message
from peon_tui.domain.safe_text import some_of
from peon_tui.git.checkpoints.history import delete_refs, update_refs
from peon_tui.git.checkpoints.objects import ObjectStore, folder_key
from peon_tui.git.checkpoints.snapshots import can_store, inspector, is_file
from peon_tui.git.errors import FolderError, file_errors
from peon_tui.git.index_notes import folder_permissions, folders_above, usual_permissions

_FILES_AT_ONCE = 50  # bounds the contents held in memory
_DRAFT = ".peon-unfinished-write"


class Conflict(FolderError):
    def __init__(self, conflicts: Mapping[str, str]) -> None:
        super().__init__(conflict_message(conflicts))


class _Unmergeable(Exception):
    """A file cannot be merged. The message says what has happened to it."""


async def plan_changes(
    objects: ObjectStore, folder: Path, deltas: Sequence[Delta], *, any_size: bool = False
) -> RestorePlan:
    """Plan to make the changes in `deltas`, one after another, keeping all other edits."""
    paths = {path for delta in deltas for path in delta}
    present, unreadable = await _read_present(objects, folder, paths, any_size)
    conflicts = dict.fromkeys(unreadable, "now too large, or unreadable")
    with file_errors():
        collisions = await asyncio.to_thread(_case_collisions, folder, present)
    conflicts |= dict.fromkeys(
        collisions, "differs only in case from another name: rename it by hand"
    )
    wanted: dict[str, FileVersion | None] = dict(present)
    for delta in deltas:
        for path, (old, new) in delta.items():
            try:
                merged = await _merge(objects, old, ours := wanted.get(path), new)
                wanted[path] = merged and replace(merged, permissions=_merged_bits(old, ours, new))
            except _Unmergeable as reason:
                conflicts.setdefault(path, str(reason))
    writes = {
        path: (present.get(path), wanted.get(path))
        for path in sorted(paths)
        if present.get(path) != wanted.get(path) and path not in conflicts
    }
    with file_errors():
        conflicts |= await asyncio.to_thread(lambda: dict(_obstacles(folder, writes)))
    return RestorePlan(folder, writes, dict(sorted(conflicts.items())))


async def verify(objects: ObjectStore, plan: RestorePlan) -> None:
    """Raise unless the plan can be applied to the files as they are now."""
    if plan.conflicts:
        raise Conflict(plan.conflicts)
    fresh = await plan_changes(objects, plan.folder, [plan.delta])

    def is_as_planned(path: str) -> bool:
        if path in fresh.conflicts or fresh.delta.get(path) != plan.delta[path]:
            return False
        was, now = plan.delta[path][0], fresh.delta[path][0]
        return not (was and now) or was.permissions == now.permissions

    if moved := [path for path in plan.delta if not is_as_planned(path)]:
        raise FolderError(
            f"Nothing was changed, because {some_of(moved)} changed after the preview. Try again."
        )


async def write_files(objects: ObjectStore, plan: RestorePlan, keep: Path | None = None) -> None:
    """Apply a verified plan. Folders that it empties go too, except `keep`."""
    removals = [path for path, (_, new) in plan.delta.items() if new is None]
    writes = [(path, new) for path, (_, new) in plan.delta.items() if new]
    with file_errors():
        await asyncio.to_thread(remove_files, plan.folder, removals, keep)
        for start in range(0, len(writes), _FILES_AT_ONCE):
            batch = writes[start : start + _FILES_AT_ONCE]
            contents = await objects.read({entry.blob for _, entry in batch})
            await asyncio.to_thread(_write_all, plan.folder, batch, contents)


async def resume_writing(
    objects: ObjectStore, plan: RestorePlan, keep: Path | None
) -> Mapping[str, str]:
    """Apply what is left of a plan, keeping any edits since. Returns the files left out."""
    drafts = {str(PurePosixPath(path).with_name(_DRAFT)) for path in plan.delta}
    gone = [
        p for p, (_, new) in plan.delta.items() if not (new or os.path.lexists(plan.folder / p))
    ]
    with file_errors():
        await asyncio.to_thread(remove_files, plan.folder, [*drafts, *gone], keep)
    rest = await plan_changes(objects, plan.folder, [plan.delta], any_size=True)
    possible = {path: pair for path, pair in rest.delta.items() if path not in rest.conflicts}
    await write_files(objects, RestorePlan(plan.folder, possible, {}), keep)
    return rest.conflicts


async def pin_contents(objects: ObjectStore, plan: RestorePlan) -> None:
    """Keep a plan's contents from clean-ups, however long it waits to be finished."""
    trees = await objects.trees(plan.delta)
    await update_refs(objects, dict(zip(_pins(plan), trees, strict=True)))


async def unpin_contents(objects: ObjectStore, plan: RestorePlan) -> None:
    await delete_refs(objects, _pins(plan))


def _pins(plan: RestorePlan) -> list[str]:
    return [f"refs/writing/{folder_key(plan.folder)}-{side}" for side in ("old", "new")]


async def _read_present(
    objects: ObjectStore, folder: Path, paths: Collection[str], any_size: bool
) -> tuple[dict[str, FileVersion], set[str]]:
    def partition() -> tuple[set[str], set[str]]:
        inspect = inspector(folder)
        found = {p: s for p in paths if (s := inspect(p)) and not stat.S_ISDIR(s.st_mode)}
        storable = {
            p
            for p, s in found.items()
            if is_file(s)
            and (can_store(folder, p, s) or (any_size and os.access(folder / p, os.R_OK)))
        }
        return storable, found.keys() - storable

    def with_folders(stored: Mapping[str, FileVersion]) -> dict[str, FileVersion]:
        found = folder_permissions(set().union(*map(folders_above, stored)), inspector(folder))
        usual = usual_permissions(objects.umask, executable=True)
        unusual = {name: bits for name, bits in found.items() if bits != usual}
        return {
            path: replace(v, folders={f: unusual[f] for f in folders_above(path) if f in unusual})
            for path, v in stored.items()
        }

    with file_errors():
        storable, unreadable = await asyncio.to_thread(partition)
        stored = await objects.store_files(folder, storable)
        return await asyncio.to_thread(with_folders, stored), unreadable


def _case_collisions(folder: Path, paths: Collection[str]) -> list[str]:
    """Find paths that name one file, where case is ignored. Removing either removes both."""
    names = defaultdict(list)
    for path in paths:
        names[path.casefold(), (folder / path).lstat().st_ino].append(path)
    return [path for same in names.values() if len(same) > 1 for path in same]


async def _merge(
    objects: ObjectStore,
    base: FileVersion | None,
    ours: FileVersion | None,
    theirs: FileVersion | None,
) -> FileVersion | None:
    if ours in (base, theirs):
        return theirs
    if ours is None:
        raise _Unmergeable("deleted since")
    if base is None:
        raise _Unmergeable("created since")
    if theirs is None or SYMLINK in (base.mode, ours.mode, theirs.mode):
        raise _Unmergeable("changed since")
    mode = theirs.mode if ours.mode == base.mode else ours.mode
    if ours.blob in (base.blob, theirs.blob):
        return FileVersion(mode, theirs.blob)
    if theirs.blob == base.blob:
        return FileVersion(mode, ours.blob)
    if merged := await objects.merge(base.blob, ours.blob, theirs.blob):
        return FileVersion(mode, merged)
    raise _Unmergeable("changed since, in the same place")


def _merged_bits(
    base: FileVersion | None, ours: FileVersion | None, theirs: FileVersion | None
) -> int | None:
    """Choose a file's permissions: those of the change, unless they have been set since."""
    was, now, wanted = (e.permissions if e else None for e in (base, ours, theirs))
    return wanted if now in (was, None) and wanted is not None else now


def _obstacles(folder: Path, writes: Delta) -> Iterator[tuple[str, str]]:
    inspect = inspector(folder)
    leaving = {path for path, (_, new) in writes.items() if new is None}
    for path, (_, new) in writes.items():
        # "" is the folder itself, which always exists.
        parents = [*map(str, PurePosixPath(path).parents[:-1]), ""]
        nearest, found = next((p, s) for p in parents if p not in leaving and (s := inspect(p)))
        if not stat.S_ISDIR(found.st_mode):
            yield path, f"{nearest} is in the way"
        elif not os.access(folder / nearest, os.W_OK):
            yield path, "its folder is read-only"
        elif _is_protected(inspect(path), found):
            yield path, "it belongs to another user"
        elif new and (there := inspect(path)) and stat.S_ISDIR(there.st_mode):
            inside = (f for f in (folder / path).rglob("*") if f.is_symlink() or not f.is_dir())
            if any(str(file.relative_to(folder)) not in leaving for file in inside):
                yield path, "a folder is in the way"


def _is_protected(file: os.stat_result | None, folder: os.stat_result) -> bool:
    """Whether the folder's sticky bit forbids this user to replace or remove the file."""
    if not (file and folder.st_mode & stat.S_ISVTX):
        return False
    return os.geteuid() not in (0, file.st_uid, folder.st_uid)


def remove_files(folder: Path, paths: Sequence[str], keep: Path | None) -> None:
    """Remove the files that exist, and the folders that this empties, except `keep`."""
    inspect = inspector(folder)
    for path in paths:
        if (found := inspect(path)) and is_file(found):
            (folder / path).unlink()
        with suppress(OSError):  # at the first folder that is not empty
            for parent in PurePosixPath(path).parents[:-1]:
                if folder / parent == keep:
                    break
                with suppress(FileNotFoundError):
                    (folder / parent).rmdir()


def _make_folders(root: Path, path: str, permissions: Mapping[str, int]) -> None:
    """Make the missing folders above a file. Their owner can always write in them."""
    for name in reversed(list(folders_above(path))):
        if not (folder := root / name).is_dir():
            bits = permissions.get(name, 0o777) | stat.S_IRWXU
            folder.mkdir(bits, exist_ok=True)
            if name in permissions:
                folder.chmod(bits)


def _write_all(
    root: Path, files: Sequence[tuple[str, FileVersion]], contents: Mapping[str, bytes]
) -> None:
    for path, entry in files:
        file = root / path
        if file.is_dir() and not file.is_symlink():
            for empty, _, _ in os.walk(file, topdown=False):
                os.rmdir(empty)
        _make_folders(root, path, entry.folders)
        # Written aside and renamed, so that a full disk or a crash never leaves half a file.
        draft = file.with_name(_DRAFT)
        try:
            if entry.mode == SYMLINK:
                draft.symlink_to(os.fsdecode(contents[entry.blob]))
            else:
                with draft.open("xb") as output:
                    draft.chmod(_permissions(file, draft, entry))
                    output.write(contents[entry.blob])
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)


def _permissions(file: Path, draft: Path, entry: FileVersion) -> int:
    """Choose the recorded permissions, or else the file's own, with git's executable bit."""
    mode, executable = entry.permissions, entry.mode == EXECUTABLE
    if mode is None:
        model = file if file.is_file() and not file.is_symlink() else draft
        mode = stat.S_IMODE(model.stat().st_mode)
    if bool(mode & stat.S_IXUSR) == executable:
        return mode
    return mode | (mode & 0o444) >> 2 if executable else mode & ~0o111
