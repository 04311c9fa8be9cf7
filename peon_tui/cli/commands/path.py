"""`peon path`: prints the folder that a thread works in."""

import asyncio
import os
import sys
from argparse import Namespace

from peon_tui.api import Api
from peon_tui.cli.common import with_api
from peon_tui.config import Config
from peon_tui.domain.basics import PeonError
from peon_tui.domain.safe_text import printable
from peon_tui.wiring import stored_cwd


def run(args: Namespace, config: Config) -> int:
    cwd = None if args.host else asyncio.run(stored_cwd(config, args.id))
    return _print(cwd) if cwd and os.path.isdir(cwd) else _ask_api(args, config)


@with_api
async def _ask_api(args: Namespace, api: Api) -> int:
    thread = await api.threads.find(args.id)
    if not await api.files.existing_folders([thread.cwd]):
        raise PeonError(f"The folder {thread.cwd} has been moved or deleted.")
    return _print(thread.cwd)


def _print(cwd: str) -> int:
    # A script needs the name exactly, whatever characters it has.
    print(printable(cwd) if sys.stdout.isatty() else cwd)
    return 0
