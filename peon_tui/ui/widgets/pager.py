"""A widget for text that wraps and scrolls, so that all of it can be read in a small space.

Only the blocks in view are laid out, so a diff of any length opens at once.
"""

from collections.abc import Callable, Sequence
from functools import cache, cached_property

from textual import events
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from peon_tui.ui.text.frame_budget import COLOURING_SECONDS, FrameBudget
from peon_tui.ui.text.palette import Palette
from peon_tui.ui.text.rows import Row, Span
from peon_tui.ui.text.scrolling import BlockRow, BlockScroller
from peon_tui.ui.text.wrap import wrap

_WHEEL_ROWS = 2
_RECOLOUR_SECONDS = 0.05

PagerBlock = Callable[[int, FrameBudget], Sequence[Row]]
"""A paragraph or a line of code: it gives its rows, at least one, for a width."""


def text_block(*spans: Span, lead: Span | None = None) -> PagerBlock:
    """Make a block of spans. The rows after the first are indented by the width of `lead`."""
    first, rest = ((lead,), (Span(" " * len(lead.text)),)) if lead else ((), ())
    rows = cache(lambda width: wrap(spans, width, first, rest))
    return lambda width, _: rows(width)


def text_blocks(text: str, style: str = "") -> list[PagerBlock]:
    """Make a block of each line of a text, which must have been cleaned."""
    return [text_block(Span(each, style)) for each in text.split("\n")]


class Pager(Widget):
    """Shows a list of blocks. It is as tall as they are, up to a share of the pane."""

    ALLOW_SELECT = False
    DEFAULT_CSS = """
    Pager { height: 1; }
    """

    class Scrolled(Message):
        pass

    def __init__(self, pane: Widget, share: float) -> None:
        super().__init__()
        self._pane, self._share = pane, share
        self._blocks: Sequence[PagerBlock] = ()
        self._scroller = BlockScroller(lambda block: len(self._rows(block)))
        self._held = BlockRow(0)
        """The row to keep in view when the size changes."""
        self._view: list[BlockRow] = []
        self._budget = FrameBudget()

    @property
    def position(self) -> str:
        """Say how many rows are above and below, if any. A block out of view counts as one."""
        if not self._view:
            return ""
        first, last = self._view[0], self._view[-1]
        below = len(self._blocks) - last.block + len(self._rows(last.block)) - last.row - 2
        counts = {"↑": sum(first), "↓": below}
        return " · ".join(f"{arrow} {count:,} more" for arrow, count in counts.items() if count)

    def show(self, blocks: Sequence[PagerBlock], in_view: int = 0) -> None:
        """Show blocks from the top, or from as far down as it takes to show the block `in_view`."""
        self._blocks, self._budget = blocks, FrameBudget(COLOURING_SECONDS)
        self._held, self._scroller.blocks = BlockRow(in_view), len(blocks)
        self._view_from(self._highest_top())

    def press(self, key: str) -> bool:
        """Scroll by a key. Returns False for other keys, and when there is nothing to scroll."""
        page = max(len(self._view) - 1, 1)
        steps = {"up": -1, "down": 1, "pageup": -page, "pagedown": page}
        if not self.position or key not in (*steps, "home", "end"):
            return False
        if key in steps:
            self._scroll(steps[key])
        else:
            self._view_from(self._scroller.end if key == "end" else BlockRow(0))
        return True

    def link_at(self, event: events.MouseEvent) -> str:
        y = event.screen_y - self.content_region.y
        spans = self._row(y).spans if 0 <= y < len(self._view) else ()
        return spans[0].link if spans else ""

    def render_line(self, y: int) -> Strip:
        return self._palette.strip(self._row(y) if y < len(self._view) else Row(), self.size.width)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        vars(self).pop("_palette", None)

    def on_mount(self) -> None:
        self.screen.screen_layout_refresh_signal.subscribe(self, self._follow_pane)

    def on_resize(self) -> None:
        self._view_again()

    def on_mouse_scroll_up(self) -> None:
        self._scroll(-_WHEEL_ROWS)

    def on_mouse_scroll_down(self) -> None:
        self._scroll(_WHEEL_ROWS)

    @cached_property
    def _palette(self) -> Palette:
        return Palette(self)

    def _follow_pane(self, _: object) -> None:
        """Refit when the pane changes height, which need not resize this widget."""
        if self._blocks and self._scroller.height != self._most_rows():
            self._view_again()

    def _most_rows(self) -> int:
        return max(int(self._pane.size.height * self._share), 2)

    def _rows(self, block: int) -> Sequence[Row]:
        return self._blocks[block](self.size.width or self._pane.size.width, self._budget)

    def _row(self, y: int) -> Row:
        place = self._view[y]
        rows = self._rows(place.block)
        return rows[min(place.row, len(rows) - 1)]

    def _highest_top(self) -> BlockRow:
        """Find the highest position from which the held block is still in view."""
        spare = self._most_rows() - len(self._rows(self._held.block)) if self._blocks else 0
        return self._scroller.moved(self._held, -max(spare, 0))

    def _view_again(self) -> None:
        """Lay out again, keeping the held block in view unless the user has scrolled away."""
        top, holding = self._scroller.top, self._held in self._view
        self._view_from(max(top, self._highest_top()) if holding else top)

    def _scroll(self, rows: int) -> None:
        self._view_from(self._scroller.moved(self._scroller.top, rows))

    def _view_from(self, top: BlockRow) -> None:
        self._scroller.height, self._budget = self._most_rows(), FrameBudget(COLOURING_SECONDS)
        self._view = self._scroller.view_from(top)
        self.styles.height = len(self._view)
        if self._budget.fell_short:
            self.call_later(self.set_timer, _RECOLOUR_SECONDS, self._view_again)
        self.post_message(self.Scrolled())
        self.refresh()
