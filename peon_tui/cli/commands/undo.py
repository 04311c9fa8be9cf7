"""`peon undo` and `peon redo`: reverse a turn's changes to files, or the last undo."""

from argparse import Namespace

from peon_tui.api import Api
from peon_tui.cli.common import print_out, with_api
from peon_tui.cli.hints import with_host
from peon_tui.cli.previews import require_consent, show_undo
from peon_tui.domain.basics import PeonError
from peon_tui.domain.previews import conflict_message
from peon_tui.domain.safe_text import pluralise


@with_api
async def run(args: Namespace, api: Api) -> int:
    thread = await api.threads.find(args.id)
    if args.command == "redo":
        preview = await api.changes.preview_redo(thread.id)
    else:
        preview = await api.changes.preview_undo(thread.id, args.turn, "all" if args.all else ())
    show_undo(preview)
    if preview.conflicts:
        raise PeonError(conflict_message(preview.conflicts))
    if not any(preview.reverses.values()):
        advice = "Add --all to undo the files above." if preview.left else "It has no changes left."
        if preview.earlier:
            advice += f" To undo an earlier turn instead, add --turn {preview.earlier}."
        raise PeonError(f"Nothing was undone in turn {preview.turns[0]}. {advice}")
    if preview.changes:
        await require_consent(f"{preview.kind.capitalize()}?", given=args.yes)
    await api.changes.apply(thread.id, preview)
    if preview.changes:
        way_back = with_host(f" To go back: peon redo {args.id}") if preview.kind == "undo" else ""
        print_out(f"Changed {pluralise(len(preview.changes), 'file')}.{way_back}")
    else:
        print_out("The files were as they should be already.")
    return 0
