"""`peon allow`: adds, revokes and lists the rules of this folder's project."""

from argparse import Namespace

from peon_tui.api import Api
from peon_tui.cli.common import print_out, with_api
from peon_tui.cli.folders import chosen_folder
from peon_tui.config import ConfigError
from peon_tui.domain.safe_text import reveal_hidden


@with_api
async def run(args: Namespace, api: Api) -> int:
    if (args.pattern is not None) + (args.revoke is not None) + args.list != 1:
        raise ConfigError("Give one of PATTERN, --revoke PATTERN and --list. Try: 'pytest *'")
    project = await api.projects.root(await chosen_folder(args.host, api))
    if args.list:
        for rule in await api.rules.of_project(project):
            print_out(reveal_hidden(rule).replace("\n", "‹\\n›"))
    elif args.revoke is not None:
        print_out(f"Revoked in {project}: {await api.rules.revoke(project, args.revoke)}")
    else:
        print_out(f"Allowed in {project}: {await api.rules.allow(project, args.pattern)}")
    return 0
