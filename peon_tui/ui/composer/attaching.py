"""Puts images into the draft as chips, if the thread's agent takes images."""

from collections.abc import Sequence
from pathlib import Path

from peon_tui.config import ConfigError
from peon_tui.domain.basics import PeonError
from peon_tui.ui.composer.draft_target import DraftTarget
from peon_tui.ui.composer.images import named_images, path_of
from peon_tui.ui.desktop.clipboard_image import clipboard_image
from peon_tui.ui.editor.draft import Chip, Draft
from peon_tui.ui.editor.view import Editor


async def attach(editor: Editor, to: DraftTarget, name: str) -> None:
    """The file of that name, or without one the image on the clipboard."""
    await to.require_images()
    if name:
        folder = to.setup.cwd
        await _insert(editor, to, named_images(name, folder) or [path_of(name, folder)])
    else:
        await _insert(editor, to, [await clipboard_image()])


async def attach_dropped(editor: Editor, to: DraftTarget, pasted: str) -> bool:
    """False if the paste is to be taken as text."""
    draft = editor.buffer.draft
    paths = named_images(pasted, to.setup.cwd)
    if not paths or draft.text.startswith(("!", "/"), draft.start):
        return False
    try:
        await _insert(editor, to, paths)
    except (PeonError, ConfigError) as refusal:
        editor.tell(f"{refusal} Its path was pasted as text.", "warning")
        return False
    return True


async def _insert(editor: Editor, to: DraftTarget, images: Sequence[Path | bytes]) -> None:
    chips = Draft()
    for image in images:
        name = image.name if isinstance(image, Path) else ""
        chips += Draft.of(Chip.image(await to.keep_image(image), name)) + Draft(" ")
    editor.insert(chips)
