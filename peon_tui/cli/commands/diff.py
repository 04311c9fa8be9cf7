"""`peon diff`: prints a thread's changes as a patch."""

import sys
from argparse import Namespace

from peon_tui.api import Api
from peon_tui.cli.common import print_out, with_api


@with_api
async def run(args: Namespace, api: Api) -> int:
    thread = await api.threads.find(args.id)
    patch = await api.changes.patch(thread.id, args.turn)
    if sys.stdout.isatty():
        print_out(patch.decode(errors="replace").removesuffix("\n") or "No files were changed.")
    else:
        sys.stdout.buffer.write(patch)
    return 0
