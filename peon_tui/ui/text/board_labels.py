"""Words a thread's row on the board, alike for the screen and for `peon status`."""

import re
from collections.abc import Callable, Iterator
from typing import Literal

from peon_tui.domain.board import Group, Json, LoopSummary, PullSummary, ThreadSummary
from peon_tui.domain.latest_words import LatestWords
from peon_tui.domain.safe_text import one_line, pluralise, some_of
from peon_tui.ui.text import formatting

Tone = Literal["plain", "good", "warning", "bad"]
Fact = tuple[str, Tone]

HEADINGS: dict[Group, str] = {
    "needs_you": "Needs you",
    "ready": "Ready to land",
    "in_review": "In review",
    "working": "Working",
    "done": "Done",
    "leftover": "Leftover worktrees",
}
_CHECKS: dict[str | None, Fact] = {
    "passed": ("check ✓", "good"),
    "failed": ("check fails", "bad"),
    "stale": ("check stale", "plain"),
}
_CI: dict[str, Fact] = {
    "pending": ("CI running", "plain"),
    "passed": ("CI ✓", "good"),
    "failed": ("CI fails", "bad"),
    "stale": ("CI stale", "plain"),
}
_REVIEWS: dict[str | None, Fact] = {
    "approved": ("approved", "good"),
    "changes_requested": ("changes requested", "warning"),
}
_STOPS: dict[str | None, str] = {
    "rounds": "gave up after {}",
    "time": "out of time",
    "tokens": "out of tokens",
    "cost": "at its cost limit",
    "unchanged": "no progress",
    "repeated": "no progress",
    "question": "has a question",
    "unclear": "review unclear",
    "overdue": "overdue",
    "held": "held back",
    "failed": "gave up",
}
_MARKDOWN = re.compile(r"^\s*(?:[-*>]|\d+\.)\s+|\*\*|`")
_SCANNED = 2000
_COMMAND_WIDTH = 20


def facts(thread: ThreadSummary, now: float, title_of: Callable[[str], str]) -> Iterator[Fact]:
    """List what there is to know of a thread, the most important first, as a row may be cut."""
    yield from _state_facts(thread, now, title_of)
    # A request needs the room, since only one in full view can be allowed from its row.
    if not thread.requests:
        yield from _running_facts(thread)


def _running_facts(thread: ThreadSummary) -> Iterator[Fact]:
    for address in thread.servers:
        yield f":{address.split('/')[2].rpartition(':')[2]}", "good"
    if len(thread.commands) > 1:
        yield f"{len(thread.commands)} commands running", "plain"
    elif thread.commands:
        command = one_line(thread.commands[0])
        cut = f"{command[: _COMMAND_WIDTH - 1]}…" if len(command) > _COMMAND_WIDTH else command
        yield f"!{cut}", "plain"


def _state_facts(
    thread: ThreadSummary, now: float, title_of: Callable[[str], str]
) -> Iterator[Fact]:
    if thread.requests:
        if len(thread.requests) > 1:
            yield f"1 of {len(thread.requests)}", "warning"
        return
    if thread.loop:
        yield from _loop_facts(thread.loop)
    if thread.checking:
        yield "checking", "plain"
    if thread.working:
        return
    if thread.continue_at:
        yield f"continues at {formatting.future(thread.continue_at, now)}", "plain"
    elif thread.error is not None:
        yield "failed", "bad"
    elif thread.interrupted:
        yield "stopped", "warning" if thread.has_trouble else "plain"
    if thread.paused_prompts:
        yield f"{pluralise(thread.paused_prompts, 'prompt')} paused", "warning"
    if thread.conflicts_with_base:
        yield f"conflicts with {one_line(thread.base) or 'its base'}", "bad"
    if thread.pr:
        yield from _pull_facts(thread.pr)
    elif thread.landing == "merged":
        yield "merged", "good"
    if thread.group(now) == "leftover":
        if thread.landing in ("unmerged", "pr"):
            yield "unmerged", "warning"
    elif thread.landing != "merged":
        yield from _work_facts(thread, title_of)
    if thread.archived:
        yield "archived", "plain"


