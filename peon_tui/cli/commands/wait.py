"""`peon wait`"""

import asyncio
from argparse import Namespace

from peon_tui.cli.common import OUTCOME_CODES, print_out, with_core
from peon_tui.cli.exits import ExitCode, report_error
from peon_tui.cli.requests import describe
from peon_tui.domain.state import Error, Thread
from peon_tui.services.core import Core


@with_core
async def run(args: Namespace, core: Core) -> int:
    thread: Thread | None = await core.named_thread(args.id)
    if thread and not _needs_no_waiting(thread):
        try:
            async with asyncio.timeout(args.timeout):
                thread = await core.engine.wait_until(thread.id, _needs_no_waiting)
        except TimeoutError:
            return report_error("The thread is still working.", ExitCode.TIMED_OUT)
    if thread is None:
        return report_error("The thread was deleted.", ExitCode.FAILED)
    for request in thread.requests:
        print_out(f"{request.id}  {describe(request)}")
    if isinstance(thread.status, Error):
        return report_error(thread.status.message, ExitCode.FAILED)
    if thread.queue_paused:
        return report_error(
            "The thread was stopped with prompts in its queue.", ExitCode.INTERRUPTED
        )
    if thread.requests:
        return ExitCode.WAITING
    denied = thread.denied_unattended and thread.outcome == "completed"
    return ExitCode.DENIED if denied else OUTCOME_CODES[thread.outcome]


def _needs_no_waiting(thread: Thread) -> bool:
    return bool(thread.requests) or not (thread.busy or thread.queue_moving)
