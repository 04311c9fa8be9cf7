"""`peon diff`"""

import sys
from argparse import Namespace

from peon_tui.cli.common import print_out, with_core
from peon_tui.services.core import Core


@with_core
async def run(args: Namespace, core: Core) -> int:
    thread = await core.store.find_thread(args.id)
    patch = await core.changes.patch(thread.id, args.turn)
    if sys.stdout.isatty():
        print_out(patch.decode(errors="replace").removesuffix("\n") or "No files were changed.")
    else:
        sys.stdout.buffer.write(patch)
    return 0
