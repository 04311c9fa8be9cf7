"""Where images come from: a path, or files dropped on the terminal."""

import os
import re
import shlex
from pathlib import Path
from urllib.parse import unquote

from peon_tui.domain.basics import MAX_ATTACHMENT_BYTES, PeonError

_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_MAX_DROP_CHARACTERS = 20_000


def path_of(name: str, folder: str) -> Path:
    if name.startswith("file://"):
        name = unquote(re.sub("^file://[^/]*", "", name))
    return Path(folder, os.path.expanduser(name))


def named_images(text: str, folder: str) -> list[Path]:
    """The image files that the text names, if it says nothing else.

    A terminal pastes the paths of dropped files: as they are, quoted for a shell, or as URLs.
    """
    if len(text) > _MAX_DROP_CHARACTERS or "\0" in text:
        return []
    try:
        words = shlex.split(text)
    except ValueError:
        words = []
    for names in ([text.strip()], words):
        if all(name.lower().endswith(_SUFFIXES) for name in names):
            paths = [path_of(name, folder) for name in names]
            if all(map(os.path.isfile, paths)):
                return paths
    return []


def read_image(path: Path) -> bytes:
    """No more than it takes to see that the file is over the limit."""
    if not os.path.isfile(path):
        raise PeonError(f"There is no image at {path}.")
    try:
        with path.open("rb") as file:
            return file.read(MAX_ATTACHMENT_BYTES + 1)
    except OSError as error:
        raise PeonError(f"{path} cannot be read: {error.strerror}.") from error
