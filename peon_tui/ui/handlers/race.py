"""Starting a race, and all that its scoreboard does.

The scoreboard's actions take a racer's id as their argument. Without one, as from the palette or
the composer, they act on the visible thread.
"""

from collections.abc import Sequence

from peon_tui.domain.basics import MODES, PeonError
from peon_tui.domain.commands import StartCheck
from peon_tui.domain.messages import Prompt
from peon_tui.domain.race import Race
from peon_tui.domain.safe_text import one_line, pluralise
from peon_tui.domain.state import Setup, Thread
from peon_tui.providers.presets import installed_agents
from peon_tui.services.races import RacerSpec, Races, names_of, race_of
from peon_tui.ui.app import PeonApp
from peon_tui.ui.dialogs.dialog import InputDialog
from peon_tui.ui.dialogs.help import MODE_MEANINGS
from peon_tui.ui.dialogs.picker import Item, Picker, described
from peon_tui.ui.dialogs.preview import PreviewDialog, file_listing, listing, paragraph
from peon_tui.ui.error_reporting import report_errors
from peon_tui.ui.handlers import background_commands
from peon_tui.ui.handlers.changes import open_review
from peon_tui.ui.handlers.threads import visible_thread
from peon_tui.ui.pane.grid import MAX_PANES
from peon_tui.ui.race.lineup import Lineup, LineupDialog, LineupStep
from peon_tui.ui.race.scoreboard import Scoreboard
from peon_tui.ui.requests.trust import TrustForm
from peon_tui.ui.review.screen import DiffScreen
from peon_tui.ui.text import formatting
from peon_tui.ui.text.change_labels import display_path
from peon_tui.ui.widgets.bar import MUTED, styled
from peon_tui.ui.window.key_router import handler_of

_LAST_RACERS = "racers"
_RACERS_AT_FIRST = 3
_LOST = "Lost with the worktrees"
_NO_MODEL = "No model matches. An agent lists its models once it has run."


async def race(app: PeonApp, argument: str) -> None:
    """The prompt waits in the composer until the race has started, so it cannot be lost."""
    pane = app.pane
    if text := argument or (not pane.input.draft and await app.ask(InputDialog("Race on what?"))):
        pane.input.insert(text)
    draft, setup = pane.input.draft, pane.setup
    prompt = Prompt(text=draft.expanded(), images=tuple(draft.images))
    if not (prompt.text.strip() and await _trusted(app, setup.project)):
        return
    if (lineup := await _choose_lineup(app, setup, prompt.text)) is None:
        return
    started = await Races(app.core).start(
        setup.but(mode=lineup.mode), lineup.racing, prompt, lineup.check
    )
    pane.input.clear_draft()
    await app.core.store.remember(setup.project, _LAST_RACERS, list(map(str, lineup.racing)))
    await _show_side_by_side(app, started.racers)


async def scoreboard(app: PeonApp, argument: str) -> None:
    """It comes back after each action, unless that has ended the race or gone to its threads."""
    if (chosen := await _choose_race(app)) is None:
        return
    races, at = Races(app.core), app.pane.thread_id
    while (scores := await races.scores(chosen)) and (
        order := await app.ask(Scoreboard(app.core, app.keymap, chosen, scores, at))
    ):
        with report_errors(app):
            await handler_of(order.action)(app, at := order.thread_id)
        if order.action == "watch_race":
            return


async def racer_diff(app: PeonApp, argument: str) -> None:
    await open_review(app, (await _racer(app, argument)).id)


async def compare_racers(app: PeonApp, argument: str) -> None:
    racer = await _racer(app, argument)
    names = await _names(app, racer)
    name, others = names.pop(racer.id), [Item(id, styled(n)) for id, n in names.items()]
    if not others:
        raise PeonError("No other racer is left to compare it with.")
    picker = Picker(f"Compare {name} with", others)
    if other := others[0].value if len(others) == 1 else await app.ask(picker):
        diff = await Races(app.core).between(racer.id, other)
        await app.ask(DiffScreen(app.keymap, f"{name} (−) against {names[other]} (+)", diff))


async def return_check(app: PeonApp, argument: str) -> None:
    await Races(app.core).return_check((await _racer(app, argument)).id)


async def check_again(app: PeonApp, argument: str) -> None:
    await app.core.engine.dispatch(StartCheck(thread_id=(await _racer(app, argument)).id))


async def keep_racer(app: PeonApp, argument: str) -> None:
    races, racer = Races(app.core), await _racer(app, argument)
    preview, names = await races.preview_keep(racer.id), await _names(app, racer)
    name, folder = one_line(names.pop(racer.id)), formatting.short_path(preview.folder)
    losses = await races.losses(race_of(racer), racer.id)
    failed = racer.check and racer.check.verdict == "failed"
    sections = [
        paragraph("Its check failed.", "error") if failed else [],
        listing(_LOST, map(display_path, losses), "warning"),
        background_commands.warning_section(*await races.racers(race_of(racer))),
        file_listing(f"Into {folder}, uncommitted", preview.changes),
        listing("With the edits made by hand to", map(display_path, preview.by_hand)),
        listing("Without what its check wrote to", map(display_path, preview.by_check)),
        listing("Archived, and their worktrees removed", map(one_line, names.values())),
    ]
    answers = [Item(True, styled(f"Keep {name}")), Item(False, styled("Cancel"))]
    if await app.ask(PreviewDialog(f"Keep {name}?", sections, answers)):
        await races.keep(racer.id, losses)
        await _close_panes(app, list(names))
        await app.pane_controller.open(racer.id)
        app.notify(f"Kept {name}: {pluralise(len(preview.changes), 'file')} changed in {folder}.")


