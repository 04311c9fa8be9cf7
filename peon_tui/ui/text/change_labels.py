"""The labels of a changed file, which diffs and previews share."""

from collections.abc import Iterator

from peon_tui.domain.diff import EXECUTABLE, SYMLINK, Change
from peon_tui.domain.safe_text import reveal_hidden
from peon_tui.ui.text.diff import change_spans
from peon_tui.ui.text.rows import Span, Spans

KIND_STYLES = {"added": "success", "deleted": "error", "modified": "warning", "renamed": "accent"}


def display_path(path: str) -> str:
    """Write a path on one line, with hidden characters spelt out so that no two look alike."""
    return reveal_hidden(path).replace("\n", "‹\\n›")


def change_name(change: Change) -> str:
    path = display_path(change.path)
    return f"{display_path(change.old_path)} → {path}" if change.kind == "renamed" else path


def change_mark(change: Change) -> Span:
    """Give the letter that `git status` has for a change."""
    return Span(change.kind[0].upper(), f"{KIND_STYLES[change.kind]} bold")


def change_counts(change: Change) -> Spans:
    if change.binary:
        return (Span(" binary", "muted"),)
    return change_spans(change.added, change.removed)


def change_remarks(change: Change) -> Iterator[str]:
    """Describe what the changed lines alone would not tell, such as a new mode."""
    old, new = change.old, change.new
    modes = {entry.mode for entry in (old, new) if entry}
    if change.changes_type:
        became_link = new and new.mode == SYMLINK
        yield "A file became a symbolic link." if became_link else "A symbolic link became a file."
    elif SYMLINK in modes:
        yield "A symbolic link: its text is the path that it points to."
    elif new and EXECUTABLE in modes and (old is None or len(modes) > 1):
        yield "Made executable." if new.mode == EXECUTABLE else "No longer executable."

    if old and new and old.blob == new.blob:
        yield f"{'Renamed. ' * (change.kind == 'renamed')}The contents are the same."
    elif change.binary:
        yield f"A binary file, {change.kind}. It has no lines to show."
    elif not (change.added or change.removed):
        yield f"An empty file, {change.kind}."
