"""`peon diff`, `undo`, `redo` and `merge`, as real processes."""

import asyncio
import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from peon_tui.cli.commands import commit
from peon_tui.cli.parser import parse
from peon_tui.config import Paths, load_config
from peon_tui.domain.basics import PeonError
from peon_tui.orchestration.side_questions import SideQuestions
from peon_tui.services.branches import BranchService
from tests.driving import at_rest, send, start_thread
from tests.git.repos import Repo

PEON = [sys.executable, "-m", "peon_tui"]
# Makes its standard input the controlling terminal, as a shell would have.
LOGIN = [
    sys.executable,
    "-c",
    "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])",
]


def peon(*args):
    return subprocess.run([*PEON, *args], stdin=subprocess.DEVNULL, capture_output=True)


def peon_on_a_terminal(*args, answers=()):
    """Type each answer once its question has appeared. Returns the status and all the output."""
    terminal, inside = pty.openpty()
    with subprocess.Popen([*LOGIN, *PEON, *args], stdin=inside) as process:
        os.close(inside)
        screen, waiting = b"", list(answers)
        with suppress(OSError):  # Linux's way of saying that the other end has closed
            while data := os.read(terminal, 4096):
                screen += data
                if waiting and waiting[0][0].encode() in screen:
                    os.write(terminal, f"{waiting.pop(0)[1]}\n".encode())
    os.close(terminal)
    return process.returncode, screen.decode()


@pytest.fixture
def repo(project):
    return Repo(project)


@pytest.fixture
def thread_that(real_core, project):
    async def run(prompt, **setup):
        id = await start_thread(real_core, project, prompt, title="A task", **setup)
        return await at_rest(real_core, id)

    return run


async def test_diff_is_exact_in_a_pipe_and_harmless_on_a_terminal(thread_that, repo):
    prompt = r"run printf '\033[2J\377\r\n' > text; printf '\0\1' > binary; rm README.md"
    thread = await thread_that(prompt, wants_worktree=True)

    repo.git("apply", stdin=peon("diff", thread.id[:6]).stdout)
    _, screen = peon_on_a_terminal("diff", thread.id, "--turn", "1")

    assert repo.files() == Repo(thread.cwd).files()
    assert "+++ b/text" in screen
    assert "\x1b" not in screen


async def test_commit_takes_own_changes_to_a_branch_that_update_and_diff_follow(thread_that, repo):
    thread = await thread_that("write a.txt one && run touch other.txt")
    unasked = peon("commit", thread.id)
    assert unasked.returncode == 1 and b"other.txt: Changed by a command" in unasked.stdout

    assert peon("commit", thread.id, "--branch", "fix", "--message", "One", "--yes").returncode == 0
    assert repo.git("status", "--porcelain") == "?? other.txt"
    repo.commit()
    assert peon("update", thread.id, "--yes").returncode == 0
    assert repo.git("diff", "--name-only", "main", "fix") == "a.txt"
    assert b"other.txt" not in peon("diff", thread.id).stdout
    assert b"other.txt" in peon("diff", thread.id, "--turns").stdout


async def test_a_commit_that_another_overtakes_claims_nothing(thread_that, monkeypatch):
    thread, move = await thread_that("write a.txt one"), BranchService.move

    async def overtaken(self, *arguments):
        Repo((await move(self, *arguments)).path).commit()

    monkeypatch.setattr(BranchService, "move", overtaken)
    args = parse(["commit", thread.id, "--branch", "fix", "--yes"])
    with pytest.raises(PeonError, match="just committed"):
        await asyncio.to_thread(commit.run, args, load_config(Paths.of_user()))


async def test_commit_can_have_the_agent_draft_its_message(thread_that, repo, monkeypatch):
    thread = await thread_that("write a.txt one")
    assert peon("commit", thread.id, "--describe", "--message", "Mine").returncode == 2

    async def ask(self, thread, prompt, spent):
        return "<draft>Add one\n\nAs asked.</draft>" if "+one" in prompt else ""

    monkeypatch.setattr(SideQuestions, "ask", ask)
    args = parse(["commit", thread.id, "--describe", "--yes"])
    assert await asyncio.to_thread(commit.run, args, load_config(Paths.of_user())) == 0
    assert repo.git("log", "-1", "--format=%B") == "Add one\n\nAs asked."


async def test_run_starts_from_a_base_and_refuses_one_that_is_unknown(real_core, repo, monkeypatch):
    monkeypatch.chdir(repo.root)
    repo.git("branch", "stable")
    assert peon("run", "--agent", "scripted", "--base", "stabel", "say hi").returncode == 2
    assert peon("run", "--agent", "scripted", "--base", "stable", "say hi").returncode == 0
    [thread] = await real_core.threads.page()
    assert thread.worktree.base == "stable"


