"""Warns, before a prompt is sent, that another thread is at work on the same files."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import PurePath
from typing import TYPE_CHECKING

from textual.content import Content

from peon_tui.ui.actions.keymap import Keymap
from peon_tui.ui.widgets.bar import NOTHING, dotted, hint, styled
from peon_tui.ui.widgets.status_badge import title_of

if TYPE_CHECKING:
    from peon_tui.domain.state import Setup, Thread

_TITLE_CELLS = 22


def shared_folder_warning(setup: Setup, threads: Iterable[Thread], keymap: Keymap) -> Content:
    """Word the warning for an idle thread's activity line, if one is due."""
    for other in threads if _edits_in_place(setup) else ():
        if other.turn and _edits_in_place(other) and _overlap(setup, other):
            title = styled(title_of(other)).truncate(_TITLE_CELLS, ellipsis=True).plain
            warning = styled(f"▲ “{title}” is working in this folder", "$text-warning")
            return dotted([warning, hint(keymap.label("worktree"), "use a worktree", "worktree")])
    return NOTHING


def _edits_in_place(setup: Setup) -> bool:
    return setup.mode != "plan" and not setup.wants_worktree


def _overlap(one: Setup, other: Setup) -> bool:
    outer, inner = sorted((one.cwd, other.cwd), key=len)
    return one.project == other.project and PurePath(inner).is_relative_to(outer)
