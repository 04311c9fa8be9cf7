"""The popup above the composer. The composer keeps the focus, and its keys steer the popup."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from textual.content import Content

from peon_tui.domain.draft import Draft
from peon_tui.ui.text.formatting import first_line
from peon_tui.ui.widgets.bar import MUTED
from peon_tui.ui.widgets.cursor_list import CursorList

_MAX_ROWS = 8
_WIDEST_COLUMN = 28


@dataclass(frozen=True)
class Suggestion:
    label: str
    draft: Draft
    """What takes the place of the text being completed."""
    detail: str = ""
    complete: bool = False
    """Nothing more need be typed, so Enter also runs it."""


class SuggestionMenu(CursorList[Suggestion]):
    """Lists suggestions above a line of help, and takes no room while it has neither."""

    DEFAULT_CSS = """
    SuggestionMenu {
        display: none; background: $surface; text-wrap: nowrap; text-overflow: ellipsis;
    }
    """

    def __init__(self, on_pick: Callable[[Suggestion], object]) -> None:
        super().__init__()
        self._on_pick, self._note, self._height = on_pick, "", 0

    @property
    def rows_in_view(self) -> int:
        return max(1, min(_MAX_ROWS, self.app.size.height // 4))

    def offer(self, suggestions: Sequence[Suggestion], note: str = "") -> None:
        """Show these suggestions and this line of help. With neither, the menu closes."""
        if (suggestions, note) != (self.items, self._note):
            self.items, self._note = suggestions, note
            self._fit_height()
            self.move_to(0)

    def step(self, by: int) -> None:
        if self.items:
            self.move_to((self.cursor + by) % len(self.items))

    def item_clicked(self, index: int) -> None:
        self._on_pick(self.items[index])

    def on_mount(self) -> None:
        # The terminal can change height without this widget being resized.
        self.screen.screen_layout_refresh_signal.subscribe(self, lambda _: self._fit_height())

    def render(self) -> Content:
        count, rows = len(self.items), self.rows_in_view
        widths = (cell_len(each.label) for each in self.items if each.detail)
        column = min(max(widths, default=0), _WIDEST_COLUMN)
        lines = [self._line(each, column) for each in self.items[self.top : self.top + rows]]
        if self._note:
            place = f"{self.cursor + 1} of {count} · " if count > rows else ""
            lines.append(Content.styled(f"  {place}{self._note}", MUTED))
        return Content("\n").join(lines)

    def _fit_height(self) -> None:
        if (height := min(len(self.items), self.rows_in_view) + bool(self._note)) != self._height:
            self.styles.height = self._height = height
            self.display = bool(height)

    def _line(self, suggestion: Suggestion, column: int) -> Content:
        label, chosen = first_line(suggestion.label), suggestion is self.chosen
        return Content.assemble(
            (f"▸ {label}", "bold $text-primary") if chosen else f"  {label}",
            " " * (max(column - cell_len(label), 0) + 2 * bool(suggestion.detail)),
            (first_line(suggestion.detail), MUTED),
        )
