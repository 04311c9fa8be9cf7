import asyncio
import shutil
import subprocess
from functools import partial
from pathlib import Path

import pytest

from peon_tui.api.command_ids import command_id
from peon_tui.domain.basics import PeonError, Untrusted
from peon_tui.domain.commands import StartCheck
from peon_tui.git.checkpoints import gc
from peon_tui.git.checkpoints.snapshots import MAX_FILE_BYTES
from peon_tui.git.restore import Conflict
from peon_tui.orchestration.steps import check_step
from peon_tui.orchestration.steps.worktree_step import WorktreeStep
from peon_tui.wiring.local_api import open_local_api
from tests.cli.conftest import is_gone
from tests.driving import at_rest, said, send, start_thread
from tests.git.repos import Repo
from tests.racing import SIGN, check_output, enlist, finish_race, start_race
from tests.world import GIT

HANG = "echo $$; exec sleep 300"


@pytest.fixture
def config(home):
    return enlist("hare", "snail")


@pytest.fixture
def core(real_core):
    return real_core


def git(project, *arguments):
    return subprocess.check_output([*GIT, *arguments], cwd=project, text=True)


async def check_has_spoken(core, thread_id):
    return await core.engine.wait_until(
        thread_id, lambda thread: thread.checking and thread.open[thread.check.index].length
    )


async def test_racers_start_from_the_present_files_and_the_winner_joins_them(core, project):
    (project / "README.md").write_text("Staged.\n")
    git(project, "add", "README.md")
    (project / "draft.txt").write_text("Untracked.\n")
    race = await start_race(core, project, f"{SIGN} && cat README.md && cat draft.txt")
    (project / "draft.txt").write_text("Edited during the race.\n")
    hare, snail = await finish_race(core, race)

    assert (hare.check.verdict, snail.check.verdict) == ("passed", "failed")
    assert await said(core, snail.id) == ["Staged.\nUntracked.\n"]
    assert [(s.name, s.diff.added) for s in await core.races.scores(race)] == [
        ("hare", 1),
        ("snail", 1),
    ]
    [file] = (await core.races.between(hare.id, snail.id)).files
    assert [line.text for line in file.hunks[0].lines] == ["hare", "snail"]

    await core.races.keep(hare.id)

    assert git(project, "status", "--porcelain") == "M  README.md\n?? answer.txt\n?? draft.txt\n"
    assert (project / "answer.txt").read_text() == "hare\n"
    assert (project / "draft.txt").read_text() == "Edited during the race.\n"
    assert git(project, "branch") == "* main\n"
    assert not (Path(hare.cwd).exists() or Path(snail.cwd).exists())
    [winner] = await core.store.threads()
    assert (winner.id, winner.cwd, winner.race) == (hare.id, str(project), None)
    assert (await core.changes.diff(snail.id)).added == 1


async def test_a_kept_change_can_be_undone_and_its_paths_stay_short(core, project):
    hare, _ = await finish_race(core, await start_race(core, project, "write answer.txt hare"))
    await core.races.keep(hare.id)

    await core.changes.apply(hare.id, await core.changes.preview_undo(hare.id))

    assert git(project, "status", "--porcelain") == ""
    winner = await core.engine.thread(hare.id)
    assert (winner.folder_of(1), winner.folder_of(2)) == (hare.cwd, str(project))


async def test_a_conflict_changes_nothing(core, project):
    race = await start_race(core, project, f"{SIGN} && write other.txt fine")
    await finish_race(core, race)
    await core.merges.forecast(str(project))
    before = await core.races.racers(race)
    (project / "answer.txt").write_text("mine\n")

    with pytest.raises(Conflict, match=r"answer\.txt"):
        await core.races.keep(race.racers[0])

    assert git(project, "status", "--porcelain") == "?? answer.txt\n"
    assert (project / "answer.txt").read_text() == "mine\n"
    assert await core.races.racers(race) == before


