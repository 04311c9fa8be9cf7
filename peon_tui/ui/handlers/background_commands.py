"""An agent's background commands end with it, so whatever ends an agent names them first."""

from peon_tui.domain.safe_text import one_line
from peon_tui.domain.state import Thread
from peon_tui.ui.app import PeonApp
from peon_tui.ui.dialogs.picker import Item
from peon_tui.ui.dialogs.preview import PreviewDialog, Section, listing
from peon_tui.ui.text import formatting
from peon_tui.ui.widgets.bar import styled

_HEADING = "Background commands, which end {when}:"
_WITH_AGENT = "when their agent does"


def warning_lines(*threads: Thread) -> list[str]:
    """Lines for a question that is asked anyway. Empty if there are no such commands."""
    return formatting.bulleted(_HEADING.format(when=_WITH_AGENT), _commands(threads))


def warning_section(*threads: Thread, when: str = _WITH_AGENT) -> Section:
    """The same for a preview."""
    return listing(_HEADING.format(when=when), _commands(threads), "warning")


async def confirm_ending(app: PeonApp, thread: Thread | None, action: str) -> bool:
    """For an action with no question of its own. It asks only if there are such commands."""
    if not (thread and thread.background):
        return True
    answers = [
        Item(False, styled("Keep them running")),
        Item(True, styled("End them and go on", "$text-error")),
    ]
    title = f"{action}?"
    return bool(await app.ask(PreviewDialog(title, [warning_section(thread)], answers)))


def _commands(threads: tuple[Thread, ...]) -> list[str]:
    return [one_line(command) for thread in threads for command in thread.background]
