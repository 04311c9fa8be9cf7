"""Turns keys into actions, and runs their handlers.

Keys take effect in the order typed, however fast they come: an action waits for the text typed
before it, and the keys after it wait until it has ended or opened its dialog. Otherwise Ctrl+T,
a title and Enter, sent together over a slow link, would become a prompt.
"""

from __future__ import annotations

import asyncio
import contextlib
import importlib
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from textual import events
from textual.message_pump import MessagePump
from textual.screen import Screen
from textual.worker import Worker, get_current_worker

from peon_tui.ui.actions.cooldown import Cooldown
from peon_tui.ui.actions.table import ACTIONS, TOPIC_OF
from peon_tui.ui.error_reporting import report_errors

if TYPE_CHECKING:
    from peon_tui.ui.app import PeonApp

T = TypeVar("T")
Handler = Callable[["PeonApp", str], Awaitable[None]]

LONGEST_HOLD_SECONDS = 1.0
SECOND_CANCEL_SECONDS = 2.0


def handler_of(action_id: str) -> Handler:
    """Handlers are imported at first use, which keeps them out of the start-up."""
    module = TOPIC_OF[action_id].handlers

    async def delegate(app: PeonApp, argument: str) -> None:
        widget = app.pane.input if module == "composer" else app.pane.transcript
        widget.perform(action_id, argument)

    if module in ("composer", "transcript"):
        return delegate
    if module == "review":
        from peon_tui.ui.handlers.changes import in_review

        return partial(in_review, action_id)
    handler: Handler = getattr(importlib.import_module(f"peon_tui.ui.handlers.{module}"), action_id)
    return handler


class KeyRouter:
    def __init__(self, app: PeonApp) -> None:
        self._app = app
        self._holding: set[Worker[None]] = set()
        """The handlers that later keys wait for."""
        self._released = asyncio.Event()
        self.idle_cancel = Cooldown(SECOND_CANCEL_SECONDS)
        """Ctrl+C has just found nothing to do."""

    async def route(self, key: events.Key, to_widgets: Callable[[], Awaitable[None]]) -> None:
        """Deal with a key from the terminal. The next is not read until this returns."""
        if key.key != "escape":
            self._app.pane.input.just_escaped.end()
        app = self._app
        action = app.keymap.action_for(key.key)
        in_window = app.window.is_active
        if action and not (action.yields or key.is_printable) and (in_window or action.anywhere):
            await self._catch_up()
            self.perform(action.id)
        else:
            await to_widgets()
            if key.is_printable and not action and in_window and app.pane.input.has_focus_within:
                return
            await self._catch_up()
        await self._wait_for_handlers()

    def handle_unused_key(self, key: events.Key) -> None:
        """A key that no widget of the window wanted: an action, or text for the composer."""
        app = self._app
        if key.key == "escape" and self._spends_escape():
            key.stop()
        elif action := app.keymap.action_for(key.key):
            key.stop()
            self.perform(action.id)
        elif key.is_printable and not app.pane.input.has_focus_within:
            app.pane.input.focus_composer()
            app.pane.input.insert(key.character or "")

    def perform(self, action_id: str, argument: str = "") -> None:
        async def handle() -> None:
            if not ACTIONS[action_id].anywhere:
                await self._app.ready.wait()
            await handler_of(action_id)(self._app, argument)

        self.attempt(handle)

    def attempt(self, work: Callable[[], Awaitable[object]], *, hold_keys: bool = True) -> None:
        """Run it in a worker, and show the user what it refuses."""

        async def attempt() -> None:
            try:
                # Textual starts tasks eagerly, so this could end before it is known to hold keys.
                await asyncio.sleep(0)
                with report_errors(self._app):
                    await work()
            finally:
                self._release()

        worker: Worker[None] = self._app.run_worker(attempt)
        if hold_keys:
            self._holding.add(worker)

    async def ask(self, dialog: Screen[T | None]) -> T | None:
        answered = self._app.push_screen(dialog, wait_for_dismiss=True)
        self._release()
        if (answer := await answered) is None:
            self._app.pane.input.just_escaped.begin()
        self._holding.add(get_current_worker())
        return answer

    def _spends_escape(self) -> bool:
        """Esc clears the transcript's marks, or else returns to the composer and is an action."""
        pane = self._app.pane
        if self._app.ready.is_set() and pane.transcript.dismiss():
            pane.input.just_escaped.begin()
            return True
        pane.input.focus_composer()
        return pane.input.just_escaped.active

    def _release(self) -> None:
        self._holding.discard(get_current_worker())
        self._released.set()

    async def _wait_for_handlers(self) -> None:
        if not self._holding:
            return
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(LONGEST_HOLD_SECONDS):
                while self._holding:
                    self._released.clear()
                    await self._released.wait()
        self._holding.clear()
        for top in self._app.screen_stack[-1:]:
            await drained(top)

    async def _catch_up(self) -> None:
        """Follow the keys so far from the focused widget up to its screen."""
        for node in (self._app.focused or self._app.screen).ancestors_with_self[:-1]:
            await drained(node)


async def drained(node: MessagePump) -> None:
    """Wait until it has handled the messages that it has now, or has closed."""
    reached: asyncio.Future[None] = asyncio.get_running_loop().create_future()
    # Textual inspects a callback's signature, which is slow for a built-in method.
    if node.call_later(lambda: reached.set_result(None)):
        either = [reached, node.task]
        await asyncio.wait(either, timeout=LONGEST_HOLD_SECONDS, return_when="FIRST_COMPLETED")