async def test_what_a_check_writes_is_named_and_not_kept(core, project):
    hare, _ = await finish_race(core, await start_race(core, project, check="touch report.xml"))

    assert (await core.races.preview_keep(hare.id)).by_check == ["report.xml"]
    await core.races.keep(hare.id)

    assert git(project, "status", "--porcelain") == "?? answer.txt\n"


async def test_edits_by_hand_are_kept_whenever_they_were_made(core, project):
    check = "echo $$ > report.xml; echo $$ >> answer.txt"
    hare, _ = await finish_race(core, await start_race(core, project, check=check))
    Path(hare.cwd, "README.md").write_text("By hand.\n")
    Path(hare.cwd, "early.txt").write_text("By hand.\n")
    await send(core, hare.id, "run echo By the agent. >> README.md; echo again > answer.txt")
    await at_rest(core, hare.id)
    Path(hare.cwd, "late.txt").write_text("By hand.\n")

    preview = await core.races.preview_keep(hare.id)
    await core.races.keep(hare.id)

    assert preview.by_hand == ["early.txt", "late.txt"]
    assert preview.by_check == ["answer.txt", "report.xml"]
    assert {file.name: file.read_text() for file in project.glob("[!.]*")} == {
        "README.md": "By hand.\nBy the agent.\n",
        "answer.txt": "again\n",
        "early.txt": "By hand.\n",
        "late.txt": "By hand.\n",
    }


async def test_an_edit_by_hand_counts_though_no_turn_has_a_checkpoint(core, project):
    (project / ".peon.toml").write_text(f'setup = "{HANG}"\n')
    await core.projects.trust(str(project))
    race = await start_race(core, project)
    hare = await core.engine.wait_until(race.racers[0], lambda thread: thread.open)
    await core.turns.stop(hare.id)
    Path(hare.cwd, "mine.txt").touch()

    assert await core.races.losses(race) == ["hare: mine.txt"]
    assert (await core.races.preview_keep(hare.id)).by_hand == ["mine.txt"]


async def test_all_that_would_go_with_the_worktrees_is_named(core, project):
    (project / ".gitignore").write_text(".env\n")
    race = await start_race(core, project, check="touch report.xml")
    hare, snail = await finish_race(core, race)
    assert await core.races.losses(race) == []
    for racer in (hare, snail):
        Path(racer.cwd, "README.md").write_text("By hand.\n")
    Path(hare.cwd, ".env").write_text("KEY=1\n")
    Path(hare.cwd, "huge.bin").write_bytes(bytes(MAX_FILE_BYTES + 1))

    assert await core.races.losses(race, hare.id) == ["hare: .env", "snail: README.md"]
    assert "README.md" in (await core.races.losses(race))[0]


async def test_a_winner_whose_worktree_has_gone_can_be_kept(core, project):
    hare, _ = await finish_race(core, await start_race(core, project))
    shutil.rmtree(hare.cwd)
    await core.races.keep(hare.id)
    assert (project / "answer.txt").read_text() == "hare\n"


async def test_a_racer_that_fails_or_asks_holds_up_nobody(core, project):
    agents = ("hare", "snail", "nobody")
    race = await start_race(core, project, f"{SIGN} && ask x", agents=agents)
    hare, snail, broken = race.racers
    assert (await at_rest(core, broken)).outcome == "failed"
    await core.engine.wait_until(snail, lambda thread: thread.requests)
    await core.engine.wait_until(hare, lambda thread: thread.requests)
    await core.turns.stop(hare)
    await send(core, hare, "Enough")
    assert (await at_rest(core, hare)).check.verdict == "passed"

    await core.races.keep(hare)

    assert [thread.id for thread in await core.store.threads()] == [hare]
    assert (await core.engine.thread(snail)).outcome == "interrupted"


