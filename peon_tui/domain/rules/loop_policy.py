"""What a loop does next. It depends only on stored state, so any process can take a loop up."""

import re
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any, Literal

from peon_tui.domain.checks import Check
from peon_tui.domain.loops import MOST_HOURS_LATE, Loop, LoopEnd, StopReason
from peon_tui.domain.safe_text import one_line, pluralise, some_of
from peon_tui.domain.state import Error, Thread
from peon_tui.domain.turns import Usage

MOST_RETRIES = 8
SECONDS_FOR_CI_TO_START = 600
VERDICT_FORM = (
    "Nobody is here to answer questions. End your reply with a line that is exactly "
    "`VERDICT: APPROVE` if the change can land as it is, or `VERDICT: CHANGES` if it cannot."
)

_OVERDUE = f"This is over {MOST_HOURS_LATE} hours late. /until-pass takes it up again."
_VERDICT = re.compile(r"[*_`#\s]*verdict[*_`]*:[*_`\s]*(approve|changes)[*_`.\s]*", re.IGNORECASE)
_QUESTION = re.compile(r"[?\uff1f\u061f][*_`)\"'\s]*$")
_LIST_ITEM = re.compile(r"\s*([-*•]|\w[.)])\s")
_COURTESY = re.compile(r"\banything else\b", re.IGNORECASE)

Work = Literal["record", "resume", "send failure", "send findings", "review", "land", "feedback"]


@dataclass(frozen=True)
class Step:
    """The work to do, and the loop's state to store with it.

    After `review`, `land` and `feedback`, the state depends on how the work went.
    """

    work: Work
    loop: Loop


@dataclass(frozen=True)
class Situation:
    """A looping thread, and all else that the policy looks at."""

    thread: Thread
    loop: Loop
    now: float
    reply: str = ""
    """How the author ended its latest turn."""
    reviewer: Thread | None = None
    findings: str = ""
    review_was_stopped: bool = False
    """Whether the user interrupted the reviewer."""


def next_step(at: Situation) -> Step | None:
    """Return the loop's next step, or None while there is something to wait for."""
    thread, loop = at.thread, at.loop
    if loop.goal.land and thread.landing == "merged" and not thread.busy:
        pull = thread.pull_request
        mending = loop.stage in ("working", "checking", "reviewing")
        if loop.goal.follow and thread.worktree and (mending or (pull and pull.status.unpushed)):
            return stop(at, "held", "The pull request was merged without the latest work.")
        # A crash may have left the worktree, which merging again removes.
        unfinished = thread.worktree and loop.stage == "landing" and loop.goal.land == "merge"
        return Step("land", loop) if unfinished else stop(at, "landed", "The work has landed.")
    if is_out_of_time(loop, at.now):
        return stop(at, "time", f"The time is spent, in {loop.label}.")
    if any(message.kind == "ToolCall" for message in thread.open.values()) and thread.turn:
        return _over_budget(at, ended=False)  # one that is only replying may finish
    if thread.busy or thread.lent or thread.continue_at:
        return None
    if loop.stage in ("following", "watching"):
        return _follow(at)
    if at.reviewer and (at.reviewer.at_work or at.reviewer.busy):
        return None
    if at.now - _last_sign_of_life(at) > MOST_HOURS_LATE * 3600:
        return stop(at, "overdue", _OVERDUE)
    if thread.unfinished or thread.queue:
        return _failure(at, thread) or _over_budget(at) or retry(at, "resume", stage="working")
    if loop.stage == "reviewing":
        return _after_review(at)
    if loop.stage == "landing":
        return Step("land", loop)
    return _after_turn(at)


def is_out_of_time(loop: Loop, now: float) -> bool:
    return loop.loop_ends_at is not None and now >= loop.loop_ends_at


def stop(at: Situation, reason: StopReason, text: str) -> Step:
    check, pull = at.thread.check, at.thread.pull_request
    passed = bool(check and check.state == "passed")
    if at.loop.stage in ("following", "watching"):
        passed = bool(pull and pull.ci == "passed")
    end = LoopEnd(reason=reason, text=text, passed=passed or reason == "landed")
    return Step("record", at.loop.but(end=end))


def retry(at: Situation, work: Work, why: str = "", **changes: Any) -> Step:
    """Repeat a stage, unless that has been tried too often."""
    if at.loop.retries >= MOST_RETRIES:
        why = why or "It was cut short each time."
        return stop(at, "failed", f"Round {at.loop.round} was tried {MOST_RETRIES} times. {why}")
    return Step(work, at.loop.but(retries=at.loop.retries + 1, **changes))


def send_back(at: Situation, work: Work, problem: str, *, failed_tree: str = "") -> Step:
    """Begin another round, if the budgets allow. `problem` is worded as "The check fails"."""
    loop = at.loop
    if loop.round >= loop.goal.rounds:
        return stop(at, "rounds", f"{problem} after {pluralise(loop.round, 'round')}.")
    if failed_tree:
        loop = loop.but(failed=(*loop.failed, failed_tree))
    elif loop.tree:
        loop = loop.but(refused=(*loop.refused, loop.tree))
    again = loop.but(round=loop.round + 1, retries=0, stage="working")
    return _over_budget(at) or Step(work, again)


def verdict_of(findings: str) -> str | None:
    """Return "approve" or "changes" if the review's last line says so, and no other disagrees."""
    lines = [_VERDICT.fullmatch(line) for line in findings.strip().splitlines()]
    verdicts = {line[1].lower() for line in lines if line}
    return verdicts.pop() if len(verdicts) == 1 and lines[-1] else None


def question_in(reply: str) -> str:
    """Return the question that a reply ends with, perhaps above a list of choices."""
    for line in reversed([line for line in reply.splitlines() if line.strip()]):
        if _QUESTION.search(line[-20:]) and not _COURTESY.search(line):
            return one_line(line)[-300:]
        if not _LIST_ITEM.match(line):
            break
    return ""


