"""A base for the widgets that stand around a streaming transcript.

To repaint any one widget, Textual asks all of its siblings and ancestors for their lines, and
each works through its styles again although nothing in it has changed. At thirty frames a second
that costs more than the transcript does.
"""

from collections.abc import Callable
from typing import Self

from rich.segment import Segment
from textual.content import Content
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from peon_tui.ui.terminal.driver import frames_of


class CachedWidget(Widget):
    """A widget that reuses its lines until it is refreshed, restyled or resized."""

    _last_lines: tuple[Region, Size, list[Strip]] | None = None

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._last_lines is None or self._last_lines[:2] != (crop, self.outer_size):
            self._last_lines = crop, self.outer_size, super().render_lines(crop)
        return self._last_lines[2]

    def refresh(
        self, *regions: Region, repaint: bool = True, layout: bool = False, recompose: bool = False
    ) -> Self:
        self._last_lines = None
        return super().refresh(*regions, repaint=repaint, layout=layout, recompose=recompose)

    def refresh_lines(
        self, top: int, bottom: int, shortcut: Callable[[Strip], Strip | None] = lambda _: None
    ) -> None:
        """Refresh the lines of content from `top` to before `bottom`, cheaply enough for a key.

        They are rendered now, unless `shortcut` can make each from the old one, and pass the
        compositor only if something covers the widget.
        """
        last, size = self._last_lines, self.outer_size
        if not (last and last[:2] == (size.region, size) and (frames := frames_of(self))):
            self.refresh(Region(0, top, self.size.width, bottom - top))
            return
        lines = Region(0, top + self.gutter.top, size.width, bottom - top).intersection(size.region)

        def render() -> list[Strip]:
            strips = list(filter(None, map(shortcut, last[2][lines.y : lines.bottom])))
            if len(strips) < lines.height:
                strips = Widget.render_lines(self, lines)
            last[2][lines.y : lines.bottom], self._last_lines = strips, last
            return strips

        frames.refresh(self, lines, render)

    def refresh_text(self, y: int, old: Content, new: Content) -> None:
        """Refresh a line of which only the text at its start has changed, as by a spinner."""
        self.refresh_lines(y, y + 1, lambda strip: _reworded(strip, self.gutter.left, old, new))

    def notify_style_update(self) -> None:
        self._last_lines = None
        super().notify_style_update()


def _reworded(strip: Strip, start: int, old: Content, new: Content) -> Strip | None:
    """Put new characters into a line, if they take the same styles and room as the old ones."""
    if (len(old), old.cell_length, old.spans) != (len(new), new.cell_length, new.spans):
        return None
    if not strip.text.startswith(old.plain, start):
        return None
    text, segments = strip.text[:start] + new.plain + strip.text[start + len(new) :], []
    for piece, style, _ in strip:
        segments.append(Segment(text[: len(piece)], style))
        text = text[len(piece) :]
    return Strip(segments, strip.cell_length)
