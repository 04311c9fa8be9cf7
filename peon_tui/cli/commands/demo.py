"""`peon demo`: the app with a scripted agent, in a project and a store that last as long as it."""

import asyncio
import contextlib
import sys
import tempfile
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from peon_tui.cli.commands.window import open_window
from peon_tui.config import AgentTable, Config
from peon_tui.demo.project import write_project
from peon_tui.git.command import Git
from peon_tui.git.errors import FolderError
from peon_tui.providers.presets import installed_agents
from peon_tui.ui.launch import Launch
from peon_tui.wiring import open_core

AGENT, RIVAL = "demo", "hasty"
DRAFT = "One of the tests fails. Find out why, and fix it."
BANNER = "Demo: a scripted agent, in a scratch project that is removed when you quit."
NO_AGENT = "No agent is installed yet. `peon doctor` tells how to add one."


def run(args: Namespace, config: Config) -> int:
    with tempfile.TemporaryDirectory(prefix="peon-demo-") as scratch:
        return open_window(*asyncio.run(prepare_demo(config, Path(scratch))), may_work_on=False)


async def prepare_demo(
    config: Config, scratch: Path, *agent_arguments: str
) -> tuple[Config, Launch]:
    """The user's keys still apply, but nothing of theirs is written."""
    project = scratch.resolve() / "split-the-bill"
    write_project(project)
    with contextlib.suppress(FolderError):  # without git there is a demo still, but no undo
        await _commit(project)
    banner = BANNER if installed_agents(config) else f"{NO_AGENT}\n{BANNER}"
    agents = {
        name: AgentTable((sys.executable, "-P", "-m", "peon_tui.demo.agent", way, *agent_arguments))
        for name, way in {AGENT: "careful", RIVAL: "hasty"}.items()
    }
    paths = replace(config.paths, data=project.with_name("data"))
    config = replace(config, paths=paths, default_agent=AGENT, agents=agents)
    async with open_core(config) as core:
        await core.projects.trust(str(project))
    launch = Launch(str(project), AGENT, agent_named=True, draft=DRAFT, banner=banner, scratch=True)
    return config, launch


async def _commit(project: Path) -> None:
    git = Git.private(project / ".git").on_files(project)
    await git.run("init", "--initial-branch=main")
    await git.run("add", ".")
    await git.run("commit", "--message=Split a bill")
