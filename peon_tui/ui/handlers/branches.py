"""Handlers that give a thread a worktree, commit its own changes, and update it from its base."""

from typing import Literal

from peon_tui.api.threads import Choices
from peon_tui.domain.basics import PeonError
from peon_tui.domain.previews import ChosenFiles
from peon_tui.domain.review import CommitPreview
from peon_tui.domain.safe_text import one_line, pluralise
from peon_tui.domain.state import Thread, WorktreeStart
from peon_tui.ui.dialogs.confirmations import confirm_ending
from peon_tui.ui.dialogs.descriptions import ask_description
from peon_tui.ui.dialogs.picker import Item
from peon_tui.ui.dialogs.preview import PreviewDialog, Section, file_listing, listing, paragraph
from peon_tui.ui.handlers.context import ActionContext
from peon_tui.ui.terminal.driver import release_terminal
from peon_tui.ui.text import formatting
from peon_tui.ui.text.change_labels import display_path
from peon_tui.ui.widgets.bar import MUTED, styled

_Way = Literal["commit", "move", "toggle", "cancel"]


async def worktree(ctx: ActionContext, argument: str) -> None:
    """Ask for a worktree at the next prompt or, until that prompt, take the request back."""
    pane = ctx.pane
    if pane.thread and pane.thread.worktree:
        raise PeonError(f"This thread has a worktree: {pane.thread.worktree.path}")
    start = WorktreeStart(base=argument)
    if argument.startswith("#") and argument[1:].isdecimal() and len(argument) < 11:
        start = WorktreeStart(pr=int(argument[1:]))
    if argument or not pane.setup.wants_worktree:
        await _ask_for_worktree(ctx, start)
    else:
        await ctx.panes.choose(pane.thread_id, Choices(wants_worktree=False, start=start))


async def branch(ctx: ActionContext, argument: str) -> None:
    """Move the thread's own changes to a branch now, or name the branch of a new thread."""
    if (thread := ctx.pane.thread) is None:
        start = ctx.pane.setup.start or WorktreeStart()
        await _ask_for_worktree(ctx, start.but(branch=argument))
    elif thread.worktree:
        raise PeonError(f"This thread is on a branch of its own: {thread.worktree.branch}.")
    else:
        await ctx.api.branches.check_start(thread.cwd, WorktreeStart(branch=argument))
        await offer_own_changes(ctx, thread, ["move"], argument)


async def update_from_base(ctx: ActionContext, argument: str) -> None:
    thread = ctx.visible_thread()
    preview = await ctx.api.branches.preview_update(thread.id)
    source = display_path(preview.source)
    if not preview.commits:
        ctx.window.notify(f"The worktree is up to date with {source}.")
        return
    message = await ctx.api.worktrees.message(thread.id)
    if preview.conflicts or preview.uncommitted:
        files, subject = pluralise(len(preview.uncommitted), "file"), message.partition("\n")[0]
        first = paragraph(f"First commits {files}, as “{one_line(subject)}”.")
        sections = [
            first if preview.uncommitted else (),
            listing(
                "The work conflicts with it in:", map(display_path, preview.conflicts), "error"
            ),
            listing(f"New on {source}:", map(one_line, preview.commits)),
        ]
        label = (
            f"Merge, and ask {thread.agent} to resolve it" if preview.conflicts else "Merge it in"
        )
        answers = [Item(True, styled(label)), Item(False, styled("Cancel"))]
        if not await ctx.ask(PreviewDialog(f"Update from {source}", sections, answers)):
            return
    async with release_terminal(ctx.window.app):
        await ctx.api.branches.update(thread.id, message, attached=True)


async def offer_own_changes(
    ctx: ActionContext, thread: Thread, ways: list[_Way], branch_name: str = ""
) -> None:
    """Show the thread's own changes in the user's checkout, and commit or move them."""
    chosen: ChosenFiles = ()
    while True:
        preview = await ctx.api.branches.preview_commit(thread.id, chosen)
        if "commit" in ways and not (preview.changes or preview.others):
            raise PeonError("Nothing to commit: this thread has no uncommitted changes of its own.")
        answers = _answers(preview, ways, branch_name, with_others=bool(chosen))
        sections = _sections(preview, with_others=bool(chosen))
        way = await ctx.ask(PreviewDialog("This thread's own changes", sections, answers))
        if way != "toggle":
            break
        chosen = () if chosen else list(preview.others)
    if way == "move" and await confirm_ending(ctx, thread, "Move to a worktree"):
        await ctx.api.branches.move(thread.id, branch_name, chosen)
    elif way == "commit":
        title = f"Commit {pluralise(len(preview.changes), 'file')}"
        if message := await ask_message(ctx, thread, title, "commit"):
            async with release_terminal(ctx.window.app):
                await ctx.api.branches.commit(
                    thread.id, message, preview.fingerprint, chosen, attached=True
                )


async def ask_message(ctx: ActionContext, thread: Thread, title: str, verb: str) -> str | None:
    """Ask for a commit message, which the agent can draft."""
    return await ask_description(ctx, thread, "commit", title, verb)


async def _ask_for_worktree(ctx: ActionContext, start: WorktreeStart) -> None:
    pane = ctx.pane
    if start != WorktreeStart():
        await ctx.api.branches.check_start(pane.setup.cwd, start)
    if not await confirm_ending(ctx, pane.thread, "Move to a worktree at the next prompt"):
        return
    await ctx.panes.choose(pane.thread_id, Choices(wants_worktree=True, start=start))
    work = "Uncommitted work stays behind."
    if pane.thread and (pane.thread.added or pane.thread.removed):
        work = "This thread's own changes move with it."
    ctx.window.notify(f"The next prompt starts in a {start.label}. {work}")


def _sections(preview: CommitPreview, *, with_others: bool) -> list[Section]:
    folder = formatting.short_path(str(preview.folder))
    others = (f"{display_path(path)}: {reason}" for path, reason in preview.others.items())
    return [
        file_listing(f"Uncommitted in {folder}:", preview.changes)
        or paragraph(f"It has no uncommitted changes of its own in {folder}."),
        listing("Taken whole:" if with_others else "Left out:", others, "warning"),
    ]


def _answers(
    preview: CommitPreview, ways: list[_Way], branch_name: str, *, with_others: bool
) -> list[Item[_Way]]:
    def item(way: _Way, label: str, detail: str = "") -> Item[_Way]:
        return Item(way, styled(label), styled(detail, MUTED))

    answers = []
    if "commit" in ways and preview.changes:
        here = display_path(preview.branch) or "a detached HEAD"
        answers.append(item("commit", f"Commit on {here}", "your other work stays uncommitted"))
    name = display_path(branch_name) or "a new branch"
    answers.append(item("move", f"Move to {name}", "the thread goes on in a worktree"))
    if preview.others:
        files = pluralise(len(preview.others), "other file")
        answers.append(item("toggle", f"Leave out {files}" if with_others else f"Take {files} too"))
    return [*answers, item("cancel", "Cancel")]
