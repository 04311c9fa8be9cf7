"""Uses the running app as a person does: by keys and clicks, and by reading the screen."""

import asyncio

from tests.ui import headless

PATIENCE_SECONDS = 20
POLL_SECONDS = 0.01


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    def lines(self):
        """The top screen only."""
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    def text(self):
        return "\n".join(self.lines())

    def text_under_toasts(self):
        """The screen as it will be once the toasts have gone. In a test they never time out."""
        compositor = self.app.screen._compositor
        shown = compositor.visible_widgets
        racks = self.app.screen.query("ToastRack")
        toasts = {part for rack in racks for part in rack.walk_children(with_self=True)}
        compositor._visible_widgets = {w: place for w, place in shown.items() if w not in toasts}
        try:
            return self.text()
        finally:
            compositor._visible_widgets = shown

    def sidebar(self):
        width = self.app.window.sidebar.size.width
        return [text for line in self.lines()[:-1] if (text := line[:width].strip(" ▌▏"))]

    def press(self, *keys):
        """All in one burst, as over a slow link."""
        headless.press(self.app, *keys)

    def enter(self, text):
        self.press(*text, "enter")

    def paste(self, text):
        headless.paste(self.app, text)

    async def click(self, text):
        await self.pilot.click(offset=await self.place_of(text))

    async def drag(self, start, end):
        await self.pilot.mouse_down(offset=start)
        await self.pilot.hover(offset=end)
        await self.pilot.mouse_up(offset=end)

    async def place_of(self, text):
        """Once it has stopped moving."""
        seen, place = None, await self._place_of(text)
        while place != seen:
            await self.catches_up()
            seen, place = place, await self._place_of(text)
        return place

    async def _place_of(self, text):
        await self.until(lambda: text in self.text())
        return next((line.index(text), y) for y, line in enumerate(self.lines()) if text in line)

    async def until(self, condition):
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                while not condition():
                    await asyncio.sleep(POLL_SECONDS)
        except TimeoutError:
            raise AssertionError(f"It never came about. The screen:\n{self.text()}") from None

    async def sees(self, *texts):
        """A text may be under a toast, since whether one is there often depends on timing."""

        def all_are_there():
            shown = self.text()
            hidden = [text for text in texts if text not in shown]
            return not hidden or all(text in self.text_under_toasts() for text in hidden)

        await self.until(all_are_there)

    async def no_longer_sees(self, text):
        await self.until(lambda: text not in self.text())

    async def is_shown(self, thread_id):
        await self.until(lambda: self.app.pane.thread_id == thread_id)

    async def catches_up(self):
        """Wait until the keys pressed so far have been dealt with."""
        await self.pilot.pause()
        await self.pilot.pause()
