"""Finding, opening and keeping threads."""

import asyncio
import os
import time
from collections.abc import Iterable

from peon_tui.domain.basics import PeonError
from peon_tui.domain.safe_text import one_line
from peon_tui.domain.state import Thread
from peon_tui.git.worktrees.lifecycle import WouldLoseWork
from peon_tui.services.relocation import Relocation
from peon_tui.ui.app import PeonApp
from peon_tui.ui.dialogs.dialog import InputDialog
from peon_tui.ui.dialogs.folders import FolderPicker, existing_folder
from peon_tui.ui.dialogs.picker import ChoiceDialog, Item, Picker
from peon_tui.ui.dialogs.search import SearchDialog
from peon_tui.ui.handlers import background_commands
from peon_tui.ui.sidebar.rows import urgency
from peon_tui.ui.text import formatting
from peon_tui.ui.widgets.bar import MUTED, dotted, styled
from peon_tui.ui.widgets.status_badge import StatusBadge, status_detail, title_of


def visible_thread(app: PeonApp) -> Thread:
    if app.pane.thread is None:
        raise PeonError("This thread has not started. Send it a prompt first.")
    return app.pane.thread


async def confirm(app: PeonApp, title: str, explanation: str, doing: str, *ending: Thread) -> bool:
    """For what cannot be undone, so Enter alone declines. The agents of `ending` would end."""
    explanation = "\n".join([explanation, *background_commands.warning_lines(*ending)])
    answers = [Item(False, styled("Keep it")), Item(True, styled(doing, "$text-error"))]
    return bool(await app.ask(ChoiceDialog(title, explanation, answers)))


def thread_items(threads: Iterable[Thread]) -> list[Item[str]]:
    now = time.time()

    def item(thread: Thread) -> Item[str]:
        about = styled(f"{formatting.folder_name(thread.project)} · {thread.agent}", MUTED)
        label = StatusBadge.of(thread).mark() + " " + title_of(thread)
        return Item(thread.id, label, dotted([about, status_detail(thread, now)]))

    return [item(thread) for thread in sorted(threads, key=urgency)]


async def pick_thread(app: PeonApp, title: str, *first: Item[str]) -> str | None:
    """One that is not in view. The known threads are offered at once, and the rest as they load."""

    def items(threads: Iterable[Thread]) -> list[Item[str]]:
        return [*first, *thread_items(t for t in threads if not app.pane_controller.pane_of(t.id))]

    async def complete() -> None:
        picker.replace_items(await asyncio.to_thread(items, await app.core.store.threads()))

    picker = Picker(title, items(app.cache.listed), empty="No other thread matches.")
    if not app.cache.has_all(None):
        app.key_router.attempt(complete, hold_keys=False)
    return await app.ask(picker)


async def new_thread(app: PeonApp, argument: str) -> None:
    await app.pane_controller.open_new()


async def switch_thread(app: PeonApp, argument: str) -> None:
    if thread_id := await pick_thread(app, "Switch thread"):
        await app.pane_controller.open(thread_id)


async def next_waiting(app: PeonApp, argument: str) -> None:
    waiting, here = [thread.id for thread in app.cache.waiting], app.pane.thread_id
    if not waiting:
        app.notify("No thread needs you.")
        return
    after = waiting.index(here) + 1 if here in waiting else 0
    await app.pane_controller.open(waiting[after % len(waiting)])


async def search(app: PeonApp, argument: str) -> None:
    here = app.pane.thread
    dialog = SearchDialog(app.core.store, here.id if here else None, argument)
    if hit := await app.ask(dialog):
        pane = await app.pane_controller.open(hit.thread_id)
        pane.transcript.reveal(hit.index, dialog.field.value)


async def rename(app: PeonApp, argument: str) -> None:
    thread = visible_thread(app)
    if title := one_line(argument or await app.ask(InputDialog("Rename", thread.title)) or ""):
        await app.pane_controller.update(thread.id, title=title)


async def pin(app: PeonApp, argument: str) -> None:
    thread = visible_thread(app)
    await app.pane_controller.update(thread.id, pinned=not thread.pinned)


async def archive(app: PeonApp, argument: str) -> None:
    pane, thread = app.pane, visible_thread(app)
    # One that is working is refused, so there is nothing to ask.
    if not (
        thread.busy or await background_commands.confirm_ending(app, thread, "Archive the thread")
    ):
        return
    await app.pane_controller.update(thread.id, archived=True)
    app.cache.last_archived = thread.id
    await app.pane_controller.close_thread_in(pane)
    app.notify(f"Archived “{title_of(thread)}”. {app.keymap.label('unarchive')} brings it back.")


async def unarchive(app: PeonApp, argument: str) -> None:
    """The visible thread, or one from the list, which starts at the last to be archived."""
    thread_id: str | None = app.pane.thread_id
    if not (app.pane.thread and app.pane.thread.archived):
        items = thread_items(await app.core.store.threads(archived=True))
        last = app.cache.last_archived
        picker = Picker(
            "Archived threads", items, current=last, empty="No archived thread matches."
        )
        thread_id = await app.ask(picker)
    if thread_id:
        await app.pane_controller.update(thread_id, archived=False)
        await app.pane_controller.open(thread_id)


async def delete(app: PeonApp, argument: str) -> None:
    thread = visible_thread(app)
    explanation = (
        f"“{title_of(thread)}” and its attachments will be erased from peon's store, for good. "
        f"To hide it instead, use {app.keymap.label('archive')}."
    )
    doing = "Stop it and delete it" if thread.busy else "Delete it"
    if not await confirm(app, "Delete this thread?", explanation, doing, thread):
        return
    await app.core.stop(thread.id)
    try:
        await app.core.delete_thread(thread.id)
    except WouldLoseWork as refusal:
        if await confirm(app, "Discard unmerged work?", str(refusal), "Discard it and delete"):
            await app.core.delete_thread(thread.id, discard=refusal.losses)


async def open_project(app: PeonApp, argument: str) -> None:
    if folder := await _folder(app, "New thread in", argument):
        await app.pane_controller.open_new(folder)


async def relocate(app: PeonApp, argument: str) -> None:
    thread = visible_thread(app)
    if folder := await _folder(app, "Where is this thread's folder now?", argument):
        relocation = Relocation(app.core)
        ending = visible_thread(app) if await relocation.check(thread.id, folder) else None
        if await background_commands.confirm_ending(app, ending, "Move the thread"):
            app.notify(one_line(await relocation.move(thread.id, folder)))


async def _folder(app: PeonApp, title: str, typed: str) -> str | None:
    setup = app.pane.setup
    start = setup.cwd if all(map(os.path.isdir, (setup.cwd, setup.project))) else app.launch.folder
    latest = sorted(app.cache.listed, key=lambda thread: -thread.updated_at)
    projects = [path for path in dict.fromkeys(t.project for t in latest) if os.path.isdir(path)]
    chosen = typed or await app.ask(FolderPicker(title, projects, start))
    return chosen and existing_folder(chosen, start)
