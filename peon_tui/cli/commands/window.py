"""`peon`: the app. It takes keys first, and opens the API while the user types."""

import asyncio
import contextlib
import importlib
import os
import sys
from argparse import Namespace
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from peon_tui import wiring
from peon_tui.cli import tuning
from peon_tui.cli.exits import ExitCode
from peon_tui.cli.folders import chosen_folder, existing_folder
from peon_tui.config import Config, ConfigError
from peon_tui.domain.host_paths import on_host
from peon_tui.tasks import Tasks
from peon_tui.ui.launch import Exit, Launch

if TYPE_CHECKING:
    from peon_tui.api import Api


def run(args: Namespace, config: Config) -> int:
    if args.resume and args.thread:
        raise ConfigError("Choose one of --continue and --thread.")
    launch = Launch(
        folder=args.path if args.host else existing_folder(args.path),
        agent=(args.agent or "") if args.host else wiring.agent_name(config, args.agent),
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
    return open_window(config, launch, host=args.host)


def open_window(
    config: Config, launch: Launch, *, may_work_on: bool = True, host: str | None = None
) -> int:
    """Run the app. With `may_work_on`, its turns can go on in the background after it.

    With a `host`, the launch's folder and agent are as typed, and are looked up there.
    """
    tuning.prepare_for_app()
    from peon_tui.ui.actions.keymap import Keymap

    Keymap.of(config)
    if not (os.isatty(0) and os.isatty(2)):
        raise ConfigError("The app needs a terminal. In a script, use `peon run`.")
    return asyncio.run(_show(config, launch, may_work_on, host))


async def _show(config: Config, launch: Launch, may_work_on: bool, host: str | None) -> int:
    from peon_tui.ui.app import PeonApp
    from peon_tui.ui.terminal.driver import TerminalDriver

    api: Api | None = None
    async with contextlib.AsyncExitStack() as stack:
        first = None
        if host:
            from peon_tui.wiring.hosts import open_host

            # Before the app has the terminal, so that ssh can ask there.
            first = await stack.enter_async_context(open_host(config, host))
            folder = await chosen_folder(host, first.api, launch.folder)
            agent = await first.api.agents.choose(launch.agent or None)
            launch = replace(launch, folder=on_host(host, folder), agent=agent)

        async def connect() -> "Api":
            nonlocal api
            await asyncio.to_thread(wiring.load_for, "list")
            api = await stack.enter_async_context(wiring.open_api(config, "window"))
            stack.push_async_callback((loading := Tasks()).cancel)
            loading.spawn(finish_startup())
            if not config.hosts:
                return api
            hosts = await asyncio.to_thread(importlib.import_module, "peon_tui.wiring.hosts")
            joined: Api = await links.enter_async_context(hosts.join_hosts(config, api, first))
            return joined

        async def finish_startup() -> None:
            await app.ready.wait()
            from peon_tui.wiring.kept_code import keep_code

            importlib.import_module("peon_tui.cli.common")  # the only command-line code still due
            await asyncio.to_thread(wiring.load_for, "turn")
            tuning.finish_startup()
            await keep_code(config.paths.data)

        load_rest = partial(wiring.load_for, "thread")
        app = PeonApp(config, launch, connect, TerminalDriver, load_rest)
        # The links end with the app, even if this process works on.
        async with contextlib.AsyncExitStack() as links:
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
