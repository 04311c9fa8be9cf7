"""`peon race`: progress goes to stderr, and the scoreboard to stdout."""

import asyncio
from argparse import Namespace

from peon_tui.api import Api
from peon_tui.api.races import MOST_RACERS, RacerSpec, Score, names_of
from peon_tui.cli.common import on_signals, print_err, print_json, print_out, table, with_api
from peon_tui.cli.exits import ExitCode
from peon_tui.cli.folders import chosen_folder
from peon_tui.cli.hints import with_host
from peon_tui.cli.prompts import read_prompt, require_trust
from peon_tui.cli.requests import answer_on_terminal
from peon_tui.cli.unattended import goal_from
from peon_tui.config import ConfigError
from peon_tui.domain.safe_text import one_line, pluralise
from peon_tui.domain.state import Error, Thread
from peon_tui.tasks import Tasks


@with_api
async def run(args: Namespace, api: Api) -> int:
    goal = goal_from(args)
    entrants, prompt = await _entrants(api, args.agents), read_prompt(args.prompt)
    folder = await chosen_folder(args.host, api)
    setup, races = await api.projects.new_setup(folder, entrants[0].agent), api.races
    await require_trust(api, setup.project)
    race = await races.start(setup.but(mode=args.mode), entrants, prompt, args.check, goal)
    if not race.check:
        print_err("There is no check. Give --check, or set check in .peon.toml.")
    interrupted = await _follow(api, await races.racers(race))

    scores = await races.scores(race)
    if args.json:
        print_json([_record(score) for score in scores])
    else:
        print_out(table([["ID", "RACER", "RESULT", "CHANGES", "TIME", "COST"], *map(_row, scores)]))
        print_err(
            with_host("`peon diff ID` shows a racer's changes, and `peon keep ID` keeps them.")
        )
    if interrupted:
        return ExitCode.INTERRUPTED
    if goal:
        passed = any(score.thread.loop_end and score.thread.loop_end.succeeded for score in scores)
        return ExitCode.OK if passed else ExitCode.NOT_PASSED
    finished = any(score.thread.outcome == "completed" for score in scores)
    return ExitCode.OK if finished else ExitCode.FAILED


async def _entrants(api: Api, text: str) -> list[RacerSpec]:
    entrants = [RacerSpec.parse(word) for word in text.split(",")]
    if not (2 <= len(entrants) <= MOST_RACERS and all(entrant.agent for entrant in entrants)):
        raise ConfigError(
            f"--agents takes from 2 to {MOST_RACERS} names, such as claude,claude:haiku,codex."
        )
    for entrant in entrants:
        await api.agents.choose(entrant.agent)
    return entrants


async def _follow(api: Api, racers: list[Thread]) -> bool:
    """Follow the racers until all are at rest, and say whether a signal stopped them."""
    tasks, terminal, signalled = Tasks(), asyncio.Lock(), asyncio.Event()

    def stop() -> None:
        signalled.set()
        for racer in racers:
            tasks.spawn(api.turns.stop(racer.id))

    on_signals(stop)
    following = []
    for racer, name in zip(racers, names_of(racers), strict=True):
        print_err(f"{name}: started as {racer.id}")
        following.append(tasks.spawn(_follow_racer(api, racer.id, name, terminal)))
    await asyncio.gather(*following)
    await tasks.finish()
    # A window may have given another prompt to a racer, whose turns this process runs.
    await api.host.finish_work()
    return signalled.is_set()


async def _follow_racer(api: Api, thread_id: str, name: str, terminal: asyncio.Lock) -> None:
    """Answer one racer and report its end. `terminal` is held by whichever racer is asking."""
    while thread := await api.turns.wait(thread_id):
        async with terminal:
            if not thread.requests:
                reason = f". {thread.status.message}" if isinstance(thread.status, Error) else ""
                reason = f". {thread.loop_end.text}" if thread.loop_end else reason
                print_err(f"{name}: {_result(thread)}{reason}")
                return
            print_err(f"{name} asks:")
            await answer_on_terminal(api, thread_id, thread.requests[0])


def _result(thread: Thread) -> str:
    if thread.check:
        return f"check {thread.check.state or thread.check.verdict or 'running'}"
    return "running" if thread.turn else str(thread.outcome)


def _row(score: Score) -> list[str]:
    thread, diff = score.thread, score.diff
    changes = diff and f"{pluralise(len(diff.files), 'file')} +{diff.added} −{diff.removed}"
    cost = (
        "–"
        if thread.usage.cost is None
        else f"{'~' * thread.usage.estimated}${thread.usage.cost:.2f}"
    )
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
        **({"rounds": thread.loop.round} if thread.loop else {}),
    }
