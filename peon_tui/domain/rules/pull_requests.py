"""The decider's rules for a thread's pull request."""

from collections.abc import Iterator
from typing import assert_never

from peon_tui.domain import commands as cmd
from peon_tui.domain import events as ev
from peon_tui.domain.landing import Landing
from peon_tui.domain.messages import Notice
from peon_tui.domain.pull_requests import PullRequest, PullRequestStatus
from peon_tui.domain.rules.decision import Decision
from peon_tui.domain.safe_text import some_of
from peon_tui.domain.state import Settings

PullRequestCommand = (
    cmd.RecordPush | cmd.StartLook | cmd.RecordLook | cmd.FailLook | cmd.RecordCommentsSent
)
_LANDINGS: dict[str, Landing | None] = {"open": "pr", "merged": "merged"}


def decide_pull_request(decision: Decision, command: PullRequestCommand) -> None:
    """Decide a command. One about a pull request that the thread no longer has gives no events."""
    pull, now = decision.thread.pull_request, decision.at
    if isinstance(command, cmd.RecordPush):
        _record_push(decision, command.pull_request)
        return
    if pull is None or pull.url != command.url:
        return
    match command:
        case cmd.StartLook(due=due):
            if due == pull.look_at:
                decision.emit(ev.LookScheduled, due=pull.next_look(now))
        case cmd.RecordLook(pushed=pushed, status=status):
            undoes_merge = pull.status.state == "merged" and status.state != "merged"
            if pushed == pull.pushed and not undoes_merge:
                _record_look(decision, pull, status)
        case cmd.FailLook(problem=problem, limited_until=until):
            if (failed := pull.but(problem=problem, limited_until=until)) != pull:
                _store(decision, failed)
        case cmd.RecordCommentsSent(ids=ids):
            if new := [each for each in ids if each not in pull.sent]:
                _store(decision, pull.but(sent=(*pull.sent, *new)))
        case _:
            assert_never(command)


def _record_push(decision: Decision, new: PullRequest) -> None:
    if (old := decision.thread.pull_request) and old.url == new.url:
        # The jobs were another commit's. What people have said still stands.
        status = new.status.but(review=old.status.review, comments=old.status.comments)
        same_commit = old.is_open and old.status.head == new.pushed
        status = old.status.but(unpushed=False, behind=False) if same_commit else status
        new = new.but(status=status, sent=old.sent)
    _store(decision, new.but(changed_at=decision.at))


def _record_look(decision: Decision, pull: PullRequest, status: PullRequestStatus) -> None:
    if status == pull.status and not pull.problem:
        return
    seen = pull.but(status=status, problem="", limited_until=None, changed_at=decision.at)
    _store(decision, seen)
    for notice in _news(pull, seen):
        decision.append(notice)
        decision.update(Settings(unread=True))


def _store(decision: Decision, pull: PullRequest) -> None:
    decision.emit(ev.PullRequestChanged, pull_request=pull.but(look_at=pull.next_look(decision.at)))
    thread = decision.thread
    closed: Landing | None = "unmerged" if thread.worktree else None
    landing = _LANDINGS.get(pull.status.state, closed)
    # It may have been merged here, while its pull request stayed open.
    if landing != thread.landing and (thread.worktree or thread.landing != "merged"):
        decision.emit(ev.LandingChanged, landing=landing)


def _news(before: PullRequest, after: PullRequest) -> Iterator[Notice]:
    """Word the changes that are worth a record in the thread."""
    old, new, name = before.status, after.status, f"Pull request #{after.number}"
    if new.state != old.state:
        what = {"open": "reopened", "merged": "merged", "closed": "closed without a merge"}
        yield Notice(text=f"{name} was {what[new.state]}.")
    if not after.is_open:
        return
    if new.behind and (new.head != old.head or not old.behind):
        yield Notice(text=f"{name} has commits that this worktree lacks.", level="warning")
    if new.ci == "failed" and (new.head, new.ci) != (old.head, old.ci):
        yield Notice(text=f"{name} failed CI: {some_of(new.failed_jobs)}.", level="warning")
    if new.review != old.review and new.review == "approved":
        yield Notice(text=f"{name} was approved.")
    known = {comment.id for comment in old.comments}
    if authors := {c.author: None for c in after.new_comments if c.id not in known}:
        yield Notice(text=f"{some_of(authors)} commented on pull request #{after.number}.")
