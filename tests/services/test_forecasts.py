import asyncio
import json
import random

import pytest

from peon_tui.git.command import Git
from peon_tui.git.landing import forecasts
from peon_tui.wiring import stored_board
from peon_tui.wiring.local_api import open_local_api
from tests.cli.test_git_commands import peon
from tests.git.repos import LINES, Repo
from tests.landing import state, take_turn, until, working_on


@pytest.fixture
def repo(project):
    repo = Repo(project)
    repo.commit({"a.txt": LINES})
    return repo


def with_line(number, text):
    return {"a.txt": LINES.replace(f"line {number}\n", f"{text}\n")}


async def test_conflicts_follow_turns_and_merges(core, adapter, repo):
    one, _ = await working_on(core, repo, "one", with_line(1, "one"))
    two, _ = await working_on(core, repo, "two", with_line(1, "two"))
    apart, _ = await working_on(core, repo, "apart", with_line(30, "apart"))

    await take_turn(core, adapter, two)
    thread = await until(core, one, lambda thread: thread.conflicts)
    assert (thread.conflicts_with, thread.conflicts[0].paths) == ([two], ("a.txt",))
    assert (await until(core, two, lambda thread: thread.conflicts)).conflicts_with == [one]
    assert not (await until(core, apart, lambda thread: thread.landing == "unmerged")).conflicts

    await core.merges.merge(one, "One")
    assert not (await until(core, two, lambda thread: thread.conflicts_with_base)).conflicts_with
    thread = await state(core, one)
    assert (thread.landing, thread.conflicts) == ("merged", ())


async def test_an_ending_process_leaves_the_other_worktrees_to_the_next(core, config, repo):
    one, tree = await working_on(core, repo, "one", with_line(1, "one"))
    two, _ = await working_on(core, repo, "two", with_line(30, "two"))
    await core.merges.forecast(project := str(repo.root))
    await core.forecaster.close()
    repo.commit(with_line(30, "main"))
    tree.write(with_line(30, "one"))

    await core.forecaster.update(project, [one])
    assert [(await state(core, id)).conflicts_with_base for id in (one, two)] == [True, False]
    assert await stored_board(config, 0) is None

    status = await asyncio.to_thread(peon, "status", "--json")
    rows = {row["id"]: row for row in json.loads(status.stdout)}
    assert (rows[two]["conflicts_with_base"], rows[two]["conflicts_with"]) == (True, [one])
    assert await stored_board(config, 0) is not None


async def test_an_archived_thread_conflicts_with_nobody(core, repo):
    one, _ = await working_on(core, repo, "one", {"new": "a file"})
    two, _ = await working_on(core, repo, "two", {"new/inside": "a folder"})
    await core.merges.forecast(str(repo.root))
    assert (await state(core, one)).conflicts_with == [two]
    await core.threads.archive(two, True)
    await until(core, one, lambda thread: not thread.conflicts)


async def test_work_that_was_merged_by_hand_is_told_from_work_that_was_dropped(core, repo):
    merged, tree = await working_on(core, repo, "merged", {"b.txt": "b\n"})
    dropped, other = await working_on(core, repo, "dropped", {"c.txt": "c\n"})
    await core.merges.forecast(str(repo.root))
    tree.commit()
    repo.git("merge", "--no-edit", "peon/merged")
    (other.root / "c.txt").unlink()
    await core.merges.forecast(str(repo.root))
    assert [(await state(core, id)).landing for id in (merged, dropped)] == ["merged", None]


async def test_no_process_repeats_work_for_unchanged_trees(
    core, config, adapter, repo, monkeypatch
):
    trees = [(await working_on(core, repo, name, with_line(1, name)))[1] for name in "abcd"]
    await core.merges.forecast(str(repo.root))
    await core.forecaster.close()
    commands, attempt = [], Git.attempt

    def counted(git, *args, **options):
        commands.append(args[0])
        return attempt(git, *args, **options)

    monkeypatch.setattr(Git, "attempt", counted)
    async with open_local_api(config, adapter.build) as other:
        await other.merges.forecast(str(repo.root))
        assert {"status"} <= set(commands) <= {"status", "rev-parse"}
        trees[0].write(with_line(1, "changed"))
        await other.merges.forecast(str(repo.root))
    assert (commands.count("write-tree"), commands.count("merge-tree")) == (1, 3)


async def test_a_turn_does_not_wait_for_a_forecast(core, adapter, repo, monkeypatch):
    id, _ = await working_on(core, repo, "task", {"b.txt": "b\n"})
    begun, go, compare = asyncio.Event(), asyncio.Event(), forecasts.compare_with_base

    async def held(*arguments):
        begun.set()
        await go.wait()
        return await compare(*arguments)

    monkeypatch.setattr(forecasts, "compare_with_base", held)
    await take_turn(core, adapter, id)
    await begun.wait()
    assert (await take_turn(core, adapter, id)).turns == 2
    go.set()
    await until(core, id, lambda thread: thread.landing == "unmerged")


async def test_random_edits_conflict_exactly_when_they_rewrite_the_same_line(core, repo):
    chance, lines = random.Random(1), {}
    trees = dict([await working_on(core, repo, name, {}) for name in "abcd"])
    for step in range(12):
        id = chance.choice(list(trees))
        lines[id] = chance.choice([1, 20, 40])
        trees[id].write(with_line(lines[id], f"step {step}"))
        if chance.random() < 0.4:
            trees[id].commit()
        if chance.random() < 0.3:
            repo.commit({f"{step}.txt": "The base moves.\n"})
        await core.forecaster.update(str(repo.root), [id])
        for one, line in lines.items():
            expected = {other for other in lines if other != one and lines[other] == line}
            assert set((await state(core, one)).conflicts_with) == expected


async def test_no_forecast_is_made_halfway_through_a_merge(core, repo, monkeypatch):
    id, tree = await working_on(core, repo, "task", {"b.txt": "b\n"})
    had_worktree = []
    monkeypatch.setattr(
        core.forecaster, "look_at", lambda _: had_worktree.append(tree.root.exists())
    )

    await core.merges.merge(id, "Task")

    assert set(had_worktree) == {False}