async def watch_race(app: PeonApp, argument: str) -> None:
    racer = await _racer(app, argument)
    racers = list(await _names(app, racer))
    first = max(0, racers.index(racer.id) + 1 - MAX_PANES)
    await _show_side_by_side(app, racers[first:])
    await app.pane_controller.open(racer.id)


async def discard_race(app: PeonApp, argument: str) -> None:
    ended = race_of(await _racer(app, argument))
    explanation = (
        "The racers are archived and their worktrees removed. Your files stay as they are."
    )
    losses = await Races(app.core).losses(ended)
    sections = [
        paragraph(explanation),
        listing(_LOST, map(display_path, losses), "warning"),
        background_commands.warning_section(*await Races(app.core).racers(ended)),
    ]
    answers = [Item(False, styled("Keep it")), Item(True, styled("Discard it", "$text-error"))]
    if await app.ask(PreviewDialog("Discard this race?", sections, answers)):
        await Races(app.core).discard(ended, losses)
        await _close_panes(app, ended.racers)


async def _racer(app: PeonApp, thread_id: str) -> Thread:
    return await Races(app.core).racer(thread_id or visible_thread(app).id)


async def _names(app: PeonApp, racer: Thread) -> dict[str, str]:
    """Of all in its race, by id."""
    racers = await Races(app.core).racers(race_of(racer))
    return {each.id: name for each, name in zip(racers, names_of(racers), strict=True)}


async def _choose_race(app: PeonApp) -> Race | None:
    if app.pane.thread and app.pane.thread.race:
        return app.pane.thread.race
    threads = await app.core.store.threads()
    items = [
        Item(race, styled(race.title), styled(formatting.folder_name(project), MUTED))
        for race, project in {t.race: t.project for t in threads if t.race}.items()
    ]
    if not items:
        key = app.keymap.label("race")
        raise PeonError(f"No race is on. Type a prompt, and {key} starts one.")
    return items[0].value if len(items) == 1 else await app.ask(Picker("Races", items))


async def _trusted(app: PeonApp, project: str) -> bool:
    projects = app.core.projects
    if await projects.is_trusted(project):
        return True
    form = TrustForm(project, projects.config(project))
    answers = [Item(False, styled("Not now")), Item(True, styled("Trust it"))]
    if trusted := await app.ask(PreviewDialog(form.title, [form.body()], answers)):
        await projects.trust(project, form.config)
    return bool(trusted)


async def _choose_lineup(app: PeonApp, setup: Setup, prompt: str) -> Lineup | None:
    lineup, agents = await _usual_lineup(app, setup), [a.name for a in installed_agents(app.config)]
    at: LineupStep = "start" if len(lineup.racing) > 1 else "model"
    while (step := await app.ask(LineupDialog(prompt, lineup, at))) != "start":
        if step == "model":
            models = Picker(
                "Add a model", await _models(app, agents, setup.project), empty=_NO_MODEL
            )
            if entrant := await app.ask(models):
                lineup.entrants[entrant] = True
        elif step == "mode":
            modes = described([(m, m, MODE_MEANINGS[m]) for m in MODES if m != "plan"])
            lineup.mode = await app.ask(Picker("Mode", modes, current=lineup.mode)) or lineup.mode
        elif step == "check":
            typed = await app.ask(InputDialog("Check command", lineup.check))
            lineup.check = typed or lineup.check
        else:
            return None
        at = "start"
    return lineup


async def _usual_lineup(app: PeonApp, setup: Setup) -> Lineup:
    """Those of the project's last race, or else the first few that are installed."""
    agents = [agent.name for agent in installed_agents(app.config)]
    last = map(RacerSpec.parse, await app.core.store.recall(setup.project, _LAST_RACERS) or [])
    offered = [RacerSpec(agent) for agent in agents]
    # The demo spends no tokens unless the visitor ticks an agent of their own.
    usual = [e for e in offered if e.agent in app.config.agents or not app.launch.scratch]
    racing = [entrant for entrant in last if entrant.agent in agents] or usual[:_RACERS_AT_FIRST]
    check = (await app.core.projects.trusted_config(setup.project)).check
    return Lineup("edits", check, {entrant: entrant in racing for entrant in [*offered, *racing]})


async def _models(app: PeonApp, agents: Sequence[str], project: str) -> list[Item[RacerSpec]]:
    return [
        Item(entrant := RacerSpec(agent, model.id), styled(str(entrant)), styled(model.name, MUTED))
        for agent in agents
        for model in (await app.core.agents.profile(agent, project)).models
    ]


async def _show_side_by_side(app: PeonApp, racers: Sequence[str]) -> None:
    pane_controller, grid, wanted = app.pane_controller, app.window.grid, racers[:MAX_PANES]
    await pane_controller.open(wanted[0])
    for pane in [pane for pane in grid.panes if pane is not grid.active]:
        await pane_controller.close_thread_in(pane)
    for thread_id in wanted[1:]:
        await pane_controller.add_pane(app.new_pane(), thread_id)
    await pane_controller.open(wanted[0])


async def _close_panes(app: PeonApp, thread_ids: Sequence[str]) -> None:
    for pane in filter(None, map(app.pane_controller.pane_of, thread_ids)):
        await app.pane_controller.close_thread_in(pane)