def _after_turn(at: Situation) -> Step:
    loop, check = at.loop, at.thread.check
    ours = check and check.index >= loop.since and check.command == loop.goal.check
    if not (check and ours and not check.merge and check.state in ("passed", "failed")):
        why = "The check was stopped, or the files changed while it ran."
        return retry(at, "record", why, stage="checking")
    if not check.tree:
        return stop(at, "failed", "git cannot read the thread's files, so no check is proof.")
    passed, more = check.state == "passed", loop.goal.reviewer or loop.goal.land
    if (more or not passed) and (question := question_in(at.reply)):
        return stop(at, "question", f'{at.thread.agent} asks: "{question}"')
    if step := _without_progress(at, check):
        return step
    if not passed:
        return send_back(at, "send failure", "The check fails", failed_tree=check.tree)
    if check.weakened:
        edits = some_of(str(edit) for edit in check.edits if edit.weakens)
        return stop(at, "weakened", f"The check passes, but look at this first: {edits}.")
    if not loop.goal.reviewer:
        return _accept(at, loop.but(tree=check.tree))
    review = loop.but(stage="reviewing", tree=check.tree, reviewer_id=_reviewer_id(at))
    return _over_budget(at) or Step("record", review)


def _without_progress(at: Situation, check: Check) -> Step | None:
    # The same files may pass at last, once the agent has installed what they need.
    failed = at.loop.failed if check.state == "failed" else ()
    if check.tree in (*failed[-1:], *at.loop.refused[-1:]):
        return stop(at, "unchanged", f"Round {at.loop.round} left the files as they were.")
    if check.tree in (*failed, *at.loop.refused):
        return stop(at, "repeated", "The files are back where they were in an earlier round.")
    return None


def _after_review(at: Situation) -> Step:
    if (reviewer := at.reviewer) is None:
        return Step("review", at.loop)
    loop = at.loop.but(review_usage=at.loop.review_usage + reviewer.usage, reviewer_id="")
    at = replace(at, loop=loop, reviewer=None)
    if at.review_was_stopped:
        return stop(at, "stopped", "The review was stopped.")
    if reviewer.unfinished:
        return _failure(at, reviewer) or retry(at, "record", reviewer_id=_reviewer_id(at))
    if (verdict := verdict_of(at.findings)) == "changes":
        return send_back(at, "send findings", f"{reviewer.agent} still wants changes")
    if verdict is None:
        return stop(at, "unclear", f"The check passes, but {reviewer.agent} gave no clear verdict.")
    return _accept(at, loop)


def _accept(at: Situation, loop: Loop) -> Step:
    if loop.goal.land:
        return Step("record", loop.but(stage="landing"))
    approves = f", and {loop.goal.reviewer} approves" * bool(loop.goal.reviewer)
    text = f"The check passes in round {loop.round}{approves}."
    return Step("record", loop.but(end=LoopEnd(reason="passed", text=text, passed=True)))


def _follow(at: Situation) -> Step | None:
    loop, pull = at.loop, at.thread.pull_request
    if not (pull and pull.is_open):
        return stop(at, "held", "The pull request was closed.")
    if pull.status.behind:
        return stop(at, "held", "Someone else has pushed to the branch. /pr takes that in.")
    if pull.ci == "failed" or any(each.id not in loop.ignored for each in pull.new_comments):
        return Step("feedback", loop)
    has_no_ci = pull.ci == "none" and at.now - pull.changed_at > SECONDS_FOR_CI_TO_START
    if loop.stage == "following" and (pull.status.ci == "passed" or has_no_ci):
        return Step("record", loop.but(stage="watching"))
    return None


def _failure(at: Situation, thread: Thread) -> Step | None:
    """Stop for a turn that failed. One that peon's own end cut short is to be continued."""
    if not isinstance(error := thread.status, Error) or error.kind == "cut_short":
        return None
    reason: StopReason = "rate_limit" if error.kind == "rate_limit" else "failed"
    return stop(at, reason, f"{thread.agent} stopped in {at.loop.label}: {error.message}")


def _over_budget(at: Situation, *, ended: bool = True) -> Step | None:
    goal, before = at.loop.goal, at.loop.usage_before
    total = at.thread.usage + at.loop.review_usage + (at.reviewer.usage if at.reviewer else Usage())
    tokens, cost = total.tokens - before.tokens, (total.cost or 0) - (before.cost or 0)
    if goal.max_tokens and tokens >= goal.max_tokens:
        return stop(at, "tokens", f"{tokens:,} tokens are spent, of {goal.max_tokens:,}.")
    if goal.max_cost and cost >= goal.max_cost:
        return stop(at, "cost", f"${cost:.2f} is spent, of ${goal.max_cost:.2f}.")
    if ended and at.thread.outcome == "completed":
        agent, own = at.thread.agent, at.thread.usage
        if goal.max_cost and own.cost is None:
            return stop(at, "cost", f"{agent} reports no cost, so that limit cannot be kept.")
        if goal.max_tokens and not own.tokens:
            return stop(at, "tokens", f"{agent} reports no tokens, so that limit cannot be kept.")
    return None


def _last_sign_of_life(at: Situation) -> float:
    # Recovery runs a check again, which would make a forgotten loop look recent.
    working = at.thread if at.loop.stage == "working" else at.reviewer
    return max(at.loop.changed_at, working.updated_at if working else 0)


def _reviewer_id(at: Situation) -> str:
    """Derive it, so that a review which is asked for twice is one thread."""
    return sha256(f"{at.thread.id} {at.loop.step} {at.loop.changed_at}".encode()).hexdigest()[:12]
