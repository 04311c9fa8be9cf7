"""What the commands share: an API to work with, and safe ways to print."""

import asyncio
import contextlib
import json
import signal
import sys
from argparse import Namespace
from collections.abc import AsyncIterator, Awaitable, Callable

from peon_tui.api import Api
from peon_tui.cli.background import detach
from peon_tui.cli.exits import ExitCode
from peon_tui.config import Config, Role
from peon_tui.domain.basics import AlreadyFinished
from peon_tui.domain.safe_text import printable
from peon_tui.tasks import Tasks
from peon_tui.wiring import open_api

OUTCOME_CODES = {
    None: ExitCode.OK,
    "completed": ExitCode.OK,
    "failed": ExitCode.FAILED,
    "interrupted": ExitCode.INTERRUPTED,
}
LASTING_SECONDS = 2
_GUEST_COMMANDS = ("approve", "deny", "export", "search", "stop", "wait")
"""They work while an older peon keeps the store in its format."""


@contextlib.asynccontextmanager
async def open_chosen_api(args: Namespace, config: Config, role: Role) -> AsyncIterator[Api]:
    """Open the API of the host that --host names, or else of this machine."""
    if args.host is None:
        async with open_api(config, role) as api, contextlib.AsyncExitStack() as stack:
            stack.push_async_callback((keeping := Tasks()).cancel)
            keeping.spawn(_keep_code_if_lasting(config))
            yield api
    else:
        from peon_tui.wiring.hosts import open_host

        async with open_host(config, args.host, tell=_print_between_words) as host:
            yield host.api


async def _keep_code_if_lasting(config: Config) -> None:
    """Guard a command against an upgrade, once it has outlasted those that answer at once."""
    await asyncio.sleep(LASTING_SECONDS)
    from peon_tui.wiring.kept_code import keep_code

    await keep_code(config.paths.data, screen=False)


def with_api(
    command: Callable[[Namespace, Api], Awaitable[int]],
) -> Callable[[Namespace, Config], int]:
    """Make a command's `run` from a coroutine that takes the API."""

    async def opened(args: Namespace, config: Config) -> int:
        role: Role = "guest" if args.command in _GUEST_COMMANDS else "command"
        async with open_chosen_api(args, config, role) as api:
            api.events.on_file_wait(lambda: print_err("Waiting for another change to these files…"))
            try:
                return await command(args, api)
            except AlreadyFinished as finished:
                print_out(str(finished))
                return ExitCode.OK

    return lambda args, config: asyncio.run(opened(args, config))


async def continue_in_background(api: Api, status: int) -> None:
    """Return `status` to the shell, and finish this process's turns, unless SIGTERM comes."""
    detach(status)
    finishing = asyncio.create_task(api.host.finish_work())
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, finishing.cancel)
    await asyncio.wait([finishing])


def on_signals(stop: Callable[[], object], *numbers: int) -> None:
    """Call `stop` at each of the signals, except any that is ignored, as under nohup."""
    for number in numbers or (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(number, stop)


def print_out(text: str) -> None:
    """Print to stdout at once, so that it stays ahead of an error when both go to one log."""
    print(printable(text), flush=True)


def print_err(text: str) -> None:
    """Print progress or a question to stderr, out of a pipe's way."""
    print(printable(text), file=sys.stderr, flush=True)


def _print_between_words(text: str) -> None:
    """Print news to stderr, though a reply on the terminal may have stopped in mid-line."""
    print_err(f"\n{text}" if sys.stdout.isatty() else text)


def print_json(value: object) -> None:
    """Print JSON in ASCII, so that no control code in it can reach a terminal."""
    print(json.dumps(value, indent=2))


def table(rows: list[list[str]]) -> str:
    """Lay out rows in columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
