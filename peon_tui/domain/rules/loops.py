"""The decider's rules for a loop. `loop_policy` chooses the steps that these store."""

from peon_tui.domain import commands as cmd
from peon_tui.domain import events as ev
from peon_tui.domain.loops import Loop, LoopEnd, LoopGoal
from peon_tui.domain.messages import Notice
from peon_tui.domain.rules.decision import Decision, Rejected
from peon_tui.domain.rules.ingest import end_turn
from peon_tui.domain.rules.pull_requests import decide_pull_request
from peon_tui.domain.state import Settings, Thread


def goal_to_offer(thread: Thread | None, project_check: str) -> LoopGoal:
    """Return the goal of the thread's last loop, without what has gone out of date since."""
    if not (thread and thread.loop):
        return LoopGoal(check=project_check)
    goal, pull = thread.loop.goal, thread.pull_request
    can_land = bool(thread.worktree or thread.wants_worktree)
    follow = goal.follow and can_land and bool(pull and pull.is_open)
    if goal.at_root or (goal.follow and (project_check or not follow)):
        goal = goal.but(check=project_check)
    return goal.but(land=goal.land if can_land else None, follow=follow)


def start_loop(decision: Decision, goal: LoopGoal, *, unpushed: bool = False) -> None:
    thread = decision.thread
    if thread.looping:
        raise Rejected("This thread is in a loop already. Stop that first.")
    loop = Loop(
        goal=goal,
        step=0,
        loop_ends_at=decision.at + goal.max_seconds,
        changed_at=decision.at,
        usage_before=thread.usage,
        since=thread.size,
        stage="following" if goal.follow and not (thread.busy or unpushed) else "working",
    )
    decision.update(Settings(archived=False))
    decision.emit(ev.LoopChanged, loop=loop)


def advance_loop(decision: Decision, command: cmd.AdvanceLoop) -> None:
    """Store a step with all that it starts, unless anything has happened since it was chosen."""
    thread, new = decision.thread, command.loop
    old = thread.looping
    if not (old and (old.step, old.changed_at) == (new.step, new.changed_at)):
        return
    if new.end:
        _end(decision, new, command.detail)
        if decision.thread.turn:
            end_turn(decision, decision.thread.turn, "interrupted")
        decision.stop_check()
        return
    if thread.busy or thread.lent:
        return
    decision.emit(ev.LoopChanged, loop=new.but(step=new.step + 1, changed_at=decision.at))
    if text := _announcement(old, new):
        decision.append(Notice(text=text, detail=command.detail))
    if command.comments and (pull := thread.pull_request):
        sent = cmd.RecordCommentsSent(thread_id=thread.id, url=pull.url, ids=command.comments)
        decide_pull_request(decision, sent)
    if new.stage == "checking":
        decision.start_check(new.goal.check, new.goal.at_root)
    elif prompt := command.prompt or next(iter(thread.queue), None):
        decision.start_turn(prompt)


def end_loop_if_called_off(decision: Decision, command: cmd.Command) -> None:
    """End the loop at a command that shows that the user wants something else."""
    thread = decision.thread
    if not (loop := thread.looping):
        return
    match command:
        # Without an actor, it is peon that is ending, and the next one goes on.
        case cmd.InterruptTurn(turn=turn) if command.actor and turn in (None, thread.turns):
            text = f"Stopped in {loop.label}."
        case cmd.RewindThread() | cmd.UpdateThread(settings=Settings(archived=True)):
            text = f"Called off in {loop.label}."
        case cmd.MoveThread(worktree=None) if not (loop.goal.land and thread.landing == "merged"):
            text = "Called off, since the thread has left its worktree."
        case _:
            return
    _end(decision, loop.but(end=LoopEnd(reason="stopped", text=text)))


def _end(decision: Decision, loop: Loop, detail: str = "") -> None:
    end = loop.end
    assert end is not None
    ended = loop.but(step=loop.step + 1, changed_at=decision.at, loop_ends_at=None)
    decision.emit(ev.LoopChanged, loop=ended)
    if decision.thread.continue_at:
        decision.emit(ev.ContinuationScheduled, due=None)
    calm = end.succeeded or end.reason == "stopped"
    decision.append(Notice(text=end.text, level="info" if calm else "warning", detail=detail))
    if end.reason != "stopped":
        decision.update(Settings(unread=True))


def _announcement(old: Loop, new: Loop) -> str:
    if new.round > old.round:
        return f"{new.label.capitalize()}."
    if new.stage == old.stage:
        return ""
    return {
        "reviewing": f"The check passes. {new.goal.reviewer} is reviewing the change.",
        "landing": f"{new.goal.reviewer} approves." * bool(new.goal.reviewer),
    }.get(new.stage, "")
