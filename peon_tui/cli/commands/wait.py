"""`peon wait`: waits until a thread finishes or needs the user."""

import asyncio
from argparse import Namespace

from peon_tui.api import Api
from peon_tui.cli.common import (
    OUTCOME_CODES,
    continue_in_background,
    print_err,
    print_out,
    with_api,
)
from peon_tui.cli.exits import ExitCode, report_error
from peon_tui.cli.hints import with_host
from peon_tui.cli.requests import describe
from peon_tui.cli.unattended import exit_code_of
from peon_tui.domain.state import Error, Thread


@with_api
async def run(args: Namespace, api: Api) -> int:
    thread = await api.threads.named(args.id)
    if not (thread.looping or thread.outlasts_limit):
        return await _wait(thread, args, api)
    await api.loops.take_up()  # the process that began it may have been killed
    status = await _wait(thread, args, api)
    await continue_in_background(api, status)
    return status


async def _wait(thread: Thread | None, args: Namespace, api: Api) -> int:
    if thread and thread.at_work:
        try:
            async with asyncio.timeout(args.timeout):
                thread = await api.turns.wait(thread.id)
        except TimeoutError:
            return report_error("The thread is still working.", ExitCode.TIMED_OUT)
    if thread is None:
        return report_error("The thread was deleted.", ExitCode.FAILED)
    for request in thread.requests:
        print_out(f"{request.id}  {describe(request)}")
    if end := thread.loop_end:
        return ExitCode.OK if end.succeeded else report_error(end.text, exit_code_of(end))
    if isinstance(thread.status, Error):
        return report_error(thread.status.message, ExitCode.FAILED)
    if thread.queue_paused:
        return report_error(
            "The thread was stopped with prompts in its queue.", ExitCode.INTERRUPTED
        )
    if thread.requests:
        print_err(with_host(f"Answer with `peon approve {thread.id}` or `peon deny {thread.id}`."))
        return ExitCode.WAITING
    denied = thread.denied_unattended and thread.outcome == "completed"
    return ExitCode.DENIED if denied else OUTCOME_CODES[thread.outcome]
