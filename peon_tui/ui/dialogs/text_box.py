"""A dialog for a few lines of text, with the composer's editing keys."""

from textual import events

from peon_tui.domain.draft import Draft
from peon_tui.ui.actions.keymap import Keymap
from peon_tui.ui.dialogs.dialog import Dialog
from peon_tui.ui.editor.view import Editor, typed_character


class _Field(Editor, can_focus=True):
    pass


class TextBoxDialog(Dialog[str]):
    """A dialog for writing. However it is closed, `text` has what was written."""

    def __init__(self, keymap: Keymap, title: str, text: str, *, enter: str, escape: str) -> None:
        self._field, self._newline = _Field(), keymap.keys["newline"]
        self._field.buffer.insert(Draft.recalled(text))
        keys = f"enter {enter} · {keymap.label('newline')} new line · esc {escape}"
        super().__init__(title, keys, self._field)

    @property
    def text(self) -> str:
        return self._field.buffer.draft.expanded().strip()

    def on_mount(self) -> None:
        self._field.shows_cursor = True
        self._field.changed()

    def on_key(self, event: events.Key) -> None:
        event.stop()
        if event.key in self._newline:
            self._field.insert(Draft("\n"))
        elif event.key != "enter":
            self._field.press(event.key, typed_character(event))
        elif not self._field.continue_line():
            self.answer(self.text)

    def on_paste(self, event: events.Paste) -> None:
        self._field.insert(Draft.pasted(event.text))
