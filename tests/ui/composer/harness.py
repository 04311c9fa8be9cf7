"""The input area alone in an app, wired as the shell wires it, on a real core."""

import asyncio
from contextlib import asynccontextmanager

from textual.app import App
from textual.containers import Vertical
from textual.widgets import Static

from peon_tui.domain.basics import new_id
from peon_tui.domain.provider_events import AwaitingApproval
from peon_tui.domain.state import Setup
from peon_tui.ui.actions.keymap import Keymap
from peon_tui.ui.composer.slash_commands import PeonCommand
from peon_tui.ui.composer.view import Composer
from peon_tui.ui.input_area.view import InputArea
from peon_tui.ui.state.thread_cache import ThreadCache
from peon_tui.ui.themes import THEMES
from tests.ui.headless import paste, press, run_app

COMMANDS = [
    PeonCommand("new", "New thread", "Ctrl+N"),
    PeonCommand("rename", "Rename the thread"),
    PeonCommand("attach", "Attach an image file", needs_argument=True),
]


class Host(App):
    CSS = """
    #transcript { height: 1fr; }
    InputArea > Composer, InputArea > ComposerController { padding: 0; }
    """
    BINDINGS = (
        ("tab", "to_request"),
        ("escape", "interrupt"),
        ("ctrl+c", "clear"),
    )
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, keys, readline):
        super().__init__()
        self.area = InputArea(Keymap.default().keys | keys, COMMANDS, readline)
        self.commands, self.toasts = [], []
        for theme in THEMES:
            self.register_theme(theme)
        self.theme = THEMES[0].name

    def compose(self):
        yield Vertical(Static(id="transcript"), self.area)

    def on_mount(self):
        self.area.focus_composer()

    def on_input_area_command_entered(self, command):
        self.commands.append((command.name, command.argument))

    def notify(self, message, *, markup=True, **_):
        assert not markup
        self.toasts.append(message)

    def action_to_request(self):
        self.area.focus_request()

    action_focus_next = action_to_request

    def action_interrupt(self):
        self.area.interrupt()

    def action_clear(self):
        self.area.clear_draft()


class User:
    def __init__(self, pilot, core, adapter, project, clock):
        self.pilot, self.app, self.area = pilot, pilot.app, pilot.app.area
        self.core, self.project, self.clock = core, str(project), clock
        self.adapter, self.thread_id, self.cache = adapter, None, ThreadCache()
        core.engine.subscribe(self.cache.hear)

    async def open(self, thread_id=None):
        """Show a stored thread, or a new one."""
        self.thread_id = thread_id or new_id()
        if thread := await self.thread():
            self.cache.add([thread])
        else:
            new = Setup(project=self.project, cwd=self.project, agent="scripted")
            self.cache.set_unsent(self.thread_id, new)
        self.area.show(self.core, self.cache, self.thread_id)
        await self.settle()
        return self.thread_id

    def show(self, thread):
        """Switch to a stored thread, without waiting for its draft."""
        self.cache.add([thread])
        self.area.show(self.core, self.cache, thread.id)

    async def thread(self):
        return await self.core.engine.thread(self.thread_id)

    def post(self, *keys):
        """Keys in one burst, as from a fast typist or a slow link."""
        press(self.app, *keys)

    async def press(self, *keys):
        self.post(*keys)
        await self.settle()

    async def type(self, text, *keys):
        await self.press(*text, *keys)

    async def paste(self, text):
        paste(self.app, text)
        await self.settle()

    async def click(self, text):
        y, row = next((y, row) for y, row in enumerate(self.rows()) if text in row)
        await self.pilot.click(offset=(row.index(text), y))
        await self.settle()

    async def answer(self, *keys):
        """Move to the card, wait, and press keys there."""
        await self.press("tab")
        self.pause()
        await self.press(*keys)

    async def is_asked(self, *requests):
        self.adapter.feed(self.thread_id, *(AwaitingApproval(request=each) for each in requests))
        await self.core.engine.wait_until(
            self.thread_id, lambda thread: thread.requests == requests
        )
        await self.sees("tab to answer")
        await self.pilot.pause()

    async def answers(self, count=1):
        """Those that reached the agent."""
        await self.adapter.called("answer", count)
        return [answer for _, _, answer in self.adapter.made("answer")]

    def pause(self):
        self.clock.now += 1

    async def settle(self):
        await self.pilot.pause(0)
        await self.area.save()
        await self.pilot.pause(0)

    async def until(self, condition):
        async with asyncio.timeout(20):
            while not condition():
                await self.pilot.pause(0.01)

    async def sees(self, text):
        try:
            await self.until(lambda: text in self.screen)
        except TimeoutError:
            raise AssertionError(f"{text!r} is not in:\n{self.screen}") from None

    def rows(self):
        return [strip.text.rstrip() for strip in self.app.screen._compositor.render_strips()]

    @property
    def screen(self):
        return "\n".join(self.rows())

    @property
    def composer(self):
        return self.app.query_one(Composer)

    @property
    def draft(self):
        return self.composer.buffer.draft.shown()


@asynccontextmanager
async def running(core, adapter, project, clock, *, size=(80, 24), keys=None, readline=False):
    async with run_app(Host(keys or {}, readline), size) as pilot:
        yield User(pilot, core, adapter, project, clock)
