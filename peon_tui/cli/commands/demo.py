"""`peon demo`: the app with a scripted agent, in a project and a store that last as long as it."""

import asyncio
import os
import sys
import tempfile
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from peon_tui.cli.commands.window import open_window
from peon_tui.config import THREAD_VARIABLE, AgentTable, Config
from peon_tui.demo.project import write_project
from peon_tui.demo.repository import commit_project
from peon_tui.ui.launch import Launch
from peon_tui.wiring import installed_agent_names, open_api

AGENT, RIVAL = "demo", "hasty"
DRAFT = "One of the tests fails. Find out why, and fix it."
BANNER = "Demo: a scripted agent, in a scratch project that is removed when you quit."
NO_AGENT = "No agent is installed yet. `peon doctor` tells how to add one."


def run(args: Namespace, config: Config) -> int:
    os.environ.pop(THREAD_VARIABLE, None)  # it names no thread in the demo's own store
    with tempfile.TemporaryDirectory(prefix="peon-demo-") as scratch:
        return open_window(*asyncio.run(prepare_demo(config, Path(scratch))), may_work_on=False)


async def prepare_demo(
    config: Config, scratch: Path, *agent_arguments: str
) -> tuple[Config, Launch]:
    """Set the demo up in `scratch`. The user's keys apply, but nothing of theirs is written."""
    project = scratch.resolve() / "split-the-bill"
    write_project(project)
    has_git = await commit_project(project)
    banner = BANNER if installed_agent_names(config) else f"{NO_AGENT}\n{BANNER}"
    agents = {
        name: AgentTable((sys.executable, "-P", "-m", "peon_tui.demo.agent", way, *agent_arguments))
        for name, way in {AGENT: "careful", RIVAL: "hasty"}.items()
    }
    paths = replace(config.paths, data=project.with_name("data"))
    config = replace(config, paths=paths, default_agent=AGENT, agents=agents)
    async with open_api(config) as api:
        await api.projects.trust(str(project))
    return config, Launch(
        str(project),
        AGENT,
        agent_named=True,
        worktree=has_git,
        draft=DRAFT,
        banner=banner,
        scratch=True,
    )
