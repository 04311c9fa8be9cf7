"""Seeing what a thread did to files, and going back on it."""

from functools import partial

from peon_tui.domain.basics import AlreadyFinished, PeonError
from peon_tui.domain.safe_text import one_line, pluralise
from peon_tui.domain.state import Thread
from peon_tui.git.undo import UndoPreview
from peon_tui.ui.app import PeonApp
from peon_tui.ui.dialogs.picker import Item, Picker
from peon_tui.ui.dialogs.preview import PreviewDialog, paragraph
from peon_tui.ui.dialogs.turn_items import PromptedTurn, prompted_turns, turn_item
from peon_tui.ui.handlers import background_commands
from peon_tui.ui.handlers.threads import visible_thread
from peon_tui.ui.review import comments
from peon_tui.ui.review.thread_screen import ThreadReview
from peon_tui.ui.review.undo_preview import (
    CANCEL,
    UndoAnswer,
    UndoDialog,
    confirm_items,
    redo_after_preview,
    turns_of,
)
from peon_tui.ui.text.parts import clipped
from peon_tui.ui.widgets.bar import MUTED, styled

_ARCHIVED = styled("the later turns stay in an archived thread", MUTED)
_CONVERSATION: Item[UndoAnswer] = Item("conversation", styled("The conversation only"), _ARCHIVED)
_REWINDS: list[Item[UndoAnswer]] = [
    CANCEL,
    Item("both", styled("The files and the conversation"), _ARCHIVED),
    _CONVERSATION,
    Item("files", styled("The files only"), styled("can be redone", MUTED)),
]
"""Redo does not bring a conversation back, so a second Enter must find Cancel."""


async def review(app: PeonApp, argument: str) -> None:
    """The turn named, or else the one under the transcript's cursor, or else the whole thread."""
    thread, entry = visible_thread(app), app.pane.transcript.cursor_entry
    await open_review(app, thread.id, turn_number(argument) or (entry and entry.turn) or None)


async def open_review(
    app: PeonApp, thread_id: str, turn: int | None = None, action: str = ""
) -> None:
    """`action` is one of the screen's own, to begin with."""
    thread = await app.core.folders.thread(thread_id)
    unsent = await comments.load(app.core.store, thread_id)
    screen = ThreadReview(app, thread, turn, await app.core.changes.diff(thread_id, turn), unsent)
    if action:
        screen.call_later(screen.perform, action)
    await app.ask(screen)


async def in_review(action: str, app: PeonApp, argument: str) -> None:
    """An action of the diff screen, asked for from the palette or the composer."""
    await open_review(app, visible_thread(app).id, action=action)


async def undo(app: PeonApp, argument: str) -> None:
    thread_id, changes = visible_thread(app).id, app.core.changes
    if argument == "all":
        preview = await changes.preview_undo(thread_id, chosen="all")
    else:
        preview = await changes.preview_undo(thread_id, turn_number(argument))
    way_past = ""
    if not any(preview.reverses.values()):
        if preview.earlier:
            way_past = f"To undo an earlier turn instead, use /undo {preview.earlier}."
        if not preview.others:
            refusal = f"Turn {preview.turns[0]} has no changes left to undo."
            raise PeonError(f"{refusal} {way_past}".strip())
    again = partial(changes.preview_undo, thread_id, preview.turns[0])
    title, opening = f"Undo {turns_of(preview)}?", [paragraph(way_past)] if way_past else []
    dialog = UndoDialog(title, thread_id, preview, confirm_items("Undo"), again, opening)
    if await app.ask(dialog) == "files":
        await _reverse(app, thread_id, dialog.preview)


async def redo(app: PeonApp, argument: str) -> None:
    await redo_after_preview(app, visible_thread(app).id)


async def rewind(app: PeonApp, argument: str) -> None:
    pane, thread = app.pane, visible_thread(app)
    if thread.busy:
        raise PeonError("A turn is running. Stop it or let it finish, then rewind.")
    finished = await prompted_turns(app.core.store, thread.id)
    turns = {turn.summary.number: turn for turn in finished if turn.prompt}
    items = [turn_item(turn) for turn in turns.values()]
    picker = Picker("Rewind to before which prompt?", items, empty="No prompt matches.")
    if (number := turn_number(argument) or await app.ask(picker)) is None:
        return
    if not (number in turns and (prompt := turns[number].prompt)):
        raise PeonError(f"This thread has no prompt {number}. /rewind lists them.")
    answer, preview = await _ask_how_far(app, thread, turns[number])
    if answer == "files" and preview:
        await _reverse(app, thread.id, preview)
    elif answer in ("conversation", "both"):
        await app.core.changes.rewind(thread.id, number, preview if answer == "both" else None)
    else:
        return
    pane.input.insert(prompt.text, prompt.images)
    pane.input.focus_composer()


async def _ask_how_far(
    app: PeonApp, thread: Thread, turn: PromptedTurn
) -> tuple[UndoAnswer | None, UndoPreview | None]:
    number, text = turn.summary.number, turn.prompt.text if turn.prompt else ""
    title = f"Rewind to before turn {number}?"
    prompt = paragraph(styled(f"❯ {clipped(text)}").truncate(72, ellipsis=True).plain, "accent")
    opening = [
        prompt,
        background_commands.warning_section(thread, when="with a rewound conversation"),
    ]
    look = partial(app.core.changes.preview_rewind, thread.id, number)
    try:
        preview, reason = await look(), "No file has been changed since."
    except AlreadyFinished:
        raise
    except PeonError as error:
        preview, reason = None, f"The files cannot go back. {one_line(str(error))}"
    if preview is None:
        sections = [*opening, paragraph(reason)]
        return await app.ask(PreviewDialog(title, sections, [CANCEL, _CONVERSATION])), None
    dialog = UndoDialog(title, thread.id, preview, _REWINDS, look, opening)
    return await app.ask(dialog), dialog.preview


async def _reverse(app: PeonApp, thread_id: str, preview: UndoPreview) -> None:
    await app.core.changes.apply(thread_id, preview)
    files = pluralise(len(preview.changes), "file")
    app.notify(f"Undid {turns_of(preview)} in {files}. {app.keymap.label('redo')} brings it back.")


def turn_number(argument: str) -> int | None:
    if argument and not (argument.isdecimal() and len(argument) < 10 and int(argument)):
        raise PeonError(f'"{argument}" is not the number of a turn. The first is 1.')
    return int(argument) if argument else None
