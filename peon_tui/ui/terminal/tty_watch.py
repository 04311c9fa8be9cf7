"""Tells the event loop when a terminal has input. The command line uses it too."""

import asyncio
import select
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

_LOOK_SECONDS = 0.2


def watch_tty(fd: int, on_readable: Callable[[], object]) -> Callable[[], object]:
    """Call `on_readable` whenever `fd` can be read. Returns the function that stops this."""
    loop = asyncio.get_running_loop()
    try:
        loop.add_reader(fd, on_readable)
    except OSError:
        # macOS's kqueue refuses /dev/tty, which is the input under `xargs -o` or `< /dev/tty`.
        return loop.create_task(_watch_by_select(fd, on_readable)).cancel
    return lambda: loop.remove_reader(fd)


async def _watch_by_select(fd: int, on_readable: Callable[[], object]) -> None:
    """Watch from a thread that never reads, so that once cancelled it takes nobody's keys."""
    loop, thread = asyncio.get_running_loop(), ThreadPoolExecutor(1, "peon-input")
    try:
        while True:
            await loop.run_in_executor(thread, select.select, [fd], [], [], _LOOK_SECONDS)
            if select.select([fd], [], [], 0)[0]:
                on_readable()
    finally:
        thread.shutdown(wait=False)
