"""`peon stop`: interrupts a thread's turn."""

from argparse import Namespace

from peon_tui.api import Api
from peon_tui.cli.common import print_out, with_api


@with_api
async def run(args: Namespace, api: Api) -> int:
    thread = await api.threads.find(args.id)
    await api.turns.stop(thread.id)
    had_work = thread.stoppable or thread.continue_at or thread.looping
    print_out("Stopped." if had_work else "No turn was running.")
    return 0
