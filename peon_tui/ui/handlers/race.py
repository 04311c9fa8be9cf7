"""Handlers that start a race, and do all that its scoreboard offers.

The scoreboard's actions take a racer's id as their argument. Without one, as from the palette or
the composer, they act on the visible thread.
"""

from collections.abc import Sequence

from peon_tui.api.races import RacerSpec, names_of, race_of
from peon_tui.domain.basics import MODES, PeonError
from peon_tui.domain.loops import LoopGoal
from peon_tui.domain.messages import Prompt
from peon_tui.domain.race import Race
from peon_tui.domain.safe_text import one_line, pluralise
from peon_tui.domain.state import Setup, Thread
from peon_tui.ui.actions.table import TOPIC_OF
from peon_tui.ui.dialogs.confirmations import (
    background_section,
    shell_run_section,
)
from peon_tui.ui.dialogs.dialog import InputDialog
from peon_tui.ui.dialogs.help import MODE_MEANINGS
from peon_tui.ui.dialogs.picker import Item, Picker, described
from peon_tui.ui.dialogs.preview import PreviewDialog, file_listing, listing, paragraph
from peon_tui.ui.error_reporting import report_errors
from peon_tui.ui.handlers.changes import open_review
from peon_tui.ui.handlers.context import ActionContext
from peon_tui.ui.handlers.trust import ensure_trust
from peon_tui.ui.pane.grid import MAX_PANES
from peon_tui.ui.race.lineup import Lineup, LineupDialog, LineupStep
from peon_tui.ui.race.scoreboard import Scoreboard
from peon_tui.ui.review.screen import DiffScreen
from peon_tui.ui.text import formatting
from peon_tui.ui.text.change_labels import display_path
from peon_tui.ui.widgets.bar import MUTED, styled

_RACERS_AT_FIRST = 3
_LOST = "Lost with the worktrees"
_NO_MODEL = "No model matches. An agent lists its models once it has run."


async def race(ctx: ActionContext, argument: str) -> None:
    """Start a race. The prompt stays in the composer until then, so it cannot be lost."""
    pane = ctx.pane
    if text := argument or (not pane.input.draft and await ctx.ask(InputDialog("Race on what?"))):
        pane.input.insert(text)
    draft, setup = pane.input.draft, pane.setup
    prompt = Prompt(text=draft.expanded(), images=tuple(draft.images))
    if not (prompt.text.strip() and await ensure_trust(ctx, setup.project)):
        return
    if (lineup := await _choose_lineup(ctx, setup, prompt.text)) is None:
        return
    goal = LoopGoal(rounds=lineup.rounds) if lineup.rounds > 1 else None
    started = await ctx.api.races.start(
        setup.but(mode=lineup.mode), lineup.racing, prompt, lineup.check, goal
    )
    pane.input.clear_draft()

    await _show_side_by_side(ctx, started.racers)


async def scoreboard(ctx: ActionContext, argument: str) -> None:
    """Show the scoreboard, again after each action that leaves the race on screen."""
    if (chosen := await _choose_race(ctx)) is None:
        return
    races, at = ctx.api.races, ctx.pane.thread_id
    while (scores := await races.scores(chosen)) and (
        order := await ctx.ask(Scoreboard(ctx, chosen, scores, at))
    ):
        with report_errors(ctx.window):
            await _SCOREBOARD_ACTIONS[order.action](ctx, at := order.thread_id)
        if order.action == "watch_race":
            return


async def racer_diff(ctx: ActionContext, argument: str) -> None:
    await open_review(ctx, (await _racer(ctx, argument)).id)


async def compare_racers(ctx: ActionContext, argument: str) -> None:
    racer = await _racer(ctx, argument)
    names = await _names(ctx, racer)
    name, others = names.pop(racer.id), [Item(id, styled(n)) for id, n in names.items()]
    if not others:
        raise PeonError("No other racer is left to compare it with.")
    picker = Picker(f"Compare {name} with", others)
    if other := others[0].value if len(others) == 1 else await ctx.ask(picker):
        diff = await ctx.api.races.between(racer.id, other)
        await ctx.ask(DiffScreen(ctx, f"{name} (−) against {names[other]} (+)", diff))


async def return_check(ctx: ActionContext, argument: str) -> None:
    await ctx.api.checks.send_failure((await _racer(ctx, argument)).id)


async def check_again(ctx: ActionContext, argument: str) -> None:
    await ctx.api.checks.start((await _racer(ctx, argument)).id)


async def keep_racer(ctx: ActionContext, argument: str) -> None:
    races, racer = ctx.api.races, await _racer(ctx, argument)
    preview, names = await races.preview_keep(racer.id), await _names(ctx, racer)
    name, folder = one_line(names.pop(racer.id)), formatting.short_path(preview.folder)
    losses = await races.losses(race_of(racer), racer.id)
    failed = racer.check and racer.check.verdict == "failed"
    sections = [
        paragraph("Its check failed.", "error") if failed else [],
        listing(_LOST, map(display_path, losses), "warning"),
        background_section(*(racers := await races.racers(race_of(racer)))),
        shell_run_section(*racers),
        file_listing(f"Into {folder}, uncommitted", preview.changes),
        listing("With the edits made by hand to", map(display_path, preview.by_hand)),
        listing("Without what its check wrote to", map(display_path, preview.by_check)),
        listing("Archived, and their worktrees removed", map(one_line, names.values())),
    ]
    answers = [Item(True, styled(f"Keep {name}")), Item(False, styled("Cancel"))]
    if await ctx.ask(PreviewDialog(f"Keep {name}?", sections, answers)):
        await races.keep(racer.id, losses)
        await _close_panes(ctx, list(names))
        await ctx.panes.open(racer.id)
        ctx.window.notify(
            f"Kept {name}: {pluralise(len(preview.changes), 'file')} changed in {folder}."
        )


