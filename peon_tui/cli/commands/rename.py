"""`peon rename`: gives a thread a title."""

from argparse import Namespace

from peon_tui.api import Api
from peon_tui.cli.common import with_api


@with_api
async def run(args: Namespace, api: Api) -> int:
    await api.threads.rename((await api.threads.find(args.id)).id, args.title)
    return 0
