"""Loading code is most of a short command's time, so each names what it must do without."""

import subprocess
import sys

from tests.cli.conftest import eventually

LISTING_MODULES = (
    "import sys; from peon_tui.cli import main; status = main(); "
    "print('', *sys.modules, file=sys.stderr); sys.exit(status)"
)
SCREEN = {"textual", "rich", "pygments", "markdown_it"}
AGENTS = {"peon_tui.providers.adapter", "peon_tui.orchestration.reactors", "peon_tui.hosts"}
SANDBOX = {"peon_tui.providers.sandbox"}
FILE_OPERATIONS = {"peon_tui.orchestration.file_operations"}
GIT = {"peon_tui.git.command", "peon_tui.domain.diff"}
ENGINE = {"peon_tui.orchestration", "peon_tui.domain.commands"}
MODELS = {"pydantic"}
MERGING = {"peon_tui.git.landing.merging"} if sys.version_info >= (3, 15) else set()

BEYOND_CHANGING_FILES = SCREEN | AGENTS | SANDBOX | MERGING | {"peon_tui.git.worktrees.lifecycle"}
BEYOND_READING_FILES = BEYOND_CHANGING_FILES | FILE_OPERATIONS
BEYOND_THE_ENGINE = BEYOND_READING_FILES | GIT | {"peon_tui.domain.board"}
BEYOND_THE_MODELS = BEYOND_THE_ENGINE | ENGINE
BEYOND_THE_ROWS = BEYOND_READING_FILES | GIT | ENGINE | MODELS


def assert_does_without(unused, *arguments, printing):
    command = [sys.executable, "-c", LISTING_MODULES, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    loaded = set(done.stderr.splitlines()[-1].split())
    assert (done.returncode, printing in done.stdout, "sqlite3" in loaded) == (0, True, True), done
    assert not unused & loaded, arguments


def test_reading_and_undoing(peon, project):
    peon("run", "write hello.py pass && say Hello")
    id = peon.thread()["id"]

    assert_does_without(BEYOND_THE_ROWS, "search", "hello", printing=id)
    assert_does_without(BEYOND_THE_ROWS, "path", id[:4], printing=str(project))
    assert_does_without(BEYOND_THE_ROWS, "status", printing=id)
    assert_does_without(BEYOND_THE_MODELS, "export", id, printing="Hello")
    assert_does_without(BEYOND_READING_FILES, "diff", id, printing="+pass")
    assert_does_without(BEYOND_CHANGING_FILES, "undo", id, "--yes", printing="Changed 1 file")


def test_answering(peon):
    id = peon.detached("ask file")
    eventually(lambda: peon.thread()["requests"])

    assert_does_without(BEYOND_THE_ENGINE, "approve", id, printing="Approved")


def test_landing(peon):
    peon("run", "--worktree", "write one.py pass")
    id = peon.thread()["id"]
    assert_does_without(SCREEN | AGENTS, "merge", id, "--yes", printing="Merged")

    peon("race", "--agents", "scripted,scripted", "write two.py pass")
    id = peon.thread()["id"]
    assert_does_without(SCREEN | AGENTS, "keep", id, "--yes", printing="Changed 1 file")
