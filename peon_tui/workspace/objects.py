"""peon's private git directory for one repository: blobs and trees, stored byte for byte.

All the checkouts of a repository share one, so any two of their trees can be compared. Many
processes may use it at once: git writes objects atomically, and no index is ever shared.
"""

import asyncio
import hashlib
import io
import os
import shutil
import tempfile
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from peon_tui.workspace.diff import Change, Delta, Diff, Entry, parse_changes, parse_diff
from peon_tui.workspace.git import Git, join_names
from peon_tui.workspace.repository import Checkout

# Outranks the project's .gitattributes, whose filters and line endings would change bytes.
_ATTRIBUTES = "* -text -filter -ident -working-tree-encoding !eol !diff\n"

# About half a million objects. Tidying walks the linked history, so a longer one is not linked.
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


def folder_key(folder: Path) -> str:
    return hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]


class Objects:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.git = Git.private(directory)
        self.packs = directory / "objects" / "pack"
        self.indexes = directory / "indexes"
        self.scratch = directory / "scratch"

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
        return cls(directory)

    @classmethod
    def orphans(cls, home: Path) -> Iterator[Self]:
        """Those under `home` whose repository is no longer where it was."""
        for description in home.glob("*/description"):
            with suppress(OSError):
                if not Path(os.fsdecode(description.read_bytes())[:-1]).exists():
                    yield cls(description.parent)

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
        """Hard links spare copying what is committed and, unlike alternates, outlive a gc there."""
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
        request = "".join(f"{id}\n" for id in ids).encode()
        answer = io.BytesIO(await self.git.run("cat-file", "--batch", stdin=request))
        contents = {}
        for id in ids:
            size = int(answer.readline().split()[-1])
            contents[id] = answer.read(size)
            answer.readline()
        return contents

    async def write_tree(self, files: Mapping[str, Entry | None]) -> str:
        """A tree of just these files."""
        records = (f"{entry.mode} {entry.blob}\t{path}" for path, entry in files.items() if entry)
        with self.scratch_file() as index:
            git = self.git.with_env(GIT_INDEX_FILE=index)
            await git.run("update-index", "-z", "--index-info", stdin=join_names(records))
            return await git.text("write-tree")

    async def trees(self, delta: Delta) -> tuple[str, str]:
        """The two sides of a delta, as trees that hold its files and no others."""
        return await asyncio.gather(
            self.write_tree({path: old for path, (old, _) in delta.items()}),
            self.write_tree({path: new for path, (_, new) in delta.items()}),
        )

    async def store_files(self, folder: Path, paths: Collection[str]) -> dict[str, Entry]:
        """Store these files as they are on disk now."""
        with self.scratch_file() as index:
            git = self.git.on_files(folder).with_env(GIT_INDEX_FILE=index)
            await git.run("update-index", "--add", "-z", "--stdin", stdin=join_names(paths))
            records = [record.split("\t", 1) for record in await git.names("ls-files", "--stage")]
        return {path: Entry(*details.split()[:2]) for details, path in records}

    async def changes(self, old: str, new: str) -> list[Change]:
        if old == new:
            return []
        output = await self._compare(old, new, "-z", "--raw", "--numstat")
        return await asyncio.to_thread(parse_changes, output)

    async def diff(self, old: str, new: str) -> Diff:
        changes, patch = await asyncio.gather(
            self.changes(old, new), self._compare(old, new, "--patch")
        )
        return await asyncio.to_thread(parse_diff, changes, patch)

    async def patch(self, old: str, new: str) -> bytes:
        """A patch that `git apply` takes, binary files included."""
        return await self._compare(old, new, "--patch", "--binary")

    async def _compare(self, old: str, new: str, *output: str) -> bytes:
        return await self.git.run("diff-tree", "-r", "--find-renames", *output, old, new)

    async def merge(self, base: str, ours: str, theirs: str) -> str | None:
        """Merge three blobs line by line. None if they conflict, or are not text."""
        contents = await self.read({base, ours, theirs})
        with self.scratch_file() as a, self.scratch_file() as b, self.scratch_file() as c:
            for file, blob in ((a, ours), (b, base), (c, theirs)):
                await asyncio.to_thread(file.write_bytes, contents[blob])
            merged = await self.git.attempt("merge-file", "--stdout", a, b, c)
        return None if merged.status else await self.write_blob(merged.stdout)
