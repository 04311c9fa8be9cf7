"""`peon stop`"""

from argparse import Namespace

from peon_tui.cli.common import say, with_core
from peon_tui.orchestration.core import Core


@with_core
async def run(args: Namespace, core: Core) -> int:
    thread = await core.store.find_thread(args.id)
    await core.stop(thread.id)
    say("Stopped." if thread.stoppable else "No turn was running.")
    return 0
