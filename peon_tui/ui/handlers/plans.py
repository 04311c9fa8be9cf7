"""Handlers that edit a plan, and have it carried out in a worktree or by another agent."""

from peon_tui.api.plans import Plan
from peon_tui.api.threads import Choices
from peon_tui.domain.basics import Mode
from peon_tui.domain.draft import Draft
from peon_tui.domain.state import Thread
from peon_tui.ui.composer.draft_target import DraftTarget
from peon_tui.ui.desktop.external_editor import edit_text
from peon_tui.ui.dialogs.confirmations import confirm_ending
from peon_tui.ui.dialogs.picker import Picker, described
from peon_tui.ui.handlers.context import ActionContext

_MODES: dict[Mode, str] = {"ask": "ask first", "edits": "allow edits"}
_OTHERWISE: dict[Mode, str] = {"sandbox": "in the sandbox", "full": "with full access"}


async def edit_plan(ctx: ActionContext, argument: str) -> None:
    """Edit the plan, then carry it out. Edits that are not sent become the draft."""
    thread = ctx.visible_thread()
    plan, sent = await ctx.api.plans.latest(thread.id), False
    if not (text := await edit_text(ctx.window.app, plan.text)).strip():
        ctx.window.notify("The plan was left empty, so nothing was sent.")
        return
    try:
        sent = await _carry_out(ctx, thread, plan.but(text=text))
    finally:
        if not sent and text != plan.text:
            await _add_to_draft(ctx, thread, text)


async def _add_to_draft(ctx: ActionContext, thread: Thread, text: str) -> None:
    if pane := ctx.panes.pane_of(thread.id):
        pane.input.insert(text)
    else:
        to = DraftTarget(ctx.api, ctx.cache, thread.id)
        await to.save_draft(Draft.stacked([await to.load_draft(), Draft.recalled(text)]))
        ctx.window.notify("Your edits are in the thread's draft.")


async def carry_out_plan(ctx: ActionContext, argument: str) -> None:
    thread = ctx.visible_thread()
    await _carry_out(ctx, thread, await ctx.api.plans.latest(thread.id))


async def _carry_out(ctx: ActionContext, thread: Thread, plan: Plan) -> bool:
    places = {False: "here"}
    if await ctx.api.plans.can_have_worktree(thread.id):
        places[True] = "in a new worktree"
    agents = dict.fromkeys([thread.agent, *(a.name for a in await ctx.api.agents.installed())])
    modes = {agent: await _modes_of(ctx, agent, thread.project) for agent in agents}
    rows = [
        (Choices(agent=agent, wants_worktree=new or None, mode=mode), f"{agent}, {place}", words)
        for agent in agents
        for new, place in places.items()
        for mode, words in modes[agent].items()
    ]
    if not (choices := await ctx.ask(Picker("Carry out the plan", described(rows)))):
        return False
    restarts = choices.wants_worktree or choices.agent != thread.agent
    if restarts and not await confirm_ending(ctx, thread, "Carry out the plan there"):
        return False
    await ctx.api.plans.carry_out(thread.id, plan, choices)
    return True


async def _modes_of(ctx: ActionContext, agent: str, project: str) -> dict[Mode, str]:
    """List the modes to offer. The wider ones are only for an agent that has no other."""
    has = (await ctx.api.agents.profile(agent, project)).capabilities.modes
    usual = {mode: words for mode, words in _MODES.items() if mode in has}
    return usual or {mode: words for mode, words in _OTHERWISE.items() if mode in has}
