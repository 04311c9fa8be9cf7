"""The frame that all dialogs share, and the two simplest: a line of text, and a page to read."""

from functools import lru_cache
from typing import ClassVar, TypeVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.selection import Selection
from textual.strip import Strip
from textual.style import Style
from textual.widget import Widget
from textual.widgets import Input

from peon_tui.domain.safe_text import one_line, printable
from peon_tui.ui.desktop import clipboard
from peon_tui.ui.editor.graphemes import backspace_start
from peon_tui.ui.widgets.bar import MUTED, strip_of, styled

T = TypeVar("T")

LONGEST_PASTE = 1000
"""In a one-line field. Searching and filtering for a megabyte would freeze the screen."""


class Dialog(ModalScreen[T | None], inherit_bindings=False):
    """A framed modal screen. Esc, Ctrl+C or a click outside closes it with None."""

    DEFAULT_CSS = """
    Dialog {
        align: center top;
        overflow: hidden;
        background: $background 55%;
        #frame {
            width: 84;
            max-width: 100%;
            height: auto;
            margin-top: 2;
            padding: 0 1;
            background: $background;
            border: round $primary;
            border-subtitle-align: right;
        }
        Input, Input:focus {
            height: 1;
            padding: 0 1;
            border: none;
            background: $surface;
            background-tint: transparent;
        }
        Input > .input--placeholder { color: $text-muted; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,ctrl+c", "cancel", priority=True)]

    def __init__(self, title: str, keys: str, *parts: Widget) -> None:
        """Frame the parts. The first that can take the focus gets it."""
        super().__init__()
        self.frame = Vertical(*parts, id="frame")
        self.set_title(title, keys)
        self._height: int | None = None
        self._first = next(part for part in parts if part.can_focus)

    def set_title(self, title: str, keys: str) -> None:
        self.frame.border_title = styled(title, "bold")
        self.frame.border_subtitle = styled(keys, MUTED)

    def compose(self) -> ComposeResult:
        yield self.frame

    def on_mount(self) -> None:
        self.set_focus(self._first)

    @on(events.Resize)
    def _lay_out_once(self, event: events.Resize) -> None:
        """Skip the second layout that Textual makes when a screen learns its own size."""
        if event.size == self.outer_size:
            event.prevent_default()

    @on(events.Resize)
    def _measure_again(self, event: events.Resize) -> None:
        """Refit the frame to a new height. Textual does so only when the width changes."""
        if self._height not in (None, event.size.height):
            for part in (self.frame, *self.frame.children):
                part.refresh(layout=True)
        self._height = event.size.height

    def answer(self, value: T | None) -> None:
        # A second Enter may already be on its way.
        if self.is_active:
            self.dismiss(value)

    def action_cancel(self) -> None:
        self.answer(None)

    def on_click(self, event: events.Click) -> None:
        if not self.frame.region.contains_point(event.screen_offset):
            self.answer(None)


_EDITS = {
    key: binding.action
    for binding in Binding.make_bindings(Input.BINDINGS)
    for key in binding.key.split(",")
    if binding.action.startswith(("delete", "cursor", "home", "end"))
} | dict.fromkeys(["alt+backspace", "ctrl+backspace"], "delete_left_word")


class _TextField(Input):
    async def on_key(self, event: events.Key) -> None:
        """Apply an editing key in order. As a binding, it would follow later text."""
        if action := _EDITS.get(event.key):
            event.stop()
            await self.run_action(action)

    def replace(self, text: str, start: int, end: int) -> None:
        """Clean and shorten every edit. Textual would draw a paste's escape sequences."""
        super().replace(printable(text)[:LONGEST_PASTE], start, end)

    def action_delete_left(self) -> None:
        """Delete as the composer does. Textual would leave half a flag."""
        end = self.cursor_position
        if self.selection.is_empty and end:
            self.delete(backspace_start(self.value[:end]), end)
        else:
            super().action_delete_left()


def text_field(value: str = "", placeholder: str = "") -> Input:
    field = _TextField(one_line(value), placeholder)
    field.cursor_blink = False
    return field


class InputDialog(Dialog[str]):
    def __init__(self, title: str, value: str = "") -> None:
        self.field = text_field(value)
        super().__init__(title, "enter accept · esc cancel", self.field)

    def on_key(self, event: events.Key) -> None:
        if event.key == "enter":
            event.stop()
            self.answer(self.field.value.strip() or None)


class PageDialog(Dialog[None]):
    """A dialog with a page to read. Subclasses give its lines for a width."""

    DEFAULT_CSS = """
    PageDialog {
        align: center middle;
        #frame { margin: 0; }
        VerticalScroll { height: auto; max-height: 85vh; scrollbar-size-vertical: 1; }
    }
    """

    def __init__(self, title: str) -> None:
        super().__init__(title, "↑↓ scroll · esc close", VerticalScroll(_PageLines(self)))

    def lines(self, width: int) -> list[Content]:
        raise NotImplementedError

    def refresh_lines(self) -> None:
        """Draw the page again, after its lines have changed."""
        for page in self.query(_PageLines):
            page.forget_lines()

    async def on_text_selected(self) -> None:
        if (selected := self.get_selected_text()) and selected.strip():
            await clipboard.copy(self.app, selected)


class _PageLines(Widget):
    """A page's text, of which only the lines in view are drawn."""

    DEFAULT_CSS = "_PageLines { height: auto; padding: 0 1; text-wrap: nowrap; }"

    def __init__(self, page: PageDialog) -> None:
        super().__init__()
        self._lines = lru_cache(maxsize=4)(page.lines)

    def forget_lines(self) -> None:
        self._lines.cache_clear()
        self.refresh(layout=True)

    def get_content_height(self, container: object, viewport: object, width: int) -> int:
        return len(self._lines(width))

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        """Return the selected text. `Selection.extract` raises on a blank last line."""
        lines = enumerate(self._lines(self.size.width))
        pieces = (line.plain[span] for y, line in lines if (span := _selected(selection, y)))
        return "\n".join(map(str.rstrip, pieces)), "\n"

    def on_click(self, event: events.Click) -> None:
        """Ignore clicks, as two would mark the whole page and copy none of it."""
        event.prevent_default()

    def render_line(self, y: int) -> Strip:
        line = self._lines(self.size.width)[y]
        if span := _selected(self.text_selection, y):
            selected = Style.from_styles(self.screen.get_component_styles("screen--selection"))
            line = line.stylize(selected, span.start, span.stop)
        return strip_of(line, self, self.visual_style).apply_offsets(0, y)


def _selected(selection: Selection | None, y: int) -> slice | None:
    span = selection.get_span(y) if selection else None
    return slice(span[0], None if span[1] < 0 else span[1]) if span else None
