"""`peon`: the app. It takes keys first, and loads the core while the user types."""

import asyncio
import contextlib
import importlib
import os
import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from peon_tui.cli import tuning
from peon_tui.cli.exits import ExitCode
from peon_tui.cli.folders import existing_folder
from peon_tui.config import Config, ConfigError
from peon_tui.providers.presets import choose_agent
from peon_tui.tasks import Tasks
from peon_tui.ui.launch import Exit, Launch

if TYPE_CHECKING:
    from peon_tui.api import Api
    from peon_tui.services.core import Core


def run(args: Namespace, config: Config) -> int:
    if args.resume and args.thread:
        raise ConfigError("Choose one of --continue and --thread.")
    launch = Launch(
        folder=existing_folder(args.path),
        agent=choose_agent(config, args.agent).name,
        agent_named=args.agent is not None,
        model=args.model,
        mode=args.mode,
        worktree=args.worktree,
        thread_id=args.thread,
        resume=args.resume,
    )
    return open_window(config, launch)


def open_window(config: Config, launch: Launch, *, may_work_on: bool = True) -> int:
    tuning.prepare_for_app()
    from peon_tui.ui.actions.keymap import Keymap

    Keymap.of(config)
    if not (os.isatty(0) and os.isatty(2)):
        raise ConfigError("The app needs a terminal. In a script, use `peon run`.")
    return asyncio.run(_show(config, launch, may_work_on))


async def _show(config: Config, launch: Launch, may_work_on: bool) -> int:
    from peon_tui.ui.app import PeonApp
    from peon_tui.ui.terminal.driver import TerminalDriver

    core: Core | None = None
    async with contextlib.AsyncExitStack() as stack:

        async def connect() -> "Api":
            nonlocal core
            wiring = await asyncio.to_thread(importlib.import_module, "peon_tui.wiring")
            await asyncio.to_thread(importlib.import_module, "peon_tui.wiring.local_api")
            core = opened = await stack.enter_async_context(wiring.open_core(config))
            tuning.finish_startup()
            stack.push_async_callback((loading := Tasks()).cancel)
            loading.spawn(load_the_rest())
            return opened.api  # type: ignore[no-any-return]

        async def load_the_rest() -> None:
            from peon_tui.cli.preload import preload

            await app.ready.wait()
            await preload()

        app = PeonApp(config, launch, connect, driver_class=TerminalDriver)
        ending = await app.run_async(mouse=config.mouse) or Exit()
        if ending.error:
            raise ending.error
        status = app.return_code or ExitCode.OK
        if core and ending.background and may_work_on:
            from peon_tui.cli.common import continue_in_background

            if count := len(core.engine.working):
                with contextlib.suppress(OSError):
                    threads = "1 thread works" if count == 1 else f"{count} threads work"
                    print(f"{threads} on in the background. Run `peon` to watch.", file=sys.stderr)
            # Idle agents take a moment to exit, which the user need not wait for either.
            await continue_in_background(core, status)
        return status
