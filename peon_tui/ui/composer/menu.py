"""The popup above the composer. The composer keeps the focus, and its keys steer the popup."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from rich.cells import cell_len
from textual.content import Content

from peon_tui.ui.editor.draft import Draft
from peon_tui.ui.widgets.bar import MUTED
from peon_tui.ui.widgets.line_panel import LinePanel, PanelLine, first_line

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


class SuggestionMenu(LinePanel):
    DEFAULT_CSS = """
    SuggestionMenu { background: $surface; }
    """

    def __init__(self, on_pick: Callable[[Suggestion], object]) -> None:
        super().__init__()
        self._on_pick = on_pick
        self._suggestions: Sequence[Suggestion] = ()
        self._note = ""
        self._index = self._top = self._room = 0

    @property
    def chosen(self) -> Suggestion | None:
        return self._suggestions[self._index] if self._suggestions else None

    def offer(self, suggestions: Sequence[Suggestion], note: str = "") -> None:
        """With neither, it closes."""
        if (suggestions, note) != (self._suggestions, self._note):
            self._suggestions, self._note = suggestions, note
            self._index = self._top = 0
            self._draw()

    def step(self, by: int) -> None:
        if self._suggestions:
            self._index = (self._index + by) % len(self._suggestions)
            self._draw()

    def on_mount(self) -> None:
        self.screen.screen_layout_refresh_signal.subscribe(self, self._follow_terminal)

    def _follow_terminal(self, _: object) -> None:
        """It can change height without this widget being resized."""
        if self._suggestions and self._room != self._most_rows():
            self._draw()

    def _most_rows(self) -> int:
        return min(_MAX_ROWS, max(self.app.size.height // 4, 1))

    def _draw(self) -> None:
        rows = self._room = self._most_rows()
        self._top = min(max(self._top, self._index - rows + 1), self._index)
        widths = (cell_len(each.label) for each in self._suggestions if each.detail)
        column = min(max(widths, default=0), _WIDEST_COLUMN)
        visible = self._suggestions[self._top : self._top + rows]
        lines = [self._line(suggestion, column) for suggestion in visible]
        if self._note:
            count = len(self._suggestions)
            place = f"{self._index + 1} of {count} · " if count > rows else ""
            lines.append(PanelLine(Content.styled(f"  {place}{self._note}", MUTED)))
        self.show(lines)

    def _line(self, suggestion: Suggestion, column: int) -> PanelLine:
        label, chosen = first_line(suggestion.label), suggestion is self.chosen
        content = Content.assemble(
            (f"▸ {label}", "bold $text-primary") if chosen else f"  {label}",
            " " * (max(column - cell_len(label), 0) + 2 * bool(suggestion.detail)),
            (first_line(suggestion.detail), MUTED),
        )
        return PanelLine(content, partial(self._on_pick, suggestion))
