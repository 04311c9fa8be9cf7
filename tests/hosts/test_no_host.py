"""With no host in the settings, none of the code for hosts is even imported."""

import re
import sys

import pytest

from tests.cli.conftest import Peon
from tests.cli.terminal import Terminal

FOR_HOSTS = re.compile(r"peon_tui\.(?:hosts|api\.wire|wiring\.hosts)\S*")
NAMING_IMPORTS = """
import sys

class Finder:
    def find_spec(name, *_, log=open(sys.argv.pop(1), "a", buffering=1)):
        print(name, file=log)

sys.meta_path.insert(0, Finder)
from peon_tui.cli import main
sys.exit(main(sys.argv[1:]))
"""


@pytest.fixture
def started(project, tmp_path):
    """Start peon on a terminal, and afterwards check every module that it looked for."""
    Peon(project)("trust")
    command = [sys.executable, "-c", NAMING_IMPORTS, tmp_path / "imports"]
    yield lambda *arguments: Terminal([*command, *arguments], project)
    imports = (tmp_path / "imports").read_text()
    assert "peon_tui.store" in imports
    assert not FOR_HOSTS.findall(imports)


@pytest.mark.parametrize("arguments", [("status",), ("run", "--agent", "scripted", "say Hi")])
def test_a_command(started, arguments):
    with started(*arguments) as terminal:
        assert terminal.exit_status() == 0


def test_a_window_that_runs_a_turn(started):
    with started("--agent", "scripted") as terminal:
        terminal.until("Ask scripted")
        terminal.type("say Hi\r")
        terminal.until("Done in")
        terminal.type("/quit\r")
        assert terminal.exit_status() == 0
