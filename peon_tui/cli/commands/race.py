"""`peon race`: progress goes to stderr, and the scoreboard to stdout."""

import asyncio
import signal
from argparse import Namespace

from peon_tui.api.races import MOST_RACERS, RacerSpec, Score, names_of
from peon_tui.cli.common import print_err, print_json, print_out, table, with_core
from peon_tui.cli.exits import ExitCode
from peon_tui.cli.folders import existing_folder
from peon_tui.cli.prompts import read_prompt, require_trust
from peon_tui.cli.requests import answer_on_terminal
from peon_tui.config import Config, ConfigError
from peon_tui.domain.safe_text import one_line, pluralise
from peon_tui.domain.state import Error, Setup, Thread
from peon_tui.providers.presets import choose_agent
from peon_tui.services.core import Core
from peon_tui.services.races import Races
from peon_tui.tasks import Tasks


@with_core
async def run(args: Namespace, core: Core) -> int:
    entrants, prompt = _entrants(args.agents, core.config), read_prompt(args.prompt)
    folder, races = existing_folder(), Races(core)
    project = await core.projects.root(folder)
    await require_trust(core, project)
    setup = Setup(project=project, cwd=folder, agent=entrants[0].agent, mode=args.mode)
    race = await races.start(setup, entrants, prompt, args.check)
    if not race.check:
        print_err("There is no check. Give --check, or set check in .peon.toml.")
    interrupted = await _follow(core, await races.racers(race))

    scores = await races.scores(race)
    if args.json:
        print_json([_record(score) for score in scores])
    else:
        print_out(table([["ID", "RACER", "RESULT", "CHANGES", "TIME", "COST"], *map(_row, scores)]))
        print_err("`peon diff ID` shows a racer's changes, and `peon keep ID` keeps them.")
    if interrupted:
        return ExitCode.INTERRUPTED
    finished = any(score.thread.outcome == "completed" for score in scores)
    return ExitCode.OK if finished else ExitCode.FAILED


def _entrants(text: str, config: Config) -> list[RacerSpec]:
    entrants = [RacerSpec.parse(word) for word in text.split(",")]
    if not (2 <= len(entrants) <= MOST_RACERS and all(entrant.agent for entrant in entrants)):
        raise ConfigError(
            f"--agents takes from 2 to {MOST_RACERS} names, such as claude,claude:haiku,codex."
        )
    for entrant in entrants:
        choose_agent(config, entrant.agent)
    return entrants


async def _follow(core: Core, racers: list[Thread]) -> bool:
    """Until all are at rest. Says whether a signal stopped them."""
    tasks, terminal, signalled = Tasks(), asyncio.Lock(), asyncio.Event()

    def stop() -> None:
        signalled.set()
        for racer in racers:
            tasks.spawn(core.stop(racer.id))

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(number, stop)
    for racer, name in zip(racers, names_of(racers), strict=True):
        print_err(f"{name}: started as {racer.id}")
        tasks.spawn(_follow_racer(core, racer.id, name, terminal))
    await tasks.finish()
    # A window may have given another prompt to a racer, whose turns this process runs.
    await core.finish_working()
    return signalled.is_set()


async def _follow_racer(core: Core, thread_id: str, name: str, terminal: asyncio.Lock) -> None:
    """Only its words wait for the terminal, on which another racer may be asking."""
    while thread := await core.engine.wait_until(thread_id, lambda t: t.requests or not t.busy):
        async with terminal:
            if not thread.requests:
                reason = f". {thread.status.message}" if isinstance(thread.status, Error) else ""
                print_err(f"{name}: {_result(thread)}{reason}")
                return
            print_err(f"{name} asks:")
            await answer_on_terminal(core.engine, thread_id, thread.requests[0])


def _result(thread: Thread) -> str:
    if thread.check:
        return f"check {thread.check.verdict or 'running'}"
    return "running" if thread.turn else str(thread.outcome)


def _row(score: Score) -> list[str]:
    thread, diff = score.thread, score.diff
    changes = diff and f"{pluralise(len(diff.files), 'file')} +{diff.added} −{diff.removed}"
    cost = "–" if thread.usage.cost is None else f"${thread.usage.cost:.2f}"
    figures = [changes or "–", f"{thread.worked:.0f}s", cost]
    return [thread.id, one_line(score.name), _result(thread), *figures]


def _record(score: Score) -> dict[str, object]:
    thread, diff = score.thread, score.diff
    verdict = thread.check and thread.check.verdict
    return {
        "thread_id": thread.id,
        "agent": thread.agent,
        "model": thread.model,
        "status": thread.status.type,
        "outcome": thread.outcome,
        "check_passed": verdict == "passed" if verdict in ("passed", "failed") else None,
        "added": diff and diff.added,
        "removed": diff and diff.removed,
        "seconds": round(thread.worked, 1),
        "tokens": thread.usage.tokens,
        "cost": thread.usage.cost,
        "cwd": thread.cwd,
    }
