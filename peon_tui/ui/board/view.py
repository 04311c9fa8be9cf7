"""The board's list: one Line API widget, with a cursor that stays on its thread."""

import time
from collections.abc import Callable
from typing import ClassVar

from textual import events
from textual.content import Content
from textual.geometry import Region, clamp
from textual.strip import Strip

from peon_tui.ui.board.rows import BoardDetails, BoardLayout, BoardLine, Groups, arrange
from peon_tui.ui.widgets.bar import ActionRequested, strip_of
from peon_tui.ui.widgets.cursor_list import CursorList

_GUTTER, _MARGIN = 2, 1
_WHEEL_ROWS = 2


class BoardList(CursorList[BoardLine]):
    DEFAULT_CSS = """
    BoardList {
        height: 1fr;
        text-wrap: nowrap;
        & > .board--cursor { background: $primary 18%; }
        &:ansi, &:nocolor { & > .board--cursor { text-style: reverse; } }
    }
    """
    COMPONENT_CLASSES: ClassVar[set[str]] = {"board--cursor"}

    def __init__(self, details: BoardDetails, on_change: Callable[[], None]) -> None:
        super().__init__()
        self._details, self._on_change = details, on_change
        self._groups: Groups = {}
        self._layout_of_rows = BoardLayout({}, details, 0)
        self.marked: set[str] = set()
        self.current = ""
        """The id of the thread under the cursor."""

    @property
    def thread_ids(self) -> list[str]:
        """The listed threads, from the top."""
        return list(self._layout_of_rows.threads)

    @property
    def out_of_view(self) -> tuple[int, int]:
        """How many threads are above the view, and how many below."""
        above, below = self.items[: self.top], self.items[self.top + self.rows_in_view :]
        return sum(a.kind == "thread" for a in above), sum(b.kind == "thread" for b in below)

    def show(self, groups: Groups) -> None:
        """List the threads. If the one under the cursor has gone, the next takes its place."""
        before = self.thread_ids
        width = max(0, (self.size.width or self.app.size.width) - _GUTTER - _MARGIN)
        self._groups, self._layout_of_rows = groups, BoardLayout(groups, self._details, width)
        self.items, listed = arrange(groups, width), self._layout_of_rows.threads
        self.marked &= listed.keys()
        here = before.index(self.current) if self.current in before else 0
        nearest = [*before[here:], *reversed(before[:here]), *listed]
        thread_id = next((id for id in nearest if id in listed), "")
        if thread_id == self.current and self._line_of(thread_id) == self.cursor:
            self.view_from(self.top)  # the wheel may have taken the view elsewhere
        else:
            self.point_at(thread_id)

    def point_at(self, thread_id: str) -> None:
        """Put the cursor on a thread, with a line of context on either side."""
        self.current, self.cursor = thread_id, self._line_of(thread_id)
        self.view_from(min(self.cursor - 1, max(self.top, self.cursor + 2 - self.rows_in_view)))

    def move(self, steps: int) -> None:
        if ids := self.thread_ids:
            self.point_at(ids[clamp(ids.index(self.current) + steps, 0, len(ids) - 1)])

    def turn_page(self, direction: int) -> None:
        in_view = len(self.thread_ids) - sum(self.out_of_view)
        self.move(direction * max(1, in_view - 1))

    def toggle_marks(self, thread_ids: set[str]) -> None:
        """Mark the threads, or unmark them if they all are."""
        every = thread_ids <= self.marked
        self.marked = self.marked - thread_ids if every else self.marked | thread_ids
        self.view_from(self.top)

    def shows_all_of_current(self) -> bool:
        """Say whether the last words of the thread under the cursor are on screen, uncut."""
        rows = [i for i, line in enumerate(self.items) if line.thread_id == self.current]
        in_view = self.top <= rows[0] and rows[-1] < self.top + self.rows_in_view
        group = self.items[self.cursor].group
        return in_view and self._layout_of_rows.shows_all_of(self.current, group, time.time())

    def repaint_working(self) -> None:
        """Repaint the lines that have a spinner and a stopwatch."""
        for y, line in enumerate(self.items[self.top : self.top + self.rows_in_view]):
            if (line.kind, line.group) == ("thread", "working"):
                self.refresh(Region(0, y, self.size.width, 1))

    def view_from(self, top: int) -> None:
        super().view_from(top)
        self._on_change()

    def render_line(self, y: int) -> Strip:
        index, style = self.top + y, self.visual_style
        if index >= len(self.items) or (line := self.items[index]).kind == "blank":
            return Strip.blank(self.size.width, style.rich_style)
        pointed = line.thread_id == self.current
        tick = "✓" if line.kind == "thread" and line.thread_id in self.marked else " "
        gutter = Content.styled(("▌" if pointed else " ") + tick, "bold $text-primary")
        if pointed:
            style = self.get_visual_style("board--cursor")
        return strip_of(gutter + self._layout_of_rows.draw(line, time.time()), self, style)

    def on_click(self, event: events.Click) -> None:
        """Choose a thread, or open it if it is chosen. A click in the gutter marks it."""
        event.prevent_default()
        lines = self.items[self.top + event.y :][:1]
        if not (lines and (thread_id := lines[0].thread_id)):
            return
        if event.x < _GUTTER + 1:
            self.toggle_marks({thread_id})
        elif thread_id == self.current:
            self.post_message(ActionRequested("board_open"))
        self.point_at(thread_id)

    def on_resize(self) -> None:
        self.show(self._groups)
        self.point_at(self.current)

    def on_mouse_scroll_down(self) -> None:
        self.view_from(self.top + _WHEEL_ROWS)

    def on_mouse_scroll_up(self) -> None:
        self.view_from(self.top - _WHEEL_ROWS)

    def _line_of(self, thread_id: str) -> int:
        return next((i for i, line in enumerate(self.items) if line.thread_id == thread_id), 0)
