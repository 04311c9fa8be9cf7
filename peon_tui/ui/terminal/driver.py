"""Drives the terminal, which may stall, vanish or be lent to another program while turns go on.

This is the one module that uses Textual's driver, which is not public. That driver blocks the loop
when the terminal stops reading, spins once it has closed, and stops every turn on Ctrl+Z.
"""

import asyncio
import codecs
import contextlib
import os
import re
import select
import signal
import threading
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from queue import SimpleQueue
from typing import Any

from textual import events
from textual.app import App
from textual.drivers.linux_driver import LinuxDriver
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from peon_tui.domain.basics import PeonError
from peon_tui.ui.launch import Exit
from peon_tui.ui.terminal.limits import in_gnu_screen, is_rxvt
from peon_tui.ui.terminal.output.encoder import RESET_PEN
from peon_tui.ui.terminal.output.frames import Frames
from peon_tui.ui.terminal.parser import InputParser
from peon_tui.ui.terminal.reports import ALT_SENDS_ESCAPE, AltTypesLetters
from peon_tui.ui.terminal.tty_watch import watch_tty

OUTPUT_FD = 2
MAX_BACKLOG = 200
DRAIN_SECONDS = 1.0
# Without this, tmux sends Shift+Enter as Enter.
MODIFIED_KEYS_ON, MODIFIED_KEYS_OFF = "\x1b[>4;1m", "\x1b[>4m"
# Of kitty's flags, 1 tells Esc, Alt and Shift+Enter apart, and 4 names a key whatever the layout.
# Textual would ask for 8 and 16, under which plain text too becomes sequences.
KITTY_KEYS_ON = "\x1b[>5u"
_TEXTUALS_KITTY_KEYS = re.compile(r"\x1b\[>\d+u")


class TerminalDriver(LinuxDriver):
    """Textual's driver, changed to read input on the loop and to write output from a thread."""

    def __init__(self, app: App[Any], **options: Any) -> None:
        super().__init__(app, **options)
        # GNU screen holds a bare Esc back for as long as the mouse is reported.
        self._mouse = self._mouse and not in_gnu_screen()
        self.on_screen = False
        self.lending = asyncio.Lock()
        """Held while another program has the terminal. A queued merge may want it meanwhile."""
        self.continued = asyncio.Event()
        self._unsent: list[str] = []
        self._output: SimpleQueue[str | threading.Event] = SimpleQueue()
        self._fell_behind = False
        self.frames = Frames(app, self._takes_frames, self._write_frame)
        self._parser = InputParser(rxvt=is_rxvt())
        self._stop_reading: Callable[[], object] | None = None
        self._changed_alt = False
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._pause_timer: asyncio.TimerHandle | None = None
        threading.Thread(target=self._send_forever, name="peon-output", daemon=True).start()

        # An editor's Ctrl+Z reaches the whole process group. Only the waiting parent stops.
        self._loop.add_signal_handler(signal.SIGTSTP, lambda: None)
        self._loop.add_signal_handler(signal.SIGCONT, self.continued.set)
        for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGINT, signal.SIGQUIT):
            self._loop.add_signal_handler(number, self._signalled, number)

    def start_application_mode(self) -> None:
        super().start_application_mode()  # type: ignore[no-untyped-call]
        self.write(MODIFIED_KEYS_ON)
        if os.environ.get("TERM_PROGRAM") != "Apple_Terminal":  # which would print the `p`
            self.write(f"\x1b[?{ALT_SENDS_ESCAPE}$p")
        self.flush()
        self._stop_reading = watch_tty(self.fileno, self._read)
        self.on_screen = True

    def disable_input(self) -> None:
        self._leave_input()
        if self.on_screen:
            super().disable_input()

    def stop_application_mode(self) -> None:
        if self.on_screen:
            signal.signal(signal.SIGTTOU, signal.SIG_IGN)
            self.disable_input()
            self.on_screen = False
            self.write(RESET_PEN + MODIFIED_KEYS_OFF)
            if self._changed_alt:
                self._changed_alt = False
                self.write(f"\x1b[?{ALT_SENDS_ESCAPE}l")
            super().stop_application_mode()
            signal.signal(signal.SIGTTOU, signal.SIG_DFL)

    def close(self) -> None:
        super().close()
        self.flush()
        self._output.put(drained := threading.Event())
        drained.wait(DRAIN_SECONDS)

    def write(self, data: str) -> None:
        if not self._unsent:
            self._loop.call_soon(self.flush)
        self._unsent.append(KITTY_KEYS_ON if _TEXTUALS_KITTY_KEYS.fullmatch(data) else data)

    def flush(self) -> None:
        text, self._unsent = "".join(self._unsent), []
        if text and not (self.on_screen and self._output.qsize() > MAX_BACKLOG):
            self._output.put(text)

    def _takes_frames(self) -> bool:
        if self._output.qsize() >= MAX_BACKLOG and not self._fell_behind:
            self._fell_behind = True
            self._output.put("")  # The writer may have just caught up, and must look again.
        return self.on_screen and not self._fell_behind

    def _write_frame(self, text: str) -> None:
        """Queue a frame. None may be dropped, since the next one builds on it."""
        self.flush()
        self._output.put(text)

    def run_input_thread(self) -> None:
        """Do nothing. Input is read on the loop, which spares each key a hop between threads."""

    def send_message(self, message: Message) -> None:
        self._app.post_message(message)

    def _get_terminal_size(self) -> tuple[int, int]:
        """Give the size for Textual, which asks at each resize and on taking the terminal back.

        Either spoils what the terminal shows, even if the size is the same in the end.
        """
        self._loop.call_soon_threadsafe(self._repaint)
        return self._measure()

    def _repaint(self) -> None:
        self.frames.repaint(self._measure())

    def _measure(self) -> Size:
        """Ask the terminal itself. Textual would believe an exported COLUMNS."""
        columns = rows = 0
        with contextlib.suppress(OSError):
            columns, rows = os.get_terminal_size(self.fileno)
        return Size(columns or 80, rows or 24)

    def _send_forever(self) -> None:
        while True:
            item = self._output.get()
            if isinstance(item, threading.Event):
                item.set()
                continue
            data = item.encode(errors="replace")
            with contextlib.suppress(OSError):
                while data:
                    data = data[os.write(OUTPUT_FD, data) :]
            if self._fell_behind and self._output.empty():
                self._fell_behind = False
                self._loop.call_soon_threadsafe(self.frames.send)

    def _read(self) -> None:
        try:
            data = os.read(self.fileno, 4096)
        except OSError:
            data = b""
        if not data:
            self._leave_input()
            self._signalled(signal.SIGHUP)
        elif text := self._decode(data):
            self._deliver(self._parser.feed(text))
            if self._pause_timer:
                self._pause_timer.cancel()
            if (seconds := self._parser.timeout) is not None:
                self._pause_timer = self._loop.call_later(seconds, self._paused)

    def _paused(self) -> None:
        # If it was the loop that stalled, the rest is waiting, and reading it sets a new timer.
        if not select.select([self.fileno], [], [], 0)[0]:
            self._deliver(self._parser.pause())

    def _leave_input(self) -> None:
        if self._stop_reading:
            self._stop_reading()
            self._stop_reading = None

    def _deliver(self, messages: Iterable[Message]) -> None:
        for message in messages:
            if isinstance(message, AltTypesLetters):
                self._changed_alt = True
                self.write(f"\x1b[?{ALT_SENDS_ESCAPE}h")
                continue
            if isinstance(message, events.Resize):
                self.frames.repaint(message.size)
            elif isinstance(message, events.AppFocus):
                # Another program may have written here, which no later frame would wipe.
                self._repaint()
            self.process_message(message)

    def _signalled(self, number: int) -> None:
        if self.on_screen:
            self._app.exit(Exit(background=number == signal.SIGHUP))
        elif number in (signal.SIGHUP, signal.SIGTERM):
            # A shell that exits sends its stopped jobs SIGTERM. The keys are the other program's.
            self._app.exit(Exit(background=True))


