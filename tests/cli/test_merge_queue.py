"""`peon check`, `fix` and `merge` of several threads, on a small library with its own tests."""

import asyncio
import subprocess
import sys
from functools import partial

import pytest

from peon_tui.config import Paths
from peon_tui.wiring.local_api import open_local_api
from tests.cli.conftest import eventually
from tests.driving import said
from tests.git.repos import Repo
from tests.landing import held_check, with_check, working_on

CHECK = f"{sys.executable} -B -m unittest -q"
LIBRARY = 'GREETING = "hello"\n\n\n\n\ndef double(n):\n    return 2 * n\n'
TEST = (
    "import unittest\nimport lib\n\n\nclass Test(unittest.TestCase):\n"
    "    def test_it(self):\n        self.assertEqual(lib.{}(2), 4)\n"
)


@pytest.fixture
def repo(project):
    return Repo(project)


async def test_of_five_threads_those_that_conflict_or_fail_step_out(real_core, peon, repo):
    repo.commit({"lib.py": LIBRARY, "test_double.py": TEST.format("double")})
    await with_check(real_core, repo, CHECK)
    start = repo.git("rev-parse", "HEAD")
    work = {
        "greet": {"lib.py": LIBRARY.replace("hello", "hi")},
        "shout": {"lib.py": LIBRARY.replace("hello", "HELLO")},
        "rename": {
            "lib.py": LIBRARY.replace("double", "twice"),
            "test_double.py": TEST.format("twice"),
        },
        "caller": {"test_more.py": TEST.format("double")},
        "notes": {"NOTES.md": "Notes\n"},
    }
    threads = {title: await working_on(real_core, repo, title, work[title]) for title in work}
    (shout, shouting), (caller, calling) = threads["shout"], threads["caller"]
    run = partial(asyncio.to_thread, peon)
    alone = await run("check", caller)
    assert (alone.returncode, "Ran 2 tests" in alone.stdout) == (0, True)

    done = await run("merge", *(id for id, _ in threads.values()), "--yes")

    assert done.returncode == 1
    assert f"3 of 5 landed.\nNot merged:\n  {shout}  shout\n  {caller}  caller" in done.stdout
    assert "conflicts with main in lib.py" in done.stderr
    assert "has no attribute 'double'" in done.stderr

    assert (await run("fix", caller)).returncode == 0
    await real_core.checks.fix(shout)
    for id in (shout, caller):
        await real_core.engine.wait_until(id, lambda thread: thread.turns and not thread.busy)
    assert "has no attribute 'double'" in (await said(real_core, caller, "UserText"))[-1]
    assert (await run("check", caller)).returncode == 1
    shouting.write({"lib.py": LIBRARY.replace("hello", "HI").replace("double", "twice")})
    calling.write({"test_more.py": TEST.format("twice")})
    await asyncio.gather(*(real_core.merges.merge(id, "Mend") for id in (shout, caller)))

    landed = repo.git("rev-list", "--first-parent", f"{start}..main").split()
    assert len(landed) == 5
    for commit in landed:
        repo.git("checkout", "--detach", commit)
        assert subprocess.run(CHECK, shell=True, cwd=repo.root, capture_output=True).returncode == 0


async def test_a_merge_killed_during_its_check_is_cleared_away(core, peon, repo, tmp_path):
    await with_check(core, repo, f"touch {tmp_path}/begun; {held_check(tmp_path / 'gate')}")
    id, _ = await working_on(core, repo, "task", {"b.txt": "b\n"})
    merging = peon.start("merge", id, "--yes")
    eventually((tmp_path / "begun").exists)
    merging.kill()
    merging.wait()
    await core.engine.flush()

    await core.engine.wait_until(id, lambda thread: thread.check and not thread.busy)
    assert "peon ended during the check" in (await said(core, id, "Notice"))[-1]
    assert "peon-check" not in repo.git("worktree", "list") + repo.git("branch")
    assert not any(Paths.of_user().data.glob("merge-checks/*")) and not repo.has("b.txt")
    assert (await asyncio.to_thread(peon, "merge", id, "--no-check", "--yes")).returncode == 0
    assert repo.has("b.txt")


async def test_a_list_that_is_given_again_counts_those_that_have_landed(real_core, peon, repo):
    ids = [(await working_on(real_core, repo, name, {name: "text"}))[0] for name in "ab"]
    await real_core.merges.merge(ids[0], "First")

    done = await asyncio.to_thread(peon, "merge", *ids, "--yes")

    assert (done.returncode, done.stderr) == (0, "")
    assert f"{ids[0]} has been merged already." in done.stdout and "2 of 2 landed." in done.stdout


@pytest.mark.parametrize("command", [["check"], ["merge", "--yes"]])
async def test_a_command_killed_during_its_check_can_be_run_again_at_once(
    config, adapter, peon, repo, tmp_path, command
):
    async with open_local_api(config, adapter.build) as core:
        await with_check(core, repo, f"touch {tmp_path}/begun; {held_check(tmp_path / 'gate')}")
        id, _ = await working_on(core, repo, "task", {"b.txt": "b\n"})
    killed = peon.start(*command, id)
    eventually((tmp_path / "begun").exists)
    killed.kill()
    killed.wait()
    (tmp_path / "gate").touch()

    again = peon(*command, id)

    assert again.returncode == 0, again.stderr
    assert "peon-check" not in repo.git("worktree", "list") + repo.git("branch")
