"""Decides what each thread needs from the user, for the board and for `peon status`.

It reads a thread as plain JSON and imports no model, so that `peon status` starts quickly. A field
that was added after 0.1.0 may be missing from a stored row.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

Group = Literal["needs_you", "ready", "in_review", "working", "done", "leftover"]
GROUPS: tuple[Group, ...] = get_args(Group)

RECENT_SECONDS = 24 * 3600
"""How long a finished thread stays on the board, once it has been read."""
ABANDONED_SECONDS = 7 * 24 * 3600
"""How long unmerged work may lie untouched, before its worktree counts as left over."""

Json = Mapping[str, Any]


@dataclass(frozen=True)
class PullSummary:
    """A pull request, as far as a list shows it."""

    number: int
    url: str
    state: str
    ci: str
    comments: int
    """How many the agent has not been given."""
    review: str | None
    conflicts: bool

    @property
    def needs_work(self) -> bool:
        return self.state == "open" and bool(self.ci == "failed" or self.comments or self.conflicts)


@dataclass(frozen=True)
class LoopSummary:
    """A loop, as far as a list shows it."""

    round: int
    rounds: int
    stage: str
    reason: str | None
    """Why it stopped. None while it goes on."""
    text: str | None

    @property
    def at_work(self) -> bool:
        return self.reason is None and self.stage != "watching"

    @property
    def fell_short(self) -> bool:
        return self.reason not in (None, "passed", "landed", "stopped")


class ThreadSummary(NamedTuple):
    """The facts about a thread that decide its place on the board, and its row.

    It is a tuple because a board makes thousands, and a frozen dataclass is slow to make.
    """

    id: str
    title: str
    project: str
    agent: str
    updated_at: float
    started_at: float | None
    """When its running turn began."""
    archived: bool
    unread: bool
    requests: tuple[Json, ...]
    working: bool
    checking: bool
    continue_at: float | None
    error: str | None
    interrupted: bool
    paused_prompts: int
    racing: bool
    branch: str | None
    """Its worktree's branch. None if it has no worktree."""
    base: str
    added: int
    removed: int
    check: str | None
    check_weakened: bool
    landing: str | None
    pr: PullSummary | None
    conflicts_with: tuple[str, ...]
    conflicts_with_base: bool
    loop: LoopSummary | None = None
    servers: tuple[str, ...] = ()
    """The addresses that the user's own programs serve in it."""
    commands: tuple[str, ...] = ()
    """The user's other running commands."""
    host: str | None = None
    """The machine that it is on. None stands for this one."""

    @property
    def has_trouble(self) -> bool:
        """Whether its work cannot go on, or land, until the user steps in."""
        return bool(
            self.error is not None
            or self.paused_prompts
            or (self.loop and self.loop.fell_short)
            or self.check == "failed"
            or self.conflicts_with_base
            or (self.interrupted and self.landing == "unmerged")
            or (self.pr and self.pr.needs_work)
        )

    def group(self, now: float) -> Group | None:
        """Say where it belongs on the board. None means that it no longer matters."""
        age, has_worktree = now - self.updated_at, self.branch is not None
        if self.requests:
            return "needs_you"
        if self.working or (self.continue_at and not self.archived):
            return "working"
        # What still runs must stay where the user can find it.
        last_place: Group | None = "done" if self.servers or self.commands else None
        if self.archived:
            return "leftover" if has_worktree else last_place
        if self.landing == "pr":
            return "needs_you" if self.has_trouble else "in_review"
        if self.landing == "unmerged" and (self.unread or age < ABANDONED_SECONDS):
            return "needs_you" if self.has_trouble else "ready"
        if self.unread or age < RECENT_SECONDS:
            return "needs_you" if self.has_trouble and self.landing != "merged" else "done"
        return "leftover" if has_worktree else last_place


