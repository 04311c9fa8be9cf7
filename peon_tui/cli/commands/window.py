"""`peon`: the app. It takes keys first, and opens the API while the user types."""

import asyncio
import contextlib
import os
import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from peon_tui import wiring
from peon_tui.cli import tuning
from peon_tui.cli.exits import ExitCode
from peon_tui.cli.folders import existing_folder
from peon_tui.config import Config, ConfigError
from peon_tui.tasks import Tasks
from peon_tui.ui.launch import Exit, Launch

if TYPE_CHECKING:
    from peon_tui.api import Api


def run(args: Namespace, config: Config) -> int:
    if args.resume and args.thread:
        raise ConfigError("Choose one of --continue and --thread.")
    launch = Launch(
        folder=existing_folder(args.path),
        agent=wiring.agent_name(config, args.agent),
        agent_named=args.agent is not None,
        model=args.model,
        mode=args.mode,
        worktree=args.worktree,
        base=args.base or "",
        branch=args.branch or "",
        pr=args.pr,
        thread_id=args.thread,
        resume=args.resume,
    )
    return open_window(config, launch)


def open_window(config: Config, launch: Launch, *, may_work_on: bool = True) -> int:
    """Run the app. With `may_work_on`, its turns can go on in the background after it."""
    tuning.prepare_for_app()
    from peon_tui.ui.actions.keymap import Keymap

    Keymap.of(config)
    if not (os.isatty(0) and os.isatty(2)):
        raise ConfigError("The app needs a terminal. In a script, use `peon run`.")
    return asyncio.run(_show(config, launch, may_work_on))


async def _show(config: Config, launch: Launch, may_work_on: bool) -> int:
    from peon_tui.ui.app import PeonApp
    from peon_tui.ui.terminal.driver import TerminalDriver

    api: Api | None = None
    async with contextlib.AsyncExitStack() as stack:

        async def connect() -> "Api":
            nonlocal api
            await asyncio.to_thread(wiring.load_for_first_screen)
            api = await stack.enter_async_context(wiring.open_api(config, "window"))
            tuning.finish_startup()
            stack.push_async_callback((loading := Tasks()).cancel)
            loading.spawn(load_the_rest())
            return api

        async def load_the_rest() -> None:
            from peon_tui.wiring.preload import preload

            await app.ready.wait()
            await preload()

        app = PeonApp(config, launch, connect, driver_class=TerminalDriver)
        ending = await app.run_async(mouse=config.mouse) or Exit()
        if ending.error:
            raise ending.error
        status = app.return_code or ExitCode.OK
        if api and ending.background and may_work_on:
            from peon_tui.cli.common import continue_in_background

            if count := sum(thread.busy for thread in await api.host.owned_threads()):
                with contextlib.suppress(OSError):
                    threads = "1 thread works" if count == 1 else f"{count} threads work"
                    print(f"{threads} on in the background. Run `peon` to watch.", file=sys.stderr)
            # Idle agents take a moment to exit, which the user need not wait for either.
            await continue_in_background(api, status)
        return status
