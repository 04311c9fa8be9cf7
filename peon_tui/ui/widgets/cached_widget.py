"""A base for the widgets that stand around a streaming transcript.

To repaint any one widget, Textual asks all of its siblings and ancestors for their lines, and
each works through its styles again although nothing in it has changed. At thirty frames a second
that costs more than the transcript does.
"""

from typing import Self

from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget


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

    def notify_style_update(self) -> None:
        self._last_lines = None
        super().notify_style_update()
