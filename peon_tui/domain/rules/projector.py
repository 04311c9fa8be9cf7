"""The projector: applies events to a thread's state. Its entries are in `entry_projector`."""

import textwrap
from collections.abc import Iterable
from typing import assert_never

from peon_tui.domain import events as ev
from peon_tui.domain.messages import Prompt, ThinkingBlock, ToolCall, ToolResult
from peon_tui.domain.rules.loop_projector import evolve_loop
from peon_tui.domain.state import OpenMessage, Thread, Turn
from peon_tui.domain.turns import AgentSession, TurnSummary

TITLE_LENGTH = 60
REMEMBERED_SUBAGENTS = 50
REMEMBERED_KEYS = 8


def evolve(thread: Thread | None, event: ev.Event) -> Thread | None:
    if isinstance(event, ev.ThreadCreated):
        setup = dict(event.setup)
        return Thread(id=event.thread_id, created_at=event.at, updated_at=event.at, **setup)
    if thread is None or isinstance(event, ev.ThreadDeleted):
        return None
    if thread.continue_at is not None and _ends_continuation(event):
        thread = thread.but(continue_at=None)
    if thread.loop and (loop := evolve_loop(thread.loop, event)) is not thread.loop:
        thread = thread.but(loop=loop)

    match event:
        case ev.MessageChunkReceived():
            return _chunk_received(thread, event)
        case ev.MessageAppended():
            return _message_appended(_with_entry_counted(thread, event), event)
        case ev.MessageFinished():
            return _message_finished(thread, event)
        case ev.MessageWithdrawn(index=index) if thread.turn:
            keyed = {key: i for key, i in thread.turn.keyed.items() if i != index}
            return thread.but(turn=thread.turn.but(keyed=keyed))
        case ev.SubagentsRecorded(subagents=subagents):
            return thread.but(turn=thread.turn and thread.turn.but(subagents=subagents))
        case ev.MessageWithdrawn() | ev.LimitsRecorded() | ev.TaskStopRequested():
            return thread
        case ev.ShellRunsChanged(runs=runs):
            return thread.but(shell_runs=runs)
        case ev.PortAssigned(port=port):
            return thread.but(port=port)
        case ev.ToolCallRevised(call=call):
            return _with_subagent(thread, call, event.index)
        case ev.ThreadUpdated(settings=settings):
            return thread.but(**{name: value for name, value in settings if value is not None})
        case ev.ThreadStatusChanged(status=status):
            return thread.but(status=status)
        case ev.ThreadMoved():
            return _moved(thread, event)
        case ev.ThreadRewound(size=size, sessions=sessions):
            cleared = thread.but(subagents={}, todos=(), context=None, check=None, outcome=None)
            return cleared.but(size=size, sessions=sessions)
        case ev.EntriesCopied():
            return thread
        case ev.TurnsCopied():
            return _turns_copied(thread, event)
        case ev.TurnStarted():
            return _turn_started(thread, event)
        case ev.TurnCompleted() | ev.TurnFailed() | ev.TurnInterrupted():
            return _turn_ended(_with_entry_counted(thread, event), event)
        case ev.TurnSettled(turn=settled):
            return thread.but(unsettled={n: i for n, i in thread.unsettled.items() if n != settled})
        case ev.TurnSteered(prompt=prompt):
            return _steered(thread, prompt)
        case ev.SteerConfirmed(prompt_id=prompt_id):
            turn = thread.turn
            return thread.but(turn=turn and turn.but(given=(*turn.given, prompt_id)))
        case ev.PromptQueued(prompt=prompt):
            return thread.but(queue=(*thread.queue, prompt), halted=False)
        case ev.ContinuationScheduled(due=due):
            return thread.but(continue_at=due, continue_with=event.agent)
        case ev.LoopChanged(loop=loop):
            return thread.but(loop=loop)
        case ev.PullRequestChanged(pull_request=changed):
            return thread.but(pull_request=changed)
        case ev.LookScheduled(due=due):
            pull = thread.pull_request
            return thread.but(pull_request=pull and pull.but(look_at=due))
        case ev.QueuePaused():
            return thread.but(halted=True)
        case ev.PromptUnqueued(prompt_id=prompt_id):
            return thread.but(queue=tuple(p for p in thread.queue if p.id != prompt_id))
        case ev.RequestOpened(request=request):
            return thread.but(requests=(*thread.requests, request), updated_at=event.at)
        case ev.RequestAnswered(request_id=gone) | ev.RequestExpired(request_id=gone):
            if isinstance(event, ev.RequestAnswered) and event.answer.unattended:
                thread = thread.but(denied_unattended=True)
            waiting = tuple(request for request in thread.requests if request.id != gone)
            return thread.but(requests=waiting, updated_at=event.at)
        case ev.SessionRecorded():
            return _session_recorded(thread, event)
        case ev.SessionForgotten(agent=agent):
            return thread.but(sessions={a: s for a, s in thread.sessions.items() if a != agent})
        case ev.UsageRecorded():
            return _usage_recorded(thread, event)
        case ev.ActivityChanged(text=text):
            return thread.but(turn=thread.turn and thread.turn.but(activity=text))
        case ev.CheckChanged(check=check) if check.verdict is None:
            # One that is run again reopens the closing of its turn, so it gets an owner.
            unsettled = {thread.turns: check.index, **thread.unsettled}
            return thread.but(check=check, unsettled=unsettled)
        case ev.CheckChanged(check=check):
            return thread.but(check=check)
        case ev.CheckStalenessChanged(stale=stale):
            return thread.but(check=thread.check and thread.check.but(stale=stale))
        case ev.LandingChanged(landing=landing):
            return thread.but(landing=landing)
        case ev.ConflictsForecast(conflicts=conflicts):
            return thread.but(conflicts=conflicts)
        case ev.LineCountsAdjusted(added=added, removed=removed):
            return thread.but(added=thread.added + added, removed=thread.removed + removed)
        case ev.ChangesRecorded(changes=changes):
            pull = thread.pull_request
            return thread.but(
                pull_request=pull and pull.but(status=pull.status.but(unpushed=True)),
                added=thread.added + sum(change.added for change in changes),
                removed=thread.removed + sum(change.removed for change in changes),
            )
        case _:
            assert_never(event)


