"""`peon rewind`: takes a thread's conversation and files back to before a prompt."""

from argparse import Namespace

from peon_tui.api import Api
from peon_tui.cli.common import print_out, with_api
from peon_tui.cli.previews import require_consent, show, show_undo
from peon_tui.domain.basics import PeonError
from peon_tui.domain.previews import conflict_message
from peon_tui.domain.safe_text import pluralise


@with_api
async def run(args: Namespace, api: Api) -> int:
    thread, files = await api.threads.find(args.id), None
    if args.only != "conversation":
        files = await api.changes.preview_rewind(thread.id, args.turn, "all" if args.all else ())
    numbers = [turn.summary.number for turn in await api.transcripts.turns(thread.id)]
    if args.turn not in numbers:
        raise PeonError(f"This thread has no finished turn {args.turn}.")
    if files:
        show_undo(files)
        if files.conflicts:
            advice = "To leave the files as they are, add --only conversation."
            raise PeonError(f"{conflict_message(files.conflicts)} {advice}")
    if args.only == "files":
        if not (files and files.changes):
            raise PeonError(f"There is nothing to undo from turn {args.turn} on.")
        await require_consent("Undo?", given=args.yes)
        await api.changes.apply(thread.id, files)
    else:
        dropped = pluralise(sum(number >= args.turn for number in numbers), "turn")
        print_out(f"The conversation loses {dropped}. An archived copy keeps all of it.")
        show("Background commands, which end:", thread.background)
        await require_consent("Rewind?", given=args.yes)
        await api.changes.rewind(thread.id, args.turn, files)
    print_out(f"Rewound to before turn {args.turn}.")
    return 0
