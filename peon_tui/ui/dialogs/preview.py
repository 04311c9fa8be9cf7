"""A dialog that lays out what would happen, however long that is, above the ways to go on."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TypeVar

from textual import events

from peon_tui.domain.diff import Change
from peon_tui.ui.dialogs.picker import Item, ItemList, ListDialog
from peon_tui.ui.text.change_labels import KIND_STYLES, change_counts, change_name
from peon_tui.ui.text.frame_budget import FrameBudget
from peon_tui.ui.text.rows import Row, Span
from peon_tui.ui.widgets.pager import Pager, PagerBlock, text_block

T = TypeVar("T")

_MOST_ANSWERS = 8
_SHARE = 0.46
"""Of the screen's height, for the sections. With the answers, that fills 24 rows."""
_KEYS = "↑↓ move · enter choose · esc cancel"
_INDENT = Span("  ")
_VERBS = {"added": "create", "deleted": "delete", "modified": "change", "renamed": "rename"}

Section = Sequence[PagerBlock]


def paragraph(text: str, style: str = "") -> Section:
    """Make a section from text that has been cleaned."""
    return [text_block(Span(text, style))]


def listing(heading: str, items: Iterable[str], style: str = "bold") -> Section:
    """Make a section with a heading and a list, or an empty one if there are no items."""
    blocks = [text_block(Span(item), lead=_INDENT) for item in items]
    return [*paragraph(heading, style), *blocks] if blocks else []


def file_listing(heading: str, changes: Sequence[Change]) -> Section:
    def rows(change: Change, width: int, budget: FrameBudget) -> Sequence[Row]:
        verb = Span(f"  {_VERBS[change.kind]}  ", KIND_STYLES[change.kind])
        return text_block(Span(change_name(change)), Span(" "), *change_counts(change), lead=verb)(
            width, budget
        )

    blocks = [partial(rows, change) for change in changes]
    return [*paragraph(heading, "bold"), *blocks] if blocks else []


class PreviewDialog(ListDialog[T]):
    DEFAULT_CSS = """
    PreviewDialog #frame { margin-top: 1; }
    PreviewDialog Pager { margin: 1 1 0 1; }
    """

    def __init__(
        self, title: str, sections: Sequence[Section], answers: Sequence[Item[T]], growth: int = 0
    ) -> None:
        """Show the sections, and keep `growth` rows free for those proposed later."""
        self.options, self._pager = ItemList(_MOST_ANSWERS), Pager(self, _SHARE)
        self._growth = growth
        self.options.can_focus = True
        self._subject, self._first_proposal = title, (sections, answers)
        super().__init__(title, _KEYS, self._pager, self.options)

    def propose(
        self, sections: Sequence[Section], answers: Sequence[Item[T]], at: T | None = None
    ) -> None:
        blocks = [block for section in sections if section for block in (text_block(), *section)]
        self._pager.show(blocks[1:])
        self.options.offer(answers, at)

    def on_mount(self) -> None:
        self.propose(*self._first_proposal)
        if self._growth:
            rows = sum(len(section) + 1 for section in self._first_proposal[0] if section)
            most = int(self.app.size.height * _SHARE)
            self._pager.styles.min_height = min(rows + self._growth, most)

    def on_key(self, event: events.Key) -> None:
        if event.key not in ("up", "down") and self._pager.press(event.key):
            event.stop().prevent_default()

    def on_pager_scrolled(self) -> None:
        more = self._pager.position
        self.set_title(self._subject, f"{more}: pageup, pagedown · {_KEYS}" if more else _KEYS)
