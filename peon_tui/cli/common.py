"""What the commands share: a core to work with, and safe ways to print."""

from __future__ import annotations

import asyncio
import json
import signal
import sys
from argparse import Namespace
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from peon_tui.cli.background import detach
from peon_tui.cli.exits import ExitCode
from peon_tui.config import Config
from peon_tui.domain.basics import AlreadyFinished
from peon_tui.domain.safe_text import printable

if TYPE_CHECKING:
    from peon_tui.services.core import Core

OUTCOME_CODES = {
    None: ExitCode.OK,
    "completed": ExitCode.OK,
    "failed": ExitCode.FAILED,
    "interrupted": ExitCode.INTERRUPTED,
}
_GUEST_COMMANDS = ("approve", "deny", "export", "search", "stop", "wait")
"""They work while an older peon keeps the store in its format."""


def with_core(
    command: Callable[[Namespace, Core], Awaitable[int]],
) -> Callable[[Namespace, Config], int]:
    async def opened(args: Namespace, config: Config) -> int:
        from peon_tui.wiring import open_core

        async with open_core(config, guest=args.command in _GUEST_COMMANDS) as core:
            core.operations.waits.add(
                lambda: print_err("Waiting for another change to these files…")
            )
            try:
                return await command(args, core)
            except AlreadyFinished as finished:
                print_out(str(finished))
                return ExitCode.OK

    return lambda args, config: asyncio.run(opened(args, config))


async def continue_in_background(core: Core, status: int) -> None:
    """Return `status` to the shell, and finish this process's turns, unless SIGTERM comes."""
    detach(status)
    finishing = asyncio.create_task(core.finish_working())
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, finishing.cancel)
    await asyncio.wait([finishing])


def print_out(text: str) -> None:
    """Flushed, so that it stays ahead of a complaint about it when both go to one log."""
    print(printable(text), flush=True)


def print_err(text: str) -> None:
    """Progress and questions, which stay out of a pipe's way."""
    print(printable(text), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    """In ASCII, so that no control code in it can reach a terminal."""
    print(json.dumps(value, indent=2))


def table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
