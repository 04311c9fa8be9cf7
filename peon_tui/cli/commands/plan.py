"""`peon plan`: prints the plan that a thread's agent has proposed."""

from argparse import Namespace

from peon_tui.api import Api
from peon_tui.cli.common import print_out, with_api


@with_api
async def run(args: Namespace, api: Api) -> int:
    print_out((await api.plans.latest((await api.threads.find(args.id)).id)).text)
    return 0
