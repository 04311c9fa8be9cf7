"""The decider's rules for provider events. Whatever an agent sends, none is rejected."""

from typing import assert_never

from peon_tui.domain import events as ev
from peon_tui.domain import provider_events as pe
from peon_tui.domain.checks import Check
from peon_tui.domain.limits import LONGEST_LIMIT_SECONDS
from peon_tui.domain.messages import ThinkingBlock
from peon_tui.domain.rules.decision import Decision
from peon_tui.domain.rules.entry_projector import user_text
from peon_tui.domain.rules.permissions import answer_if_decided
from peon_tui.domain.rules.projector import title_from
from peon_tui.domain.state import Error, Idle, Settings, Thread, Turn
from peon_tui.domain.turns import Outcome, TurnSummary


def ingest(decision: Decision, turn_number: int | None, event: pe.ProviderEvent) -> None:
    thread, turn = decision.thread, decision.thread.turn
    if isinstance(event, pe.ThreadReport):
        _report(decision, event)
        return
    if isinstance(event, pe.UsageReported):
        # An interrupted turn reports its cost after it has ended, and is paid for all the same.
        number = turn_number or thread.turns
        decision.emit(
            ev.UsageRecorded,
            turn=number,
            usage=event.usage,
            context=event.context,
            aside=event.aside,
        )
        return
    if isinstance(event, pe.LimitsReported):
        decision.emit(ev.LimitsRecorded, agent=thread.agent, limits=event.limits)
        for warning in event.warnings:
            decision.append(warning)
        return
    if isinstance(event, pe.NoticeOnce):
        decision.append(event.notice)
        return
    if thread.check and thread.checking:
        _follow_check(decision, thread.check, event)
    if turn is None or turn.number != turn_number:
        return

    match event:
        case pe.TextDelta() | pe.ThinkingDelta():
            _write(decision, event)
        case pe.MessageBreak(parent=parent, key=key):
            if (index := _open_text(thread, _parent_index(thread, parent))) is not None:
                decision.emit(ev.MessageFinished, index=index, key=key)
        case pe.MessagesWithdrawn(keys=keys):
            for index in sorted({turn.keyed[key] for key in keys if key in turn.keyed}):
                decision.emit(ev.MessageWithdrawn, index=index, turn=turn.number)
        case pe.SubagentsChanged(subagents=subagents):
            if subagents != turn.subagents:
                decision.emit(ev.SubagentsRecorded, subagents=subagents)
        case pe.ToolCall():
            if (index := _open_call(thread, event.call_id)) is None:
                decision.append(event, _parent_index(thread, event.parent))
            else:
                decision.emit(ev.ToolCallRevised, index=index, turn=turn.number, call=event)
        case pe.ToolOutput(call_id=call_id, text=text):
            if text and (index := _open_call(thread, call_id)) is not None:
                _extend(decision, index, text)
        case pe.ToolResult(call_id=call_id):
            if (index := _open_call(thread, call_id)) is None:
                index = decision.append(pe.ToolCall(call_id=call_id, name="Tool"))
            decision.emit(ev.MessageAppended, index=index, turn=turn.number, message=event)
        case pe.Notice():
            decision.append(event)
        case pe.AwaitingApproval(request=request):
            is_new = all(waiting.id != request.id for waiting in thread.requests)
            if not answer_if_decided(decision, request) and is_new:
                decision.emit(ev.RequestOpened, request=request)
                decision.follow_requests()
        case pe.RequestWithdrawn(request_id=request_id):
            if any(request.id == request_id for request in thread.requests):
                decision.emit(ev.RequestExpired, request_id=request_id)
                decision.follow_requests()
        case pe.SteerRead(prompt=prompt):
            decision.emit(ev.PromptUnqueued, prompt_id=prompt.id)
            decision.append(user_text(prompt))
        case pe.SessionReached():
            decision.emit(ev.SessionRecorded, **event.model_dump(exclude={"type"}))
        case pe.TodosChanged(todos=todos):
            decision.update(Settings(todos=todos))
        case pe.Activity(text=text):
            if text != turn.activity:
                decision.emit(ev.ActivityChanged, text=text)
        case pe.TurnComplete():
            end_turn(decision, turn, "completed")
            # In the commit that ends the turn, so that neither a crash nor Esc can fall between.
            if thread.worktree and not decision.thread.queue:
                decision.start_race_check()
        case pe.Error(message=message, kind=kind, retry_at=retry_at):
            if retry_at and not retry_at < decision.at + LONGEST_LIMIT_SECONDS:
                retry_at = None
            end_turn(decision, turn, "failed", Error(message=message, kind=kind, retry_at=retry_at))
        case _:
            assert_never(event)


