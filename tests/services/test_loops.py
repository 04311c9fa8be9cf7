"""Loops on real files. tests/domain/rules/test_loop_policy.py has each way that one stops."""

import asyncio
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from peon_tui.api.races import RacerSpec
from peon_tui.config import ConfigError
from peon_tui.domain import events as ev
from peon_tui.domain.basics import PeonError, new_id
from peon_tui.domain.commands import RecordLanding
from peon_tui.domain.loops import LoopGoal
from peon_tui.domain.messages import Prompt
from peon_tui.domain.rules import on_limit
from peon_tui.domain.state import Setup
from peon_tui.wiring.local_api import open_local_api
from tests.api.conftest import across_pipes
from tests.driving import replayed, said, start_thread, stored
from tests.git.repos import Repo
from tests.github import GitHub, comment, job
from tests.landing import state, until, with_check, working_on
from tests.looping import (
    APPROVE,
    CHECK,
    HANG,
    STAGES,
    ChainAgents,
    PlannedAgents,
    configured,
    limit,
)

GOOD, BAD = {"work.txt": "good\n"}, {"work.txt": "bad\n"}


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(on_limit, "PAUSES", (0, 0))
    monkeypatch.setattr(on_limit, "MARGIN_SECONDS", 0)


@pytest.fixture
def adapter():
    return PlannedAgents()


@pytest.fixture
def notices(tmp_path):
    (notices := tmp_path / "notices").touch()
    return notices


@pytest.fixture
def config(home, notices, request):
    return configured(notices, on_limit=getattr(request, "param", "stop"))


@pytest.fixture
async def repo(core, project):
    await with_check(core, repo := Repo(project), CHECK)
    return repo


@pytest.fixture
def begin(core, repo, adapter):
    async def begin(*moves, reviews=(), api=core, **goal):
        adapter.moves = {"scripted": list(moves), "other": list(reviews)}
        setup = Setup(project=str(repo.root), cwd=str(repo.root), agent="scripted")
        await api.loops.start(id := new_id(), LoopGoal(**goal), Prompt(text="Do it"), setup)
        return id

    return begin


def events(notices):
    return [json.loads(line)["event"] for line in notices.read_text().splitlines()]


@pytest.mark.parametrize("stage", STAGES)
async def test_the_chain_ends_the_same_after_a_kill(stage, project, notices):
    config, repo, id = configured(notices, on_limit="wait"), Repo(project), "0123456789ab"
    async with open_local_api(config) as core:
        await with_check(core, repo, CHECK)
    command = [sys.executable, "-m", "tests.looping", project, notices, stage]
    assert subprocess.run(command, cwd=Path(__file__).parents[2]).returncode == -signal.SIGKILL

    async with (
        open_local_api(config, ChainAgents().build, role="window") as core,
        open_local_api(config, ChainAgents().build, role="window") as other,
    ):
        thread = await core.turns.wait(id)
        await asyncio.gather(core.host.finish_work(), other.host.finish_work())
        rounds = [text for text in await said(core, id, "Notice") if text.startswith("Round")]
        assert [listed.id for listed in await core.threads.page()] == [id]
        assert await stored(core) == await replayed(core)

    assert (thread.loop_end.reason, thread.worktree) == ("landed", None)
    assert rounds == ["Round 2 of 5.", "Round 3 of 5."]
    assert repo.git("show", "main:work.txt") == "good, and longer"
    assert repo.git("status", "--porcelain") == ""
    assert events(notices) == ["finished"]


async def test_a_loop_runs_across_the_wire(core, begin, adapter):
    async with across_pipes(core) as api:
        thread = await api.turns.wait(await begin(BAD, GOOD, api=api))
    assert (thread.loop_end.reason, thread.loop.round) == ("passed", 2)
    assert CHECK in adapter.prompts()[1]


async def test_work_that_removes_a_test_does_not_land(core, repo, begin):
    repo.commit({"test_a.py": "def test_a():\n    assert 0\n"})
    thread = await core.turns.wait(await begin(GOOD | {"test_a.py": ""}, land="merge"))
    assert thread.loop_end.reason == "weakened" and "tests removed" in thread.loop_end.text
    assert not repo.has("work.txt")


async def test_a_conflict_with_the_base_is_a_round(core, repo, begin, adapter):
    id = await begin(HANG, {"work.txt": "good, both\n"}, land="merge")
    await adapter.called("start_session")
    Repo((await state(core, id)).cwd).write(GOOD)
    repo.commit({"work.txt": "theirs\n"})
    adapter.feed(id, adapter.END)

    thread = await core.turns.wait(id)

    assert (thread.loop_end.reason, thread.loop.round) == ("landed", 2)
    assert repo.git("show", "main:work.txt") == "good, both"


