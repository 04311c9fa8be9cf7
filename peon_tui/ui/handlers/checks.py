"""Handlers that run a thread's check, and send what is wrong to its agent."""

from peon_tui.ui.handlers.context import ActionContext
from peon_tui.ui.handlers.trust import ensure_trust
from peon_tui.ui.terminal.driver import release_terminal


async def check(ctx: ActionContext, argument: str) -> None:
    thread = ctx.visible_thread()
    if await ensure_trust(ctx, thread.project):
        await ctx.api.checks.start(thread.id, argument or None)


async def fix(ctx: ActionContext, argument: str) -> None:
    thread = ctx.visible_thread()
    if not thread.conflicts_with_base:
        await ctx.api.checks.fix(thread.id)
        return
    async with release_terminal(ctx.window.app):  # resolving begins with a commit
        await ctx.api.checks.fix(thread.id, attached=True)
