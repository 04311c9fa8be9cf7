"""Landing a thread's worktree. The screen steps aside for git, so that hooks and keys can ask."""

from collections.abc import Awaitable, Callable

from peon_tui.domain.basics import PeonError
from peon_tui.domain.plain import counted, one_line
from peon_tui.domain.state import Thread, Worktree
from peon_tui.ui import background_commands, wording
from peon_tui.ui.app import PeonApp
from peon_tui.ui.bar import MUTED, piece
from peon_tui.ui.handlers.threads import confirm, visible_thread
from peon_tui.ui.review.naming import shown
from peon_tui.ui.review.proposal import Proposal, Section, file_listing, listing, paragraph
from peon_tui.ui.review.writing import Writing
from peon_tui.ui.screens.picker import Item
from peon_tui.ui.standing import title_of
from peon_tui.ui.terminal import step_aside
from peon_tui.workspace.merging import MergePreview
from peon_tui.workspace.pull_requests import PushPreview
from peon_tui.workspace.worktrees import Losses, WouldLoseWork

_MESSAGE = "commit message"

Way = Callable[[PeonApp, Thread, Worktree], Awaitable[None]]


async def merge(app: PeonApp, argument: str) -> None:
    """Previews the merge, and offers the other ways to land beside it."""
    thread, worktree = await _at_rest(app, "merge")
    preview = await app.core.worktrees.preview_merge(thread.id)
    sections = _sections(preview, await _last_message(app, thread))
    if not preview.refusal:
        sections.insert(1, background_commands.section(thread, when="with the worktree"))
    if way := await app.ask(Proposal(f"Land {preview.branch}", sections, _ways(preview, thread))):
        await way(app, thread, worktree)


async def commit(app: PeonApp, argument: str) -> None:
    await _commit(app, *await _at_rest(app, "commit"))


async def pull_request(app: PeonApp, argument: str) -> None:
    await _open_pull_request(app, *await _at_rest(app, "push"))


async def remove_worktree(app: PeonApp, argument: str) -> None:
    thread, worktree = await _at_rest(app, "remove the worktree")
    home = wording.short_path(worktree.origin)
    about = f"Its folder and the branch {worktree.branch} go. The thread goes on in {home}."
    if await confirm(app, "Remove the worktree?", about, "Remove it", thread):
        await _remove(app, thread, worktree)


async def _at_rest(app: PeonApp, action: str) -> tuple[Thread, Worktree]:
    """Refuses before the user has written a message, rather than after."""
    thread = visible_thread(app)
    if thread.worktree is None:
        raise PeonError(
            f"This thread has no worktree: its changes are in {wording.short_path(thread.cwd)} "
            f"already. {app.keymap.label('worktree')} gives it one for its next prompt."
        )
    await app.core.folders.require_rest(thread.worktree.path, action)
    return thread, thread.worktree


def _sections(preview: MergePreview, message: str) -> list[Section]:
    base = shown(preview.base)
    if preview.method == "already merged":
        return [paragraph(f"{base} has everything that is in this worktree.")]
    where = f"{base} is not checked out, so none of your files will change."
    if preview.folder:
        where = f"The files in {wording.short_path(str(preview.folder))} will change."
    commits = [one_line(commit) for commit in preview.commits]
    if preview.uncommitted:
        subject, files = one_line(message.partition("\n")[0]), len(preview.uncommitted)
        commits.insert(0, f"new     {subject} ({counted(files, 'uncommitted file')})")
    conflicts = f"It conflicts with {base}, so nothing can be merged yet:"
    in_the_way = "Merging would overwrite your work on these. Commit, stash or move it first:"
    return [
        paragraph(f"Into {base}, by {preview.method}. {where}") if not preview.refusal else (),
        listing(conflicts, map(shown, preview.conflicts), "error"),
        listing(in_the_way, map(shown, preview.in_the_way), "error"),
        listing("Commits:", commits),
        file_listing("Files:", () if preview.conflicts else preview.changes),
    ]


def _ways(preview: MergePreview, thread: Thread) -> list[Item[Way]]:
    def way(act: Way, label: str, detail: str) -> Item[Way]:
        return Item(act, piece(label), piece(detail, MUTED))

    cancel = way(_leave, "Cancel", "")
    ways: list[Item[Way]] = []
    if preview.method == "already merged":
        return [way(_remove, "Remove the worktree", "the thread stays"), cancel]
    if preview.conflicts:
        detail = f"commits, and merges {preview.base} into the worktree"
        ways.append(way(_ask_to_resolve, f"Ask {thread.agent} to resolve it", detail))
    elif not preview.refusal:
        ways.append(way(_merge, f"Merge into {preview.base}", "then removes the worktree"))
    ways.append(way(_open_pull_request, "Push and open a pull request", "through your gh"))
    if preview.uncommitted:
        ways.append(way(_commit, "Commit only", "on the worktree's branch"))
    return [cancel, *ways] if preview.refusal and not preview.conflicts else [*ways, cancel]


async def _leave(app: PeonApp, thread: Thread, worktree: Worktree) -> None:
    pass


