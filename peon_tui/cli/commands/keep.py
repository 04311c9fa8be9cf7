"""`peon keep`: brings a racer's changes into the user's files."""

from argparse import Namespace

from peon_tui.api import Api
from peon_tui.api.races import race_of
from peon_tui.cli.common import print_out, with_api
from peon_tui.cli.previews import require_consent, show, show_changes, show_undeleted
from peon_tui.domain.safe_text import pluralise


@with_api
async def run(args: Namespace, api: Api) -> int:
    races, winner = api.races, await api.threads.find(args.id)
    preview = await races.preview_keep(winner.id)
    show_changes(f"Into {preview.folder}, uncommitted:", preview.changes)
    show("With the edits made by hand to:", preview.by_hand)
    show("Without what its check wrote to:", preview.by_check)
    losses = await races.losses(race_of(winner), winner.id)
    show("Lost with the worktrees:", losses)
    await require_consent("Keep it, and remove every racer's worktree?", given=args.yes)
    undeleted = await races.keep(winner.id, None if args.yes else losses)
    print_out(f"Changed {pluralise(len(preview.changes), 'file')}. The other racers are archived.")
    show_undeleted(undeleted)
    return 0
