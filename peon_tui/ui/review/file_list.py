"""The list of a diff's files, beside it. It follows the diff's cursor, and a click moves that."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip

from peon_tui.domain.diff import DiffFile
from peon_tui.ui.text.change_labels import change_counts, change_mark, display_path
from peon_tui.ui.text.painter import GUTTER, RIGHT_EDGE, Painter, StyledRow
from peon_tui.ui.text.rows import Row, Span, width_of
from peon_tui.ui.text.scrolling import WHEEL_ROWS
from peon_tui.ui.widgets.cursor_list import CursorList


class FileMarks(NamedTuple):
    """The paths that have comments, that have been read, and that have a warning."""

    commented: Collection[str] = ()
    read: Collection[str] = ()
    warned: Collection[str] = ()


class FileList(CursorList[DiffFile]):
    """Lists each file with its mark and its counts, and shows its `FileMarks`."""

    DEFAULT_CSS = "FileList { width: 22%; min-width: 28; max-width: 48; background: $surface; }"

    @dataclass
    class Chosen(Message):
        file: int

    def __init__(self) -> None:
        super().__init__()
        self._marks = FileMarks()
        self._painter: tuple[int, Painter] | None = None

    def show(self, files: Sequence[DiffFile], current: int, marks: FileMarks) -> None:
        if files is not self.items or (current, marks) != (self.cursor, self._marks):
            self.items, self._marks = files, marks
            self.move_to(current)

    def render_lines(self, crop: Region) -> list[Strip]:
        lines = [self._line(self.top + y) for y in crop.line_range]
        if self._painter is None or self._painter[0] != self.size.width:
            self._painter = self.size.width, Painter(self, self.size.width)
        return [strip.crop(crop.x, crop.right) for strip in self._painter[1].paint(lines)]

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._painter = None

    def item_clicked(self, index: int) -> None:
        self.post_message(self.Chosen(index))

    def on_mouse_scroll_up(self) -> None:
        self.view_from(self.top - WHEEL_ROWS)

    def on_mouse_scroll_down(self) -> None:
        self.view_from(self.top + WHEEL_ROWS)

    def _line(self, file: int) -> StyledRow:
        if file >= len(self.items):
            return StyledRow(Row())
        change, current = self.items[file].change, file == self.cursor
        lead, counts = (change_mark(change), Span(" ")), change_counts(change)
        if read := change.path in self._marks.read:
            lead = Span("✓", "success"), Span(" ")
        if change.path in self._marks.warned:
            counts = (Span(" ▲", "warning"), *counts)
        if change.path in self._marks.commented:
            counts = (Span(" ❯", "accent bold"), *counts)
        folder, _, name = display_path(change.path).rpartition("/")
        room = self.size.width - GUTTER - RIGHT_EDGE - width_of((*lead, *counts))
        text = f"{name} {folder}".rstrip()
        text = set_cell_size(text, room - 1) + ("…" if cell_len(text) >= room else " ")
        style = "muted" if read else "bold" * current
        label = Span(text[: len(name)], style), Span(text[len(name) :], "muted")
        return StyledRow(Row((*label, *counts), lead), under_cursor=current)