async def _merge(app: PeonApp, thread: Thread, worktree: Worktree) -> None:
    message: str | None = await _last_message(app, thread)
    if await app.core.worktrees.uncommitted(thread.id):
        message = await _ask_message(app, thread, "Commit message", "commit and merge")
    if not message:
        return
    async with step_aside(app):
        merged = await app.core.worktrees.merge(thread.id, message, attached=True)
    await _forget_message(app, thread)
    app.notify(f"Merged into {merged.preview.base}.")
    if merged.kept_for:
        await _offer_to_discard(app, thread, merged.kept_for)


async def _ask_to_resolve(app: PeonApp, thread: Thread, worktree: Worktree) -> None:
    message = await _last_message(app, thread)
    async with step_aside(app):
        await app.core.worktrees.ask_to_resolve(thread.id, message, attached=True)
    await app.core.store.remember(
        thread.id, _MESSAGE, f"Merge {worktree.base} into {worktree.branch}"
    )
    app.notify(f"When {thread.agent} has finished, {app.keymap.label('merge')} merges again.")


async def _commit(app: PeonApp, thread: Thread, worktree: Worktree) -> None:
    if not (files := await app.core.worktrees.uncommitted(thread.id)):
        raise PeonError("Nothing to commit: the worktree has no uncommitted work.")
    title = f"Commit {counted(len(files), 'file')} on {worktree.branch}"
    if message := await _ask_message(app, thread, title, "commit"):
        async with step_aside(app):
            await app.core.worktrees.commit(thread.id, message, attached=True)
        await _forget_message(app, thread)
        app.notify(f"Committed on {worktree.branch}.")


async def _open_pull_request(app: PeonApp, thread: Thread, worktree: Worktree) -> None:
    preview = await app.core.worktrees.preview_push(thread.id)
    answers = [
        Item(True, piece("Push and open a pull request"), piece("asks for its title first", MUTED)),
        Item(False, piece("Cancel"), piece("")),
    ]
    heading = f"Push {shown(preview.branch)} to {shown(preview.remote)}"
    if not await app.ask(Proposal(heading, _push_sections(preview, worktree), answers)):
        return
    title = "Pull request: its title, then its description"
    if message := await _ask_message(app, thread, title, "commit and push"):
        async with step_aside(app):
            await app.core.worktrees.open_pull_request(thread.id, preview, message, attached=True)
        await _forget_message(app, thread)


def _push_sections(preview: PushPreview, worktree: Worktree) -> list[Section]:
    commits = [one_line(commit) for commit in preview.commits]
    if preview.uncommitted:
        commits.insert(0, f"new     {counted(len(preview.uncommitted), 'uncommitted file')}")
    if not (commits or preview.base_commits or preview.files):
        return [paragraph(f"{shown(preview.remote)} already has all of its commits.")]
    leaving = f"{counted(len(preview.files), 'file')} will leave this machine:"
    unpushed = f"Your unpushed commits on {shown(worktree.base)} go with it:"
    return [
        listing(unpushed, map(one_line, preview.base_commits), "warning"),
        listing("Commits:", commits),
        listing(leaving, map(shown, preview.files)),
        listing("Deleted files:", map(shown, preview.deleted)),
    ]


async def _remove(app: PeonApp, thread: Thread, worktree: Worktree) -> None:
    try:
        await app.core.worktrees.remove(thread.id)
    except WouldLoseWork as refusal:
        await _offer_to_discard(app, thread, refusal.losses)


async def _offer_to_discard(app: PeonApp, thread: Thread, losses: Losses) -> None:
    about = "These exist only in the worktree, and would be lost with it."
    if losses.unknown:
        about = (
            f"{one_line(losses.unknown)} The worktree may have unmerged changes, which would be "
            f"lost. To keep them, point the thread at the project: {app.keymap.label('relocate')}."
        )
    sections = [
        paragraph(about),
        listing("Uncommitted work:", map(shown, losses.uncommitted)),
        listing("Unmerged commits:", map(one_line, losses.commits)),
        listing("Ignored files that were made or edited there:", map(shown, losses.ignored)),
    ]
    later = piece(f"{app.keymap.label('remove_worktree')} asks again", MUTED)
    answers = [
        Item(False, piece("Keep the worktree"), later),
        Item(True, piece("Discard them and remove it", "$text-error")),
    ]
    if await app.ask(Proposal("Remove the worktree?", sections, answers)):
        await app.core.worktrees.remove(thread.id, discard=losses)


async def _ask_message(app: PeonApp, thread: Thread, title: str, verb: str) -> str | None:
    """It is kept until it has been used, so neither Esc nor a failing hook loses it."""
    text = await _last_message(app, thread)
    dialog = Writing(app.keymap, title, text, enter=verb, escape="cancel")
    message = await app.ask(dialog)
    if dialog.text != text:
        await app.core.store.remember(thread.id, _MESSAGE, dialog.text or None)
    if message == "":
        raise PeonError("The message is empty, so nothing was committed.")
    return message


async def _last_message(app: PeonApp, thread: Thread) -> str:
    return await app.core.store.recall(thread.id, _MESSAGE) or title_of(thread)


async def _forget_message(app: PeonApp, thread: Thread) -> None:
    await app.core.store.remember(thread.id, _MESSAGE, None)
