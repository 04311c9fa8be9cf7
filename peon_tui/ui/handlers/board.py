"""Opens the board, and does what its keys ask to one thread or to several."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from peon_tui.domain.basics import MODES, PeonError
from peon_tui.domain.draft import Draft
from peon_tui.domain.previews import MergePreview
from peon_tui.domain.requests import Answer, Approval, PlanReview
from peon_tui.domain.safe_text import one_line, pluralise, reveal_hidden
from peon_tui.domain.state import Thread
from peon_tui.ui.actions.table import COMMANDS
from peon_tui.ui.board.reply import ReplyDialog, page_of
from peon_tui.ui.board.rows import BoardDetails
from peon_tui.ui.board.screen import BoardOrder, BoardScreen
from peon_tui.ui.composer.draft_target import DraftTarget
from peon_tui.ui.composer.slash_commands import CommandEntered
from peon_tui.ui.dialogs.confirmations import background_section, shell_run_section
from peon_tui.ui.dialogs.picker import Item
from peon_tui.ui.dialogs.preview import PreviewDialog, Section, file_listing, listing, paragraph
from peon_tui.ui.error_reporting import report_errors
from peon_tui.ui.handlers.archiving import archive_threads
from peon_tui.ui.handlers.context import ActionContext
from peon_tui.ui.handlers.lookup import handler_of
from peon_tui.ui.handlers.trust import ensure_trust
from peon_tui.ui.requests.approval import ApprovalForm
from peon_tui.ui.terminal.driver import release_terminal
from peon_tui.ui.text.board_labels import request_line
from peon_tui.ui.widgets.bar import styled
from peon_tui.ui.widgets.status_badge import title_of

_WINDOW_ACTION_OF = {"board_remove": "remove_worktree"}
"""The board's keys that only run an action of the window, on each chosen thread."""


async def board(ctx: ActionContext, argument: str) -> None:
    threads = await ctx.api.status.threads()
    ctx.cache.add(threads)
    details = BoardDetails(await ctx.api.status.latest_words([thread.id for thread in threads]))
    screen = BoardScreen(ctx, details, partial(_carry_out, ctx, {}), argument)
    order = await ctx.ask(screen)
    ctx.window.redraw()
    if order and order.threads:
        await ctx.panes.open(order.threads[0].id)
    elif order:
        await handler_of(order.action)(ctx, "")
    else:
        ctx.panes.mark_read()


async def _carry_out(ctx: ActionContext, unsent: dict[str, Draft], order: BoardOrder) -> bool:
    """Act on the order's threads, and say whether they have been dealt with."""
    threads = order.threads
    match order.action:
        case "board_allow" | "board_deny":
            return await _answer(ctx, unsent, order)
        case "board_reply":
            return await _reply(ctx, unsent, threads)
        case "board_diff":
            from peon_tui.ui.handlers.changes import open_review

            return await open_review(ctx, threads[0].id)
        case "board_shell":
            await _run_on(ctx, threads[0], "shell")
            return False
        case "board_archive":
            return await archive_threads(ctx, threads)
        case "board_land" if len(threads) > 1:
            return await _land_several(ctx, threads)
        case "board_land" if threads[0].race:
            await ctx.panes.open(threads[0].id)
            await handler_of("scoreboard")(ctx, "")
            return False
        case "board_land":
            if not threads[0].worktree:
                raise PeonError("This thread has no worktree. Open it to commit its changes.")
            await _run_on(
                ctx, threads[0], "pull_request" if threads[0].landing == "pr" else "merge"
            )
            return ctx.cache.stored(threads[0].id).landing != threads[0].landing
        case "board_fix":
            for thread in threads:
                with report_errors(ctx.window):
                    await _fix(ctx, thread)
        case action:
            for thread in threads:
                with report_errors(ctx.window):
                    await _run_on(ctx, thread, _WINDOW_ACTION_OF[action])
    return True


async def _run_on(ctx: ActionContext, thread: Thread, action: str) -> None:
    await handler_of(action)(replace(ctx, target=thread.id), "")


async def _fix(ctx: ActionContext, thread: Thread) -> None:
    if not await ensure_trust(ctx, thread.project):
        return
    if thread.queue_paused and thread.status.type != "error":
        await ctx.api.turns.resume_queue(thread.id)
    elif thread.unfinished:
        await ctx.api.turns.continue_now(thread.id)
    elif thread.pull_request and thread.pull_request.has_feedback:
        await _run_on(ctx, thread, "send_feedback")
    else:
        await _run_on(ctx, thread, "fix")


async def _answer(ctx: ActionContext, unsent: dict[str, Draft], order: BoardOrder) -> bool:
    """Allow or deny each thread's first request. Nothing is allowed that was not shown whole."""
    allow = order.action == "board_allow"
    asking = [thread for thread in order.threads if thread.requests]
    approvals = [(t, r) for t in asking if isinstance(r := t.requests[0], Approval)]
    if not asking:
        raise PeonError("No request is waiting there.")
    if len(asking) == 1:
        seen = approvals and order.seen_whole and _fits_one_line(approvals[0][1])
        if not (seen or (approvals and not allow)):
            return await _reply(ctx, unsent, asking)
    elif not approvals:
        key = ctx.keymap.label("board_reply")
        raise PeonError(f"Questions and plans are answered one at a time, with {key}.")
    elif allow and not await _confirm_approvals(ctx, approvals):
        return False
    answer = Answer(verdict="allow" if allow else "deny")
    for thread, approval in approvals:
        with report_errors(ctx.window):
            await ctx.api.turns.answer(thread.id, approval.id, answer)
    return True


