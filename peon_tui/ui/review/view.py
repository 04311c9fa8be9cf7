"""The widget that shows a diff. It lays out only the blocks in view."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping, Sequence

from textual import events
from textual.geometry import Region, Size, clamp
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from peon_tui.api.drafts import Comment
from peon_tui.domain.diff import Diff
from peon_tui.ui.review.drawing import DiffRenderer
from peon_tui.ui.review.layout import DiffLayout
from peon_tui.ui.review.viewport import MARGIN, DiffViewport
from peon_tui.ui.text.frame_budget import COLOURING_SECONDS, FrameBudget
from peon_tui.ui.text.painter import GUTTER, RIGHT_EDGE, Painter, StyledRow
from peon_tui.ui.text.rows import Row, Span
from peon_tui.ui.text.scrolling import WHEEL_ROWS, BlockRow
from peon_tui.ui.widgets.bar import ActionRequested


class DiffView(Widget):
    """Draws a `DiffLayout`, and moves its cursor and selection by action or by mouse."""

    DEFAULT_CSS = "DiffView { width: 1fr; height: 1fr; }"
    ALLOW_SELECT = False

    class Moved(Message):
        pass

    def __init__(self) -> None:
        super().__init__()
        self.diff_layout = DiffLayout(Diff())
        self.viewport = DiffViewport(lambda block: self._renderer.height(block))
        self._comments: Mapping[str, Comment] = {}
        self._renderer = DiffRenderer(self.diff_layout, {}, 0)
        self._fitted = Size()
        self._painter: Painter | None = None
        self._on_bar = False
        viewport = self.viewport
        self.moves: dict[str, Callable[[], None]] = {
            "cursor_up": lambda: viewport.step(-1),
            "cursor_down": lambda: viewport.step(1),
            "select_up": lambda: viewport.step(-1, selecting=True),
            "select_down": lambda: viewport.step(1, selecting=True),
            "page_up": lambda: viewport.page(-1),
            "page_down": lambda: viewport.page(1),
            "cursor_top": lambda: viewport.go_to(0),
            "cursor_bottom": viewport.go_to_end,
            "previous_file": lambda: self._jump(self.diff_layout.file_starts, -1, 0),
            "next_file": lambda: self._jump(self.diff_layout.file_starts, 1, 0),
            "previous_hunk": lambda: self._jump(self.diff_layout.hunk_starts, -1, MARGIN),
            "next_hunk": lambda: self._jump(self.diff_layout.hunk_starts, 1, MARGIN),
        }

    @property
    def cursor(self) -> int:
        return self.viewport.cursor.block

    @property
    def selection(self) -> range:
        """The selected blocks that lie in the cursor's file."""
        blocks, file = self.viewport.selection, self.diff_layout.blocks[self.cursor].file
        start, stop, *_ = (
            *self.diff_layout.file_starts[file : file + 2],
            len(self.diff_layout.blocks),
        )
        return range(max(blocks.start, start), min(blocks.stop, stop))

    def show(self, diff_layout: DiffLayout) -> None:
        """Show another layout, keeping the user's place as far as that has it."""
        block, row = 0, 0
        if self.diff_layout.blocks and diff_layout.blocks:
            file, at, _ = self.diff_layout.blocks[self.cursor]
            block = diff_layout.file_starts[min(file, len(diff_layout.file_starts) - 1)]
            if (
                same := diff_layout.locate(self.diff_layout.diff.files[file].change.path, at)
            ) is not None:
                block, row = same, self.viewport.cursor_row
        self.diff_layout, self.viewport.blocks = diff_layout, len(diff_layout.blocks)
        self._lay_out()
        self.go_to(block, row)

    def show_comments(self, comments: Mapping[str, Comment]) -> None:
        self._comments = comments
        self._lay_out()
        self.viewport.step(0)
        self.moved()

    def move(self, action: str) -> None:
        if self.diff_layout.blocks:
            self.moves[action]()
            self.moved()

    def go_to(self, block: int, row: int = 0) -> None:
        self.viewport.go_to(block, row)
        self.moved()

    def moved(self) -> None:
        self.refresh()
        self.post_message(self.Moved())

    def render_lines(self, crop: Region) -> list[Strip]:
        """Return the painter's strips, which need none of Textual's borders and tints."""
        self._fit()
        self._painter = self._painter or Painter(self, self.size.width)
        strips = self._painter.paint(self._frame())
        return [strip.crop(crop.x, crop.right) for strip in strips[crop.y : crop.bottom]]

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._painter = None

    def on_mouse_scroll_up(self) -> None:
        self.viewport.scroll(-WHEEL_ROWS)
        self.moved()

    def on_mouse_scroll_down(self) -> None:
        self.viewport.scroll(WHEEL_ROWS)
        self.moved()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.button == 1 and self.diff_layout.blocks:
            self.capture_mouse()
            self._on_bar = event.x >= self.size.width - RIGHT_EDGE
            self._point(event.y, selecting=event.shift)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:
            self._point(event.y, selecting=True)

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def on_click(self, event: events.Click) -> None:
        if event.chain == 2 and not self._on_bar:
            self.post_message(ActionRequested("comment"))

    def _point(self, y: int, *, selecting: bool) -> None:
        viewport, visible = self.viewport, self.viewport.visible
        if self._on_bar:
            share = clamp(y / max(1, viewport.height - 1), 0, 1)
            viewport.go_to(round(share * (viewport.blocks - 1)))
        else:
            row = clamp(y, 0, len(visible) - 1)
            viewport.point_at(visible[row], selecting=selecting)
            if selecting and row != y:
                viewport.step(y - row, selecting=True)
        self.moved()

    def _jump(self, starts: Sequence[int], direction: int, row: int) -> None:
        find = bisect_right if direction > 0 else bisect_left
        if 0 <= (index := find(starts, self.cursor) - (direction < 0)) < len(starts):
            self.viewport.go_to(starts[index], row)

    def _fit(self) -> None:
        if self.size != self._fitted:
            row = self.viewport.cursor_row if self._fitted else self.size.height // 2
            self._fitted, self._painter = self.size, None
            self._lay_out()
            self.viewport.go_to(self.cursor, row)

    def _lay_out(self) -> None:
        """Make a renderer for the widget's width, or the terminal's before the first layout."""
        width = self._fitted.width or self.app.size.width
        self.viewport.height = max(1, self._fitted.height)
        self._renderer = DiffRenderer(self.diff_layout, self._comments, width - GUTTER - RIGHT_EDGE)

    def _frame(self) -> list[StyledRow]:
        viewport, visible, budget = (
            self.viewport,
            self.viewport.visible,
            FrameBudget(COLOURING_SECONDS),
        )
        blocks = dict.fromkeys(place.block for place in visible)
        rows = {block: self._renderer.rows(block, budget) for block in blocks}
        if budget.fell_short:
            self.call_later(self.set_timer, COLOURING_SECONDS, self.refresh)
        thumb, selection = self._thumb(visible), self.selection if visible else ()
        lines = [StyledRow(Row())] * viewport.height
        for y, place in enumerate(visible):
            row = rows[place.block][place.row]
            row = _with_cursor(row) if place == viewport.cursor else row
            bar = Span("┃", "muted") if y in thumb else None
            lines[y] = StyledRow(row, under_cursor=place.block in selection, bar=bar)
        return lines

    def _thumb(self, visible: list[BlockRow]) -> range:
        """Find the rows of the scroll bar's thumb, counting every block as one row."""
        total, height = self.viewport.blocks, self.viewport.height
        if not visible or (seen := visible[-1].block - visible[0].block + 1) == total:
            return range(0)
        length = max(1, height * seen // total)
        top = round((height - length) * visible[0].block / (total - seen))
        return range(top, top + length)


def _with_cursor(row: Row) -> Row:
    """Mark a row's line number as the cursor, so that its code keeps its colours."""
    first, *rest = row.lead or row.spans or (Span(""),)
    marked = (first._replace(style=f"{first.style} selected"), *rest)
    return row._replace(lead=marked) if row.lead else row._replace(spans=marked)
