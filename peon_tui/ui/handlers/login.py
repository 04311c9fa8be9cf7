"""Logs in to an agent from the window: in a dialog, or by lending the agent the terminal."""

import asyncio
from contextlib import aclosing

from textual.content import Content

from peon_tui.config import suggestion
from peon_tui.domain.basics import PeonError
from peon_tui.domain.safe_text import printable
from peon_tui.ui.dialogs.dialog import PageDialog
from peon_tui.ui.dialogs.picker import Picker, described
from peon_tui.ui.handlers.context import ActionContext
from peon_tui.ui.terminal.driver import release_terminal

QUICK_SECONDS = 0.1
"""How long an answer may take and still come before the list opens."""
MOST_LINES, MOST_LINE_CHARACTERS = 200, 10_000


class LoginDialog(PageDialog):
    """Shows what an agent says while it logs in. Its text can be selected, to copy an address."""

    def __init__(self, agent: str) -> None:
        super().__init__(title := f"Logging in to {agent}")
        self.set_title(title, "esc cancel")
        self._said = [f"Waiting for {agent}. It may open your browser."]

    def add(self, line: str) -> None:
        self._said.append(printable(line[:MOST_LINE_CHARACTERS]))
        del self._said[:-MOST_LINES]
        self.refresh_lines()

    def lines(self, width: int) -> list[Content]:
        return [part for line in self._said for part in Content(line).wrap(max(width, 1))]


async def log_in(ctx: ActionContext, agent: str, method: str) -> None:
    """Offer the agent's ways to log in, unless `method` names one, and carry it out."""
    picker: Picker[str] = Picker(f"Log in to {agent}", [], empty=f"Asking {agent} how…")
    asking = asyncio.ensure_future(ctx.api.logins.choices(agent))

    def listed(_: object) -> None:
        if asking.cancelled() or asking.exception():
            picker.answer(None)
        else:
            picker.replace_items(
                described([(c.id, c.name, c.description) for c in asking.result()])
            )

    try:
        await asyncio.wait([asking], timeout=QUICK_SECONDS)
        if not (method or (asking.done() and asking.exception())):
            asking.add_done_callback(listed)
            if not ((method := await ctx.ask(picker) or "") or asking.done()):
                return
        choices = {choice.id: choice for choice in await asking}
    finally:
        asking.cancel()
    if not method:
        return
    if method not in choices:
        raise PeonError(f'{agent} has no login method "{method}". {suggestion(method, choices)}')
    if choices[method].needs_terminal:
        async with release_terminal(ctx.window.app):
            async for _ in ctx.api.logins.log_in(agent, method):
                pass
    elif not await _in_dialog(ctx, agent, method):
        return
    thread = ctx.pane.thread
    failed = thread and thread.agent == agent and thread.outcome == "failed"
    retry = f" {ctx.keymap.label('continue_turn')} continues the turn." if failed else ""
    ctx.window.notify(f"Logged in to {agent}.{retry}")


async def _in_dialog(ctx: ActionContext, agent: str, method: str) -> bool:
    """Log in, and say whether it was done before the user closed the dialog."""
    dialog, finished = LoginDialog(agent), asyncio.Event()

    async def follow() -> None:
        try:
            async with aclosing(ctx.api.logins.log_in(agent, method)) as lines:
                async for line in lines:
                    dialog.add(line)
        finally:
            finished.set()
            dialog.answer(None)

    following = asyncio.Task(follow())
    try:
        await ctx.ask(dialog)
        if done := finished.is_set():
            await following
        return done
    finally:
        following.cancel()
