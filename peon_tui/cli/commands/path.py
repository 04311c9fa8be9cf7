"""`peon path`: prints the folder that a thread works in."""

import sys
from argparse import Namespace

from peon_tui.api import Api
from peon_tui.cli.common import with_api
from peon_tui.domain.basics import PeonError
from peon_tui.domain.safe_text import printable


@with_api
async def run(args: Namespace, api: Api) -> int:
    thread = await api.threads.find(args.id)
    if not await api.files.existing_folders([thread.cwd]):
        raise PeonError(f"The folder {thread.cwd} has been moved or deleted.")
    # A script needs the name exactly, whatever characters it has.
    print(printable(thread.cwd) if sys.stdout.isatty() else thread.cwd)
    return 0
