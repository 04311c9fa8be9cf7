"""The scroll position, the cursor and the selection in a diff."""

from peon_tui.ui.text.scrolling import BlockRow, BlockScroller

MARGIN = 3
"""Rows kept in view beyond the cursor."""


class DiffViewport(BlockScroller):
    """A scroller whose cursor is always in view. It moves by rows, so a tall block can be read."""

    cursor = BlockRow(0)
    anchor: int | None = None
    """The block at which the selection began."""

    @property
    def cursor_row(self) -> int:
        return sum(position < self.cursor for position in self.visible)

    @property
    def selection(self) -> range:
        """The selected blocks, or else the cursor's."""
        ends = self.cursor.block, self.cursor.block if self.anchor is None else self.anchor
        return range(min(ends), max(ends) + 1)

    def step(self, rows: int, *, selecting: bool = False) -> None:
        self.point_at(self.moved(self.cursor, rows), selecting=selecting)
        margin = min(MARGIN, (self.height - 1) // 2)
        lowest = self.moved(self.cursor, margin + 1 - self.height)
        self.view_from(min(max(self.top, lowest), self.moved(self.cursor, -margin)))

    def point_at(self, position: BlockRow, *, selecting: bool = False) -> None:
        if not selecting:
            self.anchor = None
        elif self.anchor is None:
            self.anchor = self.cursor.block
        self.cursor = position

    def page(self, direction: int) -> None:
        self.point_at(self.moved(self.cursor, direction * self.page_rows))
        self.scroll(direction * self.page_rows)

    def go_to(self, block: int, row: int = 0) -> None:
        """Put the cursor on a block, and that as near to a row of the screen as may be."""
        self.point_at(BlockRow(block))
        self.view_from(self.moved(self.cursor, -min(row, self.height - 1)))

    def go_to_end(self) -> None:
        self.go_to(self.blocks - 1)
        self.step(self.rows_in(self.blocks - 1))

    def view_from(self, top: BlockRow) -> list[BlockRow]:
        if rows := super().view_from(top):
            self.cursor = min(max(self.cursor, rows[0]), rows[-1])
        return rows