async def test_undo_previews_and_needs_consent_and_redo_goes_back(thread_that, repo):
    thread = await thread_that("write a.txt one && run touch other.txt")

    unasked = peon("undo", thread.id)
    assert (unasked.returncode, repo.has("a.txt")) == (1, True)
    assert unasked.stdout.decode().splitlines()[1:] == [
        "  delete  a.txt  +0 −1",
        "Changed meanwhile, and left (see --all):",
        "  other.txt: by a command or a person",
    ]
    assert peon_on_a_terminal("undo", thread.id, answers=[("Undo?", "y")])[0] == 0
    assert (repo.has("a.txt"), repo.has("other.txt")) == (False, True)
    assert peon("redo", thread.id, "--yes").returncode == 0
    assert repo.read("a.txt") == "one\n"


async def test_in_a_log_the_files_come_above_the_complaint_about_them(thread_that, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    thread = await thread_that("run touch a.txt")

    undo = [*PEON, "undo", thread.id, "--yes"]
    log = subprocess.run(undo, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout

    assert log.index(b"a.txt") < log.index(b"the files above")


async def test_undo_refuses_a_conflict_and_points_to_all(thread_that, repo):
    thread = await thread_that("run echo made > a.txt")
    nothing = peon("undo", thread.id, "--yes")
    repo.write({"a.txt": "mine\n"})
    conflict = peon("undo", thread.id, "--all", "--yes")
    assert (nothing.returncode, conflict.returncode, repo.read("a.txt")) == (1, 1, "mine\n")
    assert b"Add --all" in nothing.stderr
    assert b"conflicts: a.txt" in conflict.stderr


async def test_a_commit_hook_can_ask_on_the_terminal(thread_that, repo):
    thread = await thread_that("write a.txt one", wants_worktree=True)
    repo.hook("pre-commit", 'printf "Passphrase: "; read word < /dev/tty; test "$word" = sesame')

    answers = [("Go ahead", "y"), ("Passphrase: ", "sesame")]
    status, screen = peon_on_a_terminal("merge", thread.id, answers=answers)

    assert status == 0, screen
    assert "Merge peon/task into main (fast-forward)" in screen
    assert (repo.git("log", "-1", "--format=%s"), repo.read("a.txt")) == ("A task", "one\n")
    assert not Path(thread.cwd).exists()


async def test_yes_does_not_discard_work(thread_that, repo):
    repo.commit({".gitignore": ".env\n"})
    thread = await thread_that("write a.txt one && write .env KEY=1", wants_worktree=True)
    refused = peon("delete", thread.id)
    assert (refused.returncode, b"--discard" in refused.stderr) == (1, True)

    merged = peon("merge", thread.id, "--yes", "--message", "Add a")

    assert (merged.returncode, repo.git("log", "-1", "--format=%s")) == (0, "Add a")
    assert b"edited ignored files (.env)" in merged.stdout
    assert Repo(thread.cwd).has(".env")
    assert peon("merge", thread.id, "--yes", "--discard").returncode == 0
    assert not Path(thread.cwd).exists()


async def test_undo_names_the_way_past_turns_of_commands(thread_that, real_core, repo):
    thread = await thread_that("write a.txt a")
    for name in "bc":
        await send(real_core, thread.id, f"run touch {name}.txt")
        await at_rest(real_core, thread.id)

    stuck = peon("undo", thread.id, "--yes")

    assert stuck.returncode == 1
    assert b"Nothing was undone in turn 3. Add --all" in stuck.stderr
    assert b"add --turn 1." in stuck.stderr
    assert peon("undo", thread.id, "--turn", "1", "--yes").returncode == 0
    assert [repo.has(f"{name}.txt") for name in "abc"] == [False, True, True]
    assert b"add --turn 2." in peon("undo", thread.id, "--yes").stderr
    assert b"--turn" not in peon("undo", thread.id, "--turn", "2", "--yes").stderr


@pytest.mark.parametrize("repaired", [False, True])
async def test_commands_name_a_project_that_has_moved(thread_that, repo, repaired):
    thread = await thread_that("write a.txt precious", wants_worktree=True)
    moved = Repo(repo.root.rename(repo.root.with_name("moved")))
    if repaired:
        moved.git("worktree", "repair")

    for command in "diff", "undo", "merge", "delete":
        refused = peon(command, thread.id)
        assert refused.returncode == 1
        assert f"{repo.root} has been moved" in refused.stderr.decode()
        assert b"/folder" in refused.stderr
    assert Repo(thread.cwd).read("a.txt") == "precious\n"

    assert peon("delete", thread.id, "--discard").returncode == 0
    assert not Path(thread.cwd).exists()
    assert bool(moved.git("branch", "--list", "peon/*")) != repaired