def title_from(text: str) -> str:
    first_line = text.lstrip()[: TITLE_LENGTH * 2].partition("\n")[0]
    lines = textwrap.wrap(first_line, TITLE_LENGTH) or [""]
    return lines[0] + "…" * (len(lines) > 1)


def _ends_continuation(event: ev.Event) -> bool:
    if isinstance(event, ev.ThreadUpdated):
        return bool(event.settings.archived)
    return isinstance(event, ev.TurnStarted | ev.TurnsCopied | ev.ThreadRewound)


def _with_entry_counted(
    thread: Thread, event: ev.EntryEvent, open: dict[int, OpenMessage] | None = None
) -> Thread:
    turn = thread.turn
    changes = {
        "open": open or thread.open,
        "size": max(thread.size, event.index + 1),
        "updated_at": max(thread.updated_at, event.at),
        "turn": turn.but(activity="") if turn and turn.activity else turn,
    }
    # This and the next two run for every message, and `but` would validate all fifty fields again.
    return thread.model_copy(update=changes)


def _opened(thread: Thread, index: int, message: OpenMessage) -> Thread:
    """Add an open message, and close the text that the same author was writing."""
    still_open = {
        other_index: other
        for other_index, other in thread.open.items()
        if other.kind == "ToolCall" or other.parent != message.parent
    }
    return thread.model_copy(update={"open": {**still_open, index: message}})


def _closed(thread: Thread, index: int) -> Thread:
    still_open = {i: message for i, message in thread.open.items() if i != index}
    return thread.model_copy(update={"open": still_open})


def _message_finished(thread: Thread, event: ev.MessageFinished) -> Thread:
    if event.key and (turn := thread.turn):
        latest = [*turn.keyed.items(), (event.key, event.index)][-REMEMBERED_KEYS:]
        thread = thread.but(turn=turn.but(keyed=dict(latest)))
    return _closed(thread, event.index)


def _chunk_received(thread: Thread, chunk: ev.MessageChunkReceived) -> Thread:
    length = chunk.offset + len(chunk.text)
    if message := thread.open.get(chunk.index):
        longer = message.but(length=max(message.length, length))
        # In one copy, since this runs for every chunk.
        return _with_entry_counted(thread, chunk, {**thread.open, chunk.index: longer})
    reply = OpenMessage(kind="AssistantText", parent=chunk.parent, length=length)
    return _opened(_with_entry_counted(thread, chunk), chunk.index, reply)


def _message_appended(thread: Thread, event: ev.MessageAppended) -> Thread:
    match event.message:
        case ThinkingBlock():
            thinking = OpenMessage(kind="ThinkingBlock", parent=event.parent)
            return _opened(thread, event.index, thinking)
        case ToolCall() as call:
            running = OpenMessage(kind="ToolCall", parent=event.parent, call_id=call.call_id)
            return _with_subagent(_opened(thread, event.index, running), call, event.index)
        case ToolResult():
            return _closed(thread, event.index)
        case _:
            return thread


def _with_subagent(thread: Thread, call: ToolCall, index: int) -> Thread:
    if call.kind != "agent":
        return thread
    latest = [*thread.subagents.items(), (call.call_id, index)][-REMEMBERED_SUBAGENTS:]
    return thread.but(subagents=dict(latest))


