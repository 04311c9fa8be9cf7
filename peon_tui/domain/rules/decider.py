"""The decider: pure rules for which events a command gives. Provider events are in `ingest`."""

from typing import assert_never

from peon_tui.domain import commands as cmd
from peon_tui.domain import events as ev
from peon_tui.domain.basics import (
    AGENT_SPECIFIC_FAILURES,
    MAX_PROMPT_CHARACTERS,
    MAX_QUEUED_PROMPTS,
)
from peon_tui.domain.messages import Notice, Prompt
from peon_tui.domain.requests import UNATTENDED, Answer, Approval, PlanReview, Questions, Request
from peon_tui.domain.rules.decision import Decision, Rejected
from peon_tui.domain.rules.ingest import end_turn, ingest
from peon_tui.domain.rules.landing import record_landing_fact
from peon_tui.domain.rules.loops import advance_loop, end_loop_if_called_off, start_loop
from peon_tui.domain.rules.permissions import (
    answer_if_decided,
    checked_answer,
    remember_always,
    revoke_permissions_after_move,
    revoke_rule,
)
from peon_tui.domain.rules.projector import evolve
from peon_tui.domain.rules.pull_requests import PullRequestCommand, decide_pull_request
from peon_tui.domain.rules.shell_runs import change_shell_runs
from peon_tui.domain.state import Error, Idle, Settings, Setup, Thread
from peon_tui.domain.turn_batches import TurnBatch

NOTHING_TO_CONTINUE = "Nothing to continue: no turn has failed or been cut short here."


def decide(
    thread: Thread | None, command: cmd.Command, project_rules: tuple[str, ...] = ()
) -> list[ev.Event]:
    """Return a command's events, or raise `Rejected`. One that comes too late gives no events."""
    events = _decide(thread, command, project_rules)
    if isinstance(command, cmd.AnswerRequest) and command.answer == UNATTENDED:
        return events  # peon's own denial, whoever ran the command
    return [event.but(actor=command.actor) for event in events] if command.actor else events


def _decide(
    thread: Thread | None, command: cmd.Command, project_rules: tuple[str, ...]
) -> list[ev.Event]:
    if isinstance(command, cmd.CreateThread):
        return _create(thread, command)
    if isinstance(command, cmd.StageEntries | cmd.DiscardStaged):
        return _stage(thread, command)
    if isinstance(command, cmd.CopyTurns) and command.setup:
        return _create_with_turns(thread, command, command.setup)
    if thread is None:
        raise Rejected(f"There is no thread {command.thread_id}. It may have been deleted.")

    decision = Decision(thread, command.at, project_rules)
    match command:
        case cmd.IngestProviderEvent(turn=turn, event=event):
            ingest(decision, turn, event)
        case cmd.StartTurn(due=due) if due not in (None, thread.continue_at):
            pass
        case cmd.ScheduleContinuation(due=due):
            if due is not None and not thread.unfinished:
                raise Rejected(NOTHING_TO_CONTINUE)
            if due != thread.continue_at:
                decision.emit(ev.ContinuationScheduled, due=due, agent=command.agent)
        case cmd.StartLoop(goal=goal, prompt=prompt):
            start_loop(decision, goal, unpushed=command.unpushed)
            if prompt:
                _send(decision, prompt, steer=False)
        case cmd.AdvanceLoop():
            advance_loop(decision, command)
        case cmd.StartTurn(prompt=prompt) | cmd.SteerTurn(prompt=prompt):
            _send(decision, prompt, steer=isinstance(command, cmd.SteerTurn))
        case _ if isinstance(command, PullRequestCommand):
            decide_pull_request(decision, command)
        case cmd.ConfirmSteer(prompt_id=prompt_id):
            if thread.turn:
                decision.emit(ev.SteerConfirmed, prompt_id=prompt_id)
        case cmd.UnqueuePrompt(prompt_id=prompt_id):
            if all(prompt.id != prompt_id for prompt in thread.queue):
                raise Rejected("That prompt has already been sent.")
            if thread.turn and prompt_id in thread.turn.given:
                raise Rejected("The agent has that prompt already. Interrupt it to take it back.")
            decision.emit(ev.PromptUnqueued, prompt_id=prompt_id)
        case cmd.ResumeQueue():
            if thread.lent:
                raise Rejected("This thread is open in its agent's own app. Leave that first.")
            if thread.queue and not thread.turn:
                decision.start_turn(thread.queue[0])
        case cmd.InterruptTurn(turn=turn):
            if thread.turn and turn in (None, thread.turn.number):
                end_turn(decision, thread.turn, "interrupted")
            elif turn is None and thread.queue_moving:
                decision.emit(ev.QueuePaused)
            elif turn in (None, thread.turns):
                decision.stop_check()
        case cmd.StopTask(task_id=task_id):
            decision.emit(ev.TaskStopRequested, task_id=task_id)
        case cmd.RecordShellRun() | cmd.StopShellRun() | cmd.EndShellRun():
            change_shell_runs(decision, command)
        case cmd.AssignPort(port=port):
            if thread.worktree and not thread.port:
                decision.emit(ev.PortAssigned, port=port)
        case cmd.SettleTurn(turn=turn):
            _settle(decision, turn)
        case cmd.StartCheck():
            _start_check(decision, command)
        case (
            cmd.RecordCheckedFiles()
            | cmd.CompareCheck()
            | cmd.RecordLanding()
            | cmd.RecordForecast()
        ):
            record_landing_fact(decision, command)
        case cmd.AnswerRequest(request_id=request_id, answer=answer):
            _answer(decision, request_id, answer)
        case cmd.UpdateThread(settings=settings):
            _update(decision, settings)
        case cmd.RevokeRule(rule=rule):
            revoke_rule(decision, rule)
        case cmd.AddNotice(notice=notice):
            decision.append(notice)
        case cmd.ForgetSession(agent=agent):
            decision.emit(ev.SessionForgotten, agent=agent)
        case cmd.RecordChanges(turn=turn, changes=changes):
            if changes and (index := thread.unsettled.get(turn)) is not None:
                decision.emit(ev.ChangesRecorded, index=index, turn=turn, changes=changes)
        case cmd.SetLineCounts(added=added, removed=removed):
            added, removed = added - thread.added, removed - thread.removed
            if added or removed:
                decision.emit(ev.LineCountsAdjusted, added=added, removed=removed)
        case cmd.MoveThread(cwd=cwd, worktree=worktree):
            decision.emit(ev.ThreadMoved, cwd=cwd, worktree=worktree)
            revoke_permissions_after_move(decision, thread)
        case cmd.LendThread(lent=lent):
            _lend(decision, lent)
        case cmd.RewindThread(size=size, sessions=sessions):
            _require_idle(thread, "rewind it")
            decision.emit(ev.ThreadRewound, size=min(size, thread.size), sessions=sessions)
            decision.set_status(Idle())
        case cmd.CopyTurns(batch=batch):
            if thread.busy or batch.entries[0].index != thread.size:
                raise Rejected("The thread has gone on meanwhile, so no turns were added to it.")
            _copy(decision, batch)
        case cmd.DeleteThread():
            _require_idle(thread, "delete it")
            decision.emit(ev.ThreadDeleted)
        case _:
            assert_never(command)
    end_loop_if_called_off(decision, command)
    return decision.events


