"""peon's private git directory for one repository: blobs and trees, stored byte for byte.

All the checkouts of a repository share one, so any two of their trees can be compared. Many
processes may use it at once: git writes objects atomically, and no index is ever shared.
"""

import asyncio
import fcntl
import hashlib
import os
import shutil
import stat
import tempfile
import uuid
from collections.abc import AsyncIterator, Collection, Iterable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

from peon_tui.domain.diff import (
    SYMLINK,
    Change,
    Delta,
    Diff,
    FileVersion,
    parse_changes,
    parse_diff,
)
from peon_tui.domain.safe_text import some_of
from peon_tui.git.command import Git, join_names
from peon_tui.git.errors import FolderError, file_errors
from peon_tui.git.repository import Checkout
from peon_tui.git.stale_locks import remove_stale_locks

# Outranks the project's .gitattributes, whose filters and line endings would change bytes.
_ATTRIBUTES = "* -text -filter -ident -working-tree-encoding !eol !diff\n"

# About half a million objects. A gc walks the linked history, so a longer one is not linked.
_MAX_LINKED_INDEX_BYTES = 14_000_000

_CONFIG = """\
[core]
    compression = 1
    fileMode = true
    symlinks = true
    ignoreCase = false
    protectNTFS = false
[index]
    version = 4
[gc]
    auto = 0
    cruftPacks = true
[pack]
    threads = 1
[repack]
    writeBitmaps = false
"""

# peon 0.1.0 had this setting. Git 2.40 and later then name the shared part of a split index by a
# hash of zeros, never read it back, and write the empty tree.
_HARMFUL_SETTING = b"    skipHash = true\n"
_UNREAD_INDEX = f"sharedindex.{'0' * 40}*"

_LOCK_POLL_SECONDS = 0.02
_MOST_CONFLICTS = 127  # `git merge-file` exits with their number, and with more on an error


def is_empty_tree(tree: str) -> bool:
    return tree in (digest(b"tree 0\0").hexdigest() for digest in (hashlib.sha1, hashlib.sha256))


def folder_key(folder: Path) -> str:
    return hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]


def _with_entries(changes: Iterable[Change], delta: Delta) -> list[Change]:
    """Give the changes back their permissions, which a tree does not hold."""
    return [replace(c, old=delta[c.old_path][0], new=delta[c.path][1]) for c in changes]


