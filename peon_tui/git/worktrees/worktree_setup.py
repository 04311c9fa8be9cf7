"""Gives a new worktree what git does not: submodules and ignored files.

After those and the set-up command, a list of its ignored files is kept in its git directory. The
list marks it as ready, and later tells files that someone edited from those that peon put there.
"""

import asyncio
import filecmp
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from peon_tui.git.command import Git
from peon_tui.git.errors import FolderError, file_errors
from peon_tui.git.repository import GITLINK, Checkout, ignored_in
from peon_tui.git.worktrees.copied_files import (
    has_record,
    ignored_among,
    keep_ignored,
    record_copies,
)
from peon_tui.git.worktrees.hooks import ignored_hook_files

_READY = "peon-ready.json"
# Folders that tools fill by themselves, as is any folder that holds one of the markers.
_CACHES = frozenset({"__pycache__", "node_modules"})
_CACHE_MARKERS = frozenset({"CACHEDIR.TAG", "pyvenv.cfg"})


async def submodules_of(root: Path) -> dict[str, str]:
    """The commit of each submodule, by path. `git add` makes one of any nested repository."""
    records = await Git.as_user(root).names("ls-files", "--stage")
    links = (record.split("\t", 1) for record in records if record.startswith(GITLINK))
    return {path: details.split()[1] for details, path in links}


async def clone_submodules(source: Path, worktree: Path) -> None:
    """Clone the submodules that the source has checked out, from its copies, with no network."""
    for path, commit in (await submodules_of(worktree)).items():
        if not (source / path / ".git").exists():
            continue
        clone = Git.as_user(worktree / path)
        if not (worktree / path / ".git").exists():
            await clone.run(
                "clone", "--quiet", "--no-checkout", "--origin=origin", source / path, "."
            )
        if url := await Git.as_user(source / path).lookup("config", "remote.origin.url"):
            await clone.run("config", "remote.origin.url", url)
        await clone.run("checkout", "--quiet", "--detach", commit)
        await clone_submodules(source / path, worktree / path)


async def copy_included(source: Checkout, worktree: Path) -> list[str]:
    """Copy the ignored files that `.worktreeinclude` matches, and those of the hooks folder."""
    paths, checkout = await _included(source), await Checkout.containing(worktree)
    record_copies(checkout, paths)

    def copy() -> None:
        for path in paths:
            if not os.path.lexists(worktree / path):
                (worktree / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(source.root / path, worktree / path, follow_symlinks=False)

    with file_errors():
        await asyncio.to_thread(copy)
    await keep_ignored(source, checkout)
    return paths


async def protect_copies(source: Checkout, worktree: Checkout) -> None:
    """Keep the copied files ignored. Call it before a worktree's files are counted or committed."""
    if not has_record(worktree):  # peon 0.1.0 kept none
        record_copies(worktree, await _included(source))
    await keep_ignored(source, worktree)


async def _included(source: Checkout) -> list[str]:
    patterns, matches = source.root / ".worktreeinclude", await ignored_hook_files(source)
    if patterns.is_file():
        with file_errors(), tempfile.NamedTemporaryFile(buffering=0) as lines:
            # git would match nothing, and not say so, in UTF-16 or where lines end in a lone CR.
            if b"\0" in (saved := patterns.read_bytes()):
                raise FolderError(f"{patterns} is not UTF-8 text. Save it again as UTF-8.")
            lines.write(b"\n".join(saved.splitlines()))
            matches += await source.git.names("ls-files", "--others", "--ignored", "-X", lines.name)
    return await ignored_among(source.git, sorted({p for p in matches if not p.endswith("/")}))


def is_ready(worktree: Checkout) -> bool:
    return (worktree.git_dir / _READY).exists()


async def mark_ready(worktree: Checkout) -> None:
    stamps = await _ignored_stamps(worktree)
    draft = worktree.git_dir / f"{_READY}.new"
    with file_errors():
        await asyncio.to_thread(lambda: draft.write_text(json.dumps(stamps)))
        draft.replace(worktree.git_dir / _READY)


async def edited_ignored_files(project: Checkout, worktree: Checkout) -> list[str]:
    """Ignored files made or changed since the set-up, of which the project has no equal copy."""
    stamps = await _ignored_stamps(worktree)

    def has_copy(path: str) -> bool:
        try:
            return filecmp.cmp(worktree.root / path, project.root / path, shallow=False)
        except OSError:
            return False

    def compare() -> list[str]:
        then = _stamps_when_ready(worktree)
        return sorted(p for p, stamp in stamps.items() if then.get(p) != stamp and not has_copy(p))

    return await asyncio.to_thread(compare)


def unchanged_in_source(source: Checkout, worktree: Checkout, paths: Iterable[str]) -> set[str]:
    """The ignored files that the source still has as the worktree got them, or that neither had."""
    with file_errors():
        then = _stamps_when_ready(worktree)
        files = {path: source.root / path for path in paths}
        now = {path: _stamp(file) for path, file in files.items() if os.path.lexists(file)}
    return {path for path in files if now.get(path) == then.get(path)}


def _stamps_when_ready(worktree: Checkout) -> dict[str, list[int]]:
    return json.loads((worktree.git_dir / _READY).read_text()) if is_ready(worktree) else {}


def _stamp(file: Path) -> list[int]:
    found = file.lstat()
    return [found.st_size, found.st_mtime_ns]


async def _ignored_stamps(worktree: Checkout) -> dict[str, list[int]]:
    names = await _ignored_with_submodules(worktree.root)

    def stamp() -> dict[str, list[int]]:
        files = _files_outside_caches(worktree.root, names)
        return {str(file.relative_to(worktree.root)): _stamp(file) for file in files}

    with file_errors():
        return await asyncio.to_thread(stamp)


async def _ignored_with_submodules(root: Path) -> list[str]:
    names = await ignored_in(Git.as_user(root))
    for path in await submodules_of(root):
        if (root / path / ".git").exists():
            names += [f"{path}/{name}" for name in await _ignored_with_submodules(root / path)]
    return names


def _files_outside_caches(root: Path, names: Sequence[str]) -> Iterator[Path]:
    @cache
    def in_cache(folder: Path) -> bool:
        if folder == root:
            return False
        marked = any((folder / marker).exists() for marker in _CACHE_MARKERS)
        return marked or folder.name in _CACHES or in_cache(folder.parent)

    paths = [root / name for name in names]
    while paths:
        path = paths.pop()
        if path.is_symlink() or not path.is_dir():
            if not in_cache(path.parent):
                yield path
        elif not in_cache(path):
            paths += path.iterdir()
