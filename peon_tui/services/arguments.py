"""Checks the ids and paths that a front end passes, where no stored thread vouches for them."""

import os
import re
from collections.abc import Sequence

from peon_tui.domain.basics import PeonError
from peon_tui.domain.safe_text import storable
from peon_tui.git.real_path import real_path


def is_id(text: str) -> bool:
    """Say whether the text can be a thread's id, which also names files."""
    return bool(re.fullmatch(r"[\w-]{1,64}", text, re.ASCII))


def valid_id(text: str) -> str:
    """Return the id of a thread that may not be stored yet, or refuse what cannot be one."""
    if not is_id(text):
        raise PeonError(f"{text!a} cannot be a thread's id.")
    return text


def absolute(path: str) -> str:
    """Return the path, or refuse one whose meaning would depend on this process's folder."""
    if not os.path.isabs(path) or "\0" in path:
        raise PeonError(f"{path!a} is not an absolute path.")
    return path


def storable_path(path: str) -> str:
    """Return the one spelling of a path that a thread is to keep."""
    if storable(real := real_path(absolute(path))) != real:
        raise PeonError(f"The name of the folder {real!a} is not UTF-8. Rename it.")
    return real


def existing_folder(path: str) -> str:
    """Return the `storable_path` of a folder, or refuse what is not one."""
    if not os.path.isdir(absolute(path)):
        raise PeonError(f"{path} is not a folder.")
    return storable_path(path)


def files_among(folder: str, names: Sequence[str]) -> list[str]:
    """Return the absolute path of each name that is a file, once."""
    paths = (os.path.normpath(joined(folder, name)) for name in names)
    return list(filter(os.path.isfile, dict.fromkeys(paths)))


def joined(folder: str, name: str) -> str:
    """Return the path that a name, perhaps with a `~`, stands for in a folder."""
    return os.path.join(absolute(folder), os.path.expanduser(name))
