"""Where the board puts a thread."""

import random

import pytest

from peon_tui.domain.board import summarise
from peon_tui.domain.checks import Check, CheckEdit
from peon_tui.domain.landing import ConflictForecast
from peon_tui.domain.messages import Prompt
from peon_tui.domain.pull_requests import CommentRef, PullRequest, PullRequestStatus
from peon_tui.domain.requests import PlanReview
from peon_tui.domain.state import Error, Thread, Turn, Worktree

DAY = 24 * 3600
THREAD = Thread(id="t", project="/p", cwd="/p", agent="a", created_at=0, updated_at=0)
TURN = Turn(number=1, first_index=0, started_at=0)
CHECK = Check(index=0, started_at=0, verdict="failed")
PULL = PullRequest(url="u", number=1, remote="origin", branch="b", pushed="c")
EMPTY = {"worktree": Worktree(path="/w", branch="b", base="main", origin="/p")}
WORK = EMPTY | {"landing": "unmerged"}
PUSHED = EMPTY | {"landing": "pr", "pull_request": PULL}


@pytest.mark.parametrize(
    ("fields", "days", "group"),
    [
        ({"turn": TURN, "requests": (PlanReview(),)}, 30, "needs_you"),
        ({"turn": TURN}, 30, "working"),
        ({"status": Error(message="")}, 0, "needs_you"),
        ({"status": Error(message="x"), "continue_at": 1.0}, 3, "working"),
        ({"status": Error(message="x")}, 2, None),
        ({}, 0, "done"),
        ({}, 2, None),
        ({"unread": True}, 30, "done"),
        ({"archived": True}, 0, None),
        (WORK, 2, "ready"),
        (EMPTY | {"added": 3}, 2, "ready"),
        (WORK | {"check": CHECK}, 2, "needs_you"),
        (WORK | {"check": CHECK.but(stale=True)}, 2, "ready"),
        (WORK | {"outcome": "interrupted"}, 0, "needs_you"),
        (WORK | {"conflicts": (ConflictForecast(paths=()),)}, 0, "needs_you"),
        (WORK | {"conflicts": (ConflictForecast(paths=(), thread_id="x"),)}, 0, "ready"),
        (WORK, 8, "leftover"),
        (WORK | {"archived": True}, 0, "leftover"),
        (EMPTY, 2, "leftover"),
        (PUSHED, 30, "in_review"),
        (
            PUSHED | {"pull_request": PULL.but(status=PullRequestStatus(ci="failed"))},
            0,
            "needs_you",
        ),
        ({"landing": "merged", "check": CHECK}, 0, "done"),
    ],
)
def test_a_thread_is_grouped_by_what_it_needs(fields, days, group):
    assert summarise(THREAD.but(**fields).model_dump()).group(days * DAY) == group


def test_a_summary_of_stored_json_agrees_with_the_models():
    pick = random.Random(1).choice

    def either():
        return pick([True, False])

    for _ in range(300):
        edits = (CheckEdit(path="t", kind=pick(["tests changed", "tests skipped"])),)
        verdict = pick([None, "passed", "failed", "stopped"])
        check = CHECK.but(verdict=verdict, stale=either(), edits=edits)
        status = PullRequestStatus(
            state=pick(["open", "merged"]),
            ci=pick(["none", "pending", "passed", "failed"]),
            comments=(CommentRef(id="1", author="a", association="OWNER"),),
            unpushed=either(),
            behind=either(),
        )
        pull = PULL.but(status=status, sent=pick([(), ("1",)]), problem=pick(["", "offline"]))
        thread = THREAD.but(
            check=check,
            pull_request=pull,
            turn=pick([None, TURN]),
            queue=pick([(), (Prompt(text="x"),)]),
            unsettled=pick([{}, {1: 1}]),
            halted=either(),
            lent=either(),
        )
        summary = summarise(thread.model_dump(mode="json"))

        assert (summary.check, summary.check_weakened) == (check.state, check.weakened)
        assert (summary.pr.ci, summary.pr.comments) == (pull.ci, len(pull.new_comments))
        assert summary.working == (thread.stoppable or thread.busy)
        assert bool(summary.paused_prompts) == thread.queue_paused
