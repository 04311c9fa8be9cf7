"""The base of the lists that show one item a row, with a cursor on one of them.

It looks only at the rows in view. Textual's `OptionList` measures every item each time that it is
filled, as at each key of a filter, and takes seven times as long over 5,000.
"""

from collections.abc import Sequence
from typing import Generic, TypeVar

from textual import events
from textual.geometry import clamp

from peon_tui.ui.widgets.cached_widget import CachedWidget

T = TypeVar("T")


class CursorList(CachedWidget, Generic[T]):
    """Holds the items, the cursor and the scroll position. Subclasses draw the rows from `top`."""

    ALLOW_SELECT = False

    items: Sequence[T] = ()
    cursor = top = 0

    @property
    def chosen(self) -> T | None:
        return self.items[self.cursor] if self.items else None

    @property
    def rows_in_view(self) -> int:
        return max(1, self.size.height)

    def move_to(self, index: int) -> None:
        """Put the cursor on an item, and scroll no further than it takes to show that."""
        self.cursor = clamp(index, 0, max(0, len(self.items) - 1))
        self.view_from(clamp(self.top, self.cursor - self.rows_in_view + 1, self.cursor))

    def view_from(self, top: int) -> None:
        self.top = clamp(top, 0, max(0, len(self.items) - self.rows_in_view))
        self.refresh()

    def item_clicked(self, index: int) -> None:
        raise NotImplementedError

    def on_resize(self) -> None:
        self.move_to(self.cursor)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and offset.y < min(self.rows_in_view, len(self.items) - self.top):
            self.item_clicked(self.top + offset.y)
