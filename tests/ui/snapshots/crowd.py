"""Thirty threads in four projects, in every state that the board knows.

Their turns are played. What git, the check and GitHub would then say of them is written into the
log as it is, since a dozen real worktrees would take most of a minute.
"""

from peon_tui.domain import events as ev
from peon_tui.domain import provider_events as said
from peon_tui.domain.checks import Check, CheckEdit
from peon_tui.domain.landing import ConflictForecast
from peon_tui.domain.limits import LimitWindow, PlanLimits
from peon_tui.domain.messages import ToolCall
from peon_tui.domain.pull_requests import CommentRef, PullRequest, PullRequestStatus
from peon_tui.domain.requests import Choice, PlanReview, Question, Questions
from peon_tui.domain.state import Settings, Worktree
from tests.ui.snapshots import story
from tests.ui.snapshots.studio import NOW, folder_of

HOUR, DAY = 60, 24 * 60
PASSED = Check(index=0, started_at=0, verdict="passed")
SKIPS = CheckEdit(path="test_sync.py", kind="tests skipped")
COMMENTS = tuple(CommentRef(id=id, author="reviewer", association="MEMBER") for id in "12")
EXPIRY = Question(
    text="When should a link expire?",
    header="Expiry",
    choices=(Choice(label="After 30 days"), Choice(label="After a year")),
)

# Minutes ago, project, agent, title, and what it is doing or asking.
ASKING = [
    (12, "api", "codex", "Add rate limiting", "pytest tests/test_limits.py"),
    (6, "api", "claude", "Expire old links", Questions(questions=(EXPIRY,))),
    (2, "mobile", "claude", "Plan the offline mode", PlanReview()),
]
WORKING = [
    (0.7, "api", "claude", "Upgrade pydantic", ("Edit", "models.py")),
    (3.2, "site", "gemini", "Shrink the hero image", ("Run", "cwebp -q 80 hero.png")),
    (7.9, "mobile", "codex", "Port the settings screen", ("Read", "Settings.kt")),
    (18.4, "infra", "claude", "Move CI to the new runners", ("Run", "terraform plan")),
]
# fmt: off
RESTING = [
    (14, "api", "claude", "Drop the old parser", "Two tests still fail. Should I drop Python 3.9?",
     {"work": (12, 340), "check": PASSED.but(verdict="failed"), "unread": True}),
    (25, "infra", "gemini", "Rotate the staging keys", "",
     {"error": "gemini is not logged in.", "unread": True}),
    (70, "site", "codex", "Add a dark mode", "Pushed the new palette.",
     {"work": (96, 8), "pr": (42, {"ci": "failed", "comments": COMMENTS})}),
    (3 * HOUR, "mobile", "codex", "Rename the sync queue", "Renamed it in 14 files.",
     {"work": (61, 61), "conflicts": None}),
    (9, "api", "claude", "Fix the flaky retry", "The backoff now has a cap.",
     {"work": (48, 12), "check": PASSED, "conflicts": "Add rate limiting", "unread": True}),
    (32, "site", "claude", "Add a pricing page", "The page is at /pricing.",
     {"work": (210, 4), "check": PASSED, "unread": True}),
    (55, "mobile", "codex", "Speed up the first sync", "It takes 2 s, down from 11.",
     {"work": (33, 70), "check": PASSED.but(edits=(SKIPS,))}),
    (2 * HOUR, "infra", "codex", "Pin the base images", "All six have digests now.",
     {"work": (6, 6), "check": PASSED}),
    (26 * HOUR, "api", "gemini", "Log slow queries", "Anything over 200 ms is logged.",
     {"work": (27, 1), "check": PASSED.but(stale=True)}),
    (40, "api", "codex", "Paginate the link list", "It takes a cursor now.",
     {"work": (84, 19), "pr": (118, {"ci": "pending"})}),
    (5 * HOUR, "infra", "claude", "Back up the database", "Nightly, and kept for 30 days.",
     {"work": (52, 0), "pr": (7, {"ci": "passed", "review": "approved"})}),
    (4, "api", "claude", "Why is the redirect slow?", "Each one opens a new connection.",
     {"unread": True}),
    (21, "site", "gemini", "Check the links in the docs", "All 212 links work.", {"unread": True}),
    (48, "site", "codex", "Fix the footer links", "They point to /about now.", {"merged": True}),
    (2 * HOUR, "api", "claude", "Cap the burst after a pause", "A pause refills it, and no more.",
     {"merged": True}),
    (3 * HOUR, "mobile", "claude", "Explain the sync protocol", "It is a log with a cursor.", {}),
    (4 * HOUR, "infra", "codex", "Bump the Postgres version", "It runs 17 now.", {"merged": True}),
    (6 * HOUR, "site", "claude", "Write the launch post", "The draft is in posts/launch.md.", {}),
    (9 * HOUR, "mobile", "gemini", "Fix the crash on rotation", "The state survives it now.",
     {"merged": True}),
    (20 * HOUR, "api", "codex", "List the unused endpoints", "Three have had no calls.", {}),
    (3 * DAY, "site", "codex", "Try a static site generator", "It builds, but slowly.",
     {"work": (1400, 880), "archived": True, "size": 412_000_000}),
    (5 * DAY, "infra", "claude", "Audit the firewall rules", "Nothing needs to change.",
     {"work": (0, 0), "size": 38_000_000}),
    (12 * DAY, "mobile", "claude", "Rewrite the onboarding", "Two of five screens are done.",
     {"work": (320, 95), "size": 1_300_000_000}),
]
# fmt: on


