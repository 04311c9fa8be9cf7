"""`peon exec`: runs a command, or the project's server, as one of a thread's tasks."""

import asyncio
import sys
from argparse import Namespace
from contextlib import aclosing

from peon_tui.api import Api
from peon_tui.cli.common import on_signals, print_err, with_api
from peon_tui.cli.exits import ExitCode
from peon_tui.cli.prompts import require_trust
from peon_tui.domain.shell_runs import ShellRun
from peon_tui.domain.state import Thread


@with_api
async def run(args: Namespace, api: Api) -> int:
    thread = await api.threads.named(args.id)
    if args.line is None:
        await require_trust(api, thread.project)
    following = asyncio.create_task(_follow(api, thread, args.line))
    on_signals(following.cancel)
    await asyncio.wait([following])
    return ExitCode.INTERRUPTED if following.cancelled() else following.result()


async def _follow(api: Api, thread: Thread, command: str | None) -> int:
    status: int = ExitCode.INTERRUPTED
    async with aclosing(api.shells.run(thread.id, thread, command)) as stream:
        async for item in stream:
            if isinstance(item, str):
                await asyncio.to_thread(print, item, end="", file=sys.stdout, flush=True)
            elif not isinstance(item, ShellRun):
                status = item if item >= 0 else 128 - item
            elif item.server and item.url:
                print_err(f"Open {item.url}")
    return status
