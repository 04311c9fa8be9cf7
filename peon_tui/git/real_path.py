"""The one spelling of a folder's path, by which projects and trust are compared."""

import os
from contextlib import suppress
from pathlib import Path


def real_path(path: str | Path) -> str:
    """The path without links, and with each name as the disk has it.

    macOS takes a name in any letter case, and `realpath` keeps the one that was typed.
    """
    top, *names = Path(os.path.realpath(path)).parts
    for name in names:
        top = os.path.join(top, _stored_name(top, name))
    return top


def _stored_name(folder: str, name: str) -> str:
    with suppress(OSError):
        if name not in (stored := os.listdir(folder)):
            typed = os.stat(os.path.join(folder, name))
            for other in stored:
                if os.path.samestat(typed, os.lstat(os.path.join(folder, other))):
                    return other
    return name
