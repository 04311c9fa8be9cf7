"""Keeps a fault behind a key, a click or a paste from closing the app.

Textual ends the app when any widget's handler raises, its own widgets' included, and has no hook
before that. So this wraps the one method through which every widget takes its events.
"""

from textual import events
from textual.errors import NoWidget
from textual.screen import Screen
from textual.widget import Widget

from peon_tui.ui.error_reporting import report_errors

INPUT = (events.InputEvent, events.Paste)

_on_event = Widget.on_event


async def _guarded(self: Widget, event: events.Event) -> None:
    if isinstance(event, INPUT) and getattr(self.app, "GUARDS_INPUT", False):
        with report_errors(self.app):
            await _on_event(self, event)
    else:
        await _on_event(self, event)


def guard_widgets() -> None:
    """Install the guard, for the widgets of any app that sets `GUARDS_INPUT`."""
    Widget.on_event = _guarded  # type: ignore[method-assign, assignment]


def aims_at_removed_widget(event: events.Event, screen: Screen[object]) -> bool:
    """Detect a mouse event over a removed widget, on which Textual would raise.

    Such a widget keeps its place until the next layout.
    """
    if not isinstance(event, events.MouseDown | events.MouseMove) or event.is_forwarded:
        return False
    try:
        return not screen.get_widget_at(event.x, event.y)[0].is_attached
    except NoWidget:
        return False
