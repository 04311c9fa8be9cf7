"""`peon mcp`: the state of the MCP servers of a thread's agent, as it last reported them."""

from argparse import Namespace

from peon_tui.api import Api
from peon_tui.cli.common import print_err, print_json, print_out, table, with_api
from peon_tui.domain.basics import PeonError
from peon_tui.ui.text import formatting


@with_api
async def run(args: Namespace, api: Api) -> int:
    thread = await api.threads.named(args.id)
    servers = (await api.agents.profile(thread.agent, thread.project)).mcp_servers
    if servers is None:
        raise PeonError(f"{thread.agent} has not listed its MCP servers in this project.")
    if args.json:
        print_json([server.model_dump() for server in servers])
    elif servers:
        rows = [[s.name, formatting.server_state(s), s.sign_in or s.error] for s in servers]
        print_out(table([list(map(formatting.first_line, row)) for row in rows]))
    else:
        print_err(f"{thread.agent} has no MCP servers. Add them in its own settings.")
    return 0
