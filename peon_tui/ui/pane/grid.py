"""Lays out up to four panes, and knows which is active: the one that last held the focus."""

import asyncio

from textual import events
from textual.message import Message
from textual.widget import Widget

from peon_tui.ui.pane.view import Pane
from peon_tui.ui.widgets.cached_widget import CachedWidget

MAX_PANES = 4
NARROWEST, COMFORTABLE = 38, 56


def columns_for(panes: int, width: int) -> int:
    # Three in two rows would leave one of them twice as wide as the others.
    if width >= panes * (NARROWEST if panes == 3 else COMFORTABLE):
        return panes
    return min(panes, 2) if width >= 2 * NARROWEST else 1


class PaneGrid(CachedWidget):
    DEFAULT_CSS = """
    PaneGrid {
        layout: grid;
        grid-size: 1;
        width: 1fr;
        height: 1fr;
        Pane.-beside { border-left: solid $border-blurred; }
        &.-split #header { margin-bottom: 0; background: $surface; }
        &.-split Pane.-active #header { background: $primary 20%; color: $text-primary; }
        &.-split Pane.-active #header:ansi { background: ansi_default; text-style: underline; }
    }
    """

    class Activated(Message):
        pass

    def __init__(self, first: Pane) -> None:
        super().__init__(first)
        self.panes, self.active = [first], first

    async def add(self, pane: Pane) -> None:
        self.panes.append(pane)
        await self.mount(pane)
        self._arrange()

    async def close(self, pane: Pane) -> None:
        position = self.panes.index(pane)
        self.panes.remove(pane)
        if pane is self.active:
            self.activate(self.panes[max(0, position - 1)])
        # Cancelled by a quit, the wait would cancel the pane's own task and break the shutdown.
        await asyncio.shield(pane.remove())
        self._arrange()

    def activate(self, pane: Pane) -> None:
        self._mark_active(pane)
        pane.input.focus_composer()

    def _mark_active(self, active: Pane) -> None:
        if active is not self.active:
            self.active = active
            for pane in self.panes:
                pane.set_class(pane is active, "-active")
            self.post_message(self.Activated())

    def _arrange(self) -> None:
        count = len(self.panes)
        columns = self.styles.grid_size_columns = columns_for(count, self.size.width)
        self.set_class(count > 1, "-split")
        for position, pane in enumerate(self.panes):
            pane.set_class(position % columns > 0, "-beside")
            pane.styles.column_span = 1 + (-count % columns if pane is self.panes[-1] else 0)

    def _pane_of(self, widget: Widget | None) -> Pane | None:
        around = widget.ancestors_with_self if widget else []
        return next((pane for pane in self.panes if pane in around), None)

    def on_resize(self) -> None:
        self._arrange()

    def on_descendant_focus(self) -> None:
        if pane := self._pane_of(self.screen.focused):
            self._mark_active(pane)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        pane = next((p for p in self.panes if p.region.contains_point(event.screen_offset)), None)
        if pane and pane is not self._pane_of(self.screen.focused):
            self.activate(pane)
