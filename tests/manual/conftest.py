import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from peon_tui.config import Paths
from tests.cli.conftest import PEON
from tests.git.repos import Repo
from tests.manual import shell
from tests.manual.pages import example

AGENT = Path(__file__).with_name("agent.py")
PROGRAMS = {name: shutil.which(name) for name in ("make", "jq", "sqlite3", "tmux")}


class Reader:
    """Someone who follows the manual, in the project that the walk-through sets up."""

    def __init__(self, project, programs):
        self.repo, self.programs, self.home = Repo(project), programs, Path.home()
        self._checked = self.home / "checked"
        makefile = f"deps:\n\ttrue\ntest:\n\techo *.txt >> {self._checked}\n"
        self.repo.commit({".peon.toml": example("first-day", "check =").text, "Makefile": makefile})
        shell.write_program(programs / "peon", *PEON)
        Paths.of_user().config_file.write_text('default_agent = "claude"\n')
        self.install_agents("claude")

    def install_agents(self, *names):
        with Paths.of_user().config_file.open("a") as config:
            for name in names:
                command = json.dumps([sys.executable, str(AGENT), name])
                config.write(f'[agents.{name}]\ncommand = {command}\nprotocol = "acp"\n')

    def install(self, program):
        """Put one of this machine's programs on PATH. CI has them all."""
        if not PROGRAMS[program]:
            pytest.skip(f"{program} is not installed")
        (self.programs / program).symlink_to(PROGRAMS[program])

    def run(self, commands):
        return shell.run(commands, self.repo.root)

    def start(self, commands):
        return shell.start(commands, self.repo.root)

    def checked(self):
        """The .txt files that each run of the project's check saw."""
        return [set(line.split()) for line in self._checked.read_text().splitlines()]

    def sent_to(self, agent, method="session/prompt"):
        """The parameters of each such request, as JSON."""
        frames = map(json.loads, (self.home / f"{agent}.jsonl").read_text().splitlines())
        return [json.dumps(frame["params"]) for frame in frames if frame.get("method") == method]


@pytest.fixture
def newcomer(project, tmp_path, monkeypatch):
    """A reader who has yet to trust the project."""
    (programs := tmp_path / "programs").mkdir()
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(programs), prepend=os.pathsep)
        reader = Reader(project, programs)
        reader.install("make")
        yield reader


@pytest.fixture
def reader(newcomer):
    newcomer.run("peon trust")
    return newcomer
