"""What peon notes beside a private index: the tree it was proven to give, and files' permissions.

Git stores only the executable bit, and looking at every file would cost more than the rest of a
checkpoint. With these notes, only the files that git finds touched are looked at again.
"""

import json
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

# Git may compare times by the second, and then misses a `chmod` that follows a change closely.
_SETTLED_SECONDS = 2


def usual_permissions(umask: int, *, executable: bool) -> int:
    return (0o777 if executable else 0o666) & ~umask


def folders_above(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def folder_permissions(
    folders: Iterable[str], inspect: Callable[[str], os.stat_result | None]
) -> dict[str, int]:
    """Read the permissions of those that are folders now."""
    found = {}
    for folder in folders:
        with suppress(PermissionError):
            if (it := inspect(folder)) and stat.S_ISDIR(it.st_mode):
                found[folder] = stat.S_IMODE(it.st_mode)
    return found


@dataclass
class IndexNotes:
    unusual: dict[str, int] = field(default_factory=dict)  # those that the umask does not give
    recent: list[str] = field(default_factory=list)  # to be looked at again, touched or not
    tree: str = ""
    files: int = 0  # how many the tree holds
    folders: list[str] = field(default_factory=list)  # git never finds a folder touched

    @classmethod
    def load(cls, file: Path, index: Path) -> Self | None:
        """Read the notes, or return None unless they were saved with this very index."""
        with suppress(OSError, ValueError):
            identity, *fields = json.loads(file.read_bytes())
            if identity == _identity(index):
                return cls(*fields)
        return None

    def update(self, seen: Mapping[str, os.stat_result | None], umask: int, now: float) -> None:
        self.recent = []
        for path, found in seen.items():
            self.unusual.pop(path, None)
            if found and stat.S_ISREG(found.st_mode):
                bits = stat.S_IMODE(found.st_mode)
                if bits != usual_permissions(umask, executable=bool(bits & stat.S_IXUSR)):
                    self.unusual[path] = bits
                if found.st_ctime > now - _SETTLED_SECONDS:
                    self.recent.append(path)

    def update_folders(
        self, paths: Iterable[str], inspect: Callable[[str], os.stat_result | None], umask: int
    ) -> dict[str, int]:
        """Note the folders above these files too. Returns all whose permissions are unusual."""
        parents = {path.rpartition("/")[0] + "/" for path in paths}
        found = folder_permissions(set(self.folders).union(*map(folders_above, parents)), inspect)
        self.folders = sorted(found)
        usual = usual_permissions(umask, executable=True)
        return {folder: bits for folder, bits in found.items() if bits != usual}

    def save(self, file: Path, index: Path, draft: Path) -> None:
        draft.write_text(json.dumps([_identity(index), *vars(self).values()]))
        file.parent.mkdir(exist_ok=True)
        draft.replace(file)


def _identity(index: Path) -> list[int]:
    found = index.stat()
    return [found.st_ino, found.st_mtime_ns, found.st_size]
