"""The list of a diff's files, beside it. It follows the diff's cursor, and a click moves that."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from rich.cells import cell_len, set_cell_size
from textual import events
from textual.geometry import Region, clamp
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from peon_tui.git.diff import DiffFile
from peon_tui.ui.text.change_labels import change_counts, change_mark, display_path
from peon_tui.ui.text.painter import GUTTER, RIGHT_EDGE, Painter, StyledRow
from peon_tui.ui.text.rows import Row, Span, width_of
from peon_tui.ui.transcript.view import WHEEL_ROWS


class FileList(Widget):
    DEFAULT_CSS = "FileList { width: 22%; min-width: 28; max-width: 48; background: $surface; }"
    ALLOW_SELECT = False

    @dataclass
    class Chosen(Message):
        file: int

    def __init__(self) -> None:
        super().__init__()
        self._files: Sequence[DiffFile] = ()
        self._commented: Collection[str] = ()
        self._current = self._top = 0
        self._painter: tuple[int, Painter] | None = None

    def show(self, files: Sequence[DiffFile], current: int, commented: Collection[str]) -> None:
        if files is not self._files or (current, commented) != (self._current, self._commented):
            self._files, self._current, self._commented = files, current, commented
            self._follow_current()

    def render_lines(self, crop: Region) -> list[Strip]:
        lines = [self._line(self._top + y) for y in crop.line_range]
        if self._painter is None or self._painter[0] != self.size.width:
            self._painter = self.size.width, Painter(self, self.size.width)
        return [strip.crop(crop.x, crop.right) for strip in self._painter[1].paint(lines)]

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._painter = None

    def on_resize(self) -> None:
        self._follow_current()

    def on_click(self, event: events.Click) -> None:
        if (file := self._top + event.y) < len(self._files):
            self.post_message(self.Chosen(file))

    def on_mouse_scroll_up(self) -> None:
        self._view_from(self._top - WHEEL_ROWS)

    def on_mouse_scroll_down(self) -> None:
        self._view_from(self._top + WHEEL_ROWS)

    def _follow_current(self) -> None:
        current = self._current
        self._view_from(clamp(self._top, current - max(self.size.height, 1) + 1, current))

    def _view_from(self, top: int) -> None:
        self._top = clamp(top, 0, max(0, len(self._files) - self.size.height))
        self.refresh()

    def _line(self, file: int) -> StyledRow:
        if file >= len(self._files):
            return StyledRow(Row())
        change, current = self._files[file].change, file == self._current
        lead, counts = (change_mark(change), Span(" ")), change_counts(change)
        if change.path in self._commented:
            counts = (Span(" ❯", "accent bold"), *counts)
        folder, _, name = display_path(change.path).rpartition("/")
        room = self.size.width - GUTTER - RIGHT_EDGE - width_of((*lead, *counts))
        text = f"{name} {folder}".rstrip()
        text = set_cell_size(text, room - 1) + ("…" if cell_len(text) >= room else " ")
        label = Span(text[: len(name)], "bold" * current), Span(text[len(name) :], "muted")
        return StyledRow(Row((*label, *counts), lead), under_cursor=current)
