"""A dialog that lays out what would happen, however long that is, above the ways to go on."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TypeVar

from textual import events

from peon_tui.ui.composer.pager import Block, Pager, line
from peon_tui.ui.review.naming import KIND_INKS, counts_of, name_of
from peon_tui.ui.screens.picker import Item, ListDialog, Options
from peon_tui.ui.transcript.patience import Budget
from peon_tui.ui.transcript.rows import Row, Span
from peon_tui.workspace.diff import Change

T = TypeVar("T")

_MOST_ANSWERS = 8
_SHARE = 0.46
"""Of the screen's height, for the sections. With the answers, that fills 24 rows."""
_KEYS = "↑↓ move · enter choose · esc cancel"
_INDENT = Span("  ")
_VERBS = {"added": "create", "deleted": "delete", "modified": "change", "renamed": "rename"}

Section = Sequence[Block]


def paragraph(text: str, ink: str = "") -> Section:
    """Of text that has been cleaned."""
    return [line(Span(text, ink))]


def listing(heading: str, items: Iterable[str], ink: str = "bold") -> Section:
    """Nothing, if there are no items."""
    blocks = [line(Span(item), lead=_INDENT) for item in items]
    return [*paragraph(heading, ink), *blocks] if blocks else []


def file_listing(heading: str, changes: Sequence[Change]) -> Section:
    def rows(change: Change, width: int, budget: Budget) -> Sequence[Row]:
        verb = Span(f"  {_VERBS[change.kind]}  ", KIND_INKS[change.kind])
        return line(Span(name_of(change)), Span(" "), *counts_of(change), lead=verb)(width, budget)

    blocks = [partial(rows, change) for change in changes]
    return [*paragraph(heading, "bold"), *blocks] if blocks else []


class Proposal(ListDialog[T]):
    DEFAULT_CSS = """
    Proposal #frame { margin-top: 1; }
    Proposal Pager { margin: 1 1 0 1; }
    """

    def __init__(
        self, title: str, sections: Sequence[Section], answers: Sequence[Item[T]], growth: int = 0
    ) -> None:
        """`growth` is how many rows to keep free, for sections that are proposed later."""
        self.options, self._pager = Options(_MOST_ANSWERS), Pager(self, _SHARE)
        self._growth = growth
        self.options.can_focus = True
        self._subject, self._first_proposal = title, (sections, answers)
        super().__init__(title, _KEYS, self._pager, self.options)

    def propose(
        self, sections: Sequence[Section], answers: Sequence[Item[T]], at: T | None = None
    ) -> None:
        blocks = [block for section in sections if section for block in (line(), *section)]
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
        self.entitle(self._subject, f"{more}: pageup, pagedown · {_KEYS}" if more else _KEYS)
