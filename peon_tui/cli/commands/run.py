"""`peon run`: one turn, for a script or a quick question."""

import asyncio
import contextlib
import signal
import time
from argparse import Namespace
from collections.abc import AsyncIterator
from functools import partial

from peon_tui.api import Api
from peon_tui.api.threads import Choices
from peon_tui.api.turns import NotRecorded
from peon_tui.cli.background import detach, die_if_parent_was_killed
from peon_tui.cli.backlog import Backlog
from peon_tui.cli.common import (
    OUTCOME_CODES,
    continue_in_background,
    on_signals,
    print_err,
    with_api,
)
from peon_tui.cli.exits import ExitCode, report_error, stop_printing
from peon_tui.cli.folders import chosen_folder
from peon_tui.cli.hints import with_host
from peon_tui.cli.progress import TurnPrinter, print_event, print_in_thread, with_request_last
from peon_tui.cli.prompts import read_prompt, require_trust
from peon_tui.cli.requests import answer_on_terminal, has_terminal
from peon_tui.cli.unattended import follow_work, goal_from
from peon_tui.cli.worktree_start import checked_start
from peon_tui.config import Config, ConfigError
from peon_tui.domain import events as ev
from peon_tui.domain.basics import Disconnected, PeonError, new_id
from peon_tui.domain.json_sizes import size_of_models
from peon_tui.domain.loops import LoopGoal
from peon_tui.domain.messages import Prompt
from peon_tui.domain.rules.decision import Rejected
from peon_tui.domain.safe_text import one_line
from peon_tui.domain.state import Setup
from peon_tui.tasks import Tasks

EVENTS_AT_ONCE = 256


def run(args: Namespace, config: Config) -> int:
    if args.title is not None and not one_line(args.title):
        raise ConfigError("The title is empty.")
    if args.project is not None and (args.thread or not args.project):
        raise ConfigError("--project needs a folder, and cannot move the thread in --thread.")
    # Standard input may take any time, for which the store must not be held open.
    return with_api(partial(_run, read_prompt(args.prompt)))(args, config)


async def _run(prompt: Prompt, args: Namespace, api: Api) -> int:
    goal, began = goal_from(args, "check"), time.monotonic()
    setup = None if args.thread else await _new_setup(args, api)
    thread_id = new_id() if setup else await _prepare_thread(args, api)
    if args.title and not setup:
        await api.threads.rename(thread_id, args.title)
    if goal:
        return await _run_loop(api, thread_id, goal, prompt, setup, args)
    turn = _TurnFollower(api, thread_id, prompt, args)
    status = await turn.follow(setup)
    if turn.cut_off:
        print_err(with_host(f"The turn may go on there. To follow it: peon wait {thread_id}"))
        return status
    thread = None if turn.store_failed else await api.threads.get(thread_id)
    if status == ExitCode.FAILED and thread and thread.outlasts_limit:
        if args.timeout is not None:
            args.timeout -= time.monotonic() - began
        if not args.detach:
            return await follow_work(api, thread_id, api.loops.take_up, args)
        await continue_in_background(api, status)
    if not (await api.host.close_if_idle() or turn.store_failed):
        # Others have queued prompts here, and this process owns the thread.
        await continue_in_background(api, status)
    return status


async def _run_loop(
    api: Api, thread_id: str, goal: LoopGoal, prompt: Prompt, setup: Setup | None, args: Namespace
) -> int:
    if not args.detach:
        begin = partial(api.loops.start, thread_id, goal, prompt, setup)
        return await follow_work(api, thread_id, begin, args)
    if args.timeout is not None:
        goal = goal.but(max_seconds=min(goal.max_seconds, args.timeout))
    await api.loops.start(thread_id, goal, prompt, setup)
    print(thread_id)
    await continue_in_background(api, ExitCode.OK)
    return ExitCode.OK


async def _new_setup(args: Namespace, api: Api) -> Setup:
    folder = await chosen_folder(args.host, api, args.project or ".")
    setup = await api.projects.new_setup(folder, args.agent)
    setup = setup.but(title=one_line(args.title or ""), named=bool(args.title))
    await require_trust(api, setup.project)
    if args.option:
        setup = await api.threads.choose_for_new(setup, Choices(options=dict(args.option)))
    start = await checked_start(args, api, setup.cwd)
    setup = setup.but(wants_worktree=args.worktree or bool(start), start=start)
    return setup.but(model=args.model or "", mode=args.mode or "ask")


async def _prepare_thread(args: Namespace, api: Api) -> str:
    """Apply the flags to the thread that is to be continued, and return its id."""
    thread = await api.threads.named(args.thread)
    if thread.worktree and (args.base or args.branch or args.pr):
        raise ConfigError(f"This thread has a worktree already, on {thread.worktree.branch}.")
    await require_trust(api, thread.project)
    start = await checked_start(args, api, thread.cwd)
    choices = Choices(
        agent=await api.agents.choose(args.agent or thread.agent),
        model=args.model,
        options=dict(args.option) if args.option else None,
        mode=args.mode,
        wants_worktree=bool(start or (args.worktree and not thread.worktree)) or None,
        start=start,
    )
    if all(value in (None, getattr(thread, name)) for name, value in choices):
        return thread.id
    # They would govern the running turn too, and a looser mode would answer its requests.
    if thread.turn or thread.queue_moving:
        raise ConfigError(
            "This thread is working, so its agent, model, mode and folder stay as they are. "
            f"Leave those flags out, or first run `peon wait {thread.id}`."
        )
    try:
        chosen = await api.threads.choose(thread.id, choices)
    except Rejected as error:
        raise ConfigError(str(error)) from error
    if chosen.mode != (args.mode or thread.mode):
        print_err(f"{chosen.agent} has no {thread.mode} mode, so it will ask.")
    return thread.id


