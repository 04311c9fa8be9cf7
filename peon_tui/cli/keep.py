"""`peon keep`"""

from argparse import Namespace

from peon_tui.cli.common import say, with_core
from peon_tui.cli.previews import require_consent, show, show_changes, show_undeleted
from peon_tui.domain.plain import counted
from peon_tui.orchestration.core import Core
from peon_tui.orchestration.races import Races, race_of


@with_core
async def run(args: Namespace, core: Core) -> int:
    races, winner = Races(core), await core.store.find_thread(args.id)
    prize = await races.preview_keep(winner.id)
    show_changes(f"Into {prize.folder}, uncommitted:", prize.changes)
    show("With the edits made by hand to:", prize.by_hand)
    show("Without what its check wrote to:", prize.by_check)
    losses = await races.losses(race_of(winner), winner.id)
    show("Lost with the worktrees:", losses)
    await require_consent("Keep it, and remove every racer's worktree?", given=args.yes)
    undeleted = await races.keep(winner.id, None if args.yes else losses)
    say(f"Changed {counted(len(prize.changes), 'file')}. The other racers are archived.")
    show_undeleted(undeleted)
    return 0
