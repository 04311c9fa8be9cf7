"""A transcript alone in an app, on a real core whose agent the test plays."""

import asyncio
import contextlib

from textual.app import App

from peon_tui.domain import provider_events as pe
from peon_tui.domain.basics import new_id
from peon_tui.ui.actions.keymap import Keymap
from peon_tui.ui.themes import THEMES
from peon_tui.ui.transcript.view import TranscriptView
from tests.driving import at_rest, send, start_thread
from tests.ui.headless import press, run_app


def call(name, kind, text, output="", **fields):
    """A tool call and its result."""
    made = pe.ToolCall(call_id=new_id(), name=name, kind=kind, text=text, **fields)
    return made, pe.ToolResult(call_id=made.call_id, text=output)


def numbered(count, prefix=""):
    return "".join(f"{prefix}line {number}\n" for number in range(count))


class TranscriptApp(App):
    AUTO_FOCUS = None

    def __init__(self):
        super().__init__()
        self.view = TranscriptView(Keymap.default())
        self.opened, self.toasts = [], []
        for theme in THEMES:
            self.register_theme(theme)
        self.theme = THEMES[0].name

    def compose(self):
        yield self.view

    def notify(self, message, **options):
        self.toasts.append(message)

    def open_url(self, url):
        self.opened.append(url)

    def on_transcript_view_open_file(self, message):
        self.opened.append((message.path, message.line))


class Window:
    def __init__(self, pilot, core, adapter, thread_id):
        self.pilot, self.app, self.view = pilot, pilot.app, pilot.app.view
        self.core, self.adapter, self.thread_id = core, adapter, thread_id

    @property
    def strips(self):
        return self.view.render_lines(self.view.size.region)

    @property
    def lines(self):
        """Without the cursor's column and the scroll bar."""
        return [strip.text[1:-1].rstrip() for strip in self.strips]

    @property
    def text(self):
        return "\n".join(self.lines).rstrip()

    def where(self, text):
        y = next(y for y, line in enumerate(self.lines) if text in line)
        return self.lines[y].index(text) + 1, y

    def styled(self, test):
        """The text of each stretch on screen whose style passes the test."""
        return [s.text for strip in self.strips for s in strip if test(s.style)]

    async def settle(self):
        """Wait for the steps that are queued, and then for the frame that they ask for."""
        for _ in range(2):
            self.view.call_later((done := asyncio.Event()).set)
            await done.wait()

    async def until(self, predicate):
        try:
            async with asyncio.timeout(20):
                while not predicate():
                    await self.pilot.pause()
        except TimeoutError:
            raise AssertionError(f"It never happened. The screen:\n{self.text}") from None

    async def see(self, text):
        await self.until(lambda: text in self.text)

    async def do(self, *actions, argument=""):
        for action in actions:
            self.view.perform(action, argument)
        await self.settle()

    async def press(self, *keys):
        press(self.app, *keys)
        await self.pilot.pause()
        await self.settle()

    async def click(self, text, times=1):
        await self.pilot.click(offset=self.where(text), times=times)
        await self.settle()

    async def drag(self, start, end):
        await self.pilot.mouse_down(offset=start)
        await self.pilot.hover(offset=end)
        await self.pilot.mouse_up(offset=end)
        await self.settle()

    async def focus(self):
        self.view.focus()
        await self.until(lambda: self.view.has_focus)
        await self.settle()

    def feed(self, *events):
        """Text stands for a reply's delta."""
        events = [pe.TextDelta(text=each) if isinstance(each, str) else each for each in events]
        self.adapter.feed(self.thread_id, *events)

    async def finish(self, *events):
        self.feed(*events, self.adapter.END)
        await at_rest(self.core, self.thread_id)
        await self.settle()

    async def turn(self, prompt, *events):
        await send(self.core, self.thread_id, prompt)
        await self.finish(*events)

    async def reopen(self):
        """Read the thread from the store, as another window would."""
        self.view.show(self.core, self.thread_id)
        await self.settle()


@contextlib.asynccontextmanager
async def open_window(core, adapter, project, prompt="Fix it", size=(60, 20)):
    """On a thread whose first turn is running."""
    async with run_app(TranscriptApp(), size) as pilot:
        window = Window(pilot, core, adapter, await start_thread(core, project, prompt))
        await window.reopen()
        yield window
