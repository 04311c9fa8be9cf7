"""`peon approve` and `peon deny`: answer a waiting request."""

from argparse import Namespace

from peon_tui.api import Api
from peon_tui.cli.common import print_out, with_api
from peon_tui.cli.requests import ask, describe, has_terminal
from peon_tui.domain.basics import PeonError
from peon_tui.domain.requests import Answer, Questions


@with_api
async def run(args: Namespace, api: Api) -> int:
    thread = await api.threads.find(args.id)
    if not thread.requests:
        raise PeonError("No request is waiting in that thread.")
    meant = [request for request in thread.requests if request.id.startswith(args.request or "")]
    if len(meant) != 1:
        waiting = "".join(f"\n{request.id}  {describe(request)}" for request in thread.requests)
        raise PeonError(f"Choose one of these with --request:{waiting}")
    approving = args.command == "approve"
    answer = Answer(verdict="allow") if approving else Answer(verdict="deny", message=args.message)
    if approving and isinstance(meant[0], Questions) and has_terminal():
        answer = await ask(meant[0])
        approving = answer.verdict == "allow"
    await api.turns.answer(thread.id, meant[0].id, answer)
    print_out(f"{'Approved' if approving else 'Denied'}  {describe(meant[0])}")
    return 0
