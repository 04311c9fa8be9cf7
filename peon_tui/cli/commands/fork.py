"""`peon fork`: copies a thread into a new one, and prints that one's id."""

from argparse import Namespace

from peon_tui.api import Api
from peon_tui.cli.common import print_err, print_out, with_api
from peon_tui.domain.basics import PeonError


@with_api
async def run(args: Namespace, api: Api) -> int:
    thread = await api.threads.find(args.id)
    if not (turns := await api.transcripts.turns(thread.id)):
        raise PeonError("No turn has finished yet, so there is nothing to fork.")
    agent = args.agent and await api.agents.choose(args.agent)
    turn = args.turn or turns[0].summary.number
    print_out(await api.forks.fork(thread.id, turn, agent, worktree=args.worktree))
    if thread.worktree and not args.worktree:
        print_err("The fork lacks the changes in the original's worktree. --worktree brings them.")
    return 0
