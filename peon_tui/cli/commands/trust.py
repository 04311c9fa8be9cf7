"""`peon trust`: lets agents start in a project."""

from argparse import Namespace

from peon_tui.api import Api
from peon_tui.cli.common import print_out, with_api
from peon_tui.cli.folders import chosen_folder
from peon_tui.cli.prompts import commands_of


@with_api
async def run(args: Namespace, api: Api) -> int:
    project = await api.projects.root(await chosen_folder(args.host, api, args.path))
    config = await api.projects.trust(project)
    print_out(f"Trusted {project}{commands_of(config)}")
    return 0
