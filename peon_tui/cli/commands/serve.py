"""`peon serve`: the API on standard input and output, for a peon on another machine."""

import asyncio
import os
import signal
import socket
import stat
from argparse import Namespace

from peon_tui.api.wire.frames import open_pipes
from peon_tui.api.wire.server import serve
from peon_tui.cli import tuning
from peon_tui.cli.common import continue_in_background, on_signals
from peon_tui.cli.exits import ExitCode
from peon_tui.config import Config, ConfigError
from peon_tui.wiring import open_api
from peon_tui.wiring.kept_code import keep_code


def run(args: Namespace, config: Config) -> int:
    if not {stat.S_IFMT(os.fstat(n).st_mode) for n in (0, 1)} <= {stat.S_IFIFO, stat.S_IFSOCK}:
        raise ConfigError("`peon serve` is for another peon to start, with pipes for its streams.")
    return asyncio.run(_serve(config))


async def _serve(config: Config) -> int:
    """Serve. As in a window, turns go on after a closed pipe or a hang-up, and stop at SIGTERM."""
    async with open_api(config, "server") as api:
        tuning.finish_startup()
        serving = asyncio.create_task(serve(api, *await _take_standard_streams()))
        terminated = asyncio.Event()

        def terminate() -> None:
            terminated.set()
            serving.cancel()

        on_signals(serving.cancel, signal.SIGHUP)
        on_signals(terminate, signal.SIGINT, signal.SIGTERM)
        await keep_code(config.paths.data, screen=False)
        await asyncio.wait([serving])
        if not serving.cancelled():
            serving.result()
        if not terminated.is_set():
            await continue_in_background(api, ExitCode.OK)
    return ExitCode.OK


async def _take_standard_streams() -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    """Move them to other descriptors, so that nothing else in this process or a child uses them."""
    incoming, outgoing = os.dup(0), os.dup(1)
    with open(os.devnull, "r+") as nowhere:
        for descriptor in (0, 1):
            os.dup2(nowhere.fileno(), descriptor)
    if os.path.sameopenfile(incoming, outgoing):
        # One socket, as some builds of sshd give. As a pipe, its input would pass for a hang-up.
        os.close(outgoing)
        return await asyncio.open_connection(sock=socket.socket(fileno=incoming))
    return await open_pipes(incoming, outgoing)
