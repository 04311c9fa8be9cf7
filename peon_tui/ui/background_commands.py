"""An agent's background commands end with it, so whatever ends an agent names them first."""

from peon_tui.domain.plain import one_line
from peon_tui.domain.state import Thread
from peon_tui.ui import wording
from peon_tui.ui.app import PeonApp
from peon_tui.ui.bar import piece
from peon_tui.ui.review.proposal import Proposal, Section, listing
from peon_tui.ui.screens.picker import Item

_HEADING = "Background commands, which end {when}:"
_WITH_AGENT = "when their agent does"


def named(*threads: Thread) -> list[str]:
    """Lines for a question that is asked anyway. Empty if there are no such commands."""
    return wording.bulleted(_HEADING.format(when=_WITH_AGENT), _commands(threads))


def section(*threads: Thread, when: str = _WITH_AGENT) -> Section:
    """The same for a preview."""
    return listing(_HEADING.format(when=when), _commands(threads), "warning")


async def may_end(app: PeonApp, thread: Thread | None, action: str) -> bool:
    """For an action with no question of its own. It asks only if there are such commands."""
    if not (thread and thread.background):
        return True
    answers = [
        Item(False, piece("Keep them running")),
        Item(True, piece("End them and go on", "$text-error")),
    ]
    title = f"{action}?"
    return bool(await app.ask(Proposal(title, [section(thread)], answers)))


def _commands(threads: tuple[Thread, ...]) -> list[str]:
    return [one_line(command) for thread in threads for command in thread.background]
