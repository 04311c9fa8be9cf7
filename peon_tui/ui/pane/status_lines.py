"""Words the lines around a transcript: header, activity line and status line. No I/O."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from textual.content import Content

from peon_tui.domain.basics import AGENT_SPECIFIC_FAILURES, Mode
from peon_tui.ui.actions.keymap import Keymap
from peon_tui.ui.pane.loop_line import with_loop
from peon_tui.ui.pane.pull_request_line import pull_request_line
from peon_tui.ui.text import formatting
from peon_tui.ui.widgets.bar import MUTED, NOTHING, dotted, hint, styled
from peon_tui.ui.widgets.limit_meter import limit_meter
from peon_tui.ui.widgets.status_badge import (
    FAILURES,
    StatusBadge,
    changed_lines,
    title_of,
    verdict_of,
)

if TYPE_CHECKING:
    from peon_tui.domain.agents import Subagent
    from peon_tui.domain.limits import PlanLimits
    from peon_tui.domain.state import Error, Setup, Thread

Ends = tuple[Content, list[Content | None]]

SILENCE_SECONDS = 20
LOW_CONTEXT_PERCENT = 15
NARROW_CELLS = 60
MODE_STYLES: dict[Mode, str] = {
    "ask": MUTED,
    "plan": "$text-primary",
    "edits": "$text-warning",
    "auto": "bold $text-warning",
    "sandbox": "bold $text-success",
    "full": "bold $text-error",
}


def header(setup: Setup, thread: Thread | None) -> Ends:
    if thread is None:
        return styled("New thread", "bold"), []
    title = styled(title_of(thread), "bold", "rename")
    if thread.race:
        # Racers share a title, and differ in who they are.
        racer = styled(f"{thread.agent} {thread.model}", "bold", "scoreboard")
        return dotted([racer, styled(title_of(thread), MUTED, "rename")]), [changed_lines(thread)]
    archived = styled("archived", "$text-warning", "unarchive") if thread.archived else None
    place = f"⎇ {thread.worktree.branch}" if thread.worktree else formatting.folder_name(setup.cwd)
    return dotted([title, archived]), [changed_lines(thread), styled(place, MUTED)]


def activity(thread: Thread | None, keymap: Keymap, folder_is_back: bool, now: float) -> Content:
    """Say what the turn is doing, or how to get it going again."""
    return with_loop(_activity(thread, keymap, folder_is_back, now), thread, keymap, now)


def _activity(thread: Thread | None, keymap: Keymap, folder_is_back: bool, now: float) -> Content:
    if thread is None or thread.requests:
        return NOTHING
    if turn := thread.turn:
        silence = now - thread.updated_at
        silent = f"silent for {formatting.stopwatch(silence)}" if silence >= SILENCE_SECONDS else ""
        doing = [
            styled(f"Working {formatting.stopwatch(now - turn.started_at)}", MUTED),
            styled(turn.activity, "$text-warning"),
            styled(silent, "$text-warning"),
            _subagents(turn.subagents),
        ]
        return StatusBadge.WORKING.mark(now) + " " + dotted(doing)
    if thread.status.type == "error":
        return _failure(thread, thread.status, keymap, folder_is_back, now)
    if thread.check and thread.checking:
        what = " the merge" if thread.check.merge else ""
        checking = f"Checking{what} {formatting.stopwatch(now - thread.check.started_at)}"
        return StatusBadge.WORKING.mark(now) + " " + styled(checking, MUTED)
    if (pull := thread.pull_request) and (thread.worktree or thread.landing):
        return pull_request_line(pull, keymap, has_worktree=bool(thread.worktree))
    if thread.race:
        return verdict_of(thread) or NOTHING
    if thread.reviews and thread.outcome == "completed":
        return hint(keymap.label("send_findings"), "sends this to the author", "send_findings")
    return NOTHING


def _subagents(subagents: tuple[Subagent, ...]) -> Content:
    """Say how far the subagents have got. A click lists them."""
    match subagents:
        case []:
            return NOTHING
        case [only]:
            words = [only.name[:40], formatting.progress(only), only.doing]
        case _:
            steps, tokens = sum(s.steps for s in subagents), sum(s.tokens for s in subagents)
            together = subagents[0].but(steps=steps, tokens=tokens)
            words = [f"{len(subagents)} subagents", formatting.progress(together)]
    return dotted(styled(formatting.first_line(text), MUTED, "background") for text in words)


def _failure(
    thread: Thread, error: Error, keymap: Keymap, folder_is_back: bool, now: float
) -> Content:
    failed, its_own = StatusBadge.FAILED, error.kind in AGENT_SPECIFIC_FAILURES
    lost = error.kind == "folder" and not folder_is_back
    when, remedy = "", "choose another" if lost else "continue"
    if thread.continue_at:
        when, remedy = f"continues at {formatting.future(thread.continue_at, now)}", "change that"
    elif error.retry_at and error.retry_at > now:
        when, remedy = f"resets at {formatting.future(error.retry_at, now)}", "continue then"
    return dotted(
        [
            styled(f"{failed.shape} {FAILURES[error.kind]}", failed.colour),
            styled(when),
            hint(keymap.label("continue_turn"), f"to {remedy}", "continue_turn"),
            hint(keymap.label("hand_over"), "to change agent", "hand_over") if its_own else None,
        ]
    )


def status(setup: Setup, thread: Thread | None, mode: Mode, default_model: str) -> Ends:
    worktree = setup.start.label if setup.start else "new worktree"
    choices = [
        styled(setup.agent, MUTED, "choose_agent"),
        styled(setup.model or default_model or "default model", MUTED, "choose_model"),
        styled(setup.effort, MUTED, "choose_effort"),
        *(
            styled(f"{name} {value}", MUTED, "choose_option")
            for name, value in setup.options.items()
        ),
        styled(mode, MODE_STYLES[mode], "choose_mode"),
        styled(worktree, "$text-primary", "worktree") if setup.wants_worktree else None,
    ]
    if thread is None:
        return dotted(choices), []
    if allowed := thread.allowed + thread.patterns:
        choices.append(styled(f"{len(allowed)} allowed", MUTED, "allowed"))
    choices += [styled(f":{port}", "$text-primary", "background") for port in thread.served_ports]
    if count := len(thread.background) + len(thread.shell_runs) - len(thread.served_ports):
        tasks = f"{count} in background"
        choices.append(styled(tasks, "$text-primary", "background"))
    return dotted(choices), _spending(thread)


def with_limits(
    spending: list[Content | None], limits: PlanLimits | None, width: int
) -> list[Content | None]:
    """Add the plan's meter, if it matters. It goes last, where a narrow line keeps it."""
    now = limits and limits.as_of(time.time())
    return (
        [*spending, limit_meter(now, narrow=width < NARROW_CELLS)]
        if now and now.matters
        else spending
    )


def _spending(thread: Thread) -> list[Content | None]:
    usage, context = thread.usage, thread.context
    pieces: list[Content | None] = []
    if usage.tokens:
        pieces.append(styled(f"{formatting.amount(usage.tokens)} tokens", MUTED, "usage"))
    if usage.cost:
        pieces.append(styled(formatting.cost(usage), MUTED, "usage"))
    if context and context.size:
        left = max(0, round(100 * (1 - context.used / context.size)))
        style = "$text-warning" if left <= LOW_CONTEXT_PERCENT else MUTED
        pieces.append(styled(f"{left}% context left", style, "usage"))
    return pieces
