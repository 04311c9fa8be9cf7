"""Handlers that push a worktree, and see its pull request through."""

from collections import Counter
from typing import Literal, TypeVar

from peon_tui.domain.previews import PushPreview, RemoteHasCommits
from peon_tui.domain.pull_requests import PullRequest, summary_of
from peon_tui.domain.safe_text import one_line, pluralise
from peon_tui.domain.state import Thread, Worktree
from peon_tui.domain.worktree_losses import WouldLoseWork
from peon_tui.ui.desktop import clipboard
from peon_tui.ui.dialogs.confirmations import background_section
from peon_tui.ui.dialogs.descriptions import ask_description
from peon_tui.ui.dialogs.picker import Item
from peon_tui.ui.dialogs.preview import PreviewDialog, Section, listing, paragraph
from peon_tui.ui.handlers.context import ActionContext
from peon_tui.ui.handlers.landing import idle_worktree, offer_to_discard
from peon_tui.ui.terminal.driver import release_terminal
from peon_tui.ui.text.change_labels import display_path
from peon_tui.ui.widgets.bar import MUTED, styled

T = TypeVar("T")
Step = Literal["feedback", "take", "push", "clean up", "copy", "back"]


async def pull_request(ctx: ActionContext, argument: str) -> None:
    """Open a pull request, or show the thread's own with what can be done next."""
    thread = ctx.visible_thread()
    if (pull := await ctx.api.pull_requests.find(thread.id)) is None:
        await push(ctx, *await idle_worktree(ctx, "push"))
        return
    title = f"Pull request #{pull.number}"
    dialog = PreviewDialog(title, _sections(pull, thread), _steps(pull, thread))

    async def refresh() -> None:
        fresh = await ctx.api.pull_requests.refresh(thread.id)
        if dialog.is_active and (chosen := dialog.options.chosen):
            at = chosen.value if dialog.options.cursor else None
            dialog.propose(_sections(fresh, thread), _steps(fresh, thread), at)

    ctx.runner.start(refresh, hold_keys=False)
    match await ctx.ask(dialog):
        case "feedback":
            await ctx.api.pull_requests.send_feedback(thread.id)
        case "take":
            await _take_commits(ctx, thread)
        case "push":
            await push(ctx, *await idle_worktree(ctx, "push"))
        case "clean up":
            await _clean_up(ctx, thread)
        case "copy":
            await clipboard.copy(ctx.window.app, pull.url)


async def send_feedback(ctx: ActionContext, argument: str) -> None:
    await ctx.api.pull_requests.send_feedback(ctx.visible_thread().id)


async def push(ctx: ActionContext, thread: Thread, worktree: Worktree) -> None:
    """Preview a push, ask for its text, and make it."""
    preview = await ctx.api.pull_requests.preview_push(thread.id)
    ways = [
        _item("ready", "Push and open a pull request", "asks for its title first"),
        _item("draft", "Push and open it as a draft"),
    ]
    if preview.updates:
        ways = [_item("ready", f"Push to pull request #{preview.updates}")]
    heading = f"Push {display_path(preview.branch)} to {display_path(preview.remote)}"
    sections = _push_sections(preview, worktree)
    if not (way := await ctx.ask(PreviewDialog(heading, sections, [*ways, _item("", "Cancel")]))):
        return
    text: str | None = ""
    if not preview.updates:
        title = "Pull request: its title, then its description"
        text = await ask_description(ctx, thread, "pull request", title, "push")
    elif preview.uncommitted:
        text = await ask_description(ctx, thread, "commit", "Commit message", "commit and push")
    if text is None:
        return

    async def send(preview: PushPreview, replace: str = "") -> None:
        async with release_terminal(ctx.window.app):
            await ctx.api.pull_requests.push(
                thread.id, preview, text, draft=way == "draft", replace=replace, attached=True
            )

    try:
        await send(preview)
    except RemoteHasCommits as refusal:
        if refusal.cause == "name taken":
            raise
        answer = await ctx.ask(_refusal_dialog(refusal))
        if answer == "replace":
            await send(await ctx.api.pull_requests.preview_push(thread.id), refusal.tip)
        elif answer and await _take_commits(ctx, thread):
            await push(ctx, thread, worktree)


