"""Stopping a turn, and getting one going again."""

import asyncio
import time
from functools import partial

from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import StartTurn
from peon_tui.domain.messages import AssistantText, Prompt, ToolCall, UserText
from peon_tui.domain.state import Error, Thread
from peon_tui.services.core import Core
from peon_tui.ui.app import PeonApp
from peon_tui.ui.desktop import clipboard
from peon_tui.ui.dialogs.picker import ChoiceDialog, Item
from peon_tui.ui.handlers.threads import relocate, visible_thread
from peon_tui.ui.text import formatting
from peon_tui.ui.widgets.bar import styled

WALL_CLOCK_SECONDS = 30.0
"""How often a long wait looks at the time. Timers stand still while a laptop sleeps."""


async def interrupt(app: PeonApp, argument: str) -> None:
    app.pane.input.interrupt()


async def cancel(app: PeonApp, argument: str) -> None:
    pane, idle_cancel = app.pane, app.key_router.idle_cancel
    again = idle_cancel.active
    idle_cancel.end()
    if selected := pane.input.selected_text or pane.transcript.selected_text:
        pane.transcript.perform("clear_selection")
        await clipboard.copy(app, selected)
    elif pane.input.clear_draft():
        return
    elif pane.thread and pane.thread.stoppable:
        pane.input.interrupt()
    elif again:
        app.perform("quit")
    else:
        idle_cancel.begin()
        app.notify("Press it again to quit.", timeout=idle_cancel.seconds)


async def continue_turn(app: PeonApp, argument: str) -> None:
    pane, thread = app.pane, visible_thread(app)
    if thread.turn or thread.outcome in (None, "completed"):
        raise PeonError("Nothing to continue: no turn has failed or been cut short here.")
    if await app.core.folders.is_lost(thread):
        await relocate(app, "")
        thread = visible_thread(app)
        if await app.core.folders.is_lost(thread):
            return
    reset = thread.status.retry_at if isinstance(thread.status, Error) else None
    if reset and reset > time.time():
        await _offer_to_wait(app, thread, reset)
    elif await app.core.projects.is_trusted(thread.project):
        await _continue(app.core, thread)
    else:
        # The composer asks for trust.
        pane.input.send((await _continuation(app.core, thread)).text)


async def _offer_to_wait(app: PeonApp, thread: Thread, reset: float) -> None:
    when, planned = formatting.future(reset, time.time()), app.cache.continues_at
    answers = [
        Item("then", styled(f"Continue at {when}, if this window is still open")),
        Item("now", styled("Try now")),
        Item("never", styled("Leave it")),
    ]
    answer = await app.ask(
        ChoiceDialog("Rate limit", f"{thread.agent}'s limit resets at {when}.", answers)
    )
    if answer == "then":
        planned[thread.id] = reset
        app.key_router.attempt(partial(_continue_at, app, thread, reset), hold_keys=False)
    elif answer:
        planned.pop(thread.id, None)
    app.window.redraw()
    if answer == "now":
        await _continue(app.core, thread)


async def _continue_at(app: PeonApp, thread: Thread, reset: float) -> None:
    planned = app.cache.continues_at
    while planned.get(thread.id) == reset and (wait := reset - time.time()) > 0:
        await asyncio.sleep(min(wait, WALL_CLOCK_SECONDS))
    if planned.get(thread.id) == reset:
        del planned[thread.id]
        await _continue(app.core, thread)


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
