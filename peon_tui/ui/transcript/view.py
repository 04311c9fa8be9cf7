"""The transcript's widget: it turns commits, keys and the mouse into steps of a `Reader`.

Steps wait in the widget's own message queue, so they stay in order even when one has to read the
store. A frame repaints only the lines that changed, and never asks Textual for a layout. One that
a commit causes passes neither that queue nor, unless something covers the widget, the compositor.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest

from textual import events
from textual.cache import LRUCache
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from peon_tui.api import Api
from peon_tui.domain.basics import PeonError
from peon_tui.domain.events import Commit
from peon_tui.domain.frame_clock import FRAME_SECONDS
from peon_tui.domain.messages import Entry
from peon_tui.domain.safe_text import one_line
from peon_tui.ui.actions.keymap import Keymap
from peon_tui.ui.desktop import clipboard
from peon_tui.ui.error_reporting import report_errors
from peon_tui.ui.terminal.driver import draw_lines
from peon_tui.ui.text import links
from peon_tui.ui.text.frame_budget import COLOURING_SECONDS, FrameBudget, NotReady, when_ready
from peon_tui.ui.text.painter import GUTTER, RIGHT_EDGE, Painter, StyledRow
from peon_tui.ui.text.parts import clipped
from peon_tui.ui.text.rows import Row, Span, width_of
from peon_tui.ui.text.scrolling import WHEEL_ROWS
from peon_tui.ui.transcript.actions import FOCUSED_ACTIONS, Copy, Effect, FollowLink, perform
from peon_tui.ui.transcript.mouse import Mouse
from peon_tui.ui.transcript.reader import Bookmark, Reader
from peon_tui.ui.widgets.bar import ActionRequested

DRAG_SCROLL_SECONDS = 0.05
BOOKMARKS = 100
STREAMED_COLOURING_SECONDS = 0.002
"""Enough for the lines that a model writes in a frame. A flood is coloured once it lets up."""


class TranscriptView(Widget, can_focus=True):
    """Shows one thread at a time, and remembers the user's place in the others."""

    DEFAULT_CSS = "TranscriptView { height: 1fr; }"
    # Textual's own selection counts rows from the top, which nothing here knows.
    ALLOW_SELECT = False
    # Reading or selecting leaves the keyboard with the composer.
    FOCUS_ON_CLICK = False

    @dataclass
    class OpenFile(Message):
        path: str
        line: int | None

    def __init__(self, keymap: Keymap) -> None:
        """Take the keys of each action, by the action's id."""
        super().__init__()
        self._keymap = keymap
        self._reader: Reader | None = None
        self._unsubscribe: Callable[[], None] = lambda: None
        self._bookmarks: LRUCache[str, Bookmark] = LRUCache(BOOKMARKS)
        self._mouse = Mouse()
        self._painter: Painter | None = None
        self._strips: list[Strip] = []
        self._painted_size = Size()
        """Nothing while hidden. Asking the widget for its size is slow."""
        self._frame_due = False
        self._commits_undrawn = False
        self._recolouring: asyncio.TimerHandle | None = None

    def show(self, api: Api, thread_id: str | None) -> None:
        """Show a thread, which need not be stored yet."""
        self._unsubscribe()
        if self._reader:
            self._bookmarks[self._reader.pages.thread_id] = self._reader.bookmark()
        self._reader, self._unsubscribe = None, lambda: None
        if thread_id is not None:
            self._reader = Reader(api, thread_id, self._bookmarks.get(thread_id) or Bookmark())
            self._unsubscribe = api.events.subscribe(self._committed)
        self._redraw()

    def read_again(self) -> None:
        """Read what could not be read before, as from a host that was unreachable."""
        self._redraw()

    def reveal(self, index: int, query: str = "") -> None:
        """Scroll to an entry, and to the query within it."""
        self._run(lambda reader: reader.reveal(index, query))

    def perform(self, action: str, argument: str = "") -> None:
        self._run(lambda reader: perform(reader, action, argument))

    def dismiss(self) -> bool:
        """Clear the selection, or else the search. False if there was neither."""
        self._redraw()
        return bool(self._reader and self._reader.dismiss())

    @property
    def selected_text(self) -> str:
        try:
            return self._reader.selected_text() if self._reader else ""
        except NotReady:
            return ""

    @property
    def cursor_entry(self) -> Entry | None:
        """The entry under the keyboard's cursor, while that is shown."""
        reader = self._reader
        # Not `has_focus`, which is false while the palette is open above it.
        if not (reader and self.screen.focused is self and (place := reader.cursor.place)):
            return None
        return next((line.part.entry for line in reader.lines if place < line.end), None)

    def render_lines(self, crop: Region) -> list[Strip]:
        """Return the painter's strips, which need none of Textual's borders and tints."""
        if (size := self.size) != self._painted_size or self._painter is None:
            self._painted_size, self._painter = size, None
            try:
                self._paint()
            except NotReady:
                self._redraw()
                self._set_frame([])
        strips = self._strips[crop.y : crop.bottom]
        return [strip.crop(crop.x, crop.right) for strip in strips]

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.notify_style_update())
        self._drag_timer = self.set_interval(DRAG_SCROLL_SECONDS, self._auto_scroll, pause=True)

    def on_unmount(self) -> None:
        self._unsubscribe()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._painter = None
        self.refresh()

    def on_show(self) -> None:
        self.refresh()

    def on_hide(self) -> None:
        self._painted_size = Size()

    def watch_has_focus(self, _has_focus: bool) -> None:
        self._redraw()

    def on_key(self, event: events.Key) -> None:
        for action in FOCUSED_ACTIONS:
            if event.key in self._keymap.keys[action]:
                event.stop().prevent_default()
                self.perform(action)
                return

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self._step(lambda reader: reader.viewport.scroll(-WHEEL_ROWS))

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self._step(lambda reader: reader.viewport.scroll(WHEEL_ROWS))

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.button == 1:
            self.capture_mouse()
            self._drag_timer.resume()
            self._step(partial(self._mouse.press, point=event.offset))

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:
            self._step(partial(self._mouse.drag, point=event.offset))

    def on_mouse_up(self, event: events.MouseUp) -> None:
        if self.app.mouse_captured is self:
            self.release_mouse()
            self._drag_timer.pause()
            self._step(partial(self._mouse.release, point=event.offset))

    def on_click(self, event: events.Click) -> None:
        if event.chain > 1:
            self._step(partial(self._mouse.click_again, point=event.offset, times=event.chain))

    def _auto_scroll(self) -> None:
        self._step(self._mouse.scroll_if_outside)

    def _committed(self, commit: Commit) -> None:
        if self._reader and commit.thread_id == self._reader.pages.thread_id:
            self._reader.apply(commit)
            if self._reader.is_full:
                self.show(self._reader.pages.api, commit.thread_id)
            if not self._commits_undrawn:
                self._commits_undrawn = True
                asyncio.get_running_loop().call_soon(self._draw_commits)

    def _draw_commits(self) -> None:
        self._commits_undrawn = False
        if self._frame_due or not (self._painted_size.area and self.is_running):
            return
        with report_errors(self):
            try:
                self._paint_changes(streamed=True)
            except NotReady:
                self._redraw()

    def _step(self, step: Callable[[Reader], Effect]) -> None:
        self._run(lambda reader: when_ready(partial(step, reader)))

    def _run(self, work: Callable[[Reader], Awaitable[Effect]]) -> None:
        async def run(reader: Reader) -> None:
            self._fit(reader)
            with report_errors(self, "warning"):
                await self._apply_effect(await work(reader), reader)
            self._redraw()

        if self._reader:
            self.call_later(run, self._reader)

    async def _apply_effect(self, effect: Effect, reader: Reader) -> None:
        match effect:
            case Copy(text):
                await clipboard.copy(self.app, text)
            case FollowLink(link) if link.startswith(links.REVIEW):
                self.post_message(ActionRequested("review", link.removeprefix(links.REVIEW)))
            case FollowLink(link) if not links.is_web(link):
                path, line = links.locate(link, reader.outline.folder)
                if not await reader.pages.api.files.existing("/", [path]):
                    raise PeonError(f"There is no file at {path}.")
                self.post_message(self.OpenFile(path, line))
            case FollowLink(link) if clipboard.has_desktop():
                self.run_worker(partial(self.app.open_url, link), thread=True)
            case FollowLink(link):
                await clipboard.copy(self.app, link)

    def _redraw(self) -> None:
        if not self._frame_due:
            self._frame_due = self.call_later(self._draw)

    async def _draw(self) -> None:
        self._frame_due = False
        if not self._painted_size.area:
            return
        with report_errors(self):
            await when_ready(self._paint_changes)

    def _paint_changes(self, *, streamed: bool = False) -> None:
        before = self._strips
        self._paint(streamed=streamed)
        pairs = enumerate(zip_longest(self._strips, before))
        if changed := [y for y, (new, old) in pairs if new is not old]:
            draw_lines(self, changed[0], self._strips[changed[0] : changed[-1] + 1])

    def _fit(self, reader: Reader) -> None:
        """Size the viewport, keeping the widget's last line for `_hint_row`."""
        width, height = self._painted_size or self.size or self.app.size
        reader.viewport.width = max(1, width - GUTTER - RIGHT_EDGE)
        reader.viewport.height = max(1, height - 1)

    def _paint(self, *, streamed: bool = False) -> None:
        if self._reader is None:
            self._set_frame([])
            return
        self._fit(self._reader)
        budget = FrameBudget(STREAMED_COLOURING_SECONDS if streamed else COLOURING_SECONDS)
        self._set_frame(self._reader.frame(budget, focused=self.has_focus))
        if self._recolouring:
            self._recolouring.cancel()
        if budget.fell_short:
            pause = FRAME_SECONDS if streamed else COLOURING_SECONDS
            self._recolouring = asyncio.get_running_loop().call_later(pause, self._redraw)

    def _set_frame(self, lines: list[StyledRow]) -> None:
        size = self._painted_size
        self._painter = self._painter or Painter(self, size.width)
        blanks = [StyledRow(Row())] * (size.height - 1 - len(lines))
        self._strips = self._painter.paint([*lines, *blanks, StyledRow(self._hint_row())])

    def _hint_row(self) -> Row:
        if (reader := self._reader) is None:
            return Row()
        notes = []
        if reader.finder:
            notes.append(f'finding "{one_line(clipped(reader.finder.query))[:30]}"')
            notes += self._hint("find_older", "older") + self._hint("find_newer", "newer")
        elif self.has_focus:
            notes += self._hint("activate", "open or fold") + self._hint("copy_block", "copy")
        if reader.viewport.top:
            notes.append(f"↓ more below {self._keymap.label('scroll_bottom')}")
        spans = (Span(" · ".join(notes), "muted"),) if notes else ()
        return Row(spans, (Span(" " * (reader.viewport.width - width_of(spans))),))

    def _hint(self, action: str, meaning: str) -> list[str]:
        return [f"{self._keymap.label(action)} {meaning}"] if self._keymap.keys[action] else []