async def fill(studio):
    core, ids, sizes = studio.core, {}, {}

    async def leave_as_it_is(*_):
        pass

    async def size_of(thread_id):
        return sizes[thread_id]

    core.forecaster.update, core.status.worktree_size = leave_as_it_is, size_of
    for project in ("api", "site", "mobile", "infra"):
        folder_of(project).mkdir()
        await core.projects.trust(str(folder_of(project)))

    for minutes, project, agent, title, step in (*ASKING, *WORKING):
        with studio.earlier(minutes=minutes):
            thread = await studio.start(title, project, agent=agent)
            ids[title] = thread.id
            await _get_as_far_as(thread, step)
    await _report_limits(studio, ids["Upgrade pydantic"], "5h", 62)
    await _report_limits(studio, ids["Port the settings screen"], "week", 18)

    for minutes, project, agent, title, reply, state in RESTING:
        with studio.earlier(minutes=minutes, seconds=10):
            thread = await studio.start(title, project, agent=agent)
            failure = said.Error(message=state["error"], kind="login") if "error" in state else None
            await thread.does(*[said.TextDelta(text=reply)] * bool(reply))
            await thread.finishes(failure, read="unread" not in state)
        sizes[thread.id] = state.get("size")
        about = {"thread_id": thread.id, "at": NOW.timestamp()}
        events = [kind(**about, **fields) for kind, fields in _facts(project, title, state, ids)]
        await core.store.transact(lambda log, id=thread.id, new=events: log.append(id, new))


async def _get_as_far_as(thread, step):
    if isinstance(step, str):
        await thread.asks_to_run(step)
    elif isinstance(step, tuple):
        await thread.does(ToolCall(call_id="1", name=step[0], text=step[1]))
    else:
        await thread.does(*[said.TextDelta(text=story.PLAN)] * isinstance(step, PlanReview))
        await thread.asks(step)


async def _report_limits(studio, thread_id, name, percent):
    window = LimitWindow(name=name, used_percent=percent, resets_at=NOW.timestamp() + 7200)
    limits = PlanLimits(at=NOW.timestamp(), windows=(window,))
    studio.adapter.feed(thread_id, said.LimitsReported(limits=limits))
    await studio.adapter.taken(thread_id)


def _facts(project, title, state, ids):
    branch = "peon/" + "-".join(word for word in title.lower().split() if len(word) > 3)
    if "work" in state:
        folder, (added, removed) = str(folder_of(project)), state["work"]
        worktree = Worktree(path=folder, branch=branch, base="main", origin=folder)
        yield ev.ThreadMoved, {"cwd": folder, "worktree": worktree}
        yield ev.LineCountsAdjusted, {"added": added, "removed": removed}
        yield ev.LandingChanged, {"landing": "unmerged" if added else None}
    if "pr" in state:
        number, status = state["pr"]
        address = {"url": f"https://example.com/pull/{number}", "remote": "origin", "pushed": ""}
        status = PullRequestStatus(**status)
        pull = PullRequest(number=number, branch=branch, status=status, **address)
        yield ev.PullRequestChanged, {"pull_request": pull}
        yield ev.LandingChanged, {"landing": "pr"}
    if "check" in state:
        yield ev.CheckChanged, {"check": state["check"]}
    if "conflicts" in state:
        conflict = ConflictForecast(paths=("app.py",), thread_id=ids.get(state["conflicts"]))
        yield ev.ConflictsForecast, {"conflicts": (conflict,)}
    if "merged" in state:
        yield ev.LandingChanged, {"landing": "merged"}
    if "archived" in state:
        yield ev.ThreadUpdated, {"settings": Settings(archived=True)}