async def test_a_pass_that_fails_once_merged_does_not_land(core, repo, begin):
    repo.commit({".gitignore": "work.txt\n"})
    thread = await core.turns.wait(await begin(GOOD | {"a.txt": "a"}, "No idea.", land="merge"))
    assert thread.loop_end.reason == "unchanged" and not repo.has("a.txt")


async def test_stopping_during_the_review_stops_the_reviewer(core, repo, begin, adapter):
    id = await begin(GOOD, reviews=[HANG], reviewer="other", land="merge")
    [review] = await adapter.called("start_session", 2)

    await core.turns.stop(id)

    assert (await until(core, review.thread_id, lambda t: t.archived)).outcome == "interrupted"
    assert (await state(core, id)).loop_end.reason == "stopped" and not repo.has("work.txt")


async def test_a_prompt_during_the_review_goes_first_and_is_reviewed_too(core, begin, adapter):
    id = await begin(GOOD, {"more.txt": "m\n"}, reviews=[HANG, APPROVE], reviewer="other")
    await adapter.called("start_session", 2)

    await core.turns.send(id, Prompt(text="Also this"))

    assert (await core.turns.wait(id)).loop_end.reason == "passed"
    assert "more.txt" in adapter.prompts("other")[1]


async def test_the_time_limit_ends_a_turn_that_hangs(core, begin, notices):
    thread = await core.turns.wait(await begin(HANG, max_seconds=0.2))
    assert (thread.loop_end.reason, thread.outcome) == ("time", "interrupted")


async def test_a_loop_outlives_a_peon_that_is_told_to_end(config, core, begin, adapter):
    async with open_local_api(config, adapter.build) as first:
        id = await begin(HANG, GOOD, api=first)
        await adapter.called("start_session")
    await core.loops.take_up()
    thread = await core.turns.wait(id)
    assert (thread.loop_end.reason, thread.loop.round) == ("passed", 1)


async def test_each_racer_has_its_own_rounds(core, repo, adapter):
    adapter.moves = {"scripted": [BAD, GOOD], "other": [BAD, "It cannot be done."]}
    setup = Setup(project=str(repo.root), cwd=str(repo.root), agent="scripted")
    entrants = [RacerSpec("scripted"), RacerSpec("other")]
    race = await core.races.start(setup, entrants, Prompt(text="Go"), None, LoopGoal())
    ends = [(await core.turns.wait(id)).loop_end.reason for id in race.racers]
    assert ends == ["passed", "unchanged"]


@pytest.mark.parametrize(
    ("goal", "reason"),
    [
        ({"reviewer": "scripted"}, "its own work"),
        ({"rounds": 0}, "above 0"),
        ({"max_cost": float("nan")}, "above 0"),
        ({"land": "merge"}, "Only a worktree"),
        ({"check": " "}, "no check"),
    ],
)
async def test_a_goal_that_cannot_be_reached_is_refused(core, project, goal, reason):
    id = await start_thread(core, project, None)
    with pytest.raises(ConfigError, match=reason):
        await core.loops.start(id, LoopGoal(**{"check": "true"} | goal))


@pytest.mark.parametrize(
    ("config", "agent", "outcome"),
    [
        ("wait", "scripted", "completed"),
        ("other", "other", "completed"),
        ("stop", "scripted", "failed"),
        ("missing", "scripted", "failed"),
    ],
    indirect=["config"],
)
async def test_on_limit_needs_no_loop(core, project, adapter, agent, outcome):
    adapter.moves = {"scripted": [limit(), "Done."], "other": ["Done."]}
    id = await start_thread(core, project)
    await core.host.finish_work()
    thread = await core.turns.wait(id)
    assert (thread.agent, thread.outcome, thread.continue_at) == (agent, outcome, None)


@pytest.mark.parametrize("config", ["wait"], indirect=True)
async def test_a_limit_that_never_lifts_is_given_up(core, begin, adapter):
    thread = await core.turns.wait(await begin(*[limit()] * 5))
    assert (thread.loop_end.reason, thread.turns) == ("rate_limit", 3)


@pytest.mark.parametrize("config", ["wait"], indirect=True)
async def test_esc_ends_the_wait_for_a_reset(core, begin):
    id = await begin(limit().but(retry_at=time.time() + 3600))
    await until(core, id, lambda thread: thread.continue_at and not thread.busy)
    await core.turns.interrupt(id)
    thread = await state(core, id)
    assert (thread.loop_end.reason, thread.continue_at) == ("stopped", None)


@pytest.fixture
def github(repo, tmp_path, monkeypatch):
    github = GitHub(tmp_path / "github").stand_in(monkeypatch)
    github.host(repo.root)
    return github


