"""The help page: every action with the user's keys, and what the marks and modes mean."""

import textwrap

from textual.content import Content

from peon_tui.domain.basics import Mode
from peon_tui.ui.actions.keymap import Keymap
from peon_tui.ui.actions.table import TOPICS
from peon_tui.ui.dialogs.dialog import PageDialog
from peon_tui.ui.widgets.bar import GAP, MUTED, NOTHING, joined, justify, styled
from peon_tui.ui.widgets.status_badge import StatusBadge

KEY_COLUMN = 14
MODE_MEANINGS: dict[Mode, str] = {
    "ask": "asks before it changes anything",
    "plan": "reads and plans, and changes nothing",
    "edits": "edits inside the folder without asking",
    "auto": "does what its maker's own reviewer allows",
    "sandbox": "does anything, inside peon's sandbox",
    "full": "does anything without asking",
}
TYPED = {
    "/": "A command of peon's or of the agent's",
    "@": "Mention a file",
    "!": "Run a shell command",
    "Up": "Earlier prompts",
}


class HelpDialog(PageDialog):
    # With the scroll bar there from the start, the lines are made for one width only.
    DEFAULT_CSS = (
        "HelpDialog #frame { width: 100; } HelpDialog VerticalScroll { overflow-y: scroll; }"
    )

    def __init__(self, keymap: Keymap) -> None:
        super().__init__("Help")
        self._keymap = keymap

    def lines(self, width: int) -> list[Content]:
        wide = width >= 90

        def row(key: str, words: str, command: str = "") -> Content:
            keys = styled(key if wide else key.partition(", ")[0], "$text-primary")
            left = keys.pad_right(max(1, KEY_COLUMN + 7 * wide - keys.cell_length)) + words
            return justify(left, styled(command, MUTED), width)

        sections = {
            topic.title: [
                row(self._keymap.spelt(a.id), a.title, a.usage if wide else f"/{a.command}")
                for a in topic.actions
            ]
            for topic in TOPICS
        }
        sections["In the composer"] = [row(*typed) for typed in TYPED.items()]
        if lost := self._keymap.undelivered():
            sections["Keys that do not arrive here"] = [
                styled(line, MUTED)
                for cause, keys in lost.items()
                for line in textwrap.wrap(f"{', '.join(dict(keys))}: {cause}", max(width, 1))
            ]
        sections["Modes"] = [row(mode, f"The agent {does}") for mode, does in MODE_MEANINGS.items()]
        sections["Marks"] = [joined(GAP, (s.mark() + f" {s.meaning}" for s in StatusBadge))]
        return [
            line
            for title, rows in sections.items()
            for line in (NOTHING, styled(title, "bold"), *rows)
        ]
