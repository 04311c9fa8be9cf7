"""Handlers that show what a thread did to files, and undo, redo or rewind it."""

from functools import partial

from peon_tui.api.transcripts import PromptedTurn
from peon_tui.domain.basics import AlreadyFinished, PeonError
from peon_tui.domain.previews import UndoPreview
from peon_tui.domain.review import ReviewScope
from peon_tui.domain.safe_text import one_line, pluralise
from peon_tui.domain.state import Thread
from peon_tui.ui.dialogs.confirmations import (
    background_section,
)
from peon_tui.ui.dialogs.picker import Item, Picker
from peon_tui.ui.dialogs.preview import PreviewDialog, paragraph
from peon_tui.ui.dialogs.turn_items import turn_item
from peon_tui.ui.handlers.context import ActionContext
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


async def review(ctx: ActionContext, argument: str) -> None:
    """Show the diff of the turn named, or the one under the cursor, or the whole thread."""
    thread, entry = ctx.visible_thread(), ctx.pane.transcript.cursor_entry
    await open_review(ctx, thread.id, turn_number(argument) or (entry and entry.turn) or None)


async def open_review(
    ctx: ActionContext, thread_id: str, scope: ReviewScope = None, action: str = ""
) -> bool:
    """Open the diff screen, and run `action` there. Returns whether comments were sent."""
    sent = False

    async def send(prompt: str) -> None:
        nonlocal sent
        sent = True
        # A prompt that cannot be delivered becomes the composer's draft.
        (await ctx.panes.open(thread_id)).input.send(prompt)

    await ctx.cache.fetch(ctx.api, thread_id)
    unsent = {each.anchor: each for each in await ctx.api.drafts.comments(thread_id)}
    shown = await ctx.api.changes.review(thread_id, scope)
    read = await ctx.api.changes.read_marks(thread_id)
    screen = ThreadReview(ctx, thread_id, scope, shown, read, unsent, send)
    if action:
        screen.call_later(screen.perform, action)
    await ctx.ask(screen)
    return sent


async def in_review(action: str, ctx: ActionContext, argument: str) -> None:
    """Run an action of the diff screen that was asked for in the palette or the composer."""
    await open_review(ctx, ctx.visible_thread().id, action=action)


async def undo(ctx: ActionContext, argument: str) -> None:
    thread_id, changes = ctx.visible_thread().id, ctx.api.changes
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
    dialog = UndoDialog(ctx, title, thread_id, preview, confirm_items("Undo"), again, opening)
    if await ctx.ask(dialog) == "files":
        await _reverse(ctx, thread_id, dialog.preview)


async def redo(ctx: ActionContext, argument: str) -> None:
    await redo_after_preview(ctx, ctx.visible_thread().id, ctx.window.notify)


async def rewind(ctx: ActionContext, argument: str) -> None:
    pane, thread = ctx.pane, ctx.visible_thread()
    if thread.busy:
        raise PeonError("A turn is running. Stop it or let it finish, then rewind.")
    finished = await ctx.api.transcripts.turns(thread.id)
    turns = {turn.summary.number: turn for turn in finished if turn.prompt}
    items = [turn_item(turn) for turn in turns.values()]
    picker = Picker("Rewind to before which prompt?", items, empty="No prompt matches.")
    if (number := turn_number(argument) or await ctx.ask(picker)) is None:
        return
    if not (number in turns and (prompt := turns[number].prompt)):
        raise PeonError(f"This thread has no prompt {number}. /rewind lists them.")
    answer, preview = await _ask_how_far(ctx, thread, turns[number])
    if answer == "files" and preview:
        await _reverse(ctx, thread.id, preview)
    elif answer in ("conversation", "both"):
        await ctx.api.changes.rewind(thread.id, number, preview if answer == "both" else None)
    else:
        return
    pane.input.insert(prompt.text, prompt.images)
    pane.input.focus_composer()


async def _ask_how_far(
    ctx: ActionContext, thread: Thread, turn: PromptedTurn
) -> tuple[UndoAnswer | None, UndoPreview | None]:
    number, text = turn.summary.number, turn.prompt.text if turn.prompt else ""
    title = f"Rewind to before turn {number}?"
    prompt = paragraph(styled(f"❯ {clipped(text)}").truncate(72, ellipsis=True).plain, "accent")
    opening = [
        prompt,
        background_section(thread, when="with a rewound conversation"),
    ]
    look = partial(ctx.api.changes.preview_rewind, thread.id, number)
    try:
        preview, reason = await look(), "No file has been changed since."
    except AlreadyFinished:
        raise
    except PeonError as error:
        preview, reason = None, f"The files cannot go back. {one_line(str(error))}"
    if preview is None:
        sections = [*opening, paragraph(reason)]
        return await ctx.ask(PreviewDialog(title, sections, [CANCEL, _CONVERSATION])), None
    dialog = UndoDialog(ctx, title, thread.id, preview, _REWINDS, look, opening)
    return await ctx.ask(dialog), dialog.preview


async def _reverse(ctx: ActionContext, thread_id: str, preview: UndoPreview) -> None:
    await ctx.api.changes.apply(thread_id, preview)
    files = pluralise(len(preview.changes), "file")
    ctx.window.notify(
        f"Undid {turns_of(preview)} in {files}. {ctx.keymap.label('redo')} brings it back."
    )


def turn_number(argument: str) -> int | None:
    if argument and not (argument.isdecimal() and len(argument) < 10 and int(argument)):
        raise PeonError(f'"{argument}" is not the number of a turn. The first is 1.')
    return int(argument) if argument else None