def _require_idle(thread: Thread, action: str) -> None:
    if thread.busy:
        raise Rejected(f"This thread is working. Stop it or let it finish, then {action}.")
    if thread.lent:
        raise Rejected(f"This thread is open in its agent's own app. Leave that, then {action}.")


def _start_check(decision: Decision, start: cmd.StartCheck) -> None:
    thread = decision.thread
    if not (start.command or (thread.race and thread.race.check and thread.worktree)):
        raise Rejected("This thread has no check to run, or no worktree to run it in.")
    _require_idle(thread, "run the check")
    if start.command:
        decision.start_check(start.command, start.at_root, start.merge)
    else:
        decision.start_race_check()


def _lend(decision: Decision, lent: bool) -> None:
    thread = decision.thread
    if lent:
        _require_idle(thread, "open it there")
    decision.update(Settings(lent=lent))
    if thread.lent and thread.queue_moving:
        decision.start_turn(thread.queue[0])


def _create(existing: Thread | None, command: cmd.CreateThread) -> list[ev.Event]:
    if existing:
        raise Rejected(f"Thread {command.thread_id} exists already.")
    created = ev.ThreadCreated(thread_id=command.thread_id, at=command.at, setup=command.setup)
    if command.prompt is None:
        return [created]
    fields = {"thread_id": command.thread_id, "at": command.at, "prompt": command.prompt}
    start: cmd.StartLoop | cmd.StartTurn = (
        cmd.StartLoop.model_validate(fields | {"goal": command.goal})
        if command.goal
        else cmd.StartTurn.model_validate(fields)
    )
    return [created, *decide(evolve(None, created), start)]


def _stage(thread: Thread | None, command: cmd.StageEntries | cmd.DiscardStaged) -> list[ev.Event]:
    thread_id, at = command.thread_id, command.at
    if thread:
        return []
    if isinstance(command, cmd.DiscardStaged):
        return [ev.ThreadDeleted(thread_id=thread_id, at=at)]
    return [ev.EntriesCopied(thread_id=thread_id, at=at, entries=command.entries)]


def _create_with_turns(
    existing: Thread | None, command: cmd.CopyTurns, setup: Setup
) -> list[ev.Event]:
    create = cmd.CreateThread(thread_id=command.thread_id, at=command.at, setup=setup)
    [created] = _create(existing, create)
    thread = evolve(None, created)
    assert thread is not None
    _copy(decision := Decision(thread, command.at), command.batch)
    return [created, *decision.events]


