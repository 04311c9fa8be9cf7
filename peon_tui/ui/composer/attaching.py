"""Puts images into the draft as chips: from a path, a drop on the terminal or the clipboard."""

import re
import shlex
from collections.abc import Sequence
from pathlib import PurePath
from urllib.parse import unquote

from peon_tui.api.files import FilesApi
from peon_tui.config import ConfigError
from peon_tui.domain.basics import PeonError
from peon_tui.domain.draft import Chip, Draft
from peon_tui.ui.composer.draft_target import DraftTarget
from peon_tui.ui.desktop.clipboard_image import clipboard_image
from peon_tui.ui.editor.view import Editor

_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_MAX_DROP_CHARACTERS = 20_000


async def attach(editor: Editor, to: DraftTarget, name: str) -> None:
    """Attach the file of that name, or without one the image on the clipboard."""
    await to.require_images()
    if name:
        named = await named_images(to.api.files, name, to.setup.cwd)
        await _insert(editor, to, named or [_without_scheme(name)])
    else:
        await _insert(editor, to, [await clipboard_image()])


async def attach_dropped(editor: Editor, to: DraftTarget, pasted: str) -> bool:
    """Attach the images that a paste names. False means that it is to be taken as text."""
    draft = editor.buffer.draft
    if draft.text.startswith(("!", "/"), draft.start):
        return False
    if not (paths := await named_images(to.api.files, pasted, to.setup.cwd)):
        return False
    try:
        await _insert(editor, to, paths)
    except (PeonError, ConfigError) as refusal:
        editor.tell(f"{refusal} Its path was pasted as text.", "warning")
        return False
    return True


async def named_images(files: FilesApi, text: str, folder: str) -> list[str]:
    """Find the image files that the text names, if it says nothing else.

    A terminal pastes the paths of dropped files: as they are, quoted for a shell, or as URLs.
    """
    if len(text) > _MAX_DROP_CHARACTERS or "\0" in text:
        return []
    try:
        words = shlex.split(text)
    except ValueError:
        words = []
    for names in ([text.strip()], words):
        if names and all(name.lower().endswith(_SUFFIXES) for name in names):
            found = [await _find(files, folder, _without_scheme(name)) for name in names]
            if all(found):
                return [path for (path,) in found]
    return []


async def _find(files: FilesApi, folder: str, name: str) -> list[str]:
    """Look for a whole path on this machine first, where files are dropped, and then on a host."""
    here = await files.existing("/", [name]) if name.startswith(("/", "~")) else []
    return here or await files.existing(folder, [name])


def _without_scheme(name: str) -> str:
    return unquote(re.sub("^file://[^/]*", "", name)) if name.startswith("file://") else name


async def _insert(editor: Editor, to: DraftTarget, images: Sequence[str | bytes]) -> None:
    chips = Draft()
    for image in images:
        name = PurePath(image).name if isinstance(image, str) else ""
        chips += Draft.of(Chip.image(await to.keep_image(image), name)) + Draft(" ")
    editor.insert(chips)
