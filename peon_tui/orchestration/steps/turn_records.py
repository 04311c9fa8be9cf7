"""Reads from the log what agents did while a turn ran, to tell whose each change was."""

import math
from collections.abc import Sequence
from pathlib import Path

from peon_tui.domain.events import Event, RequestAnswered, RequestExpired, RequestOpened
from peon_tui.domain.messages import Entry, Notice, ToolCall, TurnEnd
from peon_tui.domain.state import Thread
from peon_tui.git.checkpoints.authorship import AgentActions, AgentCommand, AgentEdit, TurnRecord
from peon_tui.orchestration.checkouts import Checkouts
from peon_tui.store.store import Store


async def record_of_turn(
    store: Store, checkouts: Checkouts, thread: Thread, end: Entry
) -> TurnRecord:
    """Collect the edits and commands made during the turn that the entry `end` closes."""
    assert isinstance(end.message, TurnEnd)
    summary = end.message.summary
    own = _actions(await store.entries(thread.id, summary.first_index, end.index + 1))
    edits: list[AgentEdit] = []
    commands: list[AgentCommand] = []
    for other in await _neighbours(store, checkouts, thread, summary.started_at):
        turns = await store.turns(other.id)
        start = max((t.first_index for t in turns if t.started_at <= summary.started_at), default=0)
        theirs = _actions(await store.entries(other.id, start))
        edits += [edit for edit in theirs.edits if edit.until >= summary.started_at]
        commands += [command for command in theirs.commands if command.until >= summary.started_at]
    in_own = bool(thread.worktree and Path(thread.cwd).is_relative_to(thread.worktree.path))
    waits = _waits(await store.request_events(thread.id, summary.started_at)) if in_own else []
    cut_short = summary.failure == "cut_short"
    return TurnRecord(own, AgentActions(edits, commands), in_own, cut_short, waits)


def _waits(events: Sequence[Event]) -> list[tuple[float, float]]:
    """When each request was opened, and when it was closed."""
    ends = {e.request_id: e.at for e in events if isinstance(e, RequestAnswered | RequestExpired)}
    opened = (event for event in events if isinstance(event, RequestOpened))
    return [(event.at, ends.get(event.request.id, math.inf)) for event in opened]


async def _neighbours(
    store: Store, checkouts: Checkouts, thread: Thread, since: float
) -> list[Thread]:
    """The other threads in the same checkout that may have been at work since then."""
    threads = await store.threads(project=thread.project)
    threads += await store.threads(project=thread.project, archived=True)
    active = [t for t in threads if t.id != thread.id and (t.busy or t.updated_at >= since)]
    root = await checkouts.root(Path(thread.cwd))
    return [t for t in active if await checkouts.root(Path(t.cwd)) == root]


def _actions(entries: Sequence[Entry]) -> AgentActions:
    ends = {entry.turn: entry.at for entry in entries if isinstance(entry.message, TurnEnd)}
    denied = {entry.message.denies for entry in entries if isinstance(entry.message, Notice)}
    edits, commands = [], []
    for entry in entries:
        if not isinstance(call := entry.message, ToolCall):
            continue
        until = (entry.result and entry.until) or ends.get(entry.turn, math.inf)
        if call.kind in ("execute", "other") and call.call_id not in denied:
            commands.append(AgentCommand(call.text, entry.at, until))
        elif call.kind == "edit" and not (entry.result and entry.result.failed):
            diffs = (entry.result and entry.result.diffs) or call.diffs
            edits += [AgentEdit(diff.path, diff.patch or None, until) for diff in diffs]
            unsaid = set(call.paths) - {diff.path for diff in diffs}
            edits += [AgentEdit(path, None, until) for path in sorted(unsaid)]
    return AgentActions(edits, commands)
