"""`peon run`: one turn, for a script or a quick question."""

import asyncio
import signal
from argparse import Namespace
from functools import partial

from peon_tui.cli.background import detach, die_if_parent_was_killed
from peon_tui.cli.common import OUTCOME_CODES, continue_in_background, print_err, with_core
from peon_tui.cli.exits import ExitCode, report_error, stop_printing
from peon_tui.cli.folders import existing_folder
from peon_tui.cli.progress import TurnPrinter, print_event
from peon_tui.cli.prompts import read_prompt, require_trust
from peon_tui.cli.requests import answer_on_terminal, has_terminal
from peon_tui.config import Config, ConfigError
from peon_tui.domain import commands as cmd
from peon_tui.domain import events as ev
from peon_tui.domain.basics import new_id
from peon_tui.domain.messages import Prompt
from peon_tui.domain.rules.decision import Rejected
from peon_tui.domain.state import Settings, Setup
from peon_tui.providers.presets import choose_agent
from peon_tui.services.core import Core
from peon_tui.store.database import StoreError


def run(args: Namespace, config: Config) -> int:
    # Standard input may take any time, for which the core must not be held up.
    return with_core(partial(_run, read_prompt(args.prompt)))(args, config)


async def _run(prompt: Prompt, args: Namespace, core: Core) -> int:
    start = await (_in_thread if args.thread else _in_new_thread)(args, core, prompt)
    turn = _TurnFollower(core, start.thread_id, prompt, args)
    status = await turn.follow(start)
    if not core.engine.working:
        await core.agents.retire_all()
    if core.engine.working and not turn.store_failed:
        # Others have queued prompts here, and this process owns the thread.
        await continue_in_background(core, status)
    return status


async def _in_new_thread(args: Namespace, core: Core, prompt: Prompt) -> cmd.Command:
    folder = existing_folder()
    setup = Setup(
        agent=choose_agent(core.config, args.agent).name,
        project=await core.projects.root(folder),
        cwd=folder,
        model=args.model or "",
        mode=args.mode or "ask",
        wants_worktree=args.worktree,
    )
    await require_trust(core, setup.project)
    return cmd.CreateThread(thread_id=new_id(), setup=setup, prompt=prompt)


async def _in_thread(args: Namespace, core: Core, prompt: Prompt) -> cmd.Command:
    thread = await core.named_thread(args.thread)
    settings = Settings(
        agent=choose_agent(core.config, args.agent or thread.agent).name,
        model=args.model,
        mode=args.mode,
        wants_worktree=(args.worktree and not thread.worktree) or None,
    )
    await require_trust(core, thread.project)
    # They would govern the running turn too, and a looser mode would answer its requests.
    differs = any(value not in (None, getattr(thread, name)) for name, value in settings)
    if differs and (thread.turn or thread.queue_moving):
        raise ConfigError(
            "This thread is working, so its agent, model, mode and folder stay as they are. "
            f"Leave those flags out, or first run `peon wait {thread.id}`."
        )
    await core.imports.refresh(thread.id)
    try:
        await core.engine.dispatch(cmd.UpdateThread(thread_id=thread.id, settings=settings))
    except Rejected as error:
        raise ConfigError(str(error)) from error
    return cmd.StartTurn(thread_id=thread.id, prompt=prompt)