class _TurnFollower:
    """Prints one prompt's turn, answers its requests, and stops it at a signal or the timeout."""

    def __init__(self, api: Api, thread_id: str, prompt: Prompt, args: Namespace) -> None:
        self._api, self._thread_id, self._prompt, self._args = api, thread_id, prompt, args
        self._show = print_event if args.json else TurnPrinter().show
        self._number: int | None = None
        self._status: ExitCode | None = None
        """Set by whatever ends the turn first."""
        self._sent = self._over = self._denied = self.store_failed = self.cut_off = False
        self._unshown: Backlog[ev.Event | None] = Backlog(args.host, size_of_models)
        self._tasks = Tasks()

    async def follow(self, setup: Setup | None) -> ExitCode:
        """Send the prompt, to a new thread if there is a setup, and return the exit code."""
        loop = asyncio.get_running_loop()
        on_signals(partial(self._stop, ExitCode.INTERRUPTED))
        # Ctrl+Z stops only the waiting parent. This process might be holding the store's lock.
        loop.add_signal_handler(signal.SIGTSTP, lambda: None)
        if self._args.timeout is not None:
            loop.call_later(self._args.timeout, self._stop, ExitCode.TIMED_OUT)
        presenting = self._tasks.spawn(self._present())
        reading = self._tasks.spawn(self._read(setup))
        await asyncio.wait([reading, presenting], return_when=asyncio.FIRST_COMPLETED)
        self._over = True
        self._unshown.put(None)
        if not self.store_failed:  # else a request that it is asking about may never expire
            await presenting
        await self._tasks.cancel()
        if not reading.cancelled():
            reading.result()
        if self._sent and not self._args.detach:
            self._api.threads.mark_read(self._thread_id)
        status = self._status or ExitCode.OK
        return ExitCode.DENIED if self._denied and status == ExitCode.OK else status

    async def _read(self, setup: Setup | None) -> None:
        try:
            async for event in self._api.turns.run(self._thread_id, self._prompt, setup):
                self._hear(event)
        except PeonError as error:
            self._fail(error)
            self.store_failed |= isinstance(error, NotRecorded)

    def _hear(self, event: ev.Event) -> None:
        if self._args.detach and not self._sent:
            print(self._thread_id)
            detach(ExitCode.OK)
        if isinstance(event, ev.PromptQueued) and not self._sent:
            print_err("The thread is working. This prompt is queued.")
        elif not self._args.detach:
            self._unshown.put(event)
        self._sent = True
        if isinstance(event, ev.TurnStarted):
            self._number = event.turn
        if isinstance(event, ev.TurnStarted | ev.PromptQueued) and self._status:
            self._stop(self._status)
        if isinstance(event, ev.TurnEnded) and event.summary.outcome != "completed":
            self._status = self._status or OUTCOME_CODES[event.summary.outcome]

    def _stop(self, status: ExitCode) -> None:
        die_if_parent_was_killed()
        self._status = self._status or status
        if not self._over:
            self._tasks.spawn(self._withdraw())

    async def _withdraw(self) -> None:
        """Interrupt or unqueue the prompt. If it is between the two, `_hear` tries again."""
        with contextlib.suppress(PeonError):
            try:
                if self._number:
                    await self._api.turns.interrupt(self._thread_id, self._number)
                else:
                    await self._api.turns.unqueue(self._thread_id, self._prompt.id)
            except Disconnected as error:
                self._unshown.fail(error)  # no event will come from a host that is away

    def _fail(self, error: PeonError) -> None:
        self.cut_off |= isinstance(error, Disconnected)
        self._status = self._status or report_error(error, ExitCode.FAILED)

    async def _unshown_batches(self) -> AsyncIterator[list[ev.Event]]:
        """Yield the events that wait, as many at a time as have come, until the last."""
        waiting: list[ev.Event] = []
        failure = None
        try:
            while event := await self._unshown.get():
                waiting.append(event)
                if self._unshown.empty() or len(waiting) >= EVENTS_AT_ONCE:
                    for batch in with_request_last(waiting):
                        yield batch
                    waiting = []
        except PeonError as error:
            failure = error
        for batch in with_request_last(waiting):
            yield batch
        if failure:
            self._fail(failure)

    async def _present(self) -> None:
        """Print the events, and answer the requests among them."""
        async for events in self._unshown_batches():
            try:
                await print_in_thread(self._show, events)
                if isinstance(event := events[-1], ev.RequestOpened) and not self._over:
                    self._denied |= not has_terminal()
                    await answer_on_terminal(self._api, self._thread_id, event.request)
            except OSError as error:
                self._stop(stop_printing(error))
            except PeonError as error:  # the answer could not be stored
                self._fail(error)
                self.store_failed = True
                return
