"""Moving a conversation: to another agent, into a fork, and to or from an agent's own app."""

import asyncio
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from peon_tui.domain.basics import AGENT_SPECIFIC_FAILURES, PeonError
from peon_tui.domain.safe_text import pluralise
from peon_tui.domain.state import Error, Thread
from peon_tui.git.errors import file_errors
from peon_tui.providers import presets
from peon_tui.services.agent_app import open_in_agent_app
from peon_tui.services.forks import Forks
from peon_tui.ui.app import PeonApp
from peon_tui.ui.dialogs.picker import Picker, described
from peon_tui.ui.dialogs.turn_items import prompted_turns, turn_item
from peon_tui.ui.handlers import background_commands, importing
from peon_tui.ui.handlers.agent import change_agent
from peon_tui.ui.handlers.changes import turn_number
from peon_tui.ui.handlers.threads import visible_thread
from peon_tui.ui.handlers.turns import continue_turn
from peon_tui.ui.terminal.driver import release_terminal
from peon_tui.ui.text import formatting


class _ForkTarget(NamedTuple):
    agent: str
    worktree: bool


async def hand_over(app: PeonApp, argument: str) -> None:
    """Work that was left unfinished goes on at once. Otherwise the next prompt hands over."""
    thread = visible_thread(app)
    if not (name := argument or await _choose_next_agent(app, thread)):
        return
    if presets.choose_agent(app.config, name).name == thread.agent:
        raise PeonError(f"{name} has this thread already.")
    thread = await app.core.folders.thread(thread.id)
    if not await background_commands.confirm_ending(app, thread, f"Hand over to {name}"):
        return
    await app.core.stop(thread.id)
    await change_agent(app, await app.pane_controller.open(thread.id), name)
    turns = await app.core.store.turns(thread.id)
    if turns and turns[-1].outcome != "completed":
        await continue_turn(app, "")
    else:
        app.notify(f"{name} gets a hand-over with your next prompt.")


async def _choose_next_agent(app: PeonApp, thread: Thread) -> str | None:
    others = [a.name for a in presets.installed_agents(app.config) if a.name != thread.agent]
    if not others:
        raise PeonError("No other agent is installed. `peon doctor` says how to install one.")
    is_stuck = isinstance(thread.status, Error) and thread.status.kind in AGENT_SPECIFIC_FAILURES
    if is_stuck and len(others) == 1:
        return others[0]
    resumes, starts = "resumes, and is told what it missed", "is told the thread so far"
    others.sort(key=lambda name: name not in thread.sessions)
    rows = [(name, name, resumes if name in thread.sessions else starts) for name in others]
    title = "Stop the turn, and hand over to" if thread.turn else "Hand over to"
    return await app.ask(Picker(title, described(rows)))


async def fork(app: PeonApp, argument: str) -> None:
    """After the turn named, or else the one under the transcript's cursor, or else one to pick."""
    thread, entry = visible_thread(app), app.pane.transcript.cursor_entry
    turns = await prompted_turns(app.core.store, thread.id)
    if not (numbers := [turn.summary.number for turn in turns]):
        raise PeonError("No turn has finished yet, so there is nothing to fork.")
    number = turn_number(argument) or (entry.turn if entry and entry.turn in numbers else None)
    if number is None and len(turns) > 1:
        picker = Picker("Fork after which turn?", [turn_item(turn) for turn in turns])
        if (number := await app.ask(picker)) is None:
            return
    if (number := number or numbers[0]) not in numbers:
        raise PeonError(f"This thread has no finished turn {number}. /fork lists them.")
    if to := await _choose_fork_target(app, thread, number):
        fork_id = await Forks(app.core).fork(thread.id, number, to.agent, worktree=to.worktree)
        await app.pane_controller.open(fork_id)


async def _choose_fork_target(app: PeonApp, thread: Thread, turn: int) -> _ForkTarget | None:
    folder = formatting.folder_name(thread.worktree.origin if thread.worktree else thread.cwd)
    places = {False: f"in {folder}/, with the files as they are now"}
    if await Forks(app.core).has_files_after(thread.id, turn):
        places[True] = "in a new worktree, with the files as they were then"
    agents = dict.fromkeys([thread.agent, *(a.name for a in presets.installed_agents(app.config))])
    rows = [(_ForkTarget(a, own), a, place) for a in agents for own, place in places.items()]
    # Only a worktree has the work of a thread that is in one.
    usual = _ForkTarget(thread.agent, worktree=thread.worktree is not None)
    return await app.ask(Picker(f"Fork after turn {turn}", described(rows), current=usual))


async def open_in_agent(app: PeonApp, argument: str) -> None:
    thread = visible_thread(app)
    visit = await open_in_agent_app(app.core, thread.id, partial(_run_in_terminal, app))
    if visit.turns:
        app.notify(f"Brought in {pluralise(visit.turns, 'turn')} from {thread.agent}.")
    elif visit.status:
        raise PeonError(f"{thread.agent} exited with status {visit.status}.")


async def _run_in_terminal(
    app: PeonApp, command: Sequence[str], folder: str, env: Mapping[str, str]
) -> int:
    async with release_terminal(app):
        with file_errors():
            process = await asyncio.create_subprocess_exec(*command, cwd=folder, env=env)
        return await process.wait()


async def import_history(app: PeonApp, argument: str) -> None:
    app.key_router.attempt(partial(importing.run_import, app), hold_keys=False)