def _copy(decision: Decision, batch: TurnBatch) -> None:
    end, turn = batch.entries[-1], batch.last_turn
    decision.at = end.at
    decision.emit(ev.EntriesCopied, entries=batch.entries)
    decision.emit(
        ev.TurnsCopied,
        size=end.index + 1,
        turn=turn.number,
        outcome=turn.outcome,
        sessions=batch.sessions,
        todos=batch.todos,
        context=batch.context,
    )
    decision.set_status(Idle())


def _send(decision: Decision, prompt: Prompt, *, steer: bool) -> None:
    thread = decision.thread
    if not (prompt.text.strip() or prompt.images):
        raise Rejected("The prompt is empty.")
    if len(prompt.text) > MAX_PROMPT_CHARACTERS:
        raise Rejected(
            f"The prompt has {len(prompt.text):,} characters, and the limit is "
            f"{MAX_PROMPT_CHARACTERS:,}. Save the text to a file and mention that instead."
        )
    if not (thread.turn or thread.queue_moving or thread.lent):
        decision.start_turn(prompt)
    elif len(thread.queue) >= MAX_QUEUED_PROMPTS:
        raise Rejected(f"{MAX_QUEUED_PROMPTS} prompts are queued already, which is the limit.")
    else:
        decision.emit(ev.TurnSteered if steer else ev.PromptQueued, prompt=prompt)


def _settle(decision: Decision, turn: int) -> None:
    if turn not in decision.thread.unsettled:
        return
    if turn == decision.thread.turns:
        decision.stop_check()
    decision.emit(ev.TurnSettled, turn=turn)
    thread = decision.thread
    if thread.queue and not (thread.busy or thread.halted):
        decision.start_turn(thread.queue[0])


def _answer(decision: Decision, request_id: str, answer: Answer) -> None:
    request = next((r for r in decision.thread.requests if r.id == request_id), None)
    if request is None:
        raise Rejected("That request is no longer waiting.")
    asked = len(request.questions) if isinstance(request, Questions) else 0
    if answer.allowed and len(answer.replies) != asked:
        raise Rejected("The agent asked a question, which needs a reply and not an approval.")
    answer = checked_answer(request, answer)

    if isinstance(request, Questions):
        answer = request.masked(answer)
    decision.emit(ev.RequestAnswered, request_id=request_id, answer=answer)
    if text := _answer_notice(request, answer):
        call = request.call if isinstance(request, Approval) and not answer.allowed else None
        decision.append(Notice(text=text, denies=call.call_id if call else None))
    if isinstance(request, Approval) and answer.verdict == "always":
        remember_always(decision, request, answer)
    if isinstance(request, PlanReview) and answer.allowed:
        if answer.mode == "sandbox":
            raise Rejected("A running turn cannot move into the sandbox. Choose another mode.")
        decision.update(Settings(mode=answer.mode))
    _answer_what_is_now_allowed(decision)


def _answer_notice(request: Request, answer: Answer) -> str:
    """Return the notice that records an answer. An allowed call needs none."""
    told = f": {answer.message}" if answer.message else "."
    match request:
        case Approval():
            return "" if answer.allowed else f"Denied{told}"
        case PlanReview():
            return "Plan accepted." if answer.allowed else f"Plan not accepted{told}"
        case Questions(questions=questions) if answer.allowed:
            pairs = zip(questions, answer.replies, strict=True)
            return "\n".join(f"{question.text} → {', '.join(reply)}" for question, reply in pairs)
        case Questions():
            return f"Question left unanswered{told}"
        case _:
            assert_never(request)


def _answer_what_is_now_allowed(decision: Decision) -> None:
    for request in decision.thread.requests:
        answer_if_decided(decision, request)
    decision.follow_requests()


def _update(decision: Decision, settings: Settings) -> None:
    thread = decision.thread
    if settings.agent not in (None, thread.agent):
        _require_idle(thread, "change its agent")
        settings = settings.but(model=settings.model or "", effort=settings.effort or "")
        settings = settings.but(options=settings.options or {})
        if isinstance(thread.status, Error) and thread.status.kind in AGENT_SPECIFIC_FAILURES:
            decision.set_status(Idle())
    if settings.cwd not in (None, thread.cwd):
        _require_idle(thread, "change its folder")
    if settings.mode not in (None, thread.mode) and "sandbox" in (settings.mode, thread.mode):
        _require_idle(thread, "move it into or out of the sandbox")
    if settings.archived:
        _require_idle(thread, "archive it")
    if settings.title is not None:
        settings = settings.but(named=True)
    decision.update(settings.but(mode=None))
    revoke_permissions_after_move(decision, thread)
    decision.update(Settings(mode=settings.mode))
    if thread.requests:
        _answer_what_is_now_allowed(decision)
