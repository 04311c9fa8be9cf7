"""The editor that has the focus. Its owner sees each key first, in the order typed."""

from typing import Protocol

from textual import events

from peon_tui.domain.draft import Draft
from peon_tui.ui.actions.cooldown import Cooldown
from peon_tui.ui.editor.view import Editor, typed_character

TYPING_PAUSE_SECONDS = 0.4
_SECOND_ESCAPE_SECONDS = 0.6
_READLINE = {
    "ctrl+b": "left",
    "ctrl+f": "right",
    "ctrl+p": "up",
    "ctrl+n": "down",
    "ctrl+t": "transpose",
}


class ComposerOwner(Protocol):
    async def take_key(self, key: str) -> bool:
        """Use the key if it is not for the editor, and say whether it was used."""

    async def take_paste(self, text: str) -> bool: ...

    def edited(self) -> None: ...


class Composer(Editor, can_focus=True):
    def __init__(self, owner: ComposerOwner, *, readline: bool) -> None:
        super().__init__()
        self.owner = owner
        self.typing = Cooldown(TYPING_PAUSE_SECONDS)
        self.just_escaped = Cooldown(_SECOND_ESCAPE_SECONDS)
        """Esc has closed something, so another is a slip that must not interrupt the turn."""
        self._aliases = _READLINE if readline else {}

    def enter(self) -> None:
        """Take the focus at once. `focus` would be too late for a key on its way."""
        self.screen.set_focus(self, scroll_visible=False)

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return key in self._aliases

    async def on_key(self, event: events.Key) -> None:
        key, character = self._aliases.get(event.key, event.key), typed_character(event)
        if key == "escape" and self.just_escaped.active:
            event.stop()
        elif character == "?" and not self.buffer.draft:
            return
        elif await self.owner.take_key(key):
            event.stop()
            (self.just_escaped if key == "escape" else self.typing).begin()
        elif self.press(key, character):
            event.stop()
            self._edited()

    async def on_paste(self, event: events.Paste) -> None:
        event.stop()
        if not await self.owner.take_paste(event.text):
            self.insert(Draft.pasted(event.text))
        self._edited()

    def watch_has_focus(self, has_focus: bool) -> None:
        """Show or hide the cursor, without Textual's restyling, which nothing needs."""
        self.shows_cursor = has_focus
        self.changed()

    def _edited(self) -> None:
        self.typing.begin()
        self.owner.edited()
