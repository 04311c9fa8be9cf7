"""Handlers that find, open, rename, archive and delete threads."""

import asyncio
import time
from collections.abc import Iterable

from peon_tui.domain.safe_text import one_line
from peon_tui.domain.state import Thread
from peon_tui.domain.worktree_losses import WouldLoseWork
from peon_tui.ui.dialogs.confirmations import (
    confirm,
    confirm_ending,
)
from peon_tui.ui.dialogs.dialog import InputDialog
from peon_tui.ui.dialogs.folders import FolderPicker
from peon_tui.ui.dialogs.picker import Item, Picker
from peon_tui.ui.dialogs.search import SearchDialog
from peon_tui.ui.handlers.archiving import archive_threads
from peon_tui.ui.handlers.context import ActionContext
from peon_tui.ui.sidebar.rows import urgency
from peon_tui.ui.text import formatting
from peon_tui.ui.widgets.bar import MUTED, dotted, styled
from peon_tui.ui.widgets.status_badge import StatusBadge, status_detail, title_of


def thread_items(threads: Iterable[Thread]) -> list[Item[str]]:
    now = time.time()

    def item(thread: Thread) -> Item[str]:
        about = styled(f"{formatting.folder_name(thread.project)} · {thread.agent}", MUTED)
        label = StatusBadge.of(thread).mark() + " " + title_of(thread)
        return Item(thread.id, label, dotted([about, status_detail(thread, now)]))

    return [item(thread) for thread in sorted(threads, key=urgency)]


async def pick_thread(ctx: ActionContext, title: str, *first: Item[str]) -> str | None:
    """Ask for a thread that is not in view. Known ones show at once, the rest as they load."""

    def items(threads: Iterable[Thread]) -> list[Item[str]]:
        return [*first, *thread_items(t for t in threads if not ctx.panes.pane_of(t.id))]

    async def complete() -> None:
        picker.replace_items(await asyncio.to_thread(items, await ctx.api.threads.page()))

    picker = Picker(title, items(ctx.cache.listed), empty="No other thread matches.")
    if not ctx.cache.has_all(None):
        ctx.runner.start(complete, hold_keys=False)
    return await ctx.ask(picker)


async def new_thread(ctx: ActionContext, argument: str) -> None:
    await ctx.panes.open_new()


async def switch_thread(ctx: ActionContext, argument: str) -> None:
    if thread_id := await pick_thread(ctx, "Switch thread"):
        await ctx.panes.open(thread_id)


async def resume(ctx: ActionContext, argument: str) -> None:
    """Switch thread, by the name that the agents' own apps have for that."""
    await switch_thread(ctx, argument)


async def next_waiting(ctx: ActionContext, argument: str) -> None:
    waiting, here = [thread.id for thread in ctx.cache.waiting], ctx.pane.thread_id
    if not waiting:
        ctx.window.notify("No thread needs you.")
        return
    after = waiting.index(here) + 1 if here in waiting else 0
    await ctx.panes.open(waiting[after % len(waiting)])


async def search(ctx: ActionContext, argument: str) -> None:
    here = ctx.pane.thread
    dialog = SearchDialog(ctx.api.transcripts, here.id if here else None, argument)
    if hit := await ctx.ask(dialog):
        pane = await ctx.panes.open(hit.thread_id)
        pane.transcript.reveal(hit.index, dialog.main_term)


async def rename(ctx: ActionContext, argument: str) -> None:
    thread = ctx.visible_thread()
    if title := one_line(argument or await ctx.ask(InputDialog("Rename", thread.title)) or ""):
        await ctx.api.threads.rename(thread.id, title)


async def pin(ctx: ActionContext, argument: str) -> None:
    thread = ctx.visible_thread()
    await ctx.api.threads.pin(thread.id, pinned=not thread.pinned)


async def archive(ctx: ActionContext, argument: str) -> None:
    await archive_threads(ctx, [ctx.visible_thread()])


async def unarchive(ctx: ActionContext, argument: str) -> None:
    """Bring back the visible thread, or one from a list that starts at the last archived."""
    thread_id: str | None = ctx.pane.thread_id
    if not (ctx.pane.thread and ctx.pane.thread.archived):
        items = thread_items(await ctx.api.threads.page(archived=True))
        last = ctx.cache.last_archived
        picker = Picker(
            "Archived threads", items, current=last, empty="No archived thread matches."
        )
        thread_id = await ctx.ask(picker)
    if thread_id:
        await ctx.api.threads.archive(thread_id, archived=False)
        await ctx.panes.open(thread_id)


async def delete(ctx: ActionContext, argument: str) -> None:
    thread = ctx.visible_thread()
    explanation = (
        f"“{title_of(thread)}” and its attachments will be erased from peon's store, for good. "
        f"To hide it instead, use {ctx.keymap.label('archive')}."
    )
    doing = "Stop it and delete it" if thread.busy else "Delete it"
    if not await confirm(ctx, "Delete this thread?", explanation, doing, thread):
        return
    await ctx.api.turns.stop(thread.id)
    try:
        await ctx.api.threads.delete(thread.id)
    except WouldLoseWork as refusal:
        if await confirm(ctx, "Discard unmerged work?", str(refusal), "Discard it and delete"):
            await ctx.api.threads.delete(thread.id, discard=refusal.losses)


async def open_project(ctx: ActionContext, argument: str) -> None:
    if folder := await _folder(ctx, "New thread in", argument):
        await ctx.panes.open_new(folder)


async def relocate(ctx: ActionContext, argument: str) -> None:
    thread = ctx.visible_thread()
    if folder := await _folder(ctx, "Where is this thread's folder now?", argument):
        relocation = ctx.api.relocation
        ending = ctx.visible_thread() if await relocation.check(thread.id, folder) else None
        if await confirm_ending(ctx, ending, "Move the thread"):
            ctx.window.notify(one_line(await relocation.move(thread.id, folder)))


async def _folder(ctx: ActionContext, title: str, typed: str) -> str | None:
    setup, files = ctx.pane.setup, ctx.api.files
    latest = sorted(ctx.cache.listed, key=lambda thread: -thread.updated_at)
    projects = await files.existing_folders(list(dict.fromkeys(t.project for t in latest)))
    here = {setup.cwd, setup.project}
    start = (
        setup.cwd if here == {*await files.existing_folders([*here])} else ctx.panes.launch.folder
    )
    chosen = typed or await ctx.ask(FolderPicker(files, title, projects, start))
    return chosen and await files.find_folder(start, chosen)
