"""Handlers that stop a turn, and continue one that failed."""

import time

from peon_tui.domain.basics import Untrusted
from peon_tui.domain.state import Error, Thread
from peon_tui.ui.desktop import clipboard
from peon_tui.ui.dialogs.picker import ChoiceDialog, Item
from peon_tui.ui.handlers.context import ActionContext
from peon_tui.ui.handlers.threads import relocate
from peon_tui.ui.text import formatting
from peon_tui.ui.widgets.bar import styled


async def interrupt(ctx: ActionContext, argument: str) -> None:
    ctx.pane.input.interrupt()


async def cancel(ctx: ActionContext, argument: str) -> None:
    pane, idle_cancel = ctx.pane, ctx.window.idle_cancel
    again = idle_cancel.active
    idle_cancel.end()
    if selected := pane.input.selected_text or pane.transcript.selected_text:
        pane.transcript.perform("clear_selection")
        await clipboard.copy(ctx.window.app, selected)
    elif pane.input.clear_draft():
        return
    elif pane.thread and pane.thread.stoppable:
        pane.input.interrupt()
    elif again:
        ctx.window.perform("quit")
    else:
        idle_cancel.begin()
        ctx.window.notify("Press it again to quit.", timeout=idle_cancel.seconds)


async def continue_turn(ctx: ActionContext, argument: str) -> None:
    pane, thread, turns = ctx.pane, ctx.visible_thread(), ctx.api.turns
    prompt = await turns.continuation(thread.id)
    if await ctx.api.relocation.is_lost(thread.id):
        await relocate(ctx, "")
        if await ctx.api.relocation.is_lost(thread.id):
            return
    reset = thread.status.retry_at if isinstance(thread.status, Error) else None
    if reset and reset > time.time():
        await _offer_to_wait(ctx, thread, reset)
        return
    try:
        await turns.continue_now(thread.id)
    except Untrusted:
        pane.input.send(prompt.text)  # the composer asks for trust


async def _offer_to_wait(ctx: ActionContext, thread: Thread, reset: float) -> None:
    when = formatting.future(reset, time.time())
    answers = [
        Item("then", styled(f"Continue at {when}")),
        Item("now", styled("Try now")),
        Item("never", styled("Leave it")),
    ]
    question = ChoiceDialog("Rate limit", f"{thread.agent}'s limit resets at {when}.", answers)
    if (answer := await ctx.ask(question)) == "now":
        await ctx.api.turns.continue_now(thread.id)
    elif answer:
        await ctx.api.turns.continue_at(thread.id, reset if answer == "then" else None)
