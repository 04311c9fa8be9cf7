"""Warns, before a prompt is sent, that another thread is at work on the same files."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import PurePath
from typing import TYPE_CHECKING

from textual.content import Content

from peon_tui.ui.bar import NOTHING, dotted, hint, piece
from peon_tui.ui.keymap import Keymap
from peon_tui.ui.standing import title_of

if TYPE_CHECKING:
    from peon_tui.domain.state import Setup, Thread

_TITLE_CELLS = 22


def crowding(setup: Setup, threads: Iterable[Thread], keymap: Keymap) -> Content:
    """For the activity line of a thread that is at rest."""
    for other in threads if _edits_in_place(setup) else ():
        if other.turn and _edits_in_place(other) and _meet(setup, other):
            title = piece(title_of(other)).truncate(_TITLE_CELLS, ellipsis=True).plain
            warning = piece(f"▲ “{title}” is working in this folder", "$text-warning")
            return dotted([warning, hint(keymap.label("worktree"), "use a worktree", "worktree")])
    return NOTHING


def _edits_in_place(setup: Setup) -> bool:
    return setup.mode != "plan" and not setup.wants_worktree


def _meet(one: Setup, other: Setup) -> bool:
    outer, inner = sorted((one.cwd, other.cwd), key=len)
    return one.project == other.project and PurePath(inner).is_relative_to(outer)
