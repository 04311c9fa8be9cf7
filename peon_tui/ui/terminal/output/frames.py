"""Takes each frame from Textual's compositor, or straight from a widget, and sends what changed.

This is the one module that uses the compositor, which is not public.
"""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any

from rich.console import COLOR_SYSTEMS
from textual._compositor import ChopsUpdate, LayoutUpdate
from textual.app import App
from textual.geometry import Region, Size
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget

from peon_tui.ui.terminal.limits import erases_in_colour
from peon_tui.ui.terminal.output.canvas import Canvas

_BEGIN_FRAME, _END_FRAME = "\x1b[?2026h", "\x1b[?2026l"


class Frames:
    """Draws an app in place of Textual, which would send every repainted line in full.

    While the terminal is not `ready`, frames only gather. The next `send` catches up in one step.
    """

    def __init__(
        self, app: App[Any], ready: Callable[[], bool], write: Callable[[str], None]
    ) -> None:
        self._app, self._ready, self._write = app, ready, write
        self._canvas: Canvas | None = None
        self._screen: Screen[Any] | None = None
        """The one that is on the canvas."""
        self._layout: object = None
        self._uncovered: dict[Widget, Region | None] = {}
        """What `_region_if_uncovered` has found in that layout."""
        self._send_due = False
        app._display = self._composited  # type: ignore[method-assign]

    def send(self) -> None:
        """Bring the terminal up to date."""
        app, self._send_due = self._app, False
        if not (self._canvas and app.is_running and self._ready()):
            return
        if app._batch_count:
            app.refresh()  # It brings a frame once the batch of changes is whole.
        elif text := self._canvas.update(app.cursor_position):
            self._write(f"{_BEGIN_FRAME}{text}{_END_FRAME}" if app._sync_available else text)

    def repaint(self, size: Size) -> None:
        """Draw everything again, as the terminal may have lost it. It is now of this size."""
        if self._canvas:
            self._canvas.forget()
            if size == self._canvas.size:  # Otherwise a new layout is on its way.
                self.send()

    def draw(self, widget: Widget, top: int, strips: Sequence[Strip]) -> bool:
        """Draw whole lines of a widget at once. False if it takes the compositor to do so."""
        if drawn := self._put(widget, top, strips):
            self.send()
        return drawn

    def refresh(self, widget: Widget, lines: Region, render: Callable[[], list[Strip]]) -> None:
        """Refresh whole lines of a widget, and draw them before the compositor is asked to."""
        was_required = widget._repaint_required
        widget.refresh(lines.translate(-widget.content_offset))
        if self._region_if_uncovered(widget) and self._put(widget, lines.y, render()):
            widget._repaint_required = was_required
            if not self._send_due:  # Other widgets change at the same tick of the clock.
                self._send_due = True
                asyncio.get_running_loop().call_soon(self.send)

    def _put(self, widget: Widget, top: int, strips: Sequence[Strip]) -> bool:
        canvas, region = self._canvas, self._region_if_uncovered(widget)
        if not (canvas and region and top + len(strips) <= region.height):
            return False
        if any(strip.cell_length != region.width for strip in strips):
            return False
        for y, strip in enumerate(strips, region.y + top):
            canvas.put(region.x, y, strip)
        return True

    def _region_if_uncovered(self, widget: Widget) -> Region | None:
        """Give a widget's place on the canvas, if all of it is in sight."""
        canvas, screen = self._canvas, self._screen
        if not (canvas and screen and screen.is_active and screen._compositor.size == canvas.size):
            return None
        layout = screen._compositor.visible_widgets
        if layout is not self._layout:
            self._layout, self._uncovered = layout, {}
        if widget not in self._uncovered:
            region, clip = layout.get(widget, (Region(), Region()))
            # The layout lists widgets from front to back.
            there = (w for w, (r, c) in layout.items() if r.intersection(c).intersection(region))
            seen = clip.intersection(canvas.size.region)
            whole = seen.contains_region(region) and next(there, None) is widget
            self._uncovered[widget] = region if whole else None
        return self._uncovered[widget]

    def _composited(self, screen: Screen[Any], renderable: object) -> None:
        if renderable is None:
            return
        size = screen._compositor.size
        if self._canvas is None or self._canvas.size != size:
            colours = COLOR_SYSTEMS[self._app.console.color_system or "truecolor"]
            self._canvas = Canvas(size, colours, erases_in_colour=erases_in_colour())
            self._screen = None
        if screen is not self._screen and not isinstance(renderable, LayoutUpdate):
            renderable = screen._compositor.render_full_update()
        self._screen = screen
        if isinstance(renderable, LayoutUpdate):
            _put_whole(self._canvas, renderable)
        elif isinstance(renderable, ChopsUpdate):
            _put_parts(self._canvas, renderable)
        self.send()


def _put_whole(canvas: Canvas, update: LayoutUpdate) -> None:
    for y, strips in enumerate(update.strips):
        x = 0
        for strip in strips:
            canvas.put(x, y, strip)
            x += strip.cell_length


def _put_parts(canvas: Canvas, update: ChopsUpdate) -> None:
    for y, start, stop in update.spans:
        for end, (x, strip) in zip(update.chop_ends[y], update.chops[y].items(), strict=True):
            if strip is not None and x < stop and start < end:
                canvas.put(x, y, strip)
