"""Each screen and dialog, reached by keys. The `size` fixture runs every test small and large."""

import pytest

from peon_tui.domain.limits import LimitWindow, PlanLimits
from peon_tui.domain.provider_events import Error, LimitsReported, UsageReported
from peon_tui.domain.requests import Choice, PlanReview, Question, Questions
from peon_tui.domain.turns import Context, Usage
from tests.github import GitHub, comment, job
from tests.past import PastConversation
from tests.ui.snapshots import crowd, story
from tests.ui.snapshots.conftest import STORED, THEMES
from tests.ui.snapshots.studio import NOW, folder_of, open_studio

SPENT = UsageReported(
    usage=Usage(input=9_000, cached=31_000, output=1_200, cost=0.14),
    context=Context(used=42_000, size=200_000),
)


@pytest.fixture
def scene(studio, size, snapshot):
    """Open the window on a thread, and take each step: text to wait for, or keys to press."""

    async def scene(thread, *steps, themes=THEMES, **launch):
        async with studio.window(size, thread, **launch) as user:
            for step in steps:
                if isinstance(step, str):
                    await user.sees(step)
                else:
                    user.press(*step)
            await snapshot(user, themes)

    return scene


def command(text):
    return [*text, "enter"]


def test_no_stored_screen_has_outlived_its_test():
    assert [
        f.name for f in STORED.iterdir() if f"test_{f.name.split('.')[0]}" not in globals()
    ] == []


# The window


async def test_empty(scene):
    await scene(None, "New thread")


async def test_trust(scene):
    (folder := folder_of("downloaded")).mkdir()
    (folder / ".peon.toml").write_text('setup = "npm install"\n')
    await scene(None, command("Explain this project"), "Trust this folder?", project=folder.name)


async def test_conversation(studio, scene):
    await scene(await studio.finished_repair(SPENT), "Done in")


async def test_conversation_from_the_top(studio, scene):
    thread = await studio.finished_repair(SPENT)
    await scene(thread, "Done in", command("/unfold"), ["ctrl+home"], story.THOUGHT)


async def test_approval(studio, scene):
    await studio.other_threads()
    await (thread := await studio.repair()).asks_to_run("python check.py")
    await scene(thread, "tab to answer", [*"Then update the README"])


async def test_approval_of_an_edit(studio, scene):
    await (thread := await studio.start(story.PROMPT)).diagnoses()
    await thread.asks_to_edit(*story.FIX)
    await scene(thread, "tab to answer", ["tab"], "esc to leave")


async def test_question(studio, scene):
    choices = (
        Choice(label="After 30 days", description="unless the link has been used"),
        Choice(label="After a year", description="whether used or not"),
        Choice(label="When its owner says"),
    )
    question = Question(text="When should a link expire?", header="Expiry", choices=choices)
    thread = await studio.start("Expire old links")
    await thread.asks(Questions(questions=(question,)))
    await scene(thread, "tab to answer", ["tab", "down"], "esc to leave")


async def test_plan(studio, scene):
    await (thread := await studio.start("Expire old links", mode="plan")).says(story.PLAN)
    await thread.asks(PlanReview())
    await scene(thread, "tab to answer", ["tab"], "esc to leave")


async def test_queue_and_todos(studio, scene):
    await (thread := await studio.repair(mode="edits")).has_done(2)
    await scene(thread, command("Then update the README"), command("And commit it"), "Working")


async def test_failure(studio, scene):
    await (thread := await studio.start(story.PROMPT)).diagnoses()
    reset = NOW.timestamp() + 90 * 60
    await thread.finishes(Error(message="Usage limit reached.", kind="rate_limit", retry_at=reset))
    await scene(thread, "resets at")


async def test_slash_menu(scene):
    await scene(None, [*"/re"], "/rename")


async def test_mentions(scene):
    await scene(None, [*"Explain @.py"], "limiter.py")


async def test_split_panes(studio, scene):
    await studio.other_threads()
    await (thread := await studio.repair()).asks_to_run("python check.py")
    await scene(thread, ["f6"], "Show beside", command("expire"), "Sweep")


async def test_terminal_colours(studio, scene):
    """They cannot be mixed, so whatever is tinted in other themes must be marked another way."""
    await studio.other_threads()
    steps = ["f6"], "Show beside", command("expire"), "Sweep"
    await scene(await studio.repair(), *steps, themes=["terminal"], banner="A banner")


# The board


@pytest.mark.parametrize("size", [(44, 24), (80, 24), (160, 50)], ids="{0[0]}x{0[1]}".format)
async def test_board(studio, scene):
    await crowd.fill(studio)
    await scene(None, "While you were away", ["f2"], "Needs you", project="api")


@pytest.mark.parametrize("size", [(130, 30)], ids=["130x30"])
async def test_after_being_away(studio, scene):
    await crowd.fill(studio)
    await scene(None, "While you were away", project="api")


