"""Adds peon's own notices to a thread."""

from typing import Literal

from peon_tui.domain.commands import AddNotice
from peon_tui.domain.messages import Notice
from peon_tui.domain.safe_text import storable

Level = Literal["info", "warning"]


def notice_for(
    thread_id: str,
    text: str,
    level: Level = "info",
    *,
    detail: str = "",
    for_agent: bool = False,
    shown: str = "",
) -> AddNotice:
    """Make the command that adds a notice. Its text may quote file names that are not UTF-8."""
    notice = Notice(text=storable(text), detail=storable(detail), level=level, for_agent=for_agent)
    return AddNotice(thread_id=thread_id, notice=notice.but(shown=storable(shown)))
