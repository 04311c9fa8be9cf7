"""Handlers for a second opinion, which is shown beside the thread that it is about."""

from peon_tui.domain.basics import PeonError
from peon_tui.domain.state import Thread
from peon_tui.ui.dialogs.picker import Item, Picker
from peon_tui.ui.handlers.context import ActionContext
from peon_tui.ui.pane.grid import MAX_PANES
from peon_tui.ui.widgets.bar import MUTED, styled


async def second_opinion(ctx: ActionContext, argument: str) -> None:
    author = ctx.visible_thread()
    agent = await (ctx.api.agents.choose(argument) if argument else _reviewer(ctx, author))
    if not agent:
        return
    reviewer_id = await ctx.api.second_opinions.ask(author.id, agent)
    if len(ctx.window.grid.panes) < MAX_PANES:
        await ctx.panes.add_pane(reviewer_id)
    else:
        await ctx.panes.open(reviewer_id)


async def send_findings(ctx: ActionContext, argument: str) -> None:
    """Send the visible review to its author, or to the visible author its latest review."""
    thread = ctx.visible_thread()
    reviews = (
        [thread] if thread.reviews else [t for t in ctx.cache.listed if t.reviews == thread.id]
    )
    if not reviews:
        raise PeonError(f"There is no review. {ctx.keymap.label('second_opinion')} asks for one.")
    reviewer = max(reviews, key=lambda review: review.created_at)
    await ctx.api.second_opinions.send_findings(reviewer.id)
    if (pane := ctx.panes.pane_of(reviewer.id)) and ctx.panes.pane_of(reviewer.reviews):
        await ctx.panes.close_thread_in(pane)
    await ctx.panes.open(reviewer.reviews)


async def _reviewer(ctx: ActionContext, author: Thread) -> str | None:
    able = await ctx.api.second_opinions.reviewers(author.project)
    others = [agent for agent in able if agent != author.agent]
    if len(others) == 1:
        return others[0]
    if not able:
        raise PeonError("A review needs an agent with a read-only plan mode, and none has one.")
    items = [Item(agent, styled(agent)) for agent in others]
    if author.agent in able:
        items.append(Item(author.agent, styled(author.agent), styled("the author, afresh", MUTED)))
    return await ctx.ask(Picker("Second opinion from", items))
