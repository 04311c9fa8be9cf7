"""A peon that runs one turn, and is killed at some moment before its notice has been delivered."""

import asyncio
import os
import signal
import sys
from dataclasses import replace

from peon_tui.config import Paths, load_config
from peon_tui.domain.commands import CreateThread
from peon_tui.domain.messages import Prompt
from peon_tui.domain.state import Setup
from peon_tui.wiring.local_api import open_local_api
from tests.looping import PlannedAgents

MOMENTS = {
    "closing": lambda thread: thread.unsettled,
    "closed": lambda thread: thread.turns and not thread.busy,
    "sending": lambda thread: False,
}


async def _run_until_killed(project, moment):
    def hear(commit):
        if MOMENTS[moment](commit.thread):
            os.kill(os.getpid(), signal.SIGKILL)

    config = replace(load_config(Paths.of_user()), notify=("sh", "-c", f"kill -9 {os.getpid()}"))
    (agents := PlannedAgents()).moves["scripted"] = ["Done."]
    async with open_local_api(config, agents.build) as core:
        core.engine.subscribe(hear)
        setup, prompt = Setup(project=project, cwd=project, agent="scripted"), Prompt(text="Go")
        await core.engine.dispatch(
            CreateThread(thread_id="0123456789ab", setup=setup, prompt=prompt)
        )
        await core.turns.wait("0123456789ab")


if __name__ == "__main__":
    asyncio.run(_run_until_killed(*sys.argv[1:]))
