"""Separates a thread's own uncommitted changes from all else in a shared checkout.

Its changes are taken out of each present file, the latest first, as an undo would. The difference
that this makes is then put onto HEAD's version. So the user's edits stay out, even in the same
file, and so does whatever has been committed, undone or overwritten since.
"""

import asyncio
import contextlib
import os
import tempfile
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from peon_tui.domain.diff import SYMLINK, Delta, FileVersion, delta_of
from peon_tui.domain.previews import ChosenFiles
from peon_tui.domain.review import doubt_text
from peon_tui.git.checkpoints.history import FileHistoryStep
from peon_tui.git.checkpoints.objects import ObjectStore
from peon_tui.git.command import Git, join_names
from peon_tui.git.errors import FolderError, file_errors
from peon_tui.git.landing.committing import require_no_rebase
from peon_tui.git.repository import Checkout

_Version = FileVersion | None
_OVERLAP = "Its edits and someone else's touch the same lines."


@dataclass(frozen=True)
class OwnWork:
    """A thread's uncommitted changes in a checkout that is not its own."""

    onto_head: Delta
    """From HEAD's files to those with the thread's changes alone."""
    removal: Delta
    """From the present files to those without the thread's changes."""
    others: Mapping[str, str]
    """By path, why a change during its turns is left out unless the whole file is chosen."""


class _Overlap(Exception):
    """Two changes to a file cannot be told apart."""


async def own_work(
    objects: ObjectStore,
    checkout: Checkout,
    steps: Sequence[FileHistoryStep],
    chosen: ChosenFiles = (),
) -> OwnWork:
    edits, doubts = _edits_by_path([step for step in steps if step.folder == checkout.root])
    if not (touched := edits.keys() | doubts.keys()):
        return OwnWork({}, {}, {})
    paths = touched.intersection(await checkout.uncommitted())
    present, heads = await asyncio.gather(
        _stored(objects, checkout.root, paths), _as_in_head(objects, checkout, paths)
    )
    onto_head, removal, others = {}, {}, {}
    for path in sorted(paths):
        now, head = present.get(path), heads.get(path)
        try:
            wanted, rest = await _split(objects, edits.get(path, []), head, now)
        except _Overlap:
            wanted, rest, others[path] = head, now, _OVERLAP
        if path in doubts and wanted != now:
            others[path] = doubt_text(doubts[path])
        if path in others and (chosen == "all" or path in chosen):
            wanted, rest = now, head
        if wanted != head:
            onto_head[path], removal[path] = (head, wanted), (now, rest)
    return OwnWork(onto_head, removal, others)


def _edits_by_path(
    steps: Sequence[FileHistoryStep],
) -> tuple[dict[str, list[tuple[_Version, _Version]]], dict[str, str]]:
    """List each path's changes by the thread, oldest first, and the doubts about the others."""
    edits = defaultdict(list)
    doubts: dict[str, str] = {}
    for step in steps:
        for change in step.changes:
            if doubt := step.doubt_about(change) if step.kind == "turn" else None:
                doubts |= dict.fromkeys(change.paths, doubt.reason)
                if not doubt.rest:
                    continue
                change = replace(change, old=doubt.rest)
            for path, pair in delta_of([change]).items():
                edits[path].append(pair)
    return edits, doubts


async def _split(
    objects: ObjectStore, edits: Sequence[tuple[_Version, _Version]], head: _Version, now: _Version
) -> tuple[_Version, _Version]:
    """Return HEAD's version with the edits, and the present version without them."""
    rest = now
    since_commit: list[_Version] = []
    try:
        for old, new in reversed(edits):
            if rest == head:
                break
            if not since_commit and await _has_change(objects, head, old, new):
                since_commit = [rest]
            rest = await _merged(objects, new, rest, old)
        wanted = await _merged(objects, rest, head, now)
    except _Overlap:
        if not since_commit:
            raise
        # Its earlier edits are in HEAD, and its later ones changed the same lines again.
        wanted = await _merged(objects, since_commit[0], head, now)
    return wanted, await _merged(objects, wanted, now, head)


async def _has_change(objects: ObjectStore, file: _Version, old: _Version, new: _Version) -> bool:
    with contextlib.suppress(_Overlap):
        return await _merged(objects, old, file, new) == file
    return False


async def _merged(
    objects: ObjectStore, base: _Version, ours: _Version, theirs: _Version
) -> _Version:
    if ours == base:
        return theirs
    if theirs in (base, ours):
        return ours
    if not (base and ours and theirs) or SYMLINK in (base.mode, ours.mode, theirs.mode):
        raise _Overlap
    if not (blob := await objects.merge(base.blob, ours.blob, theirs.blob)):
        raise _Overlap
    return replace(theirs if ours.mode == base.mode else ours, blob=blob)


