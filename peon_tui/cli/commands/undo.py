"""`peon undo` and `peon redo`"""

from argparse import Namespace

from peon_tui.cli.common import print_out, with_core
from peon_tui.cli.previews import require_consent, show, show_changes
from peon_tui.domain.basics import PeonError
from peon_tui.domain.previews import UndoPreview
from peon_tui.domain.safe_text import pluralise
from peon_tui.git.restore import Conflict
from peon_tui.services.core import Core


@with_core
async def run(args: Namespace, core: Core) -> int:
    thread = await core.store.find_thread(args.id)
    if args.command == "redo":
        preview = await core.changes.preview_redo(thread.id)
    else:
        preview = await core.changes.preview_undo(thread.id, args.turn, "all" if args.all else ())
    _show(preview)
    if preview.conflicts:
        raise Conflict(preview.conflicts)
    if not any(preview.reverses.values()):
        advice = "Add --all to undo the files above." if preview.left else "It has no changes left."
        if preview.earlier:
            advice += f" To undo an earlier turn instead, add --turn {preview.earlier}."
        raise PeonError(f"Nothing was undone in turn {preview.turns[0]}. {advice}")
    if preview.changes:
        await require_consent(f"{preview.kind.capitalize()}?", given=args.yes)
    await core.changes.apply(thread.id, preview)
    if preview.changes:
        way_back = f" To go back: peon redo {args.id}" if preview.kind == "undo" else ""
        print_out(f"Changed {pluralise(len(preview.changes), 'file')}.{way_back}")
    else:
        print_out("The files were as they should be already.")
    return 0


def _show(preview: UndoPreview) -> None:
    turns = f" of turn {', '.join(map(str, preview.turns))}" if preview.turns else ""
    show_changes(f"{preview.kind.capitalize()}{turns}, in {preview.plan.folder}:", preview.changes)
    left = (f"{path}: {preview.others[path]}" for path in preview.left)
    show("Changed meanwhile, and left (see --all):", left)
    show("Not covered:", (f"{path}: {reason}" for path, reason in preview.uncovered.items()))
    show("Commits, which stay:", preview.commits)
