"""What `undo`, `redo` and `merge` show and ask before they change anything."""

from collections.abc import Iterable, Sequence

from peon_tui.cli.common import print_out
from peon_tui.cli.requests import confirm, has_terminal
from peon_tui.domain.basics import PeonError
from peon_tui.domain.diff import Change
from peon_tui.domain.previews import UndoPreview, undeleted_text
from peon_tui.domain.safe_text import reveal_hidden

_VERBS = {"added": "create", "deleted": "delete", "modified": "change", "renamed": "rename"}


def show(heading: str, lines: Iterable[str]) -> None:
    """Print a list under its heading, or nothing if it is empty."""
    if rows := [f"  {reveal_hidden(line)}" for line in lines]:
        print_out("\n".join([heading, *rows]))


def show_changes(heading: str, changes: Sequence[Change]) -> None:
    """Print what would happen to each file."""

    def line(change: Change) -> str:
        name = f"{change.old_path} → {change.path}" if change.kind == "renamed" else change.path
        counts = "binary" if change.binary else f"+{change.added} −{change.removed}"
        return f"{_VERBS[change.kind]}  {name}  {counts}"

    show(heading, map(line, changes))


def show_undeleted(folders: Sequence[str]) -> None:
    """Name the folders that could not be deleted, if there are any."""
    if folders:
        print_out(undeleted_text(folders))


async def require_consent(question: str, *, given: bool) -> None:
    """Go on only if --yes was `given`, or the user says yes."""
    if given:
        return
    if not has_terminal():
        raise PeonError("Nothing was changed. Add --yes to go ahead without being asked.")
    if not await confirm(question):
        raise PeonError("Nothing was changed.")


def show_undo(preview: UndoPreview) -> None:
    """Print what would happen to the files, and what is left as it is."""
    turns = f" of turn {', '.join(map(str, preview.turns))}" if preview.turns else ""
    show_changes(f"{preview.kind.capitalize()}{turns}, in {preview.plan.folder}:", preview.changes)
    left = (f"{path}: {preview.others[path]}" for path in preview.left)
    show("Changed meanwhile, and left (see --all):", left)
    show("Not covered:", (f"{path}: {reason}" for path, reason in preview.uncovered.items()))
    show("Commits, which stay:", preview.commits)