def write(app: App[Any], sequence: str) -> None:
    """Send a control sequence of peon's own making, such as the bell or the window's title."""
    if app._driver and getattr(app._driver, "on_screen", True):
        app._driver.write(sequence)


def frames_of(widget: Widget) -> Frames | None:
    """Give what draws the widget, unless the app runs without a terminal."""
    driver = widget.app._driver
    return driver.frames if isinstance(driver, TerminalDriver) else None


def draw_lines(widget: Widget, top: int, strips: Sequence[Strip]) -> None:
    """Show lines that the widget's `render_lines` now gives: at once, if nothing covers it."""
    if not ((frames := frames_of(widget)) and frames.draw(widget, top, strips)):
        widget.refresh(Region(0, top, widget.size.width, len(strips)))


@contextlib.asynccontextmanager
async def release_terminal(app: App[Any]) -> AsyncIterator[None]:
    """Lend the terminal to another program. The loop runs on, so await it rather than block."""
    if not isinstance(app._driver, TerminalDriver):
        yield
        return
    failure = None
    async with app._driver.lending:
        with app.batch_update(), app.suspend():
            # Textual does not take the terminal back after an exception.
            try:
                yield
            except Exception as error:
                failure = error
    if failure:
        raise failure


async def suspend(app: App[Any]) -> None:
    """Return to the shell, for Ctrl+Z.

    It sees the waiting parent stop, while this process works on.
    """
    driver = app._driver
    if not isinstance(driver, TerminalDriver) or os.getpgrp() == os.getsid(0):
        raise PeonError("There is no shell to return to: peon was not started as a job of one.")
    async with release_terminal(app):
        while True:
            driver.continued.clear()
            os.kill(os.getppid(), signal.SIGTSTP)
            await driver.continued.wait()
            with contextlib.suppress(OSError):
                # After `bg`, the terminal is still the shell's.
                if os.tcgetpgrp(driver.fileno) == os.getpgrp():
                    return
