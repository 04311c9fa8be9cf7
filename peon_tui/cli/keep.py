"""`peon keep`"""

from argparse import Namespace

from peon_tui.cli.common import say, with_core
from peon_tui.cli.previews import require_consent, show, show_changes
from peon_tui.domain.plain import counted
from peon_tui.orchestration.core import Core
from peon_tui.orchestration.races import Races


@with_core
async def run(args: Namespace, core: Core) -> int:
    races, winner = Races(core), await core.store.find_thread(args.id)
    prize = await races.preview_keep(winner.id)
    show_changes(f"Into {prize.folder}, uncommitted:", [file.change for file in prize.diff.files])
    show("Changed by its check or by hand, and left behind:", prize.strays)
    await require_consent("Keep it, and remove every racer's worktree?", given=args.yes)
    await races.keep(winner.id)
    say(f"Changed {counted(len(prize.diff.files), 'file')}. The other racers are archived.")
    return 0
