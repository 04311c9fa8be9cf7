"""`peon trust`"""

from argparse import Namespace

from peon_tui.cli.common import print_out, with_core
from peon_tui.cli.folders import existing_folder
from peon_tui.cli.prompts import commands_of
from peon_tui.services.core import Core


@with_core
async def run(args: Namespace, core: Core) -> int:
    project = await core.projects.root(existing_folder(args.path))
    config = core.projects.config(project)
    await core.projects.trust(project, config)
    print_out(f"Trusted {project}{commands_of(config)}")
    return 0
