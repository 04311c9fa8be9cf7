"""The command line's part in work that takes many turns: a loop, or a wait for a limit."""

import asyncio
import contextlib
import signal
from argparse import Namespace
from collections.abc import Awaitable, Callable
from functools import partial

from peon_tui.api import Api
from peon_tui.cli.background import die_if_parent_was_killed
from peon_tui.cli.backlog import Backlog
from peon_tui.cli.common import OUTCOME_CODES, continue_in_background, on_signals, print_err
from peon_tui.cli.exits import ExitCode, stop_printing
from peon_tui.cli.progress import TurnPrinter, print_event, print_in_thread, with_request_last
from peon_tui.cli.requests import answer_on_terminal, describe, has_terminal
from peon_tui.config import ConfigError
from peon_tui.domain import events as ev
from peon_tui.domain.basics import Disconnected, PeonError
from peon_tui.domain.json_sizes import size_of_models
from peon_tui.domain.loops import LoopEnd, LoopGoal
from peon_tui.domain.requests import Questions
from peon_tui.domain.state import Thread
from peon_tui.tasks import Tasks

_FLAGS = {
    "rounds": "rounds",
    "reviewer": "reviewer",
    "land": "land",
    "max_cost": "max_cost",
    "max_tokens": "max_tokens",
    "max_time": "max_seconds",
}


def goal_from(args: Namespace, *also: str) -> LoopGoal | None:
    """Read the loop's flags. They, and those in `also`, mean nothing without `--until-pass`."""
    given = [name for name in (*_FLAGS, *also) if getattr(args, name, None) is not None]
    if not args.until_pass:
        if given:
            raise ConfigError(f"--{given[0].replace('_', '-')} goes with --until-pass.")
        return None
    fields = {_FLAGS[name]: getattr(args, name) for name in given if name in _FLAGS}
    return LoopGoal(check=args.check or "", **fields)


def exit_code_of(end: LoopEnd) -> ExitCode:
    if end.succeeded:
        return ExitCode.OK
    if end.reason in ("stopped", "failed"):
        return ExitCode.INTERRUPTED if end.reason == "stopped" else ExitCode.FAILED
    return ExitCode.WAITING if end.passed else ExitCode.NOT_PASSED


async def follow_work(
    api: Api, thread_id: str, begin: Callable[[], Awaitable[None]], args: Namespace
) -> ExitCode:
    """Begin the work, and print it until it ends. A signal or the timeout stops it."""
    follower = _WorkFollower(api, thread_id, args.host, as_json=args.json)
    status = await follower.follow(begin, args.timeout)
    # The notice may still be on its way, and this process may have taken up other work.
    await continue_in_background(api, status)
    return status


class _WorkFollower:
    def __init__(self, api: Api, thread_id: str, host: str | None, *, as_json: bool) -> None:
        self._api, self._thread_id = api, thread_id
        self._show = print_event if as_json else TurnPrinter().show
        self._commits = Backlog(host, _size_of)
        self._status: ExitCode | None = None
        self._tasks = Tasks()

    async def follow(self, begin: Callable[[], Awaitable[None]], timeout: float | None) -> ExitCode:
        loop, unsubscribe = asyncio.get_running_loop(), self._api.events.subscribe(self._hear)
        with contextlib.ExitStack() as stack:
            stack.callback(unsubscribe)
            await begin()
            on_signals(partial(self._stop, ExitCode.INTERRUPTED))
            loop.add_signal_handler(signal.SIGTSTP, lambda: None)
            if timeout is not None:
                stack.callback(loop.call_later(timeout, self._stop, ExitCode.TIMED_OUT).cancel)
            thread = await self._api.threads.get(self._thread_id)
            while thread and (thread.at_work or thread.requests or not self._commits.empty()):
                commit = await self._commits.get()
                thread = commit.thread
                for batch in with_request_last(commit.events):
                    if not await self._present(batch):
                        return ExitCode.WAITING
        await self._tasks.finish()
        if thread is None:
            raise PeonError("The thread was deleted.")
        self._api.threads.mark_read(thread.id)
        return self._status or _status_of(thread)

    def _hear(self, commit: ev.Commit) -> None:
        if commit.thread_id == self._thread_id:
            self._commits.put(commit)

    def _stop(self, status: ExitCode) -> None:
        die_if_parent_was_killed()
        self._status = self._status or status
        self._tasks.spawn(self._stop_thread())

    async def _stop_thread(self) -> None:
        try:
            await self._api.turns.stop(self._thread_id)
        except Disconnected as error:
            self._commits.fail(error)  # no commit will come from a host that is away

    async def _present(self, events: list[ev.Event]) -> bool:
        """Print events, and answer a request. False means that one is left for the user."""
        try:
            await print_in_thread(self._show, events)
            if isinstance(event := events[-1], ev.RequestOpened) and not self._status:
                if isinstance(event.request, Questions) and not has_terminal():
                    print_err(f"{describe(event.request)}\nAnswer it in the app, to go on.")
                    return False
                await answer_on_terminal(self._api, self._thread_id, event.request)
        except OSError as error:
            self._stop(stop_printing(error))
        return True


def _size_of(commit: ev.Commit) -> int:
    return size_of_models(commit.thread, *commit.events)


def _status_of(thread: Thread) -> ExitCode:
    if end := thread.loop_end:
        return exit_code_of(end)
    denied = thread.denied_unattended and thread.outcome == "completed"
    return ExitCode.DENIED if denied else OUTCOME_CODES[thread.outcome]
