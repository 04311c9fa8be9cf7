"""The words around a transcript: header, activity line and status line. Pure."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from textual.content import Content

from peon_tui.domain.basics import AGENTS_OWN_FAILURES, Mode
from peon_tui.ui import wording
from peon_tui.ui.bar import MUTED, NOTHING, dotted, hint, piece
from peon_tui.ui.keymap import Keymap
from peon_tui.ui.standing import FAILURES, Standing, changed_lines, title_of, verdict_of

if TYPE_CHECKING:
    from peon_tui.domain.state import Error, Setup, Thread

Ends = tuple[Content, list[Content | None]]

SILENCE_SECONDS = 20
LOW_CONTEXT_PERCENT = 15
MODE_STYLES: dict[Mode, str] = {
    "ask": MUTED,
    "plan": "$text-primary",
    "edits": "$text-warning",
    "full": "bold $text-error",
}


def header(setup: Setup, thread: Thread | None) -> Ends:
    if thread is None:
        return piece("New thread", "bold"), []
    title = piece(title_of(thread), "bold", "rename")
    if thread.race:
        # Racers share a title, and differ in who they are.
        racer = piece(f"{thread.agent} {thread.model}", "bold", "scoreboard")
        return dotted([racer, piece(title_of(thread), MUTED, "rename")]), [changed_lines(thread)]
    archived = piece("archived", "$text-warning", "unarchive") if thread.archived else None
    place = f"⎇ {thread.worktree.branch}" if thread.worktree else wording.folder_name(setup.cwd)
    return dotted([title, archived]), [changed_lines(thread), piece(place, MUTED)]


def activity(
    thread: Thread | None, keymap: Keymap, continues_at: float | None, now: float
) -> Content:
    """What the turn is doing, or how to get it going again."""
    if thread is None or thread.requests:
        return NOTHING
    if turn := thread.turn:
        silence = now - thread.updated_at
        silent = f"silent for {wording.stopwatch(silence)}" if silence >= SILENCE_SECONDS else ""
        doing = [
            piece(f"Working {wording.stopwatch(now - turn.started_at)}", MUTED),
            piece(turn.activity, "$text-warning"),
            piece(silent, "$text-warning"),
        ]
        return Standing.WORKING.mark(now) + " " + dotted(doing)
    if thread.status.type == "error":
        return _failure(thread, thread.status, keymap, continues_at, now)
    if thread.check and thread.checking:
        checking = f"Checking {wording.stopwatch(now - thread.check.started_at)}"
        return Standing.WORKING.mark(now) + " " + piece(checking, MUTED)
    if thread.race:
        return verdict_of(thread) or NOTHING
    if thread.reviews and thread.outcome == "completed":
        return hint(keymap.label("send_findings"), "sends this to the author", "send_findings")
    return NOTHING


def _failure(
    thread: Thread, error: Error, keymap: Keymap, continues_at: float | None, now: float
) -> Content:
    failed, its_own = Standing.FAILED, error.kind in AGENTS_OWN_FAILURES
    lost = error.kind == "folder" and not all(map(os.path.isdir, (thread.cwd, thread.project)))
    when, remedy = "", "choose another" if lost else "continue"
    if continues_at:
        when, remedy = f"continues at {wording.future(continues_at, now)}", "change that"
    elif error.retry_at and error.retry_at > now:
        when, remedy = f"resets at {wording.future(error.retry_at, now)}", "continue then"
    return dotted(
        [
            piece(f"{failed.shape} {FAILURES[error.kind]}", failed.colour),
            piece(when),
            hint(keymap.label("continue_turn"), f"to {remedy}", "continue_turn"),
            hint(keymap.label("hand_over"), "to change agent", "hand_over") if its_own else None,
        ]
    )


def status(setup: Setup, thread: Thread | None, mode: Mode, default_model: str) -> Ends:
    choices = [
        piece(setup.agent, MUTED, "choose_agent"),
        piece(setup.model or default_model or "default model", MUTED, "choose_model"),
        piece(setup.effort, MUTED, "choose_effort"),
        piece(mode, MODE_STYLES[mode], "choose_mode"),
        piece("new worktree", "$text-primary", "worktree") if setup.wants_worktree else None,
    ]
    if thread is None:
        return dotted(choices), []
    if thread.allowed:
        choices.append(piece(f"{len(thread.allowed)} allowed", MUTED, "allowed"))
    if thread.background:
        tasks = f"{len(thread.background)} in background"
        choices.append(piece(tasks, "$text-primary", "background"))
    return dotted(choices), _spending(thread)


def _spending(thread: Thread) -> list[Content | None]:
    usage, context = thread.usage, thread.context
    pieces: list[Content | None] = []
    if usage.tokens:
        pieces.append(piece(f"{wording.amount(usage.tokens)} tokens", MUTED, "usage"))
    if usage.cost:
        pieces.append(piece(wording.dollars(usage.cost), MUTED, "usage"))
    if context and context.size:
        left = max(0, round(100 * (1 - context.used / context.size)))
        style = "$text-warning" if left <= LOW_CONTEXT_PERCENT else MUTED
        pieces.append(piece(f"{left}% context left", style, "usage"))
    return pieces
