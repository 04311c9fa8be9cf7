"""Runs handlers in workers, opens their dialogs, and says when the next key may be read."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from textual.app import App
from textual.message_pump import MessagePump
from textual.screen import Screen
from textual.worker import Worker, get_current_worker

from peon_tui.ui.error_reporting import report_errors

T = TypeVar("T")

LONGEST_HOLD_SECONDS = 1.0


class ActionRunner:
    def __init__(
        self,
        app: App[Any],
        on_dialog_cancelled: Callable[[], None],
        before_dialog: Callable[[], None],
    ) -> None:
        self._app, self._on_dialog_cancelled = app, on_dialog_cancelled
        self._before_dialog = before_dialog
        self._holding: set[Worker[None]] = set()
        """The handlers that later keys wait for."""
        self._released = asyncio.Event()

    def start(self, work: Callable[[], Awaitable[object]], *, hold_keys: bool = True) -> None:
        """Run the work in a worker, and show the user any error."""

        async def run() -> None:
            try:
                # Textual starts tasks eagerly, so this could end before it is known to hold keys.
                await asyncio.sleep(0)
                with report_errors(self._app):
                    await work()
            finally:
                self.release_keys()

        worker: Worker[None] = self._app.run_worker(run)
        if hold_keys:
            self._holding.add(worker)

    async def ask(self, dialog: Screen[T | None]) -> T | None:
        """Open a dialog and wait for its answer. Only work that `start` began may call this."""
        self._before_dialog()
        answered = self._app.push_screen(dialog, wait_for_dismiss=True)
        self.release_keys()
        if (answer := await answered) is None:
            self._on_dialog_cancelled()
        self._holding.add(get_current_worker())
        return answer

    async def wait_for_handlers(self) -> None:
        """Wait until each handler that holds the keys has ended or has opened a dialog."""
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

    def release_keys(self) -> None:
        """Let keys through while the calling handler goes on."""
        self._holding.discard(get_current_worker())
        self._released.set()


async def drained(node: MessagePump) -> None:
    """Wait until the node has handled the messages that it has now, or has closed."""
    reached: asyncio.Future[None] = asyncio.get_running_loop().create_future()
    # Textual inspects a callback's signature, which is slow for a built-in method.
    if node.call_later(lambda: reached.set_result(None)):
        either = [reached, node.task]
        await asyncio.wait(either, timeout=LONGEST_HOLD_SECONDS, return_when="FIRST_COMPLETED")
