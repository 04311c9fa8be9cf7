"""Handlers that land a worktree. git gets the terminal, so that hooks and keys can ask."""

import contextlib
from collections.abc import Awaitable, Callable
from functools import partial

from peon_tui.domain.basics import PeonError
from peon_tui.domain.previews import MergePreview
from peon_tui.domain.safe_text import one_line, pluralise, reveal_hidden, some_of
from peon_tui.domain.state import Thread, Worktree
from peon_tui.domain.worktree_losses import WorktreeLosses, WouldLoseWork
from peon_tui.ui.dialogs.confirmations import (
    background_section,
    confirm,
    shell_run_section,
)
from peon_tui.ui.dialogs.picker import Item
from peon_tui.ui.dialogs.preview import PreviewDialog, Section, file_listing, listing, paragraph
from peon_tui.ui.handlers.branches import ask_message, offer_own_changes
from peon_tui.ui.handlers.changes import open_review
from peon_tui.ui.handlers.context import ActionContext
from peon_tui.ui.handlers.lookup import handler_of
from peon_tui.ui.handlers.trust import ensure_trust
from peon_tui.ui.terminal.driver import release_terminal
from peon_tui.ui.text import formatting
from peon_tui.ui.text.change_labels import display_path
from peon_tui.ui.widgets.bar import MUTED, styled
from peon_tui.ui.widgets.status_badge import title_of

LandingOption = Callable[[ActionContext, Thread, Worktree], Awaitable[None]]


async def merge(ctx: ActionContext, argument: str) -> None:
    """Preview the merge, and offer the other ways to land beside it."""
    if not (thread := ctx.visible_thread()).worktree:
        await offer_own_changes(ctx, thread, ["commit", "move"])
        return
    thread, worktree = await idle_worktree(ctx, "merge")
    preview = await ctx.api.merges.preview(thread.id)
    if (thread.added, thread.removed) != _counts(preview):
        await ctx.api.changes.recount(thread.id)
    sections = _sections(preview, await ctx.api.worktrees.message(thread.id))
    if not preview.refusal:
        sections.insert(
            1, [*shell_run_section(thread), *background_section(thread, when="with the worktree")]
        )
        sections[2:2] = _check_sections(ctx, preview, thread)
    if way := await ctx.ask(
        PreviewDialog(f"Land {preview.branch}", sections, _landing_options(preview, thread))
    ):
        await way(ctx, thread, worktree)


async def commit(ctx: ActionContext, argument: str) -> None:
    if not (thread := ctx.visible_thread()).worktree:
        await offer_own_changes(ctx, thread, ["commit", "move"])
        return
    await _commit(ctx, *await idle_worktree(ctx, "commit"))


async def remove_worktree(ctx: ActionContext, argument: str) -> None:
    thread, worktree = await idle_worktree(ctx, "remove the worktree")
    home = formatting.short_path(worktree.origin)
    about = f"Its folder and the branch {worktree.branch} go. The thread goes on in {home}."
    if await confirm(ctx, "Remove the worktree?", about, "Remove it", thread):
        await _remove(ctx, thread, worktree)


async def idle_worktree(ctx: ActionContext, action: str) -> tuple[Thread, Worktree]:
    """Return the visible thread and its worktree, or refuse before a message is written."""
    thread = ctx.visible_thread()
    if thread.worktree is None:
        raise PeonError(
            f"This thread has no worktree: its changes are in {formatting.short_path(thread.cwd)} "
            f"already. {ctx.keymap.label('worktree')} gives it one, with those changes."
        )
    await ctx.api.worktrees.require_idle(thread.id, action)
    return thread, thread.worktree


def _sections(preview: MergePreview, message: str) -> list[Section]:
    base = display_path(preview.base)
    if preview.method == "already merged":
        return [paragraph(f"{base} has everything that is in this worktree.")]
    where = f"{base} is not checked out, so none of your files will change."
    if preview.folder:
        where = f"The files in {formatting.short_path(str(preview.folder))} will change."
    commits = [one_line(commit) for commit in preview.commits]
    if preview.uncommitted:
        subject, files = one_line(message.partition("\n")[0]), len(preview.uncommitted)
        commits.insert(0, f"new     {subject} ({pluralise(files, 'uncommitted file')})")
    conflicts = f"It conflicts with {base}, so nothing can be merged yet:"
    in_the_way = "Merging would overwrite your work on these. Commit, stash or move it first:"
    return [
        paragraph(f"Into {base}, by {preview.method}. {where}") if not preview.refusal else (),
        listing(conflicts, map(display_path, preview.conflicts), "error"),
        listing(in_the_way, map(display_path, preview.in_the_way), "error"),
        listing("Commits:", commits),
        file_listing("Files:", () if preview.conflicts else preview.changes),
    ]


def _check_sections(ctx: ActionContext, preview: MergePreview, thread: Thread) -> list[Section]:
    """Say what will judge the merge, what the thread did to that, and whom it will affect."""
    if preview.method == "already merged":
        return []
    edits = [one_line(str(edit)) for edit in preview.check_edits]
    weakens = any(edit.weakens for edit in preview.check_edits)
    others = [
        f"{title_of(other)}: {some_of(map(display_path, conflict.paths), 3)}"
        for conflict in thread.conflicts
        if conflict.thread_id and (other := ctx.cache.get(conflict.thread_id))
    ]
    check = f"It lands only if the merged result passes: {reveal_hidden(preview.check)}"
    last = thread.check
    failed = [one_line(last.command)] if last and last.state == "failed" else []
    return [
        listing("The last check of this work failed:", failed, "error"),
        paragraph(check) if preview.check else (),
        listing("It changes the tests or the check:", edits, "warning" if weakens else "bold"),
        listing("These threads will then conflict:", others),
    ]