class _TurnFollower:
    """Follows one prompt from the queue to the end of its turn, whichever process runs it."""

    def __init__(self, core: Core, thread_id: str, prompt: Prompt, args: Namespace) -> None:
        self._core, self._thread_id, self._prompt, self._args = core, thread_id, prompt, args
        self._show = print_event if args.json else TurnPrinter().show
        self._number: int | None = None
        self._status: ExitCode | None = None
        """Set by whatever ends the turn first."""
        self._denied = False
        self._over = asyncio.Event()
        self._unshown: asyncio.Queue[ev.Event | None] = asyncio.Queue()
        self.store_failed = False

    async def follow(self, start: cmd.Command) -> ExitCode:
        engine, loop = self._core.engine, asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:
                loop.add_signal_handler(number, self._stop, ExitCode.INTERRUPTED)
        # Ctrl+Z stops only the waiting parent. This process might be holding the store's lock.
        loop.add_signal_handler(signal.SIGTSTP, lambda: None)
        if self._args.timeout is not None:
            loop.call_later(self._args.timeout, self._stop, ExitCode.TIMED_OUT)
        engine.on_failure(self._give_up)
        engine.subscribe(self._hear)
        await engine.dispatch(start)
        if self._args.detach:
            print(self._thread_id)
            detach(ExitCode.OK)
            await self._over.wait()
            return ExitCode.OK
        if self._number is None:
            print_err("The thread is working. This prompt is queued.")
        presenting = asyncio.create_task(self._present())
        await self._over.wait()
        self._unshown.put_nowait(None)
        if not self.store_failed:  # else a request that it is asking about may never expire
            await presenting
        engine.post(cmd.UpdateThread(thread_id=self._thread_id, settings=Settings(unread=False)))
        status = self._status or ExitCode.OK
        return ExitCode.DENIED if self._denied and status == ExitCode.OK else status

    def _hear(self, commit: ev.Commit) -> None:
        if commit.thread_id != self._thread_id or self._over.is_set():
            return
        for event in commit.events:
            if isinstance(event, ev.TurnStarted) and event.prompt == self._prompt:
                self._number = event.turn
                if self._status:
                    self._stop(self._status)
            elif isinstance(event, ev.TurnStarted) and self._number:
                self._over.set()
            if (self._number or isinstance(event, ev.ThreadCreated)) and not self._over.is_set():
                self._note(event)
        thread = commit.thread
        if self._number is None and thread and self._prompt in thread.queue:
            if thread.queue_paused:
                self._abandon("Not sent: the turn ahead failed or was stopped. The app has it.")
        elif self._number is None and any(self._unqueues(event) for event in commit.events):
            self._abandon("The prompt was taken off the queue.")
        elif thread is None:
            self._abandon("The thread was deleted.")

    def _unqueues(self, event: ev.Event) -> bool:
        return isinstance(event, ev.PromptUnqueued) and event.prompt_id == self._prompt.id

    def _note(self, event: ev.Event) -> None:
        if not self._args.detach:
            self._unshown.put_nowait(event)
        match event:
            case ev.TurnEnded(summary=summary) if summary.outcome != "completed":
                self._status = self._status or OUTCOME_CODES[summary.outcome]
            case ev.TurnSettled(turn=self._number):
                self._over.set()

    def _stop(self, status: ExitCode) -> None:
        die_if_parent_was_killed()
        self._status = self._status or status
        if self._over.is_set():
            return
        thread_id, engine = self._thread_id, self._core.engine
        if self._number:
            engine.post(cmd.InterruptTurn(thread_id=thread_id, turn=self._number))
        else:
            engine.post(cmd.UnqueuePrompt(thread_id=thread_id, prompt_id=self._prompt.id))

    def _abandon(self, reason: object) -> None:
        self._status = self._status or report_error(reason, ExitCode.FAILED)
        self._over.set()

    def _give_up(self, error: StoreError, thread_ids: set[str]) -> None:
        if self._thread_id in thread_ids:
            self.store_failed = True
            self._abandon(error)

    async def _present(self) -> None:
        """Printing waits for the reader. The turn, and whoever wants to stop it, must not."""
        while event := await self._unshown.get():
            try:
                await asyncio.to_thread(self._show, event)
                if isinstance(event, ev.RequestOpened) and not self._over.is_set():
                    self._denied |= not has_terminal()
                    await answer_on_terminal(self._core.engine, self._thread_id, event.request)
            except OSError as error:
                self._stop(stop_printing(error))
            except StoreError as error:
                self._give_up(error, {self._thread_id})
