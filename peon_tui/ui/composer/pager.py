"""Lines that wrap and scroll, so that all of them can be read in a small space."""

from collections.abc import Sequence

from textual import events
from textual.content import Content
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from peon_tui.ui.composer.wrapping import wrap_line

_BAR_WIDTH = 2
_WHEEL_ROWS = 2


class Pager(Widget):
    """It is as tall as its lines, up to a share of the pane. Only visible rows are drawn."""

    ALLOW_SELECT = False
    DEFAULT_CSS = """
    Pager { height: 1; }
    """

    class Scrolled(Message):
        pass

    def __init__(self, pane: Widget, share: float) -> None:
        super().__init__()
        self._pane, self._share = pane, share
        self._lines: Sequence[Content] = ()
        self._rows: list[tuple[int, range]] = []
        """The number of each row's line, and its offsets there."""
        self._top = self._height = 0
        self._place: int | None = 0
        """The line to keep in view until the user scrolls. None for the end."""

    @property
    def position(self) -> str:
        """Empty when all is in view."""
        below = len(self._rows) - self._top - self._height
        parts = [f"↑ {self._top:,} more"] * (self._top > 0) + [f"↓ {below:,} more"] * (below > 0)
        return " · ".join(parts)

    def show(self, lines: Sequence[Content], place: int | None = 0) -> None:
        self._lines, self._place = lines, place
        self._lay_out()

    def press(self, key: str) -> bool:
        """False for a key that does not scroll, and when there is nothing to scroll."""
        page, everything = max(self._height - 1, 1), len(self._rows)
        steps = {"down": 1, "pagedown": page, "end": everything}
        steps |= {"up": -1, "pageup": -page, "home": -everything}
        if scrolls := key in steps and bool(self.position):
            self._scroll_to(self._top + steps[key])
        return scrolls

    def render_line(self, y: int) -> Strip:
        content = Content()
        if self._top + y < len(self._rows):
            number, row = self._rows[self._top + y]
            content = self._lines[number][row.start : row.stop]
        content = content.truncate(self.size.width - 1, pad=True) + self._bar(y)
        return Strip(content.stylize_before(self.visual_style).render_segments())

    def on_mount(self) -> None:
        # The pane can change height without this widget being resized.
        self.screen.screen_layout_refresh_signal.subscribe(self, lambda _: self._fit())

    def on_resize(self) -> None:
        self._lay_out()

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self._scroll_to(self._top - _WHEEL_ROWS)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self._scroll_to(self._top + _WHEEL_ROWS)

    def _lay_out(self) -> None:
        width = max((self.size.width or self._pane.size.width) - _BAR_WIDTH, 2)
        self._rows = [
            (number, row)
            for number, line in enumerate(self._lines)
            for row in wrap_line(line.plain, width)
        ]
        self._fit()
        self._scroll_to(self._top_for(self._place))

    def _fit(self) -> None:
        height = min(len(self._rows), max(int(self._pane.size.height * self._share), 2))
        if height != self._height:
            self.styles.height = self._height = height
            self._scroll_to(self._top)

    def _top_for(self, place: int | None) -> int:
        if place is None:
            return len(self._rows)
        rows = [index for index, (number, _) in enumerate(self._rows) if number == place] or [0]
        return min(rows[0], rows[-1] - self._height + 1)

    def _scroll_to(self, top: int) -> None:
        self._top = max(min(top, len(self._rows) - self._height), 0)
        self.post_message(self.Scrolled())
        self.refresh()

    def _bar(self, y: int) -> Content:
        total = len(self._rows)
        if total <= self._height:
            return Content(" ")
        length = max(self._height**2 // total, 1)
        start = (self._height - length) * self._top // (total - self._height)
        return Content.styled("┃" if start <= y < start + length else " ", "$text-muted")
