"""The sidebar: one Line API widget that draws only its visible lines, spinners included."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from textual import events
from textual.content import Content
from textual.geometry import Region, clamp
from textual.message import Message
from textual.strip import Strip

from peon_tui.ui.sidebar.rows import THREADS_AT_FIRST, SidebarRow, arrange, draw_row
from peon_tui.ui.state.thread_cache import PAGE, ThreadCache
from peon_tui.ui.widgets.bar import strip_of
from peon_tui.ui.widgets.cursor_list import CursorList

if TYPE_CHECKING:
    from peon_tui.domain.state import Thread

_STOPS = ("new", "title", "more", "others")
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

    def __init__(self, cache: ThreadCache) -> None:
        super().__init__()
        self._cache = cache
        self._limits: dict[str, int] = {}
        self._shown: list[str] = []
        self._current = ""
        self._drawn: dict[int, tuple[Thread | None, Content]] = {}

    def show(self, current: str, shown: list[str], unsent: Mapping[str, str]) -> None:
        """`shown` threads are in panes, and `current` is in the active one."""
        cache = self._cache
        rows = arrange(cache.listed, unsent, shown, self._limits, cache.has_all)
        if not cache.has_every_project:
            rows.append(SidebarRow("others"))
        if (rows, current, shown) == (self.items, self._current, self._shown):
            self.repaint_changes()
            return
        under_cursor = self._row_at(self.cursor)
        moved = current != self._current
        self.items, self._current, self._shown = rows, current, shown
        if moved:
            self._point_at_current()
        elif under_cursor in rows and under_cursor.kind != "more":
            self.cursor = rows.index(under_cursor)
        self.view_from(self.top)

    def repaint_changes(self) -> None:
        """Repaint only the lines whose text differs: as a rule, spinners and stopwatches."""
        for y, (was, drawn) in self._drawn.items():
            thread = self._cache.get(self._row_at(self.top + y).thread_id)
            may_differ = thread and (thread.stoppable or thread is not was)
            if may_differ and not drawn.is_same(self._line(y)):
                self.refresh(Region(0, y, self.size.width, 1))

    def render_line(self, y: int) -> Strip:
        row, style = self._row_at(self.top + y), self.visual_style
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
        row = self._row_at(self.top + y)
        edge = Content(" ")
        if row.thread_id in self._shown:
            edge = Content.styled("▌" if row.thread_id == self._current else "▏", "$primary")
        thread = self._cache.get(row.thread_id)
        return edge + draw_row(row, thread, self.size.width - 2, time.time())

    def _row_at(self, index: int) -> SidebarRow:
        return self.items[index] if 0 <= index < len(self.items) else SidebarRow("blank")

    def view_from(self, top: int) -> None:
        self._drawn.clear()
        super().view_from(top)

    def _point_at(self, index: int) -> None:
        """Scrolls to keep a line of context on either side."""
        self.cursor = index
        self.view_from(min(index - 1, max(self.top, index + 3 - self.size.height)))

    def _point_at_current(self) -> None:
        found = (i for i, row in enumerate(self.items) if row.thread_id == self._current)
        self._point_at(next(found, 1))

    def _choose(self, row: SidebarRow) -> None:
        if row.kind == "more":
            limit = self._limits.get(row.project, THREADS_AT_FIRST) + PAGE
            self._limits[row.project] = limit
            self.post_message(self.MoreWanted(row.project, limit + 1))
        elif row.kind == "others":
            self.post_message(self.OthersWanted())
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
        else:
            return
        event.stop()

    def item_clicked(self, index: int) -> None:
        self._choose(self.items[index])

    def on_focus(self) -> None:
        self._point_at_current()

    def on_resize(self) -> None:
        if self.has_focus:
            self._point_at(self.cursor)
        else:
            self._point_at_current()

    def on_mouse_scroll_down(self) -> None:
        self.view_from(self.top + 2)

    def on_mouse_scroll_up(self) -> None:
        self.view_from(self.top - 2)
