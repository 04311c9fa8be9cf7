"""A text field with a shell's editing keys, which grows with its text.

A key repaints the field alone: the screen is laid out again only when the number of rows changes.
Its owner hands it keys with `press`, so they keep their order however fast they come.
"""

from bisect import bisect_right
from collections.abc import Callable
from itertools import pairwise
from typing import ClassVar

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Offset
from textual.notifications import SeverityLevel
from textual.strip import Strip

from peon_tui.domain.draft import CHIP, Draft
from peon_tui.domain.safe_text import printable
from peon_tui.ui.editor.buffer import Buffer
from peon_tui.ui.editor.wrapping import drawn, offset_at, wrap
from peon_tui.ui.widgets.cached_widget import CachedWidget

_MARK = "❯ "
_MAX_ROWS = 12
_CURSOR = Style(reverse=True)

_Motion = Callable[[Buffer], int]
_MOVES: dict[str, _Motion] = {
    "left": Buffer.left,
    "right": Buffer.right,
    "home": Buffer.line_start,
    "ctrl+a": Buffer.line_start,
    "end": Buffer.line_end,
    "ctrl+e": Buffer.line_end,
    "ctrl+left": Buffer.word_left,
    "alt+left": Buffer.word_left,
    "alt+b": Buffer.word_left,
    "ctrl+right": Buffer.word_right,
    "alt+right": Buffer.word_right,
    "alt+f": Buffer.word_right,
}
_DELETES: dict[str, _Motion] = {
    "backspace": Buffer.backspace,
    "ctrl+h": Buffer.backspace,
    "delete": Buffer.right,
    "ctrl+d": Buffer.right,
}
_KILLS: dict[str, _Motion] = {
    "ctrl+w": Buffer.spaced_word_left,
    "alt+backspace": Buffer.word_left,
    "ctrl+backspace": Buffer.word_left,
    "alt+d": Buffer.word_right,
    "ctrl+delete": Buffer.word_right,
    "ctrl+u": Buffer.line_start,
    "ctrl+k": Buffer.rest_of_line,
}
_CHANGES: dict[str, Callable[[Buffer], None]] = {
    "ctrl+y": Buffer.yank,
    "transpose": Buffer.transpose,
    # One byte in most terminals, but those with the kitty protocol name the key that was pressed.
    "ctrl+underscore": Buffer.undo,
    "ctrl+shift+underscore": Buffer.undo,
    "ctrl+minus": Buffer.undo,
    "ctrl+shift+minus": Buffer.undo,
    "ctrl+slash": Buffer.undo,
}


def typed_character(event: events.Key) -> str:
    """Return the text that a key types, which is empty for a key that is not text.

    Unlike Textual's `is_printable`, it counts joiners and wide spaces, and not Alt with a letter.
    """
    character = event.character or ""
    is_text = len(character) == 1 and character not in "\t\n" and "alt+" not in event.key
    return printable(character) if is_text else ""


