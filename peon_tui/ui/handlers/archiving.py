"""Archives threads, after asking what should become of their worktrees."""

from collections.abc import Sequence
from dataclasses import replace

from peon_tui.domain.safe_text import one_line, pluralise
from peon_tui.domain.state import Thread
from peon_tui.ui.dialogs.confirmations import confirm_ending
from peon_tui.ui.dialogs.picker import Item
from peon_tui.ui.dialogs.preview import PreviewDialog, listing, paragraph
from peon_tui.ui.error_reporting import report_errors
from peon_tui.ui.handlers.context import ActionContext
from peon_tui.ui.handlers.lookup import handler_of
from peon_tui.ui.widgets.bar import styled
from peon_tui.ui.widgets.status_badge import title_of


async def archive_threads(ctx: ActionContext, threads: Sequence[Thread]) -> bool:
    """Archive each thread that can be, and say whether any was."""
    # One that is working is refused, so there is nothing to ask.
    with_worktree = [thread for thread in threads if thread.worktree and not thread.busy]
    if not (first := await _ask_about_worktrees(ctx, with_worktree) if with_worktree else "keep"):
        return False
    archived = []
    for thread in threads:
        with report_errors(ctx.window):
            if first != "keep" and thread in with_worktree:
                await handler_of(first)(replace(ctx, target=thread.id), "")
                if (thread := ctx.cache.stored(thread.id)).worktree:
                    continue
            if thread.busy or await confirm_ending(ctx, thread, "Archive the thread"):
                await ctx.api.threads.archive(thread.id, archived=True)
                archived.append(thread)
                ctx.cache.last_archived = thread.id
                if pane := ctx.panes.pane_of(thread.id):
                    await ctx.panes.close_thread_in(pane)
    if archived:
        one = len(archived) == 1
        what = f"“{title_of(archived[0])}”" if one else pluralise(len(archived), "thread")
        back = f"{ctx.keymap.label('unarchive')} brings {'it' if one else 'one'} back"
        ctx.window.notify(f"Archived {what}. {back}.")
    return bool(archived)


async def _ask_about_worktrees(ctx: ActionContext, threads: Sequence[Thread]) -> str | None:
    """Return "keep", or the action that comes before archiving. None cancels."""
    unmerged = [t for t in threads if t.landing in ("unmerged", "pr") or t.added or t.removed]
    it = "the worktree" if len(threads) == 1 else "the worktrees"
    board = ctx.keymap.label("board")
    sections = [
        listing("Unmerged work:", map(_branch, unmerged), "warning"),
        listing("Still on disk:", (_branch(t) for t in threads if t not in unmerged)),
        paragraph(f"The board ({board}) lists a kept worktree, with its size."),
    ]
    answers = [
        Item("keep", styled(f"Archive, and keep {it}")),
        *([Item("merge", styled("Land the work first"))] if unmerged == list(threads) else []),
        Item("remove_worktree", styled(f"Remove {it} first")),
        Item("", styled("Cancel")),
    ]
    title = "Archive the thread?" if len(threads) == 1 else "Archive the threads?"
    return await ctx.ask(PreviewDialog(title, sections, answers))


def _branch(thread: Thread) -> str:
    counts = f"  +{thread.added} −{thread.removed}" * bool(thread.added or thread.removed)
    return (one_line(thread.worktree.branch) if thread.worktree else "") + counts
