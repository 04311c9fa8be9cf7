"""`peon fix`: sends a thread's conflicts or failed check to its agent, in the background."""

from argparse import Namespace

from peon_tui.api import Api
from peon_tui.cli.common import continue_in_background, print_out, with_api
from peon_tui.cli.exits import ExitCode
from peon_tui.cli.hints import with_host
from peon_tui.cli.prompts import require_trust
from peon_tui.cli.requests import has_terminal


@with_api
async def run(args: Namespace, api: Api) -> int:
    thread = await api.threads.find(args.id)
    await require_trust(api, thread.project)
    sent = await api.checks.fix(thread.id, attached=has_terminal())
    print_out(
        with_host(f"Sent the {sent} to {thread.agent}. To wait for it: peon wait {thread.id}")
    )
    await continue_in_background(api, ExitCode.OK)
    return ExitCode.OK
