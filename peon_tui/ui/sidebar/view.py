"""The sidebar: one Line API widget that draws only its visible lines, spinners included."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from textual import events
from textual.content import Content
from textual.geometry import clamp
from textual.message import Message
from textual.strip import Strip

from peon_tui.ui.sidebar.rows import (
    THREADS_AT_FIRST,
    SidebarRow,
    Viewport,
    arrange,
    draw_row,
    fitted,
    labels,
    room_for_pinned,
    viewport,
)
from peon_tui.ui.state.thread_cache import PAGE, ThreadCache
from peon_tui.ui.widgets.bar import ActionRequested, strip_of
from peon_tui.ui.widgets.cursor_list import CursorList

if TYPE_CHECKING:
    from peon_tui.domain.state import Thread

NARROWEST, WIDEST = 32, 52
_PLUS_CELLS = 3
_STOPS = ("folded", "new", "title", "line", "more", "others")
"""The rows that the cursor rests on."""


class Sidebar(CursorList[SidebarRow], can_focus=True):
    DEFAULT_CSS = """
    Sidebar {
        width: 32;
        background: $surface;
        text-wrap: nowrap;
        & > .sidebar--current { background: $panel 60%; }
        & > .sidebar--cursor { background: $primary 25%; }
        &:ansi, &:nocolor {
            border-right: solid $border-blurred;
            & > .sidebar--cursor { text-style: reverse; }
        }
    }
    """
    COMPONENT_CLASSES: ClassVar[set[str]] = {"sidebar--current", "sidebar--cursor"}
    FOCUS_ON_CLICK = False

    @dataclass
    class Chosen(Message):
        project: str
        thread_id: str
        """Empty for a new thread."""

    @dataclass
    class MoreWanted(Message):
        project: str
        count: int

    class OthersWanted(Message):
        pass

    @dataclass
    class Folded(Message):
        project: str
        folded: bool

    def __init__(self, cache: ThreadCache) -> None:
        super().__init__()
        self._cache = cache
        self.folded: set[str] = set()
        self._limits: dict[str, int] = {}
        self._shown: list[str] = []
        self._unsent: Mapping[str, str] = {}
        self._current = ""
        self._waiting: list[str] = []
        self._titles: dict[str, str] = {}
        self._view = Viewport((), 0)
        self._drawn: dict[int, tuple[Thread | None, Content]] = {}

    @property
    def rows_in_view(self) -> int:
        height = self.size.height
        return max(1, height - room_for_pinned(self.items, len(self._waiting), height))

    def fit_window(self, columns: int) -> None:
        self.styles.width = clamp(columns // 4, NARROWEST, WIDEST)

    def show(self, current: str, shown: list[str], unsent: Mapping[str, str]) -> None:
        """`shown` threads are in panes, and `current` is in the active one."""
        cache, self._unsent = self._cache, unsent
        waiting = [thread.id for thread in cache.waiting]
        rows = arrange(
            cache.listed, unsent, shown, self._limits, cache.has_all, self.folded, set(waiting)
        )
        if not cache.has_every_project:
            rows.append(SidebarRow("others"))
        rows = fitted(rows, self.size.height)
        listed = [thread for row in rows if (thread := cache.get(row.thread_id))]
        titles = labels(listed, self.size.width - 4)
        state = rows, current, shown, waiting, titles
        if state == (self.items, self._current, self._shown, self._waiting, self._titles):
            self.repaint_changes()
            return
        under_cursor = _identity(self._row_at(self.cursor))
        moved = current != self._current
        self.items, self._current, self._shown, self._waiting, self._titles = state
        stops = {_identity(row): index for index, row in enumerate(rows) if row.kind in _STOPS}
        if moved:
            self._point_at_current()
        elif under_cursor in stops:
            self.cursor = stops[under_cursor]
        self.view_from(self.top)

    def repaint_changes(self) -> None:
        """Repaint only the lines whose text differs: as a rule, spinners and stopwatches."""
        for y, (was, drawn) in self._drawn.items():
            thread = self._cache.get(self._row_on_line(y).thread_id)
            may_differ = thread and (thread.stoppable or thread is not was)
            if may_differ and not drawn.is_same(line := self._line(y)):
                self._drawn[y] = thread, line
                self.refresh_text(y, drawn, line)

    def render_line(self, y: int) -> Strip:
        row, style = self._row_on_line(y), self.visual_style
        if row.kind == "blank":
            return Strip.blank(self.size.width, style.rich_style)
        pointed = self._row_at(self.cursor)
        if self.has_focus and (row == pointed or row.thread_id == pointed.thread_id != ""):
            style = self.get_visual_style("sidebar--cursor")
        elif row.thread_id == self._current != "":
            style = self.get_visual_style("sidebar--current")
        content = self._line(y)
        self._drawn[y] = self._cache.get(row.thread_id), content
        return strip_of(content, self, style)

    def _line(self, y: int) -> Content:
        row = self._row_on_line(y)
        edge = Content(" ")
        if row.thread_id in self._shown:
            edge = Content.styled("▌" if row.thread_id == self._current else "▏", "$primary")
        thread, title = self._cache.get(row.thread_id), self._titles.get(row.thread_id, "")
        return edge + draw_row(row, thread, title, self.size.width - 2, time.time())

    def _row_at(self, index: int) -> SidebarRow:
        return self.items[index] if 0 <= index < len(self.items) else SidebarRow("blank")

    def _row_on_line(self, y: int) -> SidebarRow:
        return self._view.rows[y] if 0 <= y < len(self._view.rows) else SidebarRow("blank")

    def view_from(self, top: int) -> None:
        self._drawn.clear()
        super().view_from(top)
        self._view = viewport(self.items, self._waiting, self.top, self.size.height)

    def _point_at(self, index: int) -> None:
        """Scrolls to keep a line of context on either side."""
        self.cursor = index
        self.view_from(min(index - 1, max(self.top, index + 3 - self.rows_in_view)))

    def _point_at_current(self) -> None:
        found = (i for i, row in enumerate(self.items) if row.thread_id == self._current)
        self._point_at(next(found, 1))

    def _arrange_again(self) -> None:
        if self._current:
            self.show(self._current, self._shown, self._unsent)

    def _fold(self, project: str, folded: bool) -> None:
        """Fold or unfold a project, and put the cursor on its first stop."""
        (self.folded.add if folded else self.folded.discard)(project)
        self.post_message(self.Folded(project, folded))
        self._arrange_again()
        its = (i for i, row in enumerate(self.items) if row.project == project)
        self._point_at(next((i for i in its if self.items[i].kind in _STOPS), self.cursor))

    def _choose(self, row: SidebarRow) -> None:
        if row.kind == "more":
            limit = self._limits.get(row.project, THREADS_AT_FIRST) + PAGE
            self._limits[row.project] = limit
            self.post_message(self.MoreWanted(row.project, limit + 1))
        elif row.kind == "others":
            self.post_message(self.OthersWanted())
        elif row.kind in ("project", "folded"):
            self._fold(row.project, row.kind == "project")
        elif row.kind == "hidden":
            self.post_message(ActionRequested("board"))
        elif row.kind != "blank":
            self.post_message(self.Chosen(row.project, row.thread_id))

    def _move(self, steps: int) -> None:
        if stops := [index for index, row in enumerate(self.items) if row.kind in _STOPS]:
            here = sum(stop < self.cursor for stop in stops)
            self._point_at(stops[clamp(here + steps, 0, len(stops) - 1)])

    def on_key(self, event: events.Key) -> None:
        everything = len(self.items)
        if steps := {"up": -1, "down": 1, "home": -everything, "end": everything}.get(event.key):
            self._move(steps)
        elif event.key in ("enter", "right"):
            self._choose(self._row_at(self.cursor))
        elif event.key == "left" and (project := self._row_at(self.cursor).project):
            self._fold(project, True)
        else:
            return
        event.stop()

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()
        row = self._row_on_line(event.y)
        if row.kind in ("project", "folded") and event.x >= self.size.width - _PLUS_CELLS:
            self.post_message(self.Chosen(row.project, ""))
        else:
            self._choose(row)

    def on_focus(self) -> None:
        self._point_at_current()

    def on_resize(self) -> None:
        self._arrange_again()
        if self.has_focus:
            self._point_at(self.cursor)
        else:
            self._point_at_current()

    def on_mouse_scroll_down(self) -> None:
        self.view_from(self.top + 2)

    def on_mouse_scroll_up(self) -> None:
        self.view_from(self.top - 2)


def _identity(row: SidebarRow) -> object:
    """Give what the cursor follows when the rows change. After `more`, it stays where it is."""
    return row.thread_id or (object() if row.kind == "more" else (row.kind, row.project))
