"""Chooses the keys that the board offers for the chosen threads, and fits them into lines."""

from collections.abc import Sequence

from textual.content import Content

from peon_tui.domain.board import Group, ThreadSummary
from peon_tui.ui.actions.keymap import Keymap
from peon_tui.ui.widgets.bar import GAP, hint, joined


def offered(threads: Sequence[ThreadSummary], group: Group, *, marked: bool) -> dict[str, str]:
    """List the actions that apply, with a word for each, the most useful first."""
    if not threads:
        return {"board_filter": "filter", "board_close": "close"}
    first = threads[0]
    approval = any(r["type"] == "Approval" for thread in threads for r in thread.requests[:1])
    resting = [thread for thread in threads if not thread.working]
    changed = first.added or first.removed or first.branch is not None
    actions = [
        ("board_allow", "allow", approval),
        ("board_deny", "deny", approval),
        ("board_reply", "read" if approval else "answer", first.requests and not marked),
        ("board_remove", "remove", group == "leftover"),
        ("board_fix", _remedy(first), group == "needs_you" and not (first.requests or marked)),
        ("board_land", "land", any(t.landing in ("unmerged", "pr") for t in resting)),
        ("board_diff", "diff", changed and not marked),
        ("board_reply", "reply", marked or not first.requests),
        ("board_open", "open", not marked),
        ("board_archive", "archive", any(not thread.archived for thread in resting)),
        ("board_mark", "mark", True),
        ("board_shell", "shell", first.branch is not None and not marked),
        ("board_filter", "filter", True),
        ("board_close", "close", True),
    ]
    return {action: words for action, words, applies in actions if applies}


def hint_lines(actions: dict[str, str], keymap: Keymap, width: int, count: int) -> list[Content]:
    """Set the hints in `count` lines. Those that do not fit are left to the help."""
    lines = [Content("")] * count
    at = 0
    for action, words in actions.items():
        piece = hint(keymap.label(action), words, action)
        if joined(GAP, [lines[at], piece]).cell_length > width and (at := at + 1) == count:
            break
        lines[at] = joined(GAP, [lines[at], piece])
    return lines


def _remedy(thread: ThreadSummary) -> str:
    return "continue" if thread.error is not None or thread.interrupted else "fix"
