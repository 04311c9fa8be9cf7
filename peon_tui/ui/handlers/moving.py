"""Handlers that move a conversation: to another agent, into a fork, or to an agent's own app."""

from functools import partial
from typing import NamedTuple

from peon_tui.domain.basics import AGENT_SPECIFIC_FAILURES, PeonError
from peon_tui.domain.host_hints import name_host_in
from peon_tui.domain.host_paths import split_host
from peon_tui.domain.safe_text import pluralise
from peon_tui.domain.state import Error, Thread
from peon_tui.ui.dialogs.confirmations import (
    confirm_ending,
)
from peon_tui.ui.dialogs.picker import Picker, described
from peon_tui.ui.dialogs.turn_items import turn_item
from peon_tui.ui.handlers import importing
from peon_tui.ui.handlers.agent import change_agent
from peon_tui.ui.handlers.changes import turn_number
from peon_tui.ui.handlers.context import ActionContext
from peon_tui.ui.handlers.turns import continue_turn
from peon_tui.ui.terminal.driver import release_terminal
from peon_tui.ui.text import formatting


class _ForkTarget(NamedTuple):
    agent: str
    worktree: bool


async def hand_over(ctx: ActionContext, argument: str) -> None:
    """Change the agent. Unfinished work goes on at once; else the next prompt hands over."""
    thread = ctx.visible_thread()
    if not (name := argument or await _choose_next_agent(ctx, thread)):
        return
    if await ctx.api.agents.choose(name) == thread.agent:
        raise PeonError(f"{name} has this thread already.")
    thread = await ctx.cache.fetch(ctx.api, thread.id)
    if not await confirm_ending(ctx, thread, f"Hand over to {name}"):
        return
    await ctx.api.turns.stop(thread.id)
    await change_agent(ctx, await ctx.panes.open(thread.id), name)
    if ctx.visible_thread().unfinished:
        await continue_turn(ctx, "")
    else:
        ctx.window.notify(f"{name} gets a hand-over with your next prompt.")


async def _choose_next_agent(ctx: ActionContext, thread: Thread) -> str | None:
    others = [a.name for a in await ctx.api.agents.installed() if a.name != thread.agent]
    if not others:
        advice = name_host_in("`peon doctor` says how to install one.", split_host(thread.cwd)[0])
        raise PeonError(f"No other agent is installed. {advice}")
    is_stuck = isinstance(thread.status, Error) and thread.status.kind in AGENT_SPECIFIC_FAILURES
    if is_stuck and len(others) == 1:
        return others[0]
    resumes, starts = "resumes, and is told what it missed", "is told the thread so far"
    others.sort(key=lambda name: name not in thread.sessions)
    rows = [(name, name, resumes if name in thread.sessions else starts) for name in others]
    title = "Stop the turn, and hand over to" if thread.turn else "Hand over to"
    return await ctx.ask(Picker(title, described(rows)))


async def fork(ctx: ActionContext, argument: str) -> None:
    """Fork after the turn named, or the one under the transcript's cursor, or one to pick."""
    thread, entry = ctx.visible_thread(), ctx.pane.transcript.cursor_entry
    turns = await ctx.api.transcripts.turns(thread.id)
    if not (numbers := [turn.summary.number for turn in turns]):
        raise PeonError("No turn has finished yet, so there is nothing to fork.")
    number = turn_number(argument) or (entry.turn if entry and entry.turn in numbers else None)
    if number is None and len(turns) > 1:
        picker = Picker("Fork after which turn?", [turn_item(turn) for turn in turns])
        if (number := await ctx.ask(picker)) is None:
            return
    if (number := number or numbers[0]) not in numbers:
        raise PeonError(f"This thread has no finished turn {number}. /fork lists them.")
    if to := await _choose_fork_target(ctx, thread, number):
        fork_id = await ctx.api.forks.fork(thread.id, number, to.agent, worktree=to.worktree)
        await ctx.panes.open(fork_id)


async def _choose_fork_target(ctx: ActionContext, thread: Thread, turn: int) -> _ForkTarget | None:
    folder = formatting.folder_name(thread.worktree.origin if thread.worktree else thread.cwd)
    places = {False: f"in {folder}/, with the files as they are now"}
    if await ctx.api.forks.has_files_after(thread.id, turn):
        places[True] = "in a new worktree, with the files as they were then"
    agents = dict.fromkeys([thread.agent, *(a.name for a in await ctx.api.agents.installed())])
    rows = [(_ForkTarget(a, own), a, place) for a in agents for own, place in places.items()]
    # Only a worktree has the work of a thread that is in one.
    usual = _ForkTarget(thread.agent, worktree=thread.worktree is not None)
    return await ctx.ask(Picker(f"Fork after turn {turn}", described(rows), current=usual))


async def open_in_agent(ctx: ActionContext, argument: str) -> None:
    thread = ctx.visible_thread()
    await ctx.api.agent_apps.check(thread.id)
    async with release_terminal(ctx.window.app):
        result = await ctx.api.agent_apps.open(thread.id)
    if result.turns:
        ctx.window.notify(f"Brought in {pluralise(result.turns, 'turn')} from {thread.agent}.")
    elif result.status:
        raise PeonError(f"{thread.agent} exited with status {result.status}.")


async def import_history(ctx: ActionContext, argument: str) -> None:
    ctx.runner.start(partial(importing.run_import, ctx), hold_keys=False)