async def test_a_failing_check_goes_back_to_its_agent_and_runs_again(core, project):
    hare, snail = await finish_race(core, await start_race(core, project))
    with pytest.raises(PeonError, match="no failing check"):
        await core.checks.send_failure(hare.id)

    await core.checks.send_failure(snail.id)

    assert (await at_rest(core, snail.id)).check.index > snail.check.index
    told = (await said(core, snail.id, "UserText"))[-1]
    assert "exit status 1" in told
    assert "```text\nsnail\n```" in told


async def test_a_hung_check_ends_with_an_interrupt_or_the_next_prompt(core, project):
    race = await start_race(core, project, check=HANG)
    hare, snail = [await check_has_spoken(core, thread_id) for thread_id in race.racers]
    pids = [int(await check_output(core, thread)) for thread in (hare, snail)]

    await core.turns.stop(hare.id)
    await send(core, snail.id, "fail Stop there")

    assert (await at_rest(core, hare.id)).check.verdict == "stopped"
    assert (await at_rest(core, snail.id)).turns == 2
    assert all(map(is_gone, pids))


async def test_a_stopped_check_can_be_run_again_by_any_process(config, project):
    async with open_local_api(config) as core:
        await core.projects.trust(str(project))
        race = await start_race(core, project, check=f"test -e mended || {{ {HANG}; }}")
        for thread_id in race.racers:
            racer = await check_has_spoken(core, thread_id)
            with pytest.raises(PeonError, match="is working"):
                await core.engine.dispatch(StartCheck(thread_id=thread_id))
            await core.turns.stop(thread_id)
    Path(racer.cwd, "mended").touch()

    async with open_local_api(config) as core:
        await core.engine.dispatch(StartCheck(thread_id=racer.id))
        assert [thread.id for thread in core.engine.working] == [racer.id]
        racer = await at_rest(core, racer.id)
        assert (racer.check.verdict, racer.turns, racer.added) == ("passed", 1, 1)


async def test_a_check_that_never_ends_fails(core, project, monkeypatch):
    monkeypatch.setattr(check_step, "TIMEOUT_MINUTES", 0.001)
    hare, _ = await finish_race(core, await start_race(core, project, check=HANG))
    assert hare.check.verdict == "failed"
    assert "had not ended" in await check_output(core, hare)


async def test_a_flood_of_output_keeps_its_start_and_its_end(core, project):
    hare, _ = await finish_race(core, await start_race(core, project, check="seq 500000"))
    output = await check_output(core, hare)
    assert output.startswith("1\n2\n")
    assert output.endswith("\n500000\n")
    assert "left out" in output
    assert len(output) < 1_500_000


async def test_a_check_whose_folder_has_gone_fails(core, project, tmp_path):
    race = await start_race(core, project, f"say ready && wait {tmp_path / 'go'}")
    hare = await core.engine.wait_until(race.racers[0], lambda thread: thread.open)
    shutil.rmtree(hare.cwd)
    (tmp_path / "go").touch()
    hare, _ = await finish_race(core, race)
    assert "could not start" in await check_output(core, hare)
    await core.races.discard(race)
    assert git(project, "branch") == "* main\n"


async def test_a_check_cut_off_by_quitting_runs_again(config, project, tmp_path):
    check = f"test -e {tmp_path}/again || {{ {HANG}; }}"
    async with open_local_api(config) as core:
        await core.projects.trust(str(project))
        race = await start_race(core, project, check=check)
        for thread_id in race.racers:
            await check_has_spoken(core, thread_id)
    (tmp_path / "again").touch()

    async with open_local_api(config) as core:
        for racer in await finish_race(core, race):
            assert (racer.check.verdict, racer.added) == ("passed", 1)


async def test_the_projects_check_needs_trust_and_runs_at_the_top(core, project):
    (project / "part").mkdir()
    (project / ".peon.toml").write_text('check = "ls"\n')
    with pytest.raises(Untrusted):
        await start_race(core, project / "part", check=None)
    await core.projects.trust(str(project))

    usual, _ = await finish_race(core, await start_race(core, project / "part", check=None))
    given, _ = await finish_race(core, await start_race(core, project / "part", check="ls ."))

    assert await check_output(core, usual) == "README.md\npart\n"
    assert await check_output(core, given) == "answer.txt\n"


