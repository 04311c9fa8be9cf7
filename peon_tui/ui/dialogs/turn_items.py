"""Shows a finished turn as an item of a list, by its number and prompt."""

from peon_tui.api.transcripts import PromptedTurn
from peon_tui.domain.safe_text import pluralise
from peon_tui.ui.dialogs.picker import Item
from peon_tui.ui.text.parts import BRIEF_LINE_CHARACTERS
from peon_tui.ui.widgets.bar import MUTED, styled


def turn_item(turn: PromptedTurn) -> Item[int]:
    summary, text = turn.summary, turn.prompt.text if turn.prompt else "(no prompt)"
    label = styled(str(summary.number), MUTED) + "  " + styled(text[:BRIEF_LINE_CHARACTERS])
    files = pluralise(len(summary.changes), "file") if summary.changes else ""
    return Item(summary.number, label, styled(files, MUTED))
