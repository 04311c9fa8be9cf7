"""Runs one of the user's shell commands."""

import asyncio
import codecs
import os
from collections.abc import Awaitable, Callable, Mapping, Sequence

from peon_tui.processes.child import ChildProcess


async def run_shell(
    command: str,
    cwd: str,
    on_output: Callable[[str], Awaitable[None]],
    sandbox: Sequence[str] = (),
    on_reports: Callable[[bytes], object] | None = None,
    variables: Mapping[str, str] | None = None,
) -> int:
    """Stream its output and errors, and return its exit status. Cancelling ends all it started."""
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    chunks: asyncio.Queue[bytes] = asyncio.Queue()

    def hold(data: bytes) -> None:
        chunks.put_nowait(data)
        child.pause()

    child = ChildProcess(hold, on_reports)
    try:
        env = {**os.environ, **(variables or {})}
        await child.start([*sandbox, "/bin/sh", "-c", f"exec 2>&1\n{command}"], cwd, env)
        child.close_input()
        child.ended.add_done_callback(lambda _: chunks.put_nowait(b""))
        while data := await chunks.get():
            await on_output(decoder.decode(data))
            child.resume()
    except BaseException:
        await child.kill()
        raise
    child.release()
    return child.ended.result()
