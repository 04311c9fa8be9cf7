"""A diff as a review screen needs it: files, their hunks, and the hunks' lines.

Pure. Only the list of files is parsed at once. Hunks and lines are parsed when first asked for,
so the cost follows what is shown. Paths are relative to the root of the repository.
"""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

SYMLINK, EXECUTABLE = "120000", "100755"

_HUNK_HEADER = re.compile(
    rb"\n@@(?: -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))?(?: @@ ?)?(.*)|(?!.))"
)


@dataclass(frozen=True)
class FileVersion:
    """One version of a file. Two are equal if git holds them alike."""

    mode: str
    blob: str
    permissions: int | None = field(default=None, compare=False)  # as for `chmod`, if known
    folders: Mapping[str, int] = field(default_factory=dict, compare=False)
    """The permissions of those folders above it that the umask would not give."""


@dataclass(frozen=True)
class Change:
    """What happened to one file. `old_path` differs from `path` only after a rename."""

    path: str
    old_path: str
    old: FileVersion | None
    new: FileVersion | None
    added: int = 0
    removed: int = 0
    binary: bool = False

    @property
    def kind(self) -> Literal["added", "deleted", "renamed", "modified"]:
        if self.old is None:
            return "added"
        if self.new is None:
            return "deleted"
        return "modified" if self.path == self.old_path else "renamed"

    @property
    def paths(self) -> set[str]:
        return {self.path, self.old_path}

    @property
    def changes_type(self) -> bool:
        """Whether a file became a symbolic link, or the reverse."""
        if self.old is None or self.new is None:
            return False
        return (self.old.mode == SYMLINK) != (self.new.mode == SYMLINK)


Delta = Mapping[str, tuple[FileVersion | None, FileVersion | None]]
"""Paths with their old and new versions. None means that the file does not exist."""


def delta_of(changes: Iterable[Change]) -> Delta:
    delta: dict[str, tuple[FileVersion | None, FileVersion | None]] = {}
    for change in changes:
        if change.kind == "renamed":
            delta[change.old_path] = (change.old, None)
            delta[change.path] = (None, change.new)
        else:
            delta[change.path] = (change.old, change.new)
    return delta


def inverse(delta: Delta) -> Delta:
    return {path: (new, old) for path, (old, new) in delta.items()}


def combined(deltas: Iterable[Delta]) -> Delta:
    """Each path from its first old version to its last new one."""
    total: dict[str, tuple[FileVersion | None, FileVersion | None]] = {}
    for delta in deltas:
        for path, (old, new) in delta.items():
            total[path] = (total[path][0] if path in total else old, new)
    return {path: (old, new) for path, (old, new) in total.items() if old != new}


LineKind = Literal["context", "added", "removed"]
_KINDS: dict[str, LineKind] = {" ": "context", "+": "added", "-": "removed"}


class DiffLine(NamedTuple):
    kind: LineKind
    text: str
    old_number: int | None
    new_number: int | None


@dataclass(frozen=True)
class Hunk:
    old_start: int
    old_count: int
    new_start: int
    new_count: int
    heading: str  # the enclosing function, as git guesses it
    body: bytes = field(repr=False)

    @cached_property
    def lines(self) -> "HunkLines":
        return HunkLines(self)

    def reverted(self, old: bytes, new: bytes) -> bytes:
        """The file's `new` content with just this hunk as it was in `old`."""
        lines = split_lines(new)
        was = split_lines(old)[_range(self.old_start, self.old_count)]
        lines[_range(self.new_start, self.new_count)] = was
        return b"".join(lines)


