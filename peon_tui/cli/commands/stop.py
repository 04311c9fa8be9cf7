"""`peon stop`"""

from argparse import Namespace

from peon_tui.cli.common import print_out, with_core
from peon_tui.services.core import Core


@with_core
async def run(args: Namespace, core: Core) -> int:
    thread = await core.store.find_thread(args.id)
    await core.stop(thread.id)
    print_out("Stopped." if thread.stoppable else "No turn was running.")
    return 0
