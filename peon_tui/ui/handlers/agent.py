"""Handlers for a thread's agent, model, effort and mode. They offer what the agent declares."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

from peon_tui.api.threads import Choices
from peon_tui.config import suggestion
from peon_tui.domain.agents import AgentProfile
from peon_tui.domain.basics import MODES, Mode, PeonError
from peon_tui.domain.safe_text import reveal_hidden
from peon_tui.ui.dialogs.confirmations import (
    confirm_ending,
)
from peon_tui.ui.dialogs.help import MODE_MEANINGS
from peon_tui.ui.dialogs.picker import Item, Picker, described
from peon_tui.ui.handlers import login
from peon_tui.ui.handlers.context import ActionContext
from peon_tui.ui.pane.view import Pane
from peon_tui.ui.text import formatting
from peon_tui.ui.widgets.bar import MUTED, styled

CYCLE: tuple[Mode, ...] = ("ask", "plan", "edits")
DEFAULT = "default"


async def choose_agent(ctx: ActionContext, argument: str) -> None:
    pane = ctx.pane
    items = [
        Item(agent.name, styled(agent.name), styled(formatting.short_path(agent.path), MUTED))
        for agent in await ctx.api.agents.installed()
    ]
    name = argument or await ctx.ask(Picker("Agent", items, current=pane.setup.agent))
    if not name or await ctx.api.agents.choose(name) == pane.setup.agent:
        return
    # One that is working is refused, so there is nothing to ask.
    resting = pane.thread if pane.thread and not pane.thread.busy else None
    if await confirm_ending(ctx, resting, f"Change to {name}"):
        await change_agent(ctx, pane, name)


async def change_agent(ctx: ActionContext, pane: Pane, name: str) -> None:
    before = pane.setup.mode
    if (await ctx.panes.choose(pane.thread_id, Choices(agent=name))).mode != before:
        ctx.window.notify(f"{name} has no {before} mode, so it will ask.", severity="warning")


async def choose_model(ctx: ActionContext, argument: str) -> None:
    """Choose a model. A typed name is passed on as it is: agents take more than they list."""

    def items(profile: AgentProfile) -> list[Item[str]]:
        listed = [(m.id, m.name or m.id, m.description) for m in profile.models if m.id != DEFAULT]
        about = "the agent's own choice" if listed else "the agent lists more once it has started"
        return described([(DEFAULT, "Default", about), *listed])

    pane = ctx.pane
    if name := argument or await _pick_live(ctx, pane, "Model", items, pane.setup.model):
        await ctx.panes.choose(pane.thread_id, Choices(model="" if name == DEFAULT else name))


async def choose_effort(ctx: ActionContext, argument: str) -> None:
    pane = ctx.pane
    if not (efforts := (await _profile(ctx, pane)).efforts_of(pane.setup.model)):
        ctx.api.agents.warm_up(pane.thread_id, pane.setup)
        raise PeonError(f"{pane.setup.agent} has not listed any efforts for this model.")
    names = list(dict.fromkeys([DEFAULT, *efforts]))
    items = [Item(name, styled(name)) for name in names]
    if name := argument or await ctx.ask(Picker("Effort", items, current=pane.setup.effort)):
        _require(name, names, "effort", pane)
        await ctx.panes.choose(pane.thread_id, Choices(effort="" if name == DEFAULT else name))


async def choose_option(ctx: ActionContext, argument: str) -> None:
    def items(profile: AgentProfile) -> list[Item[str]]:
        now = {option.id: chosen.get(option.id, option.default) for option in profile.options}
        return described([(each.id, each.name, now[each.id]) for each in profile.options])

    pane, (name, _, value) = ctx.pane, argument.partition(" ")
    chosen, empty = pane.setup.options, f"{pane.setup.agent} has not listed any options of its own."
    if not (name := name or await _pick_live(ctx, pane, "Option", items, "", empty) or ""):
        return
    options = {option.id: option for option in (await _profile(ctx, pane)).options}
    _require(name, list(options), "option", pane)
    values = described([(each.id, each.name, each.description) for each in options[name].values])
    picker = Picker(options[name].name, values, current=chosen.get(name, options[name].default))
    if value := value.strip() or await ctx.ask(picker) or "":
        await ctx.panes.choose(pane.thread_id, Choices(options={name: value}))


async def log_in(ctx: ActionContext, argument: str) -> None:
    ctx.runner.start(partial(login.log_in, ctx, ctx.pane.setup.agent, argument), hold_keys=False)


async def choose_mode(ctx: ActionContext, argument: str) -> None:
    pane = ctx.pane
    profile = await _profile(ctx, pane)
    modes = [mode for mode in MODES if mode in profile.capabilities.modes]
    items = described([(mode, mode, MODE_MEANINGS[mode]) for mode in modes])
    if name := argument or await ctx.ask(Picker("Mode", items, current=pane.mode)):
        if name in MODES and (problem := profile.mode_problem(pane.setup.agent, name)):
            raise PeonError(problem)
        _require(name, modes, "mode", pane)
        pane.withdraw_mode()
        await ctx.panes.choose(pane.thread_id, Choices(mode=cast(Mode, name)))


async def cycle_mode(ctx: ActionContext, argument: str) -> None:
    pane = ctx.pane
    declared = (await _profile(ctx, pane)).capabilities.modes
    cycle = [mode for mode in CYCLE if mode in declared] or [pane.mode]
    mode = cycle[(cycle.index(pane.mode) + 1) % len(cycle) if pane.mode in cycle else 0]
    if pane.thread and pane.thread.turn:
        pane.offer_mode(mode)
    else:
        # Nothing runs that the mode could approve, and an Enter that follows must find it set.
        pane.withdraw_mode()
        await ctx.panes.choose(pane.thread_id, Choices(mode=mode))


async def allowed(ctx: ActionContext, argument: str) -> None:
    """List the thread's and the project's rules, and revoke one. An argument is a new rule."""
    pane, project = ctx.pane, ctx.pane.setup.project
    if argument:
        rule = await ctx.api.rules.allow(project, argument)
        ctx.window.notify(f"Always allowed in this project: {rule}")
        return
    own = pane.thread.allowed + pane.thread.patterns if pane.thread else ()
    rules = {"thread": own, "project": await ctx.api.rules.of_project(project)}
    items = [
        Item((place, rule), styled(reveal_hidden(rule)), styled(f"this {place}", MUTED))
        for place, listed in rules.items()
        for rule in listed
    ]
    empty = "Nothing. Answering a request with “always” adds to this list."
    if chosen := await ctx.ask(Picker("Always allowed", items, empty=empty, verb="revoke")):
        place, rule = chosen
        if place == "thread":
            await ctx.api.threads.revoke(pane.thread_id, rule)
        else:
            await ctx.api.rules.revoke(project, rule)
        ctx.window.notify("Revoked. The agent will ask next time.")


async def _profile(ctx: ActionContext, pane: Pane) -> AgentProfile:
    return await ctx.api.agents.profile(pane.setup.agent, pane.setup.project)


def _require(name: str, offered: Sequence[str], noun: str, pane: Pane) -> None:
    if name not in offered:
        raise PeonError(f'{pane.setup.agent} has no {noun} "{name}". {suggestion(name, offered)}')


async def _pick_live(
    ctx: ActionContext,
    pane: Pane,
    title: str,
    items: Callable[[AgentProfile], list[Item[str]]],
    current: str,
    empty: str = "Nothing matches.",
) -> str | None:
    """Offer a list, start the agent, and update the list when it has described itself."""
    picker = Picker(title, items(await _profile(ctx, pane)), current=current, empty=empty)
    stop_listening = ctx.api.agents.on_profile(
        lambda agent, profile: (
            picker.replace_items(items(profile)) if agent == pane.setup.agent else None
        )
    )
    ctx.api.agents.warm_up(pane.thread_id, pane.setup)
    try:
        return await ctx.ask(picker)
    finally:
        stop_listening()