class Editor(CachedWidget):
    ALLOW_SELECT = False
    COMPONENT_CLASSES: ClassVar[set[str]] = {
        "editor--mark",
        "editor--chip",
        "editor--selection",
        "editor--placeholder",
    }
    DEFAULT_CSS = """
    Editor {
        height: 1;
        & > .editor--mark { color: $primary; text-style: bold; }
        & > .editor--chip { color: $text-primary; text-style: bold; }
        & > .editor--selection { background: $primary 35%; text-style: underline; }
        & > .editor--placeholder { color: $text-muted; }
    }
    """

    def __init__(self, placeholder: str = "") -> None:
        super().__init__()
        self.buffer = Buffer()
        self.placeholder = placeholder
        self.shows_cursor = False
        self.masked = False
        """Whether it draws a dot for each cell of its text."""
        self._rows = [range(0)]
        self._height = 1
        self._top = 0
        self._styles_by_part: dict[str, Style] = {}

    def press(self, key: str, character: str = "") -> bool:
        """Apply an editing key. Returns False for any other, or if Up or Down cannot move."""
        buffer, unshifted = self.buffer, key.replace("shift+", "")
        if character:
            buffer.type(character)
        elif key in _CHANGES:
            _CHANGES[key](buffer)
        elif key in _KILLS:
            buffer.kill(_KILLS[key](buffer))
        elif unshifted in _DELETES:
            buffer.delete(_DELETES[unshifted](buffer))
        elif unshifted in _MOVES:
            buffer.move(_MOVES[unshifted](buffer), select=key != unshifted)
        elif unshifted in ("up", "down"):
            return self._step(-1 if unshifted == "up" else 1, select=key != unshifted)
        else:
            return False
        height = self._height
        self._fit()
        if height == self._height:
            self.refresh_lines(0, height)
        else:
            self.refresh()
        return True

    def insert(self, draft: Draft) -> None:
        self.buffer.insert(draft)
        self.changed()

    def prepend(self, draft: Draft) -> None:
        """Put a draft on a line of its own, above what is being typed."""
        if draft:
            self.amend(Draft.stacked([draft, self.buffer.draft]))

    def amend(self, draft: Draft) -> None:
        self.buffer.amend(draft)
        self.changed()

    def replace(self, draft: Draft) -> None:
        self.buffer.replace(range(len(self.buffer.draft)), draft)
        self.changed()

    def take(self) -> Draft:
        draft = self.buffer.take()
        self.changed()
        return draft

    def forget(self) -> None:
        """Drop the text, so that neither an undo nor a yank brings it back."""
        self.buffer = Buffer()
        self.changed()

    def continue_line(self) -> bool:
        """Turn a backslash just before the cursor into a line break."""
        cursor = self.buffer.cursor
        if not self.buffer.draft.text.endswith("\\", 0, cursor):
            return False
        self.buffer.replace(range(cursor - 1, cursor), Draft("\n"))
        self.changed()
        return True

    def go_to_first_row(self) -> None:
        self._move_to(self.size.width, 0, select=False)

    def tell(self, message: str, severity: SeverityLevel = "information") -> None:
        self.notify(printable(message), severity=severity, markup=False)

    def changed(self) -> None:
        """Wrap and redraw the text. Call this after any change to the buffer."""
        self._fit()
        self.refresh()

    def _fit(self) -> None:
        # One column is kept for the cursor. Before the first layout there is no width to wrap at.
        width = (self.size.width or self.app.size.width) - len(_MARK) - 1
        self._rows = wrap(self.buffer.draft, max(width, 2))
        height = min(len(self._rows), _MAX_ROWS, max(self.app.size.height // 3, 1))
        if height != self._height:
            self.styles.height = self._height = height
        column, row = self._cursor_cell()
        self._top = min(max(self._top, row - height + 1), row, len(self._rows) - height)
        if self.shows_cursor:
            # An input method opens its window at the terminal's own cursor.
            cell = Offset(len(_MARK) + column, row - self._top)
            self.app.cursor_position = self.content_region.offset + cell

    def render_line(self, y: int) -> Strip:
        index = self._top + y
        if index >= len(self._rows):
            return Strip.blank(self.size.width, self._style_of(""))
        if y == 0:
            mark = "↑ " if index else _MARK
        else:
            mark = "↓ " if y == self._height - 1 and index < len(self._rows) - 1 else "  "
        segments = [Segment(mark, self._style_of("mark" if self.shows_cursor else "placeholder"))]
        segments += self._row_segments(index) if self.buffer.draft else self._placeholder_segments()
        return Strip(segments).adjust_cell_length(self.size.width, self._style_of(""))

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._styles_by_part.clear()

    def on_resize(self) -> None:
        self.changed()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self.capture_mouse()
        self._point(event, select=event.shift)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:
            self._point(event, select=True)

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def on_mouse_scroll_up(self) -> None:
        self._step(-1)

    def on_mouse_scroll_down(self) -> None:
        self._step(1)

    def _point(self, event: events.MouseEvent, *, select: bool) -> None:
        x, y = event.get_content_offset_capture(self)
        self._move_to(x - len(_MARK), min(max(self._top + y, 0), len(self._rows) - 1), select)

    def _step(self, rows: int, *, select: bool = False) -> bool:
        column, row = self._cursor_cell()
        if possible := 0 <= row + rows < len(self._rows):
            self._move_to(column, row + rows, select)
        return possible

    def _move_to(self, column: int, index: int, select: bool) -> None:
        row, buffer = self._rows[index], self.buffer
        buffer.move(
            row.start + offset_at(buffer.draft[row.start : row.stop], column), select=select
        )
        if self._cursor_row() != index:  # the end of a wrapped row is the start of the next
            buffer.move(buffer.left(), select=select)
        self.changed()

    def _cursor_row(self) -> int:
        return bisect_right(self._rows, self.buffer.cursor, key=lambda row: row.start) - 1

    def _cursor_cell(self) -> tuple[int, int]:
        index = self._cursor_row()
        before = self.buffer.draft[self._rows[index].start : self.buffer.cursor]
        return cell_len(drawn(before)), index

    def _row_segments(self, index: int) -> list[Segment]:
        row, buffer = self._rows[index], self.buffer
        draft, selection = buffer.draft, buffer.selection
        has_cursor = self.shows_cursor and index == self._cursor_row()
        cuts = {row.start, row.stop, selection.start, selection.stop}
        if has_cursor:
            cuts.add(buffer.right())
        if draft.chips:
            cuts.update(at + side for at in row if draft.text[at] == CHIP for side in (0, 1))

        segments = []
        for start, stop in pairwise(sorted(cut for cut in cuts if row.start <= cut <= row.stop)):
            style = self._style_of("chip" if draft.text[start] == CHIP else "")
            if start in selection:
                style += self._style_of("selection")
            if has_cursor and start == buffer.cursor:
                style += _CURSOR
            text = drawn(draft[start:stop])
            segments.append(Segment("•" * cell_len(text) if self.masked else text, style))
        if has_cursor and buffer.cursor == row.stop:
            segments.append(Segment(" ", self._style_of("") + _CURSOR))
        return segments

    def _placeholder_segments(self) -> list[Segment]:
        text, muted = self.placeholder or " ", self._style_of("placeholder")
        if cell_len(text) > (room := max(2, self.size.width - 2)):
            text = set_cell_size(text, room - 1) + "…"
        first = self._style_of("") + _CURSOR if self.shows_cursor else muted
        return [Segment(text[0], first), Segment(text[1:], muted)]

    def _style_of(self, part: str) -> Style:
        if part not in self._styles_by_part:
            style = self.get_visual_style(f"editor--{part}") if part else self.get_visual_style()
            self._styles_by_part[part] = style.rich_style
        return self._styles_by_part[part]