def _moved(thread: Thread, event: ev.ThreadMoved) -> Thread:
    former = dict(thread.former_folders)
    former.setdefault(thread.turns - bool(thread.turn), thread.cwd)
    if (event.worktree and event.worktree.branch) != (thread.worktree and thread.worktree.branch):
        landed = thread.landing if thread.landing != "unmerged" and not event.worktree else None
        check = thread.check if thread.race else None
        thread = thread.but(landing=landed, conflicts=(), check=check)
        thread = thread.but(pull_request=None) if event.worktree else thread
    return thread.but(
        cwd=event.cwd,
        worktree=event.worktree,
        port=thread.port if event.worktree else None,
        wants_worktree=False,
        start=None,
        former_folders=former,
        race=thread.race if event.worktree else None,
    )


def _steered(thread: Thread, prompt: Prompt) -> Thread:
    ahead = [*(queued for queued in thread.queue if queued.id in thread.steers), prompt]
    behind = [queued for queued in thread.queue if queued.id not in thread.steers]
    return thread.but(queue=(*ahead, *behind), steers=tuple(p.id for p in ahead), halted=False)


def _turn_started(thread: Thread, event: ev.TurnStarted) -> Thread:
    turn = Turn(number=event.turn, first_index=event.index, started_at=event.at, model=thread.model)
    thread = thread.but(turn=turn, turns=event.turn, updated_at=event.at, archived=False)
    if check := thread.check:
        # A racer's is about to run again. Any other holds again if the turn changes no file.
        lasts = check.tree and check.state and not thread.race
        thread = thread.but(check=check.but(stale=True) if lasts else None)
    if thread.landing == "merged":
        thread = thread.but(landing=None)
    if (prompt := event.prompt) is None:
        return thread
    return _with_entry_counted(thread, event).but(
        turn=turn.but(briefs=not prompt.is_command),
        title=thread.title or title_from(prompt.text),
        queue=tuple(queued for queued in thread.queue if queued.id != prompt.id),
        halted=False,
        denied_unattended=False,
    )


def _turn_ended(thread: Thread, event: ev.TurnEnded) -> Thread:
    summary = event.summary
    return thread.but(
        turn=None,
        outcome=summary.outcome,
        halted=thread.halted or summary.outcome != "completed",
        worked=thread.worked + event.at - summary.started_at,
        unsettled={**thread.unsettled, event.turn: event.index},
        open={},
        requests=(),
        unread=summary.outcome != "interrupted",
        sessions=thread.sessions | ({summary.agent: summary.session} if summary.session else {}),
    )


def _turns_copied(thread: Thread, event: ev.TurnsCopied) -> Thread:
    return thread.but(
        size=event.size,
        turns=event.turn,
        outcome=event.outcome,
        sessions=thread.sessions | event.sessions,
        todos=event.todos,
        context=event.context,
        updated_at=max(thread.updated_at, event.at),
    )


def _session_recorded(thread: Thread, event: ev.SessionRecorded) -> Thread:
    session = thread.sessions.get(thread.agent)
    if session is None:
        session = AgentSession(id=event.session_id)
    elif not (session.id == event.session_id or session.fork):
        # The agent has started afresh, as at /clear. What it dropped is not to be handed over.
        session = AgentSession(id=event.session_id, seen=thread.size)
    session = session.but(id=event.session_id, cwd=thread.cwd, anchor=event.anchor, fork=False)
    return thread.but(
        sessions={**thread.sessions, thread.agent: session},
        turn=thread.turn and thread.turn.but(reached_agent=True, provisional=event.provisional),
    )


def _usage_recorded(thread: Thread, event: ev.UsageRecorded) -> Thread:
    if event.aside:
        return thread.but(usage=thread.usage + event.usage)
    sessions = dict(thread.sessions)
    if session := sessions.get(thread.agent):
        sessions[thread.agent] = session.but(usage=session.usage + event.usage)
    if (turn := thread.turn) and turn.number == event.turn:
        turn = turn.but(usage=turn.usage + event.usage)
    return thread.but(
        usage=thread.usage + event.usage,
        context=event.context or thread.context,
        turn=turn,
        sessions=sessions,
    )


def sessions_after(turns: Iterable[TurnSummary]) -> dict[str, AgentSession]:
    """The sessions that know these turns and no later one, for a rewind or a fork.

    An agent that cannot fork is left out, so it starts afresh from a hand-over.
    """
    sessions = {}
    for agent, turn in {turn.agent: turn for turn in turns if turn.session}.items():
        if (session := turn.session) and session.anchor:
            # The anchor is the last before the turn broke off, so the copy has to be told of that.
            cut = () if turn.outcome == "completed" else ((turn.first_index, session.seen),)
            sessions[agent] = session.but(fork=True, untold=(*session.untold, *cut))
    return sessions
