import asyncio
from pathlib import Path

import pytest

from peon_tui.domain.basics import PeonError, Untrusted
from tests.driving import at_rest, replayed, send, start_thread, stored
from tests.git.repos import Repo
from tests.landing import held_check, printing, state, take_turn, until, with_check, working_on

TEST = "def test_one():\n    assert True\n"


@pytest.fixture
async def repo(core, project):
    repo = Repo(project)
    repo.commit({"a.txt": "good\n", "test_a.py": TEST})
    await with_check(core, repo, "cat a.txt; grep -q good a.txt")
    return repo


@pytest.fixture(params=["worktree", "checkout"])
async def task(request, core, repo):
    """A thread's id and its folder."""
    if request.param == "worktree":
        return await working_on(core, repo, "task", {})
    return await start_thread(core, repo.root, None), repo


async def test_a_verdict_holds_only_while_the_files_are_those_that_it_judged(core, adapter, task):
    id, folder = task
    assert (await core.checks.run(id)).state == "passed"

    folder.write({"a.txt": "bad\n"})
    core.checks.refresh(id)
    await until(core, id, lambda thread: thread.check.state == "stale")
    folder.write({"a.txt": "good\n"})
    core.checks.refresh(id)
    await until(core, id, lambda thread: thread.check.state == "passed")

    await send(core, id, "Only talk")
    assert (await state(core, id)).check.state == "stale"
    adapter.feed(id, adapter.END)
    await until(core, id, lambda thread: thread.check.state == "passed")
    await core.forecaster.close()
    assert await stored(core) == await replayed(core)


async def test_a_failure_names_the_edits_to_tests_and_reaches_the_agent(core, adapter, task):
    id, folder = task
    await send(core, id, "Break it")
    await adapter.called("start_session")
    folder.write({"a.txt": "bad\n", "test_a.py": f"@pytest.mark.skip\n{TEST}"})
    adapter.feed(id, adapter.END)
    await at_rest(core, id)

    check = await core.checks.run(id)
    assert (check.state, check.weakened) == ("failed", True)
    assert list(map(str, check.edits)) == ["test_a.py: tests skipped"]

    assert await core.checks.fix(id) == "failure"
    [config] = await adapter.called("start_session", 2)
    assert "exit status 1" in config.prompt.text and "```text\nbad\n```" in config.prompt.text


async def test_an_edit_during_the_check_makes_it_stale_but_its_own_report_does_not(core, task):
    id, _ = task
    for _ in range(2):
        assert (await core.checks.run(id, "echo ran >> report.txt")).state == "passed"
    assert (await core.checks.run(id, "echo more >> a.txt")).state == "stale"


async def test_an_undo_makes_the_verdict_stale(core, adapter, repo):
    id = await start_thread(core, repo.root)
    await adapter.called("start_session")
    repo.write({"a.txt": "good, and better\n"})
    adapter.feed(id, adapter.END)
    await at_rest(core, id)
    await core.checks.run(id)
    await core.changes.apply(id, await core.changes.preview_undo(id, None, "all"))
    await until(core, id, lambda thread: thread.check.state == "stale")


async def test_a_prompt_or_a_cancelled_wait_stops_the_check(core, adapter, repo, tmp_path):
    id = await start_thread(core, repo.root, None)
    running = asyncio.create_task(core.checks.run(id, held_check(tmp_path / "never")))
    await printing(core, id)
    await take_turn(core, adapter, id)
    assert (await running).verdict == "stopped"

    running = asyncio.create_task(core.checks.run(id, held_check(tmp_path / "never")))
    await printing(core, id)
    running.cancel()
    await asyncio.wait([running])
    thread = await state(core, id)
    assert (thread.busy, thread.check.verdict) == (False, "stopped")


async def test_a_check_must_exist_and_be_trusted(core, repo):
    id = await start_thread(core, repo.root, None)
    repo.write({".peon.toml": "check = 'touch ran'"})
    with pytest.raises(Untrusted):
        await core.checks.run(id)
    Path(repo.root, ".peon.toml").unlink()
    with pytest.raises(PeonError, match=r"no check\. Add one to .*\.peon\.toml"):
        await core.checks.run(id)
    with pytest.raises(PeonError, match="Nothing to fix"):
        await core.checks.fix(id)
    assert not repo.has("ran")