class HunkLines:
    """The lines of a hunk. A line is numbered only when it is asked for, so any hunk opens quickly.

    A line with no sign, which only an agent would write, counts as context.
    """

    def __init__(self, hunk: Hunk) -> None:
        self._starts = {"-": hunk.old_start, "+": hunk.new_start}
        self.rows: list[str] = []
        """Each line with its sign."""
        self.notes: dict[int, str] = {}
        """Remarks such as "No newline at end of file", by the line that they follow."""
        for row in hunk.body.decode(errors="replace").split("\n")[1:]:
            if row[:1] in _KINDS:
                self.rows.append(row)
            elif row[:1] == "\\" and self.rows and len(self.rows) - 1 not in self.notes:
                self.notes[len(self.rows) - 1] = row
            else:
                self.rows.append(f" {row}")
        self.signs = "".join([row[0] for row in self.rows])

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> DiffLine:
        sign = self.signs[index]
        old, new = (self.number(index, side) if sign in (side, " ") else None for side in "-+")
        return DiffLine(_KINDS[sign], self.rows[index][1:], old, new)

    def number(self, index: int, side: str) -> int:
        """Number a line in the old file for the side `-`, and in the new one for `+`."""
        return self._starts[side] + index - self.signs.count("+" if side == "-" else "-", 0, index)


def parse_hunks(patch: bytes) -> list[Hunk]:
    """Split a patch into hunks. A bare `@@` begins one whose place is unknown, with starts of 0."""
    fields = [each or b"" for each in _HUNK_HEADER.split(b"\n" + patch.removesuffix(b"\n"))[1:]]
    return [
        Hunk(int(a or 0), int(b or 1), int(c or 0), int(d or 1), h.decode(errors="replace"), body)
        for a, b, c, d, h, body in zip(*[iter(fields)] * 6, strict=True)
    ]


@dataclass(frozen=True)
class DiffFile:
    change: Change
    patch: bytes = field(repr=False)

    @cached_property
    def hunks(self) -> Sequence[Hunk]:
        """Empty for a binary file, and for a change of name or mode alone."""
        return parse_hunks(self.patch)


@dataclass(frozen=True)
class Diff:
    files: Sequence[DiffFile] = ()

    @property
    def added(self) -> int:
        return sum(file.change.added for file in self.files)

    @property
    def removed(self) -> int:
        return sum(file.change.removed for file in self.files)


def parse_changes(output: bytes) -> list[Change]:
    """Read `git diff-tree -z --raw --numstat`: every raw record, then the counts for each."""
    fields = os.fsdecode(output).split("\0")
    position = 0
    records = []
    while fields[position].startswith(":"):
        old_mode, new_mode, old_blob, new_blob, status = fields[position][1:].split()
        width = 2 if status.startswith("R") else 1
        old, new = _entry(old_mode, old_blob), _entry(new_mode, new_blob)
        records.append((fields[position + width], fields[position + 1], old, new))
        position += 1 + width
    changes = []
    for path, old_path, old, new in records:
        added, removed, _ = fields[position].split("\t", 2)
        position += 1 if path == old_path else 3
        if added == "-":
            changes.append(Change(path, old_path, old, new, binary=True))
        else:
            changes.append(Change(path, old_path, old, new, int(added), int(removed)))
    return changes


def parse_diff(changes: Sequence[Change], patch: bytes) -> Diff:
    """Give each change its part of the patch that git made for the same two trees."""
    parts = iter((b"\n" + patch).split(b"\ndiff --git ")[1:])
    files = []
    for change in changes:
        part = next(parts)
        if change.changes_type:  # git writes a deletion, then an addition
            added = next(parts)
            part += added[added.find(b"\n@@ ") :] if b"\n@@ " in added else b""
        files.append(DiffFile(change, part))
    return Diff(files)


def _entry(mode: str, blob: str) -> FileVersion | None:
    return FileVersion(mode, blob) if int(mode) else None


def _range(start: int, count: int) -> slice:
    # An empty range names the line before it; any other names its first line.
    first = start - 1 if count else start
    return slice(first, first + count)


def split_lines(content: bytes) -> list[bytes]:
    # bytes.splitlines would also split at a carriage return, which git does not.
    return re.findall(rb"[^\n]*\n|[^\n]+", content)