async def watch_race(ctx: ActionContext, argument: str) -> None:
    racer = await _racer(ctx, argument)
    racers = list(await _names(ctx, racer))
    first = max(0, racers.index(racer.id) + 1 - MAX_PANES)
    await _show_side_by_side(ctx, racers[first:])
    await ctx.panes.open(racer.id)


async def discard_race(ctx: ActionContext, argument: str) -> None:
    ended = race_of(await _racer(ctx, argument))
    explanation = (
        "The racers are archived and their worktrees removed. Your files stay as they are."
    )
    losses = await ctx.api.races.losses(ended)
    sections = [
        paragraph(explanation),
        listing(_LOST, map(display_path, losses), "warning"),
        background_section(*(racers := await ctx.api.races.racers(ended))),
        shell_run_section(*racers),
    ]
    answers = [Item(False, styled("Keep it")), Item(True, styled("Discard it", "$text-error"))]
    if await ctx.ask(PreviewDialog("Discard this race?", sections, answers)):
        await ctx.api.races.discard(ended, losses)
        await _close_panes(ctx, ended.racers)


_SCOREBOARD_ACTIONS = {action.id: globals()[action.id] for action in TOPIC_OF["keep_racer"].actions}


async def _racer(ctx: ActionContext, thread_id: str) -> Thread:
    return await ctx.api.races.racer(thread_id or ctx.visible_thread().id)


async def _names(ctx: ActionContext, racer: Thread) -> dict[str, str]:
    """Name all the racers in this one's race, by id."""
    racers = await ctx.api.races.racers(race_of(racer))
    return {each.id: name for each, name in zip(racers, names_of(racers), strict=True)}


async def _choose_race(ctx: ActionContext) -> Race | None:
    if ctx.pane.thread and ctx.pane.thread.race:
        return ctx.pane.thread.race
    threads = await ctx.api.threads.page()
    items = [
        Item(race, styled(race.title), styled(formatting.folder_name(project), MUTED))
        for race, project in {t.race: t.project for t in threads if t.race}.items()
    ]
    if not items:
        key = ctx.keymap.label("race")
        raise PeonError(f"No race is on. Type a prompt, and {key} starts one.")
    return items[0].value if len(items) == 1 else await ctx.ask(Picker("Races", items))


async def _choose_lineup(ctx: ActionContext, setup: Setup, prompt: str) -> Lineup | None:
    agents = [agent.name for agent in await ctx.api.agents.installed()]
    lineup = await _usual_lineup(ctx, setup, agents)
    at: LineupStep = "start" if len(lineup.racing) > 1 else "model"
    while (step := await ctx.ask(LineupDialog(prompt, lineup, at))) != "start":
        if step == "model":
            models = Picker(
                "Add a model", await _models(ctx, agents, setup.project), empty=_NO_MODEL
            )
            if entrant := await ctx.ask(models):
                lineup.entrants[entrant] = True
        elif step == "mode":
            modes = described([(m, m, MODE_MEANINGS[m]) for m in MODES if m != "plan"])
            lineup.mode = await ctx.ask(Picker("Mode", modes, current=lineup.mode)) or lineup.mode
        elif step == "rounds":
            counts = [Item(count, styled(str(count))) for count in (1, 2, 3, 5, 10)]
            picker = Picker("Rounds until the check passes", counts, current=lineup.rounds)
            lineup.rounds = await ctx.ask(picker) or lineup.rounds
        elif step == "check":
            typed = await ctx.ask(InputDialog("Check command", lineup.check))
            lineup.check = typed or lineup.check
        else:
            return None
        at = "start"
    return lineup


async def _usual_lineup(ctx: ActionContext, setup: Setup, agents: Sequence[str]) -> Lineup:
    """Tick the racers of the project's last race, or else the first few installed."""
    last = await ctx.api.races.last_entrants(setup.project)
    offered = [RacerSpec(agent) for agent in agents]
    # The demo spends no tokens unless the visitor ticks an agent of their own.
    usual = [e for e in offered if e.agent in ctx.config.agents or not ctx.panes.launch.scratch]
    racing = [entrant for entrant in last if entrant.agent in agents] or usual[:_RACERS_AT_FIRST]
    check = (await ctx.api.projects.config(setup.project)).check
    return Lineup("edits", check, {entrant: entrant in racing for entrant in [*offered, *racing]})


async def _models(ctx: ActionContext, agents: Sequence[str], project: str) -> list[Item[RacerSpec]]:
    return [
        Item(entrant := RacerSpec(agent, model.id), styled(str(entrant)), styled(model.name, MUTED))
        for agent in agents
        for model in (await ctx.api.agents.profile(agent, project)).models
    ]


async def _show_side_by_side(ctx: ActionContext, racers: Sequence[str]) -> None:
    pane_controller, grid, wanted = ctx.panes, ctx.window.grid, racers[:MAX_PANES]
    await pane_controller.open(wanted[0])
    for pane in [pane for pane in grid.panes if pane is not grid.active]:
        await pane_controller.close_thread_in(pane)
    for thread_id in wanted[1:]:
        await pane_controller.add_pane(thread_id)
    await pane_controller.open(wanted[0])


async def _close_panes(ctx: ActionContext, thread_ids: Sequence[str]) -> None:
    for pane in filter(None, map(ctx.panes.pane_of, thread_ids)):
        await ctx.panes.close_thread_in(pane)
