import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from peon_tui.config import Paths, load_config
from peon_tui.wiring import open_core
from tests.fakes import FakeAdapter

SCRIPTED_AGENT = Path(__file__).with_name("scripted_agent.py")
TOOLS = """sh bash git tmux env sleep cat echo printf touch mkdir rm mv cp ls ln chmod head tail
    seq yes sed grep tr wc sort uname dirname basename true false test kill stty setsid"""

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def tools(tmp_path_factory):
    """A folder for PATH, in which no agent of the developer's can be found."""
    folder = tmp_path_factory.mktemp("tools")
    for path in filter(None, map(shutil.which, TOOLS.split())):
        (folder / Path(path).name).symlink_to(path)
    return folder


@pytest.fixture
def home(tmp_path, tools, monkeypatch):
    """A fresh HOME, in which the agent "scripted" is configured."""
    home = tmp_path / "home"
    (home / ".config/peon").mkdir(parents=True)
    command = json.dumps([sys.executable, str(SCRIPTED_AGENT)])
    (home / ".config/peon/config.toml").write_text(f"[agents.scripted]\ncommand = {command}\n")
    (home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
    for name in list(os.environ):
        if name.startswith(("XDG_", "GIT_", "TMUX", "CLAUDE_", "CODEX_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", str(tools))
    return home


@pytest.fixture
def config(home):
    return load_config(Paths.of_user())


@pytest.fixture
def project(home, tmp_path):
    """A git repository with one commit."""
    project = tmp_path.resolve() / "project"
    project.mkdir()
    (project / "README.md").write_text("A project.\n")
    for step in ("init -q -b main", "add .", "commit -qm First"):
        subprocess.run(["git", *step.split()], cwd=project, check=True)
    return project


@pytest.fixture
def adapter():
    return FakeAdapter()


@pytest.fixture
async def core(config, project, adapter):
    """The whole core, with every agent played by `adapter`."""
    async with open_core(config, adapter.build) as core:
        await core.projects.trust(str(project))
        yield core


@pytest.fixture
async def real_core(config, project):
    """The whole core, with agents as real subprocesses."""
    async with open_core(config) as core:
        await core.projects.trust(str(project))
        yield core