def _loop_facts(loop: LoopSummary) -> Iterator[Fact]:
    if loop.reason in _STOPS:
        yield _STOPS[loop.reason].format(pluralise(loop.round, "round")), "warning"
    elif loop.reason is None and loop.stage in ("following", "watching"):
        yield "following", "plain"
    elif loop.reason is None:
        yield f"round {loop.round} of {loop.rounds}", "plain"
        if loop.stage in ("reviewing", "landing"):
            yield "in review" if loop.stage == "reviewing" else "landing", "plain"


def _work_facts(thread: ThreadSummary, title_of: Callable[[str], str]) -> Iterator[Fact]:
    if thread.check in _CHECKS and (thread.check == "failed" or not thread.pr):
        yield _CHECKS[thread.check]
    if thread.check_weakened:
        yield "weakens the check", "warning"
    if thread.racing:
        yield "in a race", "plain"
    elif others := [f"“{title_of(other)}”" for other in thread.conflicts_with]:
        yield f"conflicts with {some_of(others, 1)}", "warning"


def _pull_facts(pull: PullSummary) -> Iterator[Fact]:
    if pull.state != "open":
        yield f"PR #{pull.number} {pull.state}", "good" if pull.state == "merged" else "warning"
        return
    yield f"PR #{pull.number}", "plain"
    if pull.ci in _CI:
        yield _CI[pull.ci]
    if pull.comments:
        yield pluralise(pull.comments, "comment"), "warning"
    if pull.conflicts:
        yield "conflicts", "bad"
    if pull.review in _REVIEWS:
        yield _REVIEWS[pull.review]


def last_words(thread: ThreadSummary, latest: LatestWords) -> str:
    """Give one line: what a thread asks, why it failed, what it is doing, or what it last said."""
    if thread.requests:
        return request_line(thread.requests[0])
    if thread.error is not None:
        return formatting.first_line(thread.error)
    if thread.started_at is not None and latest.call:
        return formatting.first_line(latest.call)
    gist = _gist(latest.reply)
    # The start of a reply that is still streaming would stay on the row, cut off.
    unfinished = thread.started_at is not None and not gist.endswith(tuple(".:?!"))
    return f"“{gist}”" if gist and not unfinished else ""


def request_line(request: Json) -> str:
    if request["type"] == "Questions":
        return formatting.first_line(" ".join(each["text"] for each in request["questions"]))
    if request["type"] == "PlanReview":
        return "Carry out this plan?"
    call, reason = request["call"], request["reason"]
    subject = call["text"] or ", ".join(map(formatting.folder_name, call["paths"]))
    return formatting.first_line(f"{call['name']}: {subject}" + f" ({reason})" * bool(reason))


def _gist(reply: str) -> str:
    """Pick a reply's closing question, or else its first line of prose."""
    last = reply[-_SCANNED:].rstrip().rpartition("\n")[2]
    if last.rstrip("*_").endswith("?"):
        line = re.split(r"(?<=[.!]) ", last)[-1]
    else:
        lines = (each for each in reply[:_SCANNED].splitlines() if each.strip())
        line = next((each for each in lines if not each.startswith(("#", "```", "|"))), "")
    return formatting.first_line(_MARKDOWN.sub("", line))


def age(thread: ThreadSummary, now: float) -> str:
    """Say how long a turn has run, or else how long ago the thread changed: 0:42, 14m, 3d."""
    if thread.started_at is not None and not thread.requests:
        return formatting.stopwatch(now - thread.started_at)
    seconds = now - thread.updated_at
    units = ((86400, "d"), (3600, "h"), (60, "m"))
    return next((f"{int(seconds // size)}{unit}" for size, unit in units if seconds >= size), "now")


def place(thread: ThreadSummary) -> str:
    """Name a thread's project, with its host if that is another machine."""
    project = formatting.folder_name(thread.project)
    return f"{project}@{one_line(thread.host)}" if thread.host else project


def disk_size(size: int) -> str:
    for unit, name in ((10**9, "GB"), (10**6, "MB")):
        if (scaled := size / unit) >= 0.9995:
            return f"{scaled:.{int(scaled < 9.95)}f} {name}"
    return "<1 MB"
