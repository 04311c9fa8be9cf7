"""Decides whether a key runs an action or goes to the focused widget.

Keys take effect in the order typed, however fast they come: an action waits for the text typed
before it, and the keys after it wait until it has ended or opened its dialog. Otherwise Ctrl+T,
a title and Enter, sent together over a slow link, would become a prompt.
"""

from collections.abc import Awaitable, Callable

from textual import events

from peon_tui.ui.actions.keymap import Keymap
from peon_tui.ui.actions.runner import ActionRunner, drained
from peon_tui.ui.pane.grid import PaneGrid


class KeyRouter:
    def __init__(
        self, grid: PaneGrid, keymap: Keymap, runner: ActionRunner, perform: Callable[[str], None]
    ) -> None:
        self._grid, self._keymap, self._runner, self._perform = grid, keymap, runner, perform

    async def route(self, key: events.Key, to_widgets: Callable[[], Awaitable[None]]) -> None:
        """Deal with a key from the terminal. The next is not read until this returns."""
        grid, action = self._grid, self._keymap.action_for(key.key)
        if key.key != "escape":
            grid.active.input.just_escaped.end()
        in_window = grid.screen.is_active
        if action and not (action.yields or key.is_printable) and (in_window or action.anywhere):
            await self._wait_for_earlier_keys()
            self._perform(action.id)
        else:
            await to_widgets()
            if key.is_printable and not action and in_window and grid.active.input.has_focus_within:
                return
            await self._wait_for_earlier_keys()
        await self._runner.wait_for_handlers()

    def handle_unused_key(self, key: events.Key) -> None:
        """Take a key that no widget wanted as an action, or as text for the composer."""
        input_area = self._grid.active.input
        if key.key == "escape" and self._uses_up_escape():
            key.stop()
        elif action := self._keymap.action_for(key.key):
            key.stop()
            self._perform(action.id)
        elif key.is_printable and not input_area.has_focus_within:
            input_area.focus_composer()
            input_area.insert(key.character or "")

    def _uses_up_escape(self) -> bool:
        """Esc clears the transcript's marks, or else returns to the composer and is an action."""
        pane = self._grid.active
        if pane.thread_id and pane.transcript.dismiss():
            pane.input.just_escaped.begin()
            return True
        pane.input.focus_composer()
        return pane.input.just_escaped.active

    async def _wait_for_earlier_keys(self) -> None:
        """Follow them from the focused widget up to its screen."""
        app = self._grid.app
        for node in (app.focused or app.screen).ancestors_with_self[:-1]:
            await drained(node)
