"""Deletes folders that have been moved aside."""

import contextlib
import os
import shutil
from pathlib import Path

from peon_tui.domain.basics import new_id


def trash_for(folder: Path) -> Path:
    """Choose a new name beside the folder, and so on the same file system."""
    return folder.with_name(f".removed-{folder.name}-{new_id()}")


def delete_folder(folder: Path) -> list[str]:
    """Delete all that the user may, and return the folders whose contents had to stay."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        # Some tools, such as Go's, make their folders read-only.
        _make_writable(folder)
        shutil.rmtree(folder, ignore_errors=True)
    return _undeletable_folders(folder) or ([str(folder)] if folder.exists() else [])


def changed_since(folder: Path, moment: float) -> bool:
    """Whether a file changed after that moment, by its ctime, which `cp -p` cannot set back."""
    for parent, _, files in os.walk(folder):
        for name in ("", *files):
            with contextlib.suppress(OSError):
                if os.lstat(os.path.join(parent, name)).st_ctime > moment:
                    return True
    return False


def _make_writable(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.chmod(0o700)
    for parent, children, _ in os.walk(folder):
        for child in (Path(parent, name) for name in children):
            with contextlib.suppress(OSError):
                if not child.is_symlink():
                    child.chmod(0o700)


def _undeletable_folders(folder: Path) -> list[str]:
    closed = []
    for parent, children, _ in os.walk(folder):
        shut = [c for c in children if not os.access(os.path.join(parent, c), os.W_OK | os.R_OK)]
        closed += [os.path.join(parent, child) for child in shut]
        children[:] = [child for child in children if child not in shut]
    return sorted(closed)
