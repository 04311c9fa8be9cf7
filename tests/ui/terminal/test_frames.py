"""The whole app, with its own driver on a pseudo-terminal, against Textual's full repaint."""

import asyncio
import codecs
import contextlib
import os
import pty
import random
import signal
import sys
import termios

import pytest

from peon_tui.domain.provider_events import TextDelta
from peon_tui.ui.app import PeonApp
from peon_tui.ui.launch import Launch
from peon_tui.ui.terminal import driver
from peon_tui.ui.widgets.bar import styled
from peon_tui.ui.widgets.status_badge import SPINNER
from tests.ui.terminal.emulator import Emulator
from tests.ui.user import PATIENCE_SECONDS

PIECES = ["word ", "**bold** ", "`code` ", "漢字 ", "cafe\u0301 ", "😀 ", "\n\n", "\n- an item "]
PAGE_UP, PAGE_DOWN, F1, ESCAPE = "\x1b[5~", "\x1b[6~", "\x1bOP", "\x1b[27u"
WHEEL_UP, WHEEL_DOWN, FOCUS_IN = "\x1b[<64;50;6M", "\x1b[<65;50;6M", "\x1b[I"


class Terminal:
    def __init__(self, app, master):
        self.app, self._master, self.output = app, master, ""
        self.screen = Emulator(104, 20)
        self._decode = codecs.getincrementaldecoder("utf-8")().decode
        termios.tcsetwinsize(master, (20, 104))

    def type(self, keys):
        os.write(self._master, keys.encode())

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        self.screen.scribble()
        termios.tcsetwinsize(self._master, (rows, columns))
        signal.raise_signal(signal.SIGWINCH)

    def read(self):
        with contextlib.suppress(BlockingIOError):
            while data := os.read(self._master, 1 << 16):
                self.output += (text := self._decode(data))
                self.screen.feed(text)

    async def until(self, condition, explain=lambda: ""):
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                while True:
                    await asyncio.sleep(0.02)
                    self.read()
                    if condition():
                        return
        except TimeoutError:
            raise AssertionError(f"{self.screen.text()}\n{explain()}") from None

    async def sees(self, text):
        await self.until(lambda: text in self.screen.text())

    def repainted(self):
        expected = Emulator(self.screen.columns, self.screen.lines)
        with self.app._context():
            for y, strip in enumerate(self.app.screen._compositor.render_strips(), 1):
                expected.feed(f"\x1b[{y}H{strip.render(self.app.console)}")
        return expected

    async def matches_a_repaint(self):
        await self.until(
            lambda: self.screen.picture() == self.repainted().picture(),
            lambda: f"A full repaint gives:\n{self.repainted().text()}",
        )


@pytest.fixture
async def streaming(core, config, project, adapter, threads, monkeypatch):
    """A terminal that shows a thread at work, and a function that adds to the reply."""
    master, slave = pty.openpty()
    os.set_blocking(master, False)
    handlers = {number: signal.getsignal(number) for number in (signal.SIGWINCH, signal.SIGTSTP)}
    monkeypatch.setenv("COLORTERM", "truecolor")
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.setattr(driver, "OUTPUT_FD", slave)
    monkeypatch.setattr(driver, "MAX_BACKLOG", 4)

    async def connect():
        return core

    with open(slave) as keys:
        monkeypatch.setattr(sys, "__stdin__", keys)
        thread_id = await threads.working("Tell a story")
        launch = Launch(folder=str(project), agent="scripted", thread_id=thread_id)
        terminal = Terminal(PeonApp(config, launch, connect, driver.TerminalDriver), master)
        running = asyncio.create_task(terminal.app.run_async())
        await terminal.until(terminal.app.ready.is_set)
        yield terminal, lambda text: adapter.feed(thread_id, TextDelta(text=text))
        terminal.app.exit()
        await terminal.until(running.done)
    os.close(master)
    for number, handler in handlers.items():
        signal.signal(number, handler)
    assert terminal.app._exception is None


