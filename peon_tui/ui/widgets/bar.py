"""One line of text with a left and a right end, and the pieces that such lines are made of.

Outside text gets onto such a line through `styled`, which cleans it and never reads markup.
"""

from collections.abc import Iterable, Sequence

from textual import events
from textual.content import Content
from textual.message import Message
from textual.strip import Strip
from textual.style import Style
from textual.visual import Visual
from textual.widget import Widget

from peon_tui.domain.safe_text import one_line
from peon_tui.ui.widgets.cached_widget import CachedWidget

MUTED = "$text-muted"
DOT = Content.styled(" · ", MUTED)
GAP = Content("  ")
NOTHING = Content("")


class ActionRequested(Message):
    """Asks the app to run an action, as its key would."""

    def __init__(self, action_id: str, argument: str = "") -> None:
        super().__init__()
        self.action_id, self.argument = action_id, argument


def styled(text: str, style: str = "", action: str = "") -> Content:
    """Make one clean line of any text. With an `action`, a click on it runs that."""
    content = Content.styled(one_line(text), style)
    return content.stylize(Style.from_meta({"action": action})) if action else content


def hint(key: str, words: str, action: str) -> Content:
    return Content(" ").join([styled(key, "$foreground", action), styled(words, MUTED, action)])


def joined(separator: Content, pieces: Iterable[Content | None]) -> Content:
    """Join the pieces that are not empty.

    The separator is copied: once Textual has measured one, its `join` counts an extra.
    """
    return Content(separator.plain, list(separator.spans)).join(filter(None, pieces))


def dotted(pieces: Iterable[Content | None]) -> Content:
    return joined(DOT, pieces)


def justify(left: Content, right: Content, width: int) -> Content:
    """Set two ends in exactly `width` cells. The left is cut first, down to half the width."""
    right = _cut(right, width - min(left.cell_length, width // 2) - GAP.cell_length)
    left = _cut(left, width - right.cell_length - (GAP.cell_length if right else 0))
    return left + " " * (width - left.cell_length - right.cell_length) + right


def strip_of(line: Content, widget: Widget, style: Style) -> Strip:
    """Turn a line into a strip for `render_line`, even in a widget that has no width."""
    width = widget.size.width
    return Strip.join(
        Visual.to_strips(widget, line, width, 1, style, apply_selection=False, pad=True)
    )


def _cut(content: Content, width: int) -> Content:
    return content.truncate(width, ellipsis=True) if width > 1 else NOTHING


class ClickableWidget(CachedWidget):
    """A widget whose pieces run their actions when clicked."""

    ALLOW_SELECT = False

    def on_click(self, event: events.Click) -> None:
        if action_id := event.style.meta.get("action"):
            self.post_message(ActionRequested(action_id))


class Bar(ClickableWidget):
    """A one-line widget. Its height is fixed, so changing its text never causes a layout pass."""

    DEFAULT_CSS = "Bar { height: 1; padding: 0 1; text-wrap: nowrap; }"

    def __init__(self, id: str, separator: Content = DOT) -> None:
        super().__init__(id=id)
        self._separator = separator
        self._ends: list[Content] = [NOTHING]

    def show(self, left: Content, right: Sequence[Content | None] = ()) -> None:
        """Set both ends. Where room is short, pieces on the right are dropped, the first first."""
        (old, *old_right), pieces = self._ends, list(filter(None, right))
        same_right = len(pieces) == len(old_right) and all(map(Content.is_same, pieces, old_right))
        self._ends = [left, *pieces]
        if not same_right:
            self.refresh_lines(0, 1)
        elif not left.is_same(old):
            self.refresh_text(0, old, left)

    def render(self) -> Content:
        width = self.size.width
        left, *right = self._ends
        room = width - min(left.cell_length, width * 3 // 4) - GAP.cell_length
        while right and joined(self._separator, right).cell_length > room:
            del right[0]
        return justify(left, joined(self._separator, right), width)