def _refusal_dialog(refusal: RemoteHasCommits) -> PreviewDialog[str]:
    answers = [_item("take", "Take the commits in", "merges them, then offers the push again")]
    answers.append(_item("", "Cancel"))
    if refusal.cause == "rewritten":
        answers = [*answers[::-1], Item("replace", styled("Replace them", "$text-error"))]
    commits = listing("Only the remote has:", map(one_line, refusal.commits))
    sections = [paragraph(one_line(str(refusal))), commits]
    return PreviewDialog("The remote has other commits", sections, answers)


async def _take_commits(ctx: ActionContext, thread: Thread) -> bool:
    """Merge what others have pushed, and say whether that went without conflicts."""
    async with release_terminal(ctx.window.app):
        conflicts = await ctx.api.pull_requests.take_commits(thread.id, attached=True)
    if conflicts:
        again = ctx.keymap.label("pull_request")
        ctx.window.notify(f"When {thread.agent} has resolved the conflicts, {again} pushes.")
    return not conflicts


async def _clean_up(ctx: ActionContext, thread: Thread) -> None:
    try:
        await ctx.api.pull_requests.clean_up(thread.id)
    except WouldLoseWork as refusal:
        await offer_to_discard(ctx, thread, refusal.losses)


def _item(value: T, label: str, detail: str = "") -> Item[T]:
    return Item(value, styled(label), styled(detail, MUTED))


def _sections(pull: PullRequest, thread: Thread) -> list[Section]:
    status, words = pull.status, [text for text, _ in summary_of(pull)]
    state = "draft" if status.draft and pull.is_open else status.state
    summary = " · ".join([state.capitalize(), *words[1:]])
    sections = [[*paragraph(summary, "bold"), *paragraph(one_line(pull.url))]]
    sections.append([*paragraph(one_line(pull.problem), "warning")] if pull.problem else [])
    if not pull.is_open:
        return [*sections, background_section(thread, when="with the worktree")]
    authors = Counter((c.author, c.association.lower()) for c in pull.new_comments)
    comments = [
        one_line(f"{pluralise(count, 'comment')} from {author}")
        + f" ({one_line(tie).replace('_', ' ')})" * (tie != "none")
        for (author, tie), count in authors.items()
    ]
    return [
        *sections,
        listing("Failed jobs:", map(one_line, status.failed_jobs), "error"),
        listing(f"Not yet sent to {one_line(thread.agent)}:", comments),
    ]


def _steps(pull: PullRequest, thread: Thread) -> list[Item[Step]]:
    status, steps = pull.status, list[Item[Step]]()
    if not thread.worktree:
        pass
    elif pull.is_open:
        if status.behind:
            steps.append(_item("take", "Take in the commits that others pushed"))
        if pull.has_feedback:
            steps.append(_item("feedback", f"Send the feedback to {thread.agent}"))
        at = int(status.behind) if status.unpushed else len(steps)
        steps.insert(at, _item("push", "Push", "after a preview"))
    else:
        if status.state == "merged":
            steps.append(_item("clean up", "Remove the worktree", "the thread stays"))
        steps.append(_item("push", "Open a new pull request", "after a preview"))
    return [*steps, _item("copy", "Copy the link"), _item("back", "Back to the thread")]


def _push_sections(preview: PushPreview, worktree: Worktree) -> list[Section]:
    commits = [one_line(commit) for commit in preview.commits]
    if preview.uncommitted:
        commits.insert(0, f"new     {pluralise(len(preview.uncommitted), 'uncommitted file')}")
    if not (commits or preview.base_commits or preview.files):
        return [paragraph(f"{display_path(preview.remote)} already has all of its commits.")]
    leaving = f"{pluralise(len(preview.files), 'file')} will leave this machine:"
    unpushed = f"Your unpushed commits on {display_path(worktree.base)} go with it:"
    return [
        listing(unpushed, map(one_line, preview.base_commits), "warning"),
        listing("Commits:", commits),
        listing(leaving, map(display_path, preview.files)),
        listing("Deleted files:", map(display_path, preview.deleted)),
    ]