@pytest.mark.parametrize("seed", range(2))
async def test_the_terminal_always_comes_to_show_what_a_full_repaint_would(streaming, seed):
    (terminal, say), rng = streaming, random.Random(seed)
    app = terminal.app

    async def stream():
        for _ in range(3):
            say("".join(rng.choices(PIECES, k=rng.randrange(1, 20))))
            await asyncio.sleep(0.035)

    async def scroll():
        terminal.type(rng.choice([PAGE_UP, WHEEL_UP]))
        await stream()
        await terminal.matches_a_repaint()
        terminal.type(WHEEL_DOWN + PAGE_DOWN * 9)

    async def dialog():
        terminal.type(F1)
        await terminal.until(lambda: app.screen is not app.window)
        await stream()
        await terminal.matches_a_repaint()
        terminal.type(ESCAPE)
        await terminal.until(lambda: app.screen is app.window)

    async def toast():
        app.notify("A toast\nof 漢字\nand more")
        await terminal.sees("A toast")
        await stream()
        await terminal.matches_a_repaint()
        app.clear_notifications()

    async def resize():
        terminal.resize(rng.randint(60, 110), rng.randint(18, 24))

    async def resize_and_back():
        columns, rows = terminal.screen.columns, terminal.screen.lines
        terminal.resize(50, 12)
        terminal.resize(columns, rows)

    async def stall():
        driver.write(app, "\x1b[?25l" * 20_000)  # more than a pseudo-terminal holds
        while not app._driver._fell_behind:
            await stream()
        await stream()

    async def suspend():
        async with driver.release_terminal(app):
            await terminal.until(lambda: terminal.output.endswith("\x1b[?1004l"))
            terminal.screen.scribble()
            before = terminal.output
            await stream()
            terminal.read()
            assert terminal.output == before

    async def stray_output():
        terminal.screen.scribble()
        terminal.type(FOCUS_IN)

    async def typing():
        terminal.type("some 漢字 e\u0301\n" * 2)

    steps = [scroll, dialog, toast, resize, resize_and_back, stall, suspend, stray_output, typing]
    say("A line.\n\n" * 20)
    for step in rng.sample(steps, len(steps)):
        with app._context():
            await step()
        await terminal.matches_a_repaint()
        await stream()
        await terminal.matches_a_repaint()


async def test_a_growing_reply_is_scrolled_without_the_compositor(streaming, monkeypatch):
    terminal, say = streaming
    say("".join(f"Paragraph{n} {f'{n} ' * 20}\n\n" for n in range(20)))
    await terminal.sees("Paragraph19")
    await terminal.matches_a_repaint()
    refreshes, terminal.output = [], ""
    monkeypatch.setattr(terminal.app.pane.transcript, "refresh", refreshes.append)

    say("This is new.")

    await terminal.sees("This is new.")
    assert "Paragraph" not in terminal.output
    assert not refreshes


async def test_spinners_turn_without_the_compositor(streaming, monkeypatch):
    terminal, _ = streaming
    await terminal.matches_a_repaint()
    compositor, composited = terminal.app.window._compositor, []
    update = compositor.update_widgets
    monkeypatch.setattr(compositor, "update_widgets", lambda w: (composited.extend(w), update(w)))

    async def turns():
        terminal.output = ""
        await terminal.until(lambda: sum(map(terminal.output.count, SPINNER)) >= 4)

    await turns()
    composited.clear()
    await turns()
    assert not composited
    await terminal.matches_a_repaint()


async def test_a_key_is_echoed_without_the_compositor(streaming, monkeypatch):
    terminal, _ = streaming
    terminal.type("first")
    await terminal.sees("first")
    await terminal.matches_a_repaint()
    monkeypatch.setattr(terminal.app.window._compositor, "update_widgets", lambda widgets: None)

    terminal.type(" second")

    await terminal.sees("first second")


@pytest.mark.parametrize("seed", range(2))
async def test_a_bar_shows_each_new_text_as_if_it_were_rendered_afresh(streaming, seed):
    (terminal, _), rng = streaming, random.Random(seed)
    bar = terminal.app.pane.query_one("#header")
    await terminal.matches_a_repaint()
    for _ in range(150):
        words = [rng.choice(["a", "b", "漢", "ab", "c" * 90, "d" * 90]) for _ in range(2)]
        left = styled(words[0], rng.choice(["bold", "bold", "red"])) + styled(words[1])
        with terminal.app._context():
            bar.show(left, [styled(rng.choice(["x"] * 5 + ["y"]))])
            [shown] = bar.render_lines(bar.outer_size.region)
            [fresh] = bar.refresh().render_lines(bar.outer_size.region)
        assert shown.simplify() == fresh.simplify()
        terminal.read()


async def test_a_bar_that_changed_while_hidden_comes_back_with_its_new_text(streaming):
    terminal, _ = streaming
    await terminal.sees("default model")
    with terminal.app._context():
        bar = terminal.app.pane.query_one("#status")
        bar.display = False
        await terminal.until(lambda: "default model" not in terminal.screen.text())
        bar.show(styled("Changed unseen"))
        bar.display = True
    await terminal.sees("Changed unseen")