def _fits_one_line(approval: Approval) -> bool:
    """Say whether the board's line for a request is all that its card would show."""
    call = approval.call
    if call.kind != "execute" or call.paths or call.diffs or not call.text:
        return False
    whole = f"{call.name}: {call.text}" + f" ({approval.reason})" * bool(approval.reason)
    return request_line(approval.model_dump()) == reveal_hidden(whole)


async def _confirm_approvals(
    ctx: ActionContext, approvals: Sequence[tuple[Thread, Approval]]
) -> bool:
    sections = [
        [
            *paragraph(f"{title_of(t)}: {one_line(r.call.name)}", "muted"),
            *ApprovalForm(r, t.cwd).body(),
        ]
        for t, r in approvals
    ]
    requests = pluralise(len(approvals), "request")
    answers = [Item(True, styled(f"Allow {requests}")), Item(False, styled("Cancel"))]
    return bool(await ctx.ask(PreviewDialog(f"Allow {requests}?", sections, answers)))


async def _reply(ctx: ActionContext, unsent: dict[str, Draft], threads: Sequence[Thread]) -> bool:
    """Answer one thread's request, or send a prompt to each thread. No text is dropped."""
    first = threads[0]
    if len(threads) == 1:
        latest = await ctx.api.status.latest_words([first.id])
        page = await page_of(first, latest[first.id].reply)
        if first.unread:
            ctx.api.threads.mark_read(first.id)
    else:
        page = list(listing("Each of these gets the prompt:", map(title_of, threads)))
    modes = MODES
    if first.requests and isinstance(first.requests[0], PlanReview):
        modes = (await ctx.api.agents.profile(first.agent, first.project)).capabilities.modes
    dialog = ReplyDialog(ctx, threads, page, unsent.pop(first.id, Draft()))
    dialog.offer_modes(modes)
    given, kept = await ctx.ask(dialog), dialog.unsent
    try:
        if isinstance(given, Answer):
            kept = Draft.stacked([Draft.recalled(given.message), kept])
            await ctx.api.turns.answer(first.id, first.requests[0].id, given)
            kept = dialog.unsent
        elif isinstance(given, CommandEntered):
            await _run_on(ctx, first, COMMANDS[given.name].id)
        elif given:
            kept = given
            if all([await _send(ctx, thread, given) for thread in threads]):
                kept = Draft()
    finally:
        if kept.text.strip():
            unsent[first.id] = kept
            await ctx.api.drafts.keep_unsent(first.id, kept)
    return given is not None


async def _send(ctx: ActionContext, thread: Thread, draft: Draft) -> bool:
    with report_errors(ctx.window):
        if await ensure_trust(ctx, thread.project):
            await DraftTarget(ctx.api, ctx.cache, thread.id).send(draft, steer=False)
            return True
    return False


async def _land_several(ctx: ActionContext, threads: Sequence[Thread]) -> bool:
    """Preview all of the merges, then make them from the top. One that fails stops no other."""
    ready: list[tuple[Thread, MergePreview, str]] = []
    refused: list[str] = []
    for thread in threads:
        try:
            if thread.race:
                raise PeonError("A racer is kept from its scoreboard.")
            if thread.landing == "pr":
                raise PeonError("It lands through its pull request.")
            await ctx.api.worktrees.require_idle(thread.id, "merge")
            if (preview := await ctx.api.merges.preview(thread.id)).refusal:
                raise PeonError(preview.refusal)
            ready.append((thread, preview, await ctx.api.worktrees.message(thread.id)))
        except PeonError as refusal:
            refused.append(one_line(f"{title_of(thread)}: {refusal}"))
    sections = [
        listing("These cannot land:", refused, "error"),
        background_section(*(thread for thread, _, _ in ready), when="with the worktree"),
        shell_run_section(*(thread for thread, _, _ in ready)),
        *(_merge_section(preview, message) for _, preview, message in ready),
    ]
    merge = [Item(True, styled(f"Merge {len(ready)}, in this order"))] * bool(ready)
    title = f"Land {pluralise(len(threads), 'thread')}"
    if not await ctx.ask(PreviewDialog(title, sections, [*merge, Item(False, styled("Cancel"))])):
        return False
    for project in {thread.project for thread, preview, _ in ready if preview.check}:
        if not await ensure_trust(ctx, project):
            return False
    landed = 0
    for thread, preview, message in ready:
        try:
            await _merge(ctx, thread, preview, message)
            landed += 1
        except PeonError as failure:
            ctx.window.notify(f"“{title_of(thread)}” did not land. {failure}", severity="error")
    ctx.window.notify(f"Merged {landed} of {len(threads)}.")
    return True


def _merge_section(preview: MergePreview, message: str) -> Section:
    edits = [one_line(str(edit)) for edit in preview.check_edits if edit.weakens]
    subject = message.partition("\n")[0]
    return [
        *paragraph(one_line(f"{subject} → {preview.base}"), "bold"),
        *file_listing(one_line(preview.branch), preview.changes)[1:],
        *listing("It changes the tests or the check:", edits, "warning"),
    ]


async def _merge(ctx: ActionContext, thread: Thread, preview: MergePreview, message: str) -> None:
    stages = ctx.api.merges.merge_in_stages(
        thread.id, message, reviewed=preview.tree, attached=True
    )
    async with contextlib.aclosing(stages):
        progress = await anext(stages)
        while not progress.result:
            if progress.stage == "waiting" and preview.check:
                ctx.runner.release_keys()
            lent = progress.needs_terminal
            async with release_terminal(ctx.window.app) if lent else contextlib.nullcontext():
                progress = await anext(stages)