@pytest.mark.parametrize("size", [(44, 24)], ids=["44x24"])
async def test_plan_on_the_board(studio, scene):
    await (thread := await studio.start("Expire old links", mode="plan")).says(story.PLAN)
    await thread.asks(PlanReview())
    await scene(None, ["f2"], "Needs you", ["r"], "Sweep")


# Dialogs


async def test_palette(scene):
    await scene(None, ["ctrl+p"], "Commands", [*"thread"])


async def test_switcher(studio, scene):
    await studio.other_threads()
    await scene(None, ["ctrl+t"], "Add a dark mode")


async def test_search(studio, scene):
    await studio.other_threads()
    await studio.finished_repair()
    await scene(None, ["ctrl+f"], "Search all threads", [*"limit"], "rate limit explained")


async def test_help(scene):
    await scene(None, ["f1"], "Help")


async def test_modes(scene):
    await scene(None, command("/mode "), "changes nothing")


async def test_usage(studio, scene):
    for days, agent, title, thousands in story.SPENDING:
        with studio.earlier(days=days):
            thread = await studio.start(title, agent=agent)
            cost = thousands / 250 if agent == "claude" else None
            usage = Usage(input=thousands * 200, cached=thousands * 770, output=thousands * 30)
            await thread.does(UsageReported(usage=usage.but(cost=cost)))
            await thread.finishes(read=True)
    await scene(None, command("/usage"), "Tokens a day")


async def test_plan_limits(studio, scene):
    now = NOW.timestamp()
    windows = (
        LimitWindow(name="5h", used_percent=92, resets_at=now + 90 * 60),
        LimitWindow(name="week", used_percent=18, resets_at=now + 4 * 24 * 3600),
    )
    thread = await studio.start(story.PROMPT)
    await thread.does(LimitsReported(limits=PlanLimits(at=now, plan="Claude Max", windows=windows)))
    await thread.does(SPENT.but(usage=SPENT.usage.but(estimated=True)))
    await thread.finishes(read=True)
    await scene(thread, "5h ▰▰▰▰▱ 92%", command("/usage"), "Claude Max")


async def test_quit(studio, scene):
    await scene(await studio.repair(), "Working", ["ctrl+q"], "Quit?")


# Changes


async def test_review_with_a_comment(studio, size, snapshot):
    async with studio.window(size, await studio.finished_repair()) as user:
        await studio.comment(user)
        await snapshot(user)


async def test_review_side_by_side(studio, scene):
    await scene(await studio.finished_repair(), ["ctrl+l"], "All changes", ["v"])


async def test_undo(studio, scene):
    await scene(await studio.finished_repair(), command("/undo"), "Undo turn 1?")


async def test_landing(studio, scene):
    await scene(await studio.finished_repair(wants_worktree=True), ["f8"], "Merge into main")


async def test_commit_message(studio, scene):
    thread = await studio.finished_repair(wants_worktree=True)
    await scene(thread, command("/commit"), "for a draft")


async def test_pull_request(studio, scene, tmp_path, monkeypatch):
    thread = await studio.finished_repair(wants_worktree=True)
    github, pulls = GitHub(tmp_path / "github").stand_in(monkeypatch), studio.core.pull_requests
    github.host(folder_of("shortlink"))
    await pulls.push(thread.id, await pulls.preview_push(thread.id), "Fix the expiry")
    [pull] = github.pulls
    github.set_jobs(pull, job("lint"), job("test (3.11)", "FAILURE", 2))
    pull.reviews = [comment("1", "Add a test.", state="CHANGES_REQUESTED")]
    await scene(thread, command("/pr"), "Send the feedback")


async def test_failed_check(studio, scene):
    thread = await studio.finished_repair(wants_worktree=True)
    await scene(thread, command("/check echo 1 failed; false"), "sends it to")


# Moving a conversation


async def test_fork(studio, scene):
    await scene(await studio.finished_repair(), command("/fork"), "Fork after turn 1")


async def test_hand_over(studio, scene):
    await scene(await studio.finished_repair(), ["ctrl+x"], "Hand over to")


async def test_import_offer(home, scene):
    PastConversation(home, folder_of("shortlink")).turn("Why is the redirect slow?")
    await scene(None, "/import brings in")


@pytest.mark.parametrize("agents", [("claude", "codex")], ids=[pytest.HIDDEN_PARAM])
async def test_import(home, scene):
    """An import would start an ACP agent to ask for its sessions, so there is none here."""
    PastConversation(home, folder_of("shortlink")).turn("Why is the redirect slow?")
    await scene(None, "/import brings in", command("/import"), "Imported 1 conversation")


# Races


async def test_loop_goal(scene):
    await scene(None, [*story.PROMPT, "alt+l"], "Until it passes")


async def test_race_lineup(scene):
    await scene(None, [*story.PROMPT, "alt+a"], "Start 3 racers")


async def test_race_scoreboard(home, size, snapshot):
    async with open_studio(story.RACERS) as studio, studio.window(size) as user:
        await studio.race(user)
        await snapshot(user)
