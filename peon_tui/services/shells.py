"""Runs the user's commands and servers in a thread's folder, where every process can see them."""

import asyncio
import contextlib
import os
import time
from collections.abc import AsyncGenerator
from pathlib import Path

from peon_tui.api.shells import ShellsApi, Workplace
from peon_tui.domain.basics import PeonError, new_id
from peon_tui.domain.commands import EndShellRun, RecordShellRun
from peon_tui.domain.events import Commit, ThreadCreated
from peon_tui.domain.safe_text import storable
from peon_tui.domain.shell_runs import PORT_VARIABLE, ShellRun, port_environment, served_address
from peon_tui.domain.state import Setup, Thread
from peon_tui.git.errors import file_errors
from peon_tui.orchestration.checkouts import Checkouts
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.ports import Ports
from peon_tui.orchestration.projects import Projects
from peon_tui.orchestration.sandboxes import Sandboxes
from peon_tui.processes.shell import run_shell
from peon_tui.services.arguments import absolute, valid_id
from peon_tui.services.dispatcher import Dispatcher
from peon_tui.store.ownership import Ownership, shell_run_lock
from peon_tui.store.store import Store

_ADDRESS_CHARACTERS = 500
_SEARCHED_CHARACTERS = 100_000
"""A server says where it is near the start of its output."""


class ShellService(ShellsApi):
    def __init__(
        self,
        engine: OrchestrationEngine,
        dispatcher: Dispatcher,
        store: Store,
        projects: Projects,
        checkouts: Checkouts,
        ports: Ports,
        sandboxes: Sandboxes,
        has_terminal: bool,
    ) -> None:
        self._engine, self._dispatcher, self._projects = engine, dispatcher, projects
        self._ports, self._has_terminal = ports, has_terminal
        self._checkouts, self._sandboxes = checkouts, sandboxes
        self._locks = Ownership(store.folder)

    async def workplace(self, thread_id: str, setup: Setup) -> Workplace:
        setup = await self._current(thread_id, setup)
        if not self._has_terminal:
            raise PeonError(f"This thread's files are on another machine, in {setup.cwd}.")
        return Workplace(setup.cwd, port_environment(_port_of(setup)))

    async def run(
        self, thread_id: str, setup: Setup, command: str | None = None
    ) -> AsyncGenerator[ShellRun | str | int, None]:
        await self._dispatcher.require_user("run a command through peon")
        setup = await self._current(thread_id, setup)
        run, port = await self._plan(setup, command)
        items: asyncio.Queue[ShellRun | str] = asyncio.Queue(1)
        working = asyncio.Task(self._work(thread_id, run, port, items))
        try:
            while not (working.done() and items.empty()):
                taking = asyncio.Task(items.get())
                try:
                    await asyncio.wait([taking, working], return_when=asyncio.FIRST_COMPLETED)
                finally:
                    taking.cancel()
                if taking.done():
                    yield taking.result()
            if not working.cancelled():
                yield working.result()
        finally:
            _cancel_once(working)
            await asyncio.wait([working])

    async def _current(self, thread_id: str, setup: Setup) -> Setup:
        if thread := await self._engine.thread(valid_id(thread_id)):
            setup = await self._ports.assign(thread)
        if not os.path.isdir(absolute(setup.cwd)):
            raise PeonError(f"The folder {setup.cwd} has been moved or deleted.")
        return setup

    async def _plan(self, setup: Setup, command: str | None) -> tuple[ShellRun, int | None]:
        port, folder, server, url = _port_of(setup), setup.cwd, command is None, ""
        if command is None:
            if not isinstance(setup, Thread):
                await self._projects.require_root(setup.project, setup.cwd)
            if not self._projects.config(setup.project).run:
                raise PeonError(
                    "This project has no run command. Add one to its .peon.toml, such as: "
                    f'run = "npm run dev -- --port ${PORT_VARIABLE}"'
                )
            command = (await self._projects.trusted_config(setup.project)).run
            if await self._sandboxes.confines(setup):
                raise PeonError(
                    "A server in the sandbox could not be reached. To run this thread's code "
                    f"outside the sandbox, type: !{command}"
                )
            worktree = setup.worktree if isinstance(setup, Thread) else None
            folder = worktree.path if worktree else str(await self._checkouts.root(Path(setup.cwd)))
            port = port or await self._ports.spare()
            url = f"http://localhost:{port}" * (PORT_VARIABLE in command)
        if "\0" in command or not command.strip():
            raise PeonError("That is not a command: it is empty, or holds a NUL character.")
        run = ShellRun(
            id=new_id(), command=storable(command), folder=folder, started_at=time.time()
        )
        return run.but(server=server, url=url), port

    async def _work(
        self,
        thread_id: str,
        run: ShellRun,
        port: int | None,
        items: "asyncio.Queue[ShellRun | str]",
    ) -> int:
        """Run the command, and keep it in its thread's list meanwhile. A stop cancels this."""
        engine, task = self._engine, asyncio.current_task()
        assert task is not None
        recent, unsearched = "", _SEARCHED_CHARACTERS

        def record() -> RecordShellRun:
            return self._dispatcher.signed(RecordShellRun(thread_id=thread_id, run=run))

        def hear(commit: Commit) -> None:
            if commit.thread_id != thread_id:
                return
            thread = commit.thread
            if not thread or any(each.id == run.id and each.stopping for each in thread.shell_runs):
                _cancel_once(task)
            elif any(isinstance(event, ThreadCreated) for event in commit.events):
                engine.post(record())

        async def announce() -> None:
            if await engine.thread(thread_id):
                await engine.dispatch(record())
            await items.put(run)

        async def pass_on(text: str) -> None:
            nonlocal run, recent, unsearched
            if unsearched > 0:
                recent, unsearched = recent[-_ADDRESS_CHARACTERS:] + text, unsearched - len(text)
                if url := served_address(recent):
                    run, unsearched = run.but(url=url), 0
                    await announce()
            await items.put(text)

        with file_errors():
            self._locks.claim(lock := shell_run_lock(run.id))
        stop_hearing = engine.subscribe(hear)
        try:
            await announce()
            with file_errors():
                return await run_shell(
                    run.command, run.folder, pass_on, variables=port_environment(port)
                )
        finally:
            stop_hearing()
            try:
                # If this fails, recovery finds the lock free.
                with contextlib.suppress(PeonError):
                    await engine.dispatch(EndShellRun(thread_id=thread_id, run_id=run.id))
            finally:
                self._locks.release(lock)


def _port_of(setup: Setup) -> int | None:
    return setup.port if isinstance(setup, Thread) else None


def _cancel_once(task: "asyncio.Task[int]") -> None:
    """Cancel a task unless it is ending already. A second time would cut its clearing up short."""
    if not task.cancelling():
        task.cancel()