async def test_outside_git_nothing_starts(core, tmp_path):
    (folder := tmp_path.resolve() / "plain").mkdir()
    await core.projects.trust(str(folder))
    with pytest.raises(PeonError, match="needs git"):
        await start_race(core, folder)
    assert await core.store.threads() == []


@pytest.mark.parametrize("merged", ["before keeping", "after keeping"])
async def test_a_race_in_a_worktree_follows_that_when_it_is_merged(core, project, merged):
    parent = await at_rest(
        core, await start_thread(core, project, "write a.txt one", wants_worktree=True)
    )
    hare, _ = await finish_race(core, await start_race(core, parent.cwd))

    steps = [partial(core.merges.merge, parent.id, "Add a"), partial(core.races.keep, hare.id)]
    for step in steps if merged == "before keeping" else reversed(steps):
        await step()

    assert (project / "answer.txt").read_text() == "hare\n"
    assert (await core.engine.existing_thread(hare.id)).cwd == str(project)


async def test_no_limit_of_checkpoints_loses_a_winners_file(core, project):
    repo, large = Repo(project), bytes(MAX_FILE_BYTES + 1)
    repo.commit(dict.fromkeys(["edited", "deleted", "shrunk", "untouched"], large) | {"grown": "a"})
    race = await start_race(core, project, check="")
    hare, _ = await finish_race(core, race)
    tree = Repo(hare.cwd)
    tree.write({"edited": large + b"!", "shrunk": "b", "grown": large, "new": large + b"?"})
    (tree.root / "deleted").unlink()
    repo.write({"untouched": large + b"mine"})
    wanted = tree.files() | {"untouched": ("file", large + b"mine")}

    await core.races.keep(hare.id)

    assert repo.files() == wanted


async def test_the_starting_files_outlive_racers_that_never_began(core, project, monkeypatch):
    async def never(*_):
        await asyncio.Event().wait()

    monkeypatch.setattr(WorktreeStep, "before", never)
    (project / "draft").write_text("as the race began\n")
    race = await start_race(core, project)
    await asyncio.gather(*map(core.turns.stop, race.racers))
    (project / "draft").write_text("a day later\n")
    await core.changes.present_files(str(project))
    objects = await core.checkpoints.objects(project)

    await gc.collect_garbage(objects, grace="now")

    assert "began" in await objects.git.text("cat-file", "blob", f"{race.files.tree}:draft")


async def test_a_refused_race_pins_nothing(core, project):
    with pytest.raises(PeonError, match="empty"):
        await start_race(core, project, " ")
    objects = await core.checkpoints.objects(project)
    assert not await objects.git.text("for-each-ref", "refs/starts")


async def test_a_repeated_start_returns_the_race_as_it_began(core, project):
    with command_id("once"):
        race = await start_race(core, project, "Hello", check="")
    (project / "draft").write_text("later\n")
    with command_id("once"):
        assert await start_race(core, project, "Hello", check="") == race
    await finish_race(core, race)


async def test_a_large_file_is_kept_after_the_races_starting_tree_is_collected(core, project):
    repo = Repo(project)
    repo.commit({".peon.toml": 'setup = "echo made > by-setup"\n'})
    await core.projects.trust(str(project))
    repo.write({"draft": "as the race began\n"})
    race = await start_race(core, project, check="")
    hare, _ = await finish_race(core, race)
    Repo(hare.cwd).write({"large": bytes(MAX_FILE_BYTES + 1)})
    repo.write({"draft": "a day later\n"})
    await core.changes.present_files(str(project))
    await gc.collect_garbage(await core.checkpoints.objects(project), grace="now")

    await core.races.keep(hare.id)

    assert (project / "large").stat().st_size == MAX_FILE_BYTES + 1