def _report(decision: Decision, event: pe.ThreadReport) -> None:
    thread = decision.thread
    match event:
        case pe.Woke():
            if thread.turn is None:
                decision.start_turn(None)
        case pe.BackgroundChanged(tasks=tasks, agent_ended=agent_ended):
            if agent_ended and thread.background:
                text = f"Background work ended with the agent: {', '.join(thread.background)}"
                decision.append(pe.Notice(text=text, level="warning"))
            decision.update(Settings(background=tasks, background_ids=event.ids))
        case pe.TitleSuggested(title=title):
            if not thread.named:
                decision.update(Settings(title=title_from(title) or None))
        case pe.ModeChanged(mode=mode):
            # Only the user may loosen a mode.
            if mode == "plan":
                decision.update(Settings(mode=mode))
        case _:
            assert_never(event)


def end_turn(decision: Decision, turn: Turn, outcome: Outcome, error: Error | None = None) -> None:
    thread = decision.thread
    session = thread.sessions.get(thread.agent) if turn.reached_agent else None
    if session and (outcome == "completed" or not turn.provisional):
        untold = () if turn.briefs else session.missed(turn.first_index)
        session = session.but(seen=thread.size + 1, untold=untold)
    summary = TurnSummary(
        number=turn.number,
        outcome=outcome,
        agent=thread.agent,
        model=turn.model,
        first_index=turn.first_index,
        started_at=turn.started_at,
        failure=error.kind if error else None,
        retry_at=error.retry_at if error else None,
        usage=turn.usage,
        session=session,
    )
    if error:
        decision.emit_entry(ev.TurnFailed, summary=summary, message=error.message)
    elif outcome == "completed":
        decision.emit_entry(ev.TurnCompleted, summary=summary)
    else:
        decision.emit_entry(ev.TurnInterrupted, summary=summary)
    decision.set_status(error or Idle())


def _follow_check(decision: Decision, check: Check, event: pe.ProviderEvent) -> None:
    match event:
        case pe.ToolOutput(call_id=check.call_id, text=text) if text:
            _extend(decision, check.index, text)
        case pe.ToolResult(call_id=check.call_id, failed=failed):
            turn = decision.thread.turns
            decision.emit(ev.MessageAppended, index=check.index, turn=turn, message=event)
            decision.emit(
                ev.CheckChanged, check=check.but(verdict="failed" if failed else "passed")
            )


def _write(decision: Decision, delta: pe.TextDelta | pe.ThinkingDelta) -> None:
    if not delta.text:
        return
    thread = decision.thread
    kind = "AssistantText" if isinstance(delta, pe.TextDelta) else "ThinkingBlock"
    parent = _parent_index(thread, delta.parent)
    index = _open_text(thread, parent)
    if index is not None and thread.open[index].kind == kind:
        _extend(decision, index, delta.text)
    elif kind == "ThinkingBlock":
        _extend(decision, decision.append(ThinkingBlock(), parent), delta.text)
    else:
        decision.emit_entry(ev.MessageChunkReceived, parent=parent, offset=0, text=delta.text)


def _extend(decision: Decision, index: int, text: str) -> None:
    message = decision.thread.open[index]
    decision.emit(
        ev.MessageChunkReceived,
        index=index,
        turn=decision.thread.turns,
        parent=message.parent,
        offset=message.length,
        text=text,
    )


def _parent_index(thread: Thread, call_id: str | None) -> int | None:
    return thread.subagents.get(call_id) if call_id else None


def _open_text(thread: Thread, parent: int | None) -> int | None:
    texts = (i for i, m in thread.open.items() if m.kind != "ToolCall" and m.parent == parent)
    return next(texts, None)


def _open_call(thread: Thread, call_id: str) -> int | None:
    return next((i for i, message in thread.open.items() if message.call_id == call_id), None)