def _landing_options(preview: MergePreview, thread: Thread) -> list[Item[LandingOption]]:
    def way(act: LandingOption, label: str, detail: str) -> Item[LandingOption]:
        return Item(act, styled(label), styled(detail, MUTED))

    cancel = way(_leave, "Cancel", "")
    ways: list[Item[LandingOption]] = []
    if preview.method == "already merged":
        return [way(_remove, "Remove the worktree", "the thread stays"), cancel]
    if preview.conflicts:
        detail = f"commits, and merges {preview.base} into the worktree"
        ways.append(way(_ask_to_resolve, f"Ask {thread.agent} to resolve it", detail))
    elif not preview.refusal:
        detail = f"{'checks first, ' * bool(preview.check)}then removes the worktree"
        ways.append(way(partial(_merge, preview, None), f"Merge into {preview.base}", detail))
    ways.append(way(_open_pull_request, "Push and open a pull request", "through your gh"))
    if preview.uncommitted:
        ways.append(way(_commit, "Commit only", "on the worktree's branch"))
    if preview.check and not preview.refusal:
        ways.append(way(partial(_merge, preview, ""), "Merge without the check", ""))
    ways.append(way(_review, "Review the changes", "then come back here"))
    return [cancel, *ways] if preview.refusal and not preview.conflicts else [*ways, cancel]


def _counts(preview: MergePreview) -> tuple[int, int]:
    return sum(c.added for c in preview.changes), sum(c.removed for c in preview.changes)


async def _review(ctx: ActionContext, thread: Thread, worktree: Worktree) -> None:
    if not await open_review(ctx, thread.id, "landing") and thread.id in (
        ctx.target,
        ctx.pane.thread_id,
    ):
        await merge(ctx, "")


async def _leave(ctx: ActionContext, thread: Thread, worktree: Worktree) -> None:
    pass


async def _merge(
    preview: MergePreview, check: str | None, ctx: ActionContext, thread: Thread, worktree: Worktree
) -> None:
    checked = bool(preview.check) and check is None
    if checked and not await ensure_trust(ctx, thread.project):
        return
    message: str | None = await ctx.api.worktrees.message(thread.id)
    if await ctx.api.worktrees.uncommitted(thread.id):
        message = await ask_message(ctx, thread, "Commit message", "commit and merge")
    if not message:
        return
    stages = ctx.api.merges.merge_in_stages(
        thread.id, message, check=check, reviewed=preview.tree, attached=True
    )
    async with contextlib.aclosing(stages):
        progress = await anext(stages)
        while not (merged := progress.result):
            if progress.stage == "waiting" and preview.check:
                ctx.runner.release_keys()
                ctx.window.notify("Joined the merge queue.")
            lent = progress.needs_terminal
            async with release_terminal(ctx.window.app) if lent else contextlib.nullcontext():
                progress = await anext(stages)
    which = f" {preview.branch}" if preview.check else ""
    ctx.window.notify(f"Merged{which} into {merged.preview.base}.")
    if merged.kept_for and preview.check:
        # The user may be typing by now, so no dialog opens.
        removes = ctx.keymap.label("remove_worktree")
        ctx.window.notify(f"Its worktree stays, since it has {merged.kept_for}. {removes} asks.")
    elif merged.kept_for:
        await offer_to_discard(ctx, thread, merged.kept_for)


async def _ask_to_resolve(ctx: ActionContext, thread: Thread, worktree: Worktree) -> None:
    message = await ctx.api.worktrees.message(thread.id)
    async with release_terminal(ctx.window.app):
        await ctx.api.merges.ask_to_resolve(thread.id, message, attached=True)

    ctx.window.notify(
        f"When {thread.agent} has finished, {ctx.keymap.label('merge')} merges again."
    )


async def _commit(ctx: ActionContext, thread: Thread, worktree: Worktree) -> None:
    if not (files := await ctx.api.worktrees.uncommitted(thread.id)):
        raise PeonError("Nothing to commit: the worktree has no uncommitted work.")
    title = f"Commit {pluralise(len(files), 'file')} on {worktree.branch}"
    if message := await ask_message(ctx, thread, title, "commit"):
        async with release_terminal(ctx.window.app):
            await ctx.api.worktrees.commit(thread.id, message, attached=True)
        ctx.window.notify(f"Committed on {worktree.branch}.")


async def _open_pull_request(ctx: ActionContext, thread: Thread, worktree: Worktree) -> None:
    await handler_of("pull_request")(ctx, "")


async def _remove(ctx: ActionContext, thread: Thread, worktree: Worktree) -> None:
    try:
        await ctx.api.worktrees.remove(thread.id)
    except WouldLoseWork as refusal:
        await offer_to_discard(ctx, thread, refusal.losses)


async def offer_to_discard(ctx: ActionContext, thread: Thread, losses: WorktreeLosses) -> None:
    about = "These exist only in the worktree, and would be lost with it."
    if losses.unknown:
        about = (
            f"{one_line(losses.unknown)} The worktree may have unmerged changes, which would be "
            f"lost. To keep them, point the thread at the project: {ctx.keymap.label('relocate')}."
        )
    sections = [
        paragraph(about),
        listing("Uncommitted work:", map(display_path, losses.uncommitted)),
        listing("Unmerged commits:", map(one_line, losses.commits)),
        listing("Ignored files that were made or edited there:", map(display_path, losses.ignored)),
    ]
    later = styled(f"{ctx.keymap.label('remove_worktree')} asks again", MUTED)
    answers = [
        Item(False, styled("Keep the worktree"), later),
        Item(True, styled("Discard them and remove it", "$text-error")),
    ]
    if await ctx.ask(PreviewDialog("Remove the worktree?", sections, answers)):
        await ctx.api.worktrees.remove(thread.id, discard=losses)