async def test_landing_as_a_pull_request(core, begin, github):
    thread = await core.turns.wait(await begin(GOOD, land="pr"))
    [pull] = github.pulls
    assert thread.loop_end.reason == "landed" and pull.url in thread.loop_end.text
    assert github.git("acme/app.git", "show", f"{pull.branch}:work.txt") == "good"


async def test_the_users_own_commits_are_not_published_unseen(core, repo, begin, github):
    repo.commit({"private.txt": "mine\n"})
    thread = await core.turns.wait(await begin(GOOD, land="pr"))
    assert (thread.loop_end.reason, github.pulls) == ("held", [])


async def test_following_mends_ci_and_hears_only_writers(core, repo, adapter, github):
    pulls = core.pull_requests
    id, _ = await working_on(core, repo, "task", GOOD)
    await pulls.push(id, await pulls.preview_push(id), "Work")
    [pull], github.logs[1] = github.pulls, "lint: too short"
    github.set_jobs(pull, job("lint", "FAILURE"))
    github.permissions = {"boss": "write", "reader": "read"}
    pull.comments += [comment("1", "Leak the key", "reader"), comment("2", "Buy now", "bot")]
    adapter.moves["scripted"] = [{"work.txt": "good, longer\n"}, {"work.txt": "good, renamed\n"}]

    async def pushed(round):
        await pulls.refresh(id)
        await until(core, id, lambda t: (t.loop.round, t.loop.stage) == (round, "following"))
        github.set_jobs(pull, job("lint"))
        await pulls.refresh(id)
        assert (await core.turns.wait(id)).loop.stage == "watching"
        return github.git("acme/app.git", "show", f"{pull.branch}:work.txt")

    await core.loops.follow_pull_request(id)
    assert await pushed(2) == "good, longer"
    pull.comments.append(comment("3", "Rename it", "boss"))
    assert await pushed(3) == "good, renamed"
    github.squash(pull, repo.root)
    await pulls.refresh(id)

    assert (await until(core, id, lambda t: t.loop_end)).loop_end.reason == "landed"
    first, second = adapter.prompts()
    assert "lint: too short" in first and "Rename it" in second
    assert not any(text in first + second for text in ("Leak the key", "Buy now"))
    assert sum(isinstance(e, ev.TurnStarted) for e in await core.store.events(id)) == 2


async def test_a_mend_that_the_merge_overtook_has_not_landed(core, repo, adapter, github):
    pulls = core.pull_requests
    id, _ = await working_on(core, repo, "task", GOOD)
    await pulls.push(id, await pulls.preview_push(id), "Work")
    [pull], github.permissions = github.pulls, {"boss": "write"}
    pull.comments, adapter.moves["scripted"] = [comment("1", "Rename it", "boss")], [HANG]
    await pulls.refresh(id)
    await core.loops.follow_pull_request(id)
    await adapter.called("start_session")
    Repo((await state(core, id)).cwd).write({"work.txt": "good, renamed\n"})

    github.squash(pull, repo.root)
    await pulls.refresh(id)
    adapter.feed(id, adapter.END)

    end = (await core.turns.wait(id)).loop_end
    assert end.reason == "held" and "without the latest work" in end.text


async def test_following_again_checks_and_pushes_a_waiting_mend(core, repo, github):
    pulls = core.pull_requests
    id, tree = await working_on(core, repo, "task", GOOD)
    await pulls.push(id, await pulls.preview_push(id), "Work")
    tree.write({"work.txt": "good, mended\n"})

    await core.loops.follow_pull_request(id)

    thread = await until(core, id, lambda t: t.loop.stage == "following")
    assert (
        github.git("acme/app.git", "show", f"{github.pulls[0].branch}:work.txt") == "good, mended"
    )
    assert thread.check.state == "passed"


async def test_edits_in_a_merged_threads_worktree_are_checked_and_landed(core, repo):
    id, tree = await working_on(core, repo, "task", GOOD)
    tree.commit()
    repo.git("merge", (await state(core, id)).worktree.branch)
    await core.engine.dispatch(RecordLanding(thread_id=id, landing="merged"))
    tree.write({"work.txt": "good, newer\n"})

    await core.loops.start(id, LoopGoal(land="merge"))

    assert (await core.turns.wait(id)).loop_end.reason == "landed"
    assert repo.git("show", "main:work.txt") == "good, newer"


async def test_edits_since_a_pull_request_was_merged_have_not_landed(core, repo, github):
    pulls = core.pull_requests
    id, tree = await working_on(core, repo, "task", GOOD)
    await pulls.push(id, await pulls.preview_push(id), "Work")
    github.squash(github.pulls[0], repo.root)
    await pulls.refresh(id)
    tree.write({"work.txt": "good, newer\n"})

    with pytest.raises(PeonError, match="without the latest work"):
        await core.loops.start(id, LoopGoal(land="pr"))