def summarise(thread: Json) -> ThreadSummary:
    """Summarise a thread, given the fields of `Thread` as they are stored."""
    worktree, check, turn = thread["worktree"], thread["check"], thread["turn"]
    checking = bool(check) and check["verdict"] is None
    busy = bool(turn or thread["unsettled"] or thread["lent"])
    queue_moving = bool(thread["queue"]) and busy and not thread["halted"]
    conflicts = [conflict["thread_id"] for conflict in thread.get("conflicts", ())]
    # Its counts are known before its landing state is, and 0.1.0 stored only those.
    has_work = worktree and (thread["added"] or thread["removed"])
    loop = _loop_summary(stored) if (stored := thread.get("loop")) else None
    return ThreadSummary(
        id=thread["id"],
        title=thread["title"],
        project=thread["project"],
        agent=thread["agent"],
        updated_at=thread["updated_at"],
        started_at=turn["started_at"] if turn else None,
        archived=thread["archived"],
        unread=thread["unread"],
        requests=tuple(thread["requests"]),
        working=bool(turn or checking or queue_moving or thread["unsettled"])
        or bool(loop and loop.at_work and not thread["continue_at"]),
        checking=checking,
        continue_at=thread.get("continue_at"),
        error=thread["status"].get("message"),
        interrupted=not turn and thread["outcome"] == "interrupted",
        paused_prompts=0 if turn or queue_moving else len(thread["queue"]),
        racing=bool(thread["race"]),
        branch=worktree["branch"] if worktree else None,
        base=worktree["base"] if worktree else "",
        added=thread["added"],
        removed=thread["removed"],
        check=_check_state(check) if check else None,
        check_weakened=any(e["kind"] != "tests changed" for e in (check or {}).get("edits", ())),
        landing=thread.get("landing") or ("unmerged" if has_work else None),
        pr=_pull_summary(pull) if (pull := thread.get("pull_request")) else None,
        conflicts_with=tuple(filter(None, conflicts)),
        conflicts_with_base=None in conflicts,
        loop=loop,
        servers=tuple(run["url"] for run in thread.get("shell_runs", ()) if run["url"]),
        commands=tuple(run["command"] for run in thread.get("shell_runs", ()) if not run["url"]),
    )


def grouped(threads: Iterable[ThreadSummary], now: float) -> dict[Group, list[ThreadSummary]]:
    """Sort the threads that matter into their groups, in the board's order. None is empty."""
    groups: dict[Group, list[ThreadSummary]] = {group: [] for group in GROUPS}
    for thread in sorted(threads, key=_place):
        if group := thread.group(now):
            groups[group].append(thread)
    return {group: members for group, members in groups.items() if members}


def _place(thread: ThreadSummary) -> tuple[int, float, str]:
    """Give a sort key: the longest wait for an answer first, and otherwise the latest."""
    if thread.requests:
        return 0, thread.updated_at, thread.id
    if thread.started_at is not None:  # its other time changes with every word
        return 1, -thread.started_at, thread.id
    return 2 if thread.unread else 3, -thread.updated_at, thread.id


def _check_state(check: Json) -> str | None:
    if check["verdict"] in (None, "stopped"):
        return None
    return "stale" if check.get("stale") else str(check["verdict"])


def _loop_summary(loop: Json) -> LoopSummary:
    end = loop["end"] or {"reason": None, "text": None}
    return LoopSummary(
        loop["round"], loop["goal"]["rounds"], loop["stage"], end["reason"], end["text"]
    )


def _pull_summary(pull: Json) -> PullSummary:
    status = pull["status"]
    doubt = status["state"] == "open" and (
        status["unpushed"] or status["behind"] or pull["problem"]
    )
    return PullSummary(
        number=pull["number"],
        url=pull["url"],
        state=status["state"],
        ci="stale" if status["ci"] == "passed" and doubt else status["ci"],
        comments=sum(comment["id"] not in pull["sent"] for comment in status["comments"]),
        review=status["review"],
        conflicts=status["conflicts"],
    )
