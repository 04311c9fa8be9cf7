"""A panel of a few clickable lines, which takes no room while it has none."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from textual import events
from textual.content import Content

from peon_tui.domain.safe_text import one_line
from peon_tui.ui.widgets.cached_widget import CachedWidget

_WIDEST = 400


def first_line(text: str) -> str:
    """Make one clean line from the start of any text."""
    return one_line(text[:_WIDEST])


@dataclass(frozen=True)
class PanelLine:
    """A line of the panel, with what a click on it does."""

    content: Content
    on_click: Callable[[], object] | None = None


class LinePanel(CachedWidget):
    ALLOW_SELECT = False
    DEFAULT_CSS = """
    LinePanel { display: none; text-wrap: nowrap; text-overflow: ellipsis; }
    """

    def __init__(self) -> None:
        super().__init__()
        self._lines: Sequence[PanelLine] = ()

    def show(self, lines: Sequence[PanelLine]) -> None:
        if len(lines) != len(self._lines):
            self.display = bool(lines)
            self.styles.height = len(lines)
        if lines or self._lines:
            self._lines = lines
            self.refresh()

    def render(self) -> Content:
        return Content("\n").join(line.content for line in self._lines)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and offset.y < len(self._lines) and (act := self._lines[offset.y].on_click):
            act()
