"""Handlers that stop a turn, and continue one that failed."""

import asyncio
import time
from functools import partial

from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import StartTurn
from peon_tui.domain.messages import AssistantText, Prompt, ToolCall, UserText
from peon_tui.domain.state import Error, Thread
from peon_tui.services.core import Core
from peon_tui.ui.desktop import clipboard
from peon_tui.ui.dialogs.picker import ChoiceDialog, Item
from peon_tui.ui.handlers.context import ActionContext
from peon_tui.ui.handlers.threads import relocate
from peon_tui.ui.text import formatting
from peon_tui.ui.widgets.bar import styled

WALL_CLOCK_SECONDS = 30.0
"""How often a long wait looks at the time. Timers stand still while a laptop sleeps."""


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
    pane, thread = ctx.pane, ctx.visible_thread()
    if thread.turn or thread.outcome in (None, "completed"):
        raise PeonError("Nothing to continue: no turn has failed or been cut short here.")
    if await ctx.core.folders.is_lost(thread):
        await relocate(ctx, "")
        thread = ctx.visible_thread()
        if await ctx.core.folders.is_lost(thread):
            return
    reset = thread.status.retry_at if isinstance(thread.status, Error) else None
    if reset and reset > time.time():
        await _offer_to_wait(ctx, thread, reset)
    elif await ctx.core.projects.is_trusted(thread.project):
        await _continue(ctx.core, thread)
    else:
        # The composer asks for trust.
        pane.input.send((await _continuation(ctx.core, thread)).text)


async def _offer_to_wait(ctx: ActionContext, thread: Thread, reset: float) -> None:
    when, planned = formatting.future(reset, time.time()), ctx.cache.continues_at
    answers = [
        Item("then", styled(f"Continue at {when}, if this window is still open")),
        Item("now", styled("Try now")),
        Item("never", styled("Leave it")),
    ]
    answer = await ctx.ask(
        ChoiceDialog("Rate limit", f"{thread.agent}'s limit resets at {when}.", answers)
    )
    if answer == "then":
        planned[thread.id] = reset
        ctx.runner.start(partial(_continue_at, ctx, thread, reset), hold_keys=False)
    elif answer:
        planned.pop(thread.id, None)
    ctx.window.redraw()
    if answer == "now":
        await _continue(ctx.core, thread)


async def _continue_at(ctx: ActionContext, thread: Thread, reset: float) -> None:
    planned = ctx.cache.continues_at
    while planned.get(thread.id) == reset and (wait := reset - time.time()) > 0:
        await asyncio.sleep(min(wait, WALL_CLOCK_SECONDS))
    if planned.get(thread.id) == reset:
        del planned[thread.id]
        await _continue(ctx.core, thread)


async def _continue(core: Core, thread: Thread) -> None:
    await core.imports.refresh(thread.id)
    prompt = await _continuation(core, thread)
    await core.engine.dispatch(StartTurn(thread_id=thread.id, prompt=prompt))


async def _continuation(core: Core, thread: Thread) -> Prompt:
    """An agent that never got the prompt, or has dropped it, needs the prompt itself."""
    last = next(reversed(await core.store.turns(thread.id)), None)
    kept = last and last.session and last.session.seen > last.first_index
    if last is None or (kept and last.agent == thread.agent):
        return Prompt(text="Continue.")
    opening, *rest = (e.message for e in await core.store.entries(thread.id, last.first_index))
    begun = last.session and any(isinstance(m, AssistantText | ToolCall) for m in rest)
    if isinstance(opening, UserText) and not begun:
        return Prompt(text=opening.text, images=opening.images)
    return Prompt(text=f"Carry on with my last request, from where {last.agent} left off.")
