"""Words what is known of a resting thread's files: its check's verdict, and its conflicts."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from textual.content import Content

from peon_tui.domain.safe_text import one_line, some_of
from peon_tui.ui.actions.keymap import Keymap
from peon_tui.ui.widgets.bar import MUTED, dotted, hint, styled
from peon_tui.ui.widgets.status_badge import title_of, verdict_of

if TYPE_CHECKING:
    from peon_tui.domain.state import Thread

FindThread = Callable[[str], "Thread | None"]


def landing_line(thread: Thread, keymap: Keymap, find: FindThread) -> Content:
    """Give the line under the transcript. It is empty if there is nothing to say."""
    pieces, check = [verdict_of(thread)], thread.check
    if thread.conflicts_with_base and thread.worktree:
        base = one_line(thread.worktree.base) or "its base"
        pieces.append(styled(f"conflicts with {base}", "$text-warning", "merge"))
        pieces.append(hint(keymap.label("fix"), "to resolve", "fix"))
    elif check and check.state == "failed":
        pieces.append(hint(keymap.label("fix"), f"sends it to {thread.agent}", "fix"))
    elif check and check.state == "stale":
        pieces.append(hint(keymap.label("check"), "runs it again", "check"))
    if check and check.edits and not check.stale:
        style = "$text-warning" if check.weakened else MUTED
        kinds = ", ".join(dict.fromkeys(edit.kind for edit in check.edits))
        paths = some_of((one_line(edit.path) for edit in check.edits), 2)
        pieces.append(styled(f"{kinds}: {paths}", style, "review"))
    if thread.conflicts_with:
        pieces.append(styled(f"conflicts with {conflicting_titles(thread, find)}", MUTED, "merge"))
    return dotted(pieces)


def conflicting_titles(thread: Thread, find: FindThread) -> str:
    """Name the first threads that this one conflicts with, and count the rest."""
    others = [find(other) for other in thread.conflicts_with]
    return some_of((f"“{title_of(other)}”" if other else "another thread" for other in others), 2)
