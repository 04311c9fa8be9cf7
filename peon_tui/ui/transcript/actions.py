"""What each of the transcript's actions does. Their titles and keys are in the app's table."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from peon_tui.domain.basics import PeonError
from peon_tui.ui.text.frame_budget import when_ready
from peon_tui.ui.text.markdown.document import Document
from peon_tui.ui.transcript.cursor import links_in
from peon_tui.ui.transcript.finder import Finder
from peon_tui.ui.transcript.reader import Reader


class Copy(NamedTuple):
    """Asks the widget to put text on the clipboard."""

    text: str


class FollowLink(NamedTuple):
    """Asks the widget to open a link."""

    link: str


Effect = Copy | FollowLink | None
"""What is left for the widget to do outside the transcript."""


async def perform(reader: Reader, action: str, argument: str) -> Effect:
    if action == "find":
        reader.finder = Finder(reader.viewport, argument) if argument else None
        return await _find(reader, -1) if argument else None
    if action in _ASYNC_ACTIONS:
        return await _ASYNC_ACTIONS[action](reader)
    return await when_ready(partial(_STEPS[action], reader))


async def _find(reader: Reader, direction: int) -> Effect:
    if (finder := reader.finder) is None:
        raise PeonError("There is no search yet. Start one with /find TEXT.")
    if not await reader.find_next(direction):
        raise PeonError(f'"{finder.query}" is not in this thread.')
    return None


async def _copy_code(reader: Reader) -> Effect:
    before = None
    while reply := await when_ready(partial(reader.last_reply, before)):
        document = Document()
        await when_ready(partial(document.read, reply.message.text, growing=False))
        if code := document.last_code():
            return Copy(code)
        before = reply.index
    raise PeonError("No reply in this thread has a code block.")


def _copy_reply(reader: Reader) -> Effect:
    if reply := reader.last_reply():
        return Copy(reply.message.text)
    raise PeonError("This thread has no reply yet.")


def _copy_block(reader: Reader) -> Effect:
    if selected := reader.selected_text():
        reader.cursor.selection = None
        return Copy(selected)
    for line in reader.cursor.lines():
        source = line.part.body.source(line.place.block)
        return Copy(source or line.part.entry.message.text or line.row.text)
    return None


def _copy_message(reader: Reader) -> Effect:
    lines = reader.cursor.lines()
    return Copy(lines[0].part.entry.message.text or lines[0].row.text) if lines else None


def _activate(reader: Reader) -> Effect:
    """Open the chosen link, or a line's first. On a line that folds, links must be chosen."""
    if not (lines := reader.cursor.lines()):
        return None
    first = None if lines[0].part.handle else next(links_in(lines), None)
    if link := reader.cursor.link or first:
        return FollowLink(link.target)
    reader.toggle(lines[0])
    return None


def _clear_selection(reader: Reader) -> None:
    reader.cursor.selection = None


_FOCUSED_STEPS: dict[str, Callable[[Reader], Effect]] = {
    "cursor_up": lambda reader: reader.cursor.step(-1),
    "cursor_down": lambda reader: reader.cursor.step(1),
    "select_up": lambda reader: reader.cursor.step(-1, selecting=True),
    "select_down": lambda reader: reader.cursor.step(1, selecting=True),
    "previous_link": lambda reader: reader.cursor.step_link(-1),
    "next_link": lambda reader: reader.cursor.step_link(1),
    "cursor_top": Reader.go_to_start,
    "cursor_bottom": Reader.go_to_end,
    "activate": _activate,
    "copy_block": _copy_block,
    "copy_message": _copy_message,
}
_STEPS = _FOCUSED_STEPS | {
    "page_up": lambda reader: reader.page(-1),
    "page_down": lambda reader: reader.page(1),
    "scroll_top": Reader.go_to_start,
    "scroll_bottom": Reader.go_to_end,
    "unfold_all": lambda reader: reader.outline.toggle_all(),
    "copy_reply": _copy_reply,
    "clear_selection": _clear_selection,
}
_ASYNC_ACTIONS: dict[str, Callable[[Reader], Awaitable[Effect]]] = {
    "previous_prompt": lambda reader: reader.jump_to_prompt(-1),
    "next_prompt": lambda reader: reader.jump_to_prompt(1),
    "copy_code": _copy_code,
    **dict.fromkeys(["find_older", "match_older"], partial(_find, direction=-1)),
    **dict.fromkeys(["find_newer", "match_newer"], partial(_find, direction=1)),
}
FOCUSED_ACTIONS = (*_FOCUSED_STEPS, "match_older", "match_newer")
"""Those whose keys work only while the transcript has the focus."""
