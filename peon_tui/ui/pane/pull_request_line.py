"""Words the line that shows a thread's pull request, with the key for its next step."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.content import Content

from peon_tui.ui.actions.keymap import Keymap
from peon_tui.ui.widgets.bar import MUTED, dotted, hint, styled

if TYPE_CHECKING:
    from peon_tui.domain.pull_requests import PullRequest, Tone

TONES: dict[Tone, str] = {
    "plain": MUTED,
    "good": "$text-success",
    "warning": "$text-warning",
    "bad": "$text-error",
}
_BEFORE_THE_KEY = 3
"""How many of the summary's words come first, so that a narrow window still shows the key."""


def pull_request_line(pull: PullRequest, keymap: Keymap, *, has_worktree: bool) -> Content:
    from peon_tui.domain.pull_requests import summary_of  # the first frame loads no model

    words = [styled(text, TONES[tone], "pull_request") for text, tone in summary_of(pull)]
    status, action, step = pull.status, "pull_request", ""
    if status.state == "merged":
        step = "to clean up"
    elif pull.is_open and status.behind:
        step = "to update"
    elif pull.is_open and status.unpushed:
        step = "to push"
    elif pull.has_feedback:
        action, step = "send_feedback", "to fix"
    key = hint(keymap.label(action), step, action) if step and has_worktree else None
    return dotted([*words[:_BEFORE_THE_KEY], key, *words[_BEFORE_THE_KEY:]])
