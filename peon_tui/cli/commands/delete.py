"""`peon delete`: erases a thread."""

from argparse import Namespace

from peon_tui.api import Api
from peon_tui.cli.common import print_out, with_api
from peon_tui.cli.previews import show_undeleted
from peon_tui.domain.basics import PeonError
from peon_tui.domain.worktree_losses import WouldLoseWork


@with_api
async def run(args: Namespace, api: Api) -> int:
    await api.threads.finish_deleting(args.id)
    thread = await api.threads.find(args.id)
    try:
        undeleted = await api.threads.delete(thread.id, discard=args.discard)
    except WouldLoseWork as refusal:
        advice = "Otherwise add" if refusal.losses.unknown else "Merge it first, or add"
        raise PeonError(f"{refusal} {advice} --discard.") from refusal
    print_out(f"Deleted {thread.id}  {thread.title}")
    show_undeleted(undeleted)
    return 0