async def _stored(
    objects: ObjectStore, folder: Path, paths: Collection[str]
) -> dict[str, FileVersion]:
    files = [p for p in paths if os.path.islink(folder / p) or os.path.isfile(folder / p)]
    return await objects.store_files(folder, files) if files else {}


async def _as_in_head(
    objects: ObjectStore, checkout: Checkout, paths: set[str]
) -> dict[str, FileVersion]:
    """Store HEAD's versions as git would check them out, with filters and line endings."""
    if not (paths and await checkout.commit_of("HEAD")):
        return {}
    with file_errors(), tempfile.TemporaryDirectory(dir=objects.scratch) as scratch:
        git, folder = _with_index(checkout.git, scratch), Path(scratch, "files")
        await git.run("read-tree", "HEAD")
        tracked = paths.intersection(await git.names("ls-files"))
        options = (f"--prefix={folder}/", "-z", "--stdin")
        await git.run("checkout-index", *options, stdin=join_names(tracked))
        return await _stored(objects, folder, tracked)


def _with_index(git: Git, folder: str) -> Git:
    return git.with_env(GIT_INDEX_FILE=Path(folder, "index"))


@dataclass(frozen=True)
class PartialCommit:
    """A commit of some changes in a checkout. The rest of its index and all its files stay."""

    folder: Path
    head: str | None
    files: Mapping[str, FileVersion | None]
    message: str

    @classmethod
    async def plan(cls, checkout: Checkout, onto_head: Delta, message: str) -> Self:
        require_no_rebase(checkout)
        for state in ("MERGE", "CHERRY_PICK", "REVERT"):
            if (checkout.git_dir / f"{state}_HEAD").exists():
                what = state.lower().replace("_", "-")
                raise FolderError(
                    f"A {what} is under way in {checkout.root}. Finish or abort it first."
                )
        if (lock := checkout.git_dir / "index.lock").exists():
            raise FolderError(f"Another git is at work. If none is, remove {lock}.")
        files = {path: new for path, (_, new) in onto_head.items()}
        return cls(checkout.root, await checkout.commit_of("HEAD"), files, message)

    async def run(self, objects: ObjectStore, *, attached: bool) -> None:
        """Commit from an index of its own, which is the one that the user's hooks see."""
        with file_errors(), tempfile.TemporaryDirectory(dir=objects.scratch) as scratch:
            git = _with_index(Git.as_user(self.folder), scratch)
            await git.run("read-tree", self.head or "--empty")
            # Removals come first, since a file may take the place of a folder.
            ordered = sorted(self.files.items(), key=lambda item: item[1] is not None)
            records = [await self._record(git, objects, *item) for item in ordered]
            await git.run("update-index", "-z", "--index-info", stdin=join_names(records))
            await git.run("update-index", "-q", "--refresh", ok=(0, 1))
            commit = ("commit", "--quiet", "--cleanup=whitespace", f"--message={self.message}")
            await replace(git, attached=attached).run(*commit)
        await self.finish()

    async def finish(self) -> bool:
        """Bring the user's index up to HEAD in these files. Return whether this commit was made.

        HEAD may have moved by somebody else's commit, and a hook may have added to the message.
        """
        if not self.folder.is_dir():
            return False
        checkout = await Checkout.containing(self.folder)
        if not (now := await checkout.commit_of("HEAD")) or now == self.head:
            return False
        git = checkout.git.with_env(GIT_LITERAL_PATHSPECS="1")
        listing = ("diff-tree", "-r", self.head, now) if self.head else ("ls-tree", "-r", now)
        if committed := self.files.keys() & await git.names(*listing, "--name-only"):
            options = ("--quiet", "--pathspec-from-file=-", "--pathspec-file-nul")
            await git.run("reset", *options, stdin=join_names(committed))
        since = f"{self.head}..{now}" if self.head else now
        messages = await git.text(
            "rev-list", "--no-commit-header", "--format=%B", "--encoding=UTF-8", since
        )
        return bool(committed) and self.message.strip().partition("\n")[0].strip() in messages

    async def _record(self, git: Git, objects: ObjectStore, path: str, version: _Version) -> str:
        if version is None:
            return f"0 {'0' * len(self.head or '')}\t{path}"
        content = (await objects.read({version.blob}))[version.blob]
        filters = "--no-filters" if version.mode == SYMLINK else f"--path={path}"
        blob = await git.text("hash-object", "-w", filters, "--stdin", stdin=content)
        return f"{version.mode} {blob}\t{path}"
