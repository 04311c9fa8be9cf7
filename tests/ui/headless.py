"""Runs an app without a terminal, by the same calls and the same input parser as with one."""

import asyncio
import contextlib

from textual.app import ScreenStackError
from textual.pilot import Pilot

from peon_tui.ui.terminal.parser import InputParser
from tests.keyboard import sequence_of


class _Pilot(Pilot):
    async def pause(self, delay=None):
        """A key or a click may have ended the app, which leaves nothing to wait for."""
        with contextlib.suppress(ScreenStackError):
            await super().pause(delay)


@contextlib.asynccontextmanager
async def run_app(app, size=(80, 24)):
    """Yield a pilot. Textual's `run_test` starts tasks, and ends the app, in ways of its own."""
    started = asyncio.get_running_loop().create_future()

    async def take_over(_):
        started.set_result(None)

    running = asyncio.Task(app.run_async(headless=True, size=size, auto_pilot=take_over))
    try:
        await asyncio.wait([started, running], return_when=asyncio.FIRST_COMPLETED)
        assert started.done(), "The app ended before it was ready."
        with app._context():
            await (pilot := _Pilot(app))._wait_for_screen()
            yield pilot
    finally:
        if not running.done():
            app.exit(app.return_value)
        await running
        if app._exception:
            raise app._exception


def press(app, *keys):
    """Send the keys in one burst, as over a slow link."""
    _receive(app, map(sequence_of, keys))


def paste(app, text):
    _receive(app, [f"\x1b[200~{text}\x1b[201~"])


def _receive(app, reads):
    parser = InputParser()
    for text in reads:
        for message in parser.feed(text):
            app.post_message(message)
    assert parser.timeout is None, "The parser is left waiting for the rest of a sequence."
