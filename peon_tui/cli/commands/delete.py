"""`peon delete`"""

from argparse import Namespace

from peon_tui.cli.common import print_out, with_core
from peon_tui.cli.previews import show_undeleted
from peon_tui.domain.basics import PeonError
from peon_tui.domain.previews import WouldLoseWork
from peon_tui.services.core import Core


@with_core
async def run(args: Namespace, core: Core) -> int:
    await core.operations.finish_repeated("delete", args.id)
    thread = await core.store.find_thread(args.id)
    try:
        undeleted = await core.delete_thread(thread.id, discard=args.discard)
    except WouldLoseWork as refusal:
        advice = "Otherwise add" if refusal.losses.unknown else "Merge it first, or add"
        raise PeonError(f"{refusal} {advice} --discard.") from refusal
    print_out(f"Deleted {thread.id}  {thread.title}")
    show_undeleted(undeleted)
    return 0