class ObjectStore:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.git = Git.private(directory)
        self.packs = directory / "objects" / "pack"
        self.indexes = directory / "indexes"
        self.index_notes = directory / "index-notes"
        self.scratch = directory / "scratch"
        self.damage_marker = directory / "has-empty-checkpoints"

    @classmethod
    async def open(cls, home: Path, checkout: Checkout) -> Self:
        """The directory under `home` for the checkout's repository, made if need be."""
        directory = home / folder_key(checkout.common_dir)
        if not directory.exists():
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Built aside and renamed, so that another process never sees half of one.
            draft = cls(Path(tempfile.mkdtemp(dir=home, prefix="new-")))
            try:
                await draft._initialise(checkout)
                draft.directory.rename(directory)
            except OSError:
                if not directory.exists():
                    raise
            finally:
                shutil.rmtree(draft.directory, ignore_errors=True)
        objects = cls(directory)
        objects.repair()
        return objects

    @classmethod
    def all_in(cls, home: Path) -> list[Self]:
        return [cls(file.parent) for file in home.glob(f"{'[0-9a-f]' * 16}/description")]

    @classmethod
    def orphans(cls, home: Path) -> Iterator[Self]:
        """Yield the directories under `home` whose repository is no longer where it was."""
        for objects in cls.all_in(home):
            with suppress(OSError):
                if not objects.repository.exists():
                    yield objects

    @property
    def repository(self) -> Path:
        """The user's git directory that this one was made for."""
        return Path(os.fsdecode((self.directory / "description").read_bytes())[:-1])

    def repair(self) -> None:
        """Mend a directory that peon 0.1.0 made, and mark it if its checkpoints came out empty."""
        config = self.directory / "config"
        if _HARMFUL_SETTING not in (settings := config.read_bytes()):
            return
        if any(self.directory.glob(_UNREAD_INDEX)):
            self.damage_marker.touch()
            for index in self.indexes.iterdir():
                index.unlink(missing_ok=True)
        with self.scratch_file() as draft:
            draft.write_bytes(settings.replace(_HARMFUL_SETTING, b""))
            draft.replace(config)

    @property
    def umask(self) -> int:
        """The umask when the directory was made. The present one cannot be read safely."""
        return ~(self.directory / "objects").stat().st_mode & 0o777

    @asynccontextmanager
    async def locked(self, *, exclusive: bool = False) -> AsyncIterator[None]:
        """Hold the erasing lock: shared to store what no ref names yet, exclusive to erase."""
        with file_errors():
            lock = os.open(self.directory / "erasing-lock", os.O_CREAT | os.O_RDWR, 0o600)
        try:
            while True:
                with file_errors(), suppress(BlockingIOError):
                    fcntl.flock(
                        lock, fcntl.LOCK_NB | (fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH)
                    )
                    break
                await asyncio.sleep(_LOCK_POLL_SECONDS)
            yield
        finally:
            os.close(lock)

    async def run_locking(self, *args: str | Path, stdin: bytes | None = None) -> None:
        """Run a repeatable command that takes git's locks, even if a stopped git has left one."""
        try:
            await self.git.run(*args, stdin=stdin)
        except FolderError:
            await remove_stale_locks([self.directory], since=0)  # unless another caller just has
            await self.git.run(*args, stdin=stdin)

    async def _initialise(self, checkout: Checkout) -> None:
        object_format = await checkout.git.text("rev-parse", "--show-object-format")
        await self.git.run("init", "--bare", "--template=", f"--object-format={object_format}")
        for folder in (self.directory / "info", self.indexes, self.scratch):
            folder.mkdir(exist_ok=True)
        (self.directory / "info" / "attributes").write_text(_ATTRIBUTES)
        (self.directory / "description").write_bytes(os.fsencode(f"{checkout.common_dir}\n"))
        with (self.directory / "config").open("a") as config:
            config.write(_CONFIG)
        with suppress(OSError):  # on another file system, the first checkpoint copies instead
            self._link_packs(checkout.common_dir / "objects" / "pack")

    def _link_packs(self, source: Path) -> None:
        """Hard-link the user's packs. That spares a copy and, unlike alternates, outlives a gc."""
        indexes = list(source.glob("pack-*.idx"))
        if sum(index.stat().st_size for index in indexes) <= _MAX_LINKED_INDEX_BYTES:
            for index in indexes:
                for file in (index.with_suffix(".pack"), index):
                    os.link(file, self.packs / file.name)
                (self.packs / index.name).with_suffix(".keep").touch()

    @contextmanager
    def scratch_file(self) -> Iterator[Path]:
        """A name for a temporary file, which is removed afterwards."""
        path = self.scratch / uuid.uuid4().hex
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)

    async def write_blob(self, content: bytes) -> str:
        return await self.git.text("hash-object", "-w", "--stdin", stdin=content)

    async def read(self, ids: Collection[str]) -> dict[str, bytes]:
        """The content of each object, by its id."""
        return await self.git.read_objects(ids)

    async def write_tree(self, files: Mapping[str, FileVersion | None]) -> str:
        """A tree of just these files."""
        records = [f"{entry.mode} {entry.blob}\t{path}" for path, entry in files.items() if entry]
        with self.scratch_file() as index:
            git = self.git.with_env(GIT_INDEX_FILE=index)
            if records:
                await git.run("update-index", "-z", "--index-info", stdin=join_names(records))
            return await git.text("write-tree")

    async def trees(self, delta: Delta) -> tuple[str, str]:
        """The two sides of a delta, as trees that hold its files and no others."""
        return await asyncio.gather(
            self.write_tree({path: old for path, (old, _) in delta.items()}),
            self.write_tree({path: new for path, (_, new) in delta.items()}),
        )

    async def store_files(self, folder: Path, paths: Collection[str]) -> dict[str, FileVersion]:
        """Store these files as they are on disk now."""
        if not paths:
            return {}
        with self.scratch_file() as index:
            git = self.git.on_files(folder).with_env(GIT_INDEX_FILE=index)
            await git.run("update-index", "--add", "-z", "--stdin", stdin=join_names(paths))
            records = [record.split("\t", 1) for record in await git.names("ls-files", "--stage")]

        def entries() -> dict[str, FileVersion]:
            stored = {}
            for details, path in records:
                mode, blob, _ = details.split()
                bits = stat.S_IMODE(os.lstat(f"{folder}/{path}").st_mode)
                stored[path] = FileVersion(mode, blob, None if mode == SYMLINK else bits)
            return stored

        with file_errors():
            stored = await asyncio.to_thread(entries)
        if refused := set(paths) - stored.keys():
            raise FolderError(f"git would not store {some_of(sorted(refused))}.")
        return stored

    async def changes_of(self, delta: Delta, trees: tuple[str, str] | None = None) -> list[Change]:
        """A delta with its renames found and its lines counted. Give its `trees`, if at hand."""
        return _with_entries(await self.changes(*trees or await self.trees(delta)), delta)

    async def changes(self, old: str, new: str) -> list[Change]:
        if old == new:
            return []
        output = await self._compare(old, new, "-z", "--raw", "--numstat")
        return await asyncio.to_thread(parse_changes, output)

    async def diff(self, delta: Delta, trees: tuple[str, str] | None = None) -> Diff:
        old, new = trees or await self.trees(delta)
        changes, patch = await asyncio.gather(
            self.changes(old, new), self._compare(old, new, "--patch")
        )
        return await asyncio.to_thread(parse_diff, _with_entries(changes, delta), patch)

    async def patch(self, old: str, new: str) -> bytes:
        """A patch that `git apply` takes, binary files included."""
        return await self._compare(old, new, "--patch", "--binary")

    async def _compare(self, old: str, new: str, *output: str) -> bytes:
        return await self.git.run("diff-tree", "-r", "--find-renames", *output, old, new)

    async def combined_apart(self, deltas: Iterable[Delta]) -> Delta:
        """Like `combined`, but an edit made between two deltas is put on both sides if it fits."""
        total: dict[str, tuple[FileVersion | None, FileVersion | None]] = {}
        for delta in deltas:
            for path, (old, new) in delta.items():
                first, last = total.get(path, (old, old))
                if first == last:
                    first = old
                elif first and last and old and last.blob != old.blob:
                    merged = await self.merge(last.blob, old.blob, first.blob)
                    first = replace(first, blob=merged or first.blob)
                total[path] = (first, new)
        return {path: (old, new) for path, (old, new) in total.items() if old != new}

    async def merge(self, base: str, ours: str, theirs: str) -> str | None:
        """Merge three blobs line by line. None if they conflict, or are not text."""
        contents = await self.read({base, ours, theirs})
        with self.scratch_file() as a, self.scratch_file() as b, self.scratch_file() as c:
            for file, blob in ((a, ours), (b, base), (c, theirs)):
                await asyncio.to_thread(file.write_bytes, contents[blob])
            merged = await self.git.attempt("merge-file", "--stdout", a, b, c)
        if not 0 <= merged.status <= _MOST_CONFLICTS and b"binary" not in merged.stderr:
            raise FolderError(f"git merge-file failed: {merged.error_text}")
        return None if merged.status else await self.write_blob(merged.stdout)
