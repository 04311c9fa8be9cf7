"""Decides which thread each pane shows, and opens and closes panes."""

import contextlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from textual.worker import Worker

from peon_tui.config import ConfigError
from peon_tui.domain.agents import AgentProfile
from peon_tui.domain.basics import PeonError, new_id
from peon_tui.domain.commands import UpdateThread
from peon_tui.domain.events import Commit
from peon_tui.domain.state import Settings, Setup, Thread
from peon_tui.services.core import Core
from peon_tui.ui.launch import Launch
from peon_tui.ui.pane.view import Pane
from peon_tui.ui.state.choices import remember_choices, usual_setup
from peon_tui.ui.state.thread_cache import ThreadCache
from peon_tui.ui.transcript.view import TranscriptView
from peon_tui.ui.window.view import Window


class PaneController:
    def __init__(
        self,
        core: Core,
        launch: Launch,
        window: Window,
        cache: ThreadCache,
        new_pane: Callable[[], Pane],
    ) -> None:
        self._core, self.launch, self._window, self._cache = core, launch, window, cache
        self._grid, self._new_pane = window.grid, new_pane

    async def open_initial_thread(self) -> None:
        """Show what the command line asked for."""
        launch, pane = self.launch, self._grid.active
        await self._cache.load(self._core.store)
        await pane.attach(TranscriptView(pane.keymap))
        folder = str(Path(launch.folder).resolve())
        setup = await usual_setup(self._core, folder, launch.agent, insist=launch.agent_named)
        named = {"model": launch.model, "mode": launch.mode, "wants_worktree": launch.worktree}
        asked = {field: value for field, value in named.items() if value}
        if thread := await self._asked_for(setup):
            if launch.agent_named:
                asked["agent"] = launch.agent
            if asked:
                await self.update(thread.id, **asked)
            await self.open(thread.id)
        else:
            self._show(pane, new_id(), setup.but(**asked))

    async def _asked_for(self, here: Setup) -> Thread | None:
        if self.launch.thread_id:
            return await self._core.named_thread(self.launch.thread_id)
        if not self.launch.resume:
            return None
        threads = [
            thread
            for thread in await self._core.store.threads(project=here.project)
            if here.cwd in (thread.cwd, thread.worktree and thread.worktree.origin)
        ]
        if not threads:
            self._window.notify("This folder has no thread to continue, so here is a new one.")
        return max(threads, key=lambda thread: thread.updated_at, default=None)

    async def add_pane(self, thread_id: str | None) -> None:
        """Show a thread beside the others, or without an id a new thread."""
        setup = await (self._thread(thread_id) if thread_id else self._new_setup())
        await self._grid.add(pane := self._new_pane())
        await pane.attach(TranscriptView(pane.keymap))
        self._show(pane, thread_id or new_id(), setup)
        self._grid.activate(pane)

    def pane_of(self, thread_id: str) -> Pane | None:
        return next((pane for pane in self._grid.panes if pane.thread_id == thread_id), None)

    async def open(self, thread_id: str) -> Pane:
        """Go to the pane that shows the thread, or else show it in the active one."""
        if (pane := self.pane_of(thread_id)) is None:
            thread = await self._thread(thread_id)
            self._show(pane := self._grid.active, thread_id, thread)
        self._grid.activate(pane)
        return pane

    async def open_new(self, folder: str | None = None) -> None:
        """A new thread, by default beside the visible one. A project has one at a time."""
        setup = await self._new_setup(folder)
        waiting = (p for p in self._grid.panes if not p.thread and p.setup.cwd == setup.cwd)
        if (pane := next(waiting, None)) is None:
            self._show(pane := self._grid.active, new_id(), setup)
        self._grid.activate(pane)

    async def close_thread_in(self, pane: Pane) -> None:
        """Its thread has been deleted or put away."""
        if pane not in self._grid.panes:
            return
        if len(self._grid.panes) > 1:
            await self._grid.close(pane)
            self._window.redraw()
        else:
            self._show(pane, new_id(), await self._new_setup())

    async def choose(self, thread_id: str, **choices: Any) -> None:
        """Change the agent, model, effort or mode, of this thread and of the project's next."""
        setup: Setup
        if (pane := self.pane_of(thread_id)) and pane.thread is None:
            self._show(pane, thread_id, setup := pane.setup.but(**choices))
        else:
            await self.update(thread_id, **choices)
            setup = await self._thread(thread_id)
            self._window.redraw()
        await remember_choices(self._core, setup)

    async def update(self, thread_id: str, **settings: Any) -> None:
        command = UpdateThread(thread_id=thread_id, settings=Settings(**settings))
        await self._core.engine.dispatch(command)

    async def list_more(self, project: str, count: int) -> None:
        await self._cache.load(self._core.store, project, count)
        self._window.redraw()

    async def list_other_projects(self) -> None:
        await self._cache.load_other_projects(self._core.store)
        self._window.redraw()

    def mark_read(self) -> None:
        """The threads in view have been seen, unless the terminal says that the user is away."""
        for pane in self._grid.panes:
            if pane.thread and pane.thread.unread and pane.app.app_focus:
                self._cache.mark_read(pane.thread)
                read = UpdateThread(thread_id=pane.thread_id, settings=Settings(unread=False))
                self._core.engine.post(read)

    def set_default_model(self, agent: str, profile: AgentProfile) -> None:
        self._cache.default_models[agent] = profile.default_model
        self._window.redraw()

    async def follow(self, commit: Commit) -> None:
        """A thread in a pane has been stored or deleted, perhaps by another process."""
        if commit.thread:
            await remember_choices(self._core, commit.thread)
        elif pane := self.pane_of(commit.thread_id):
            await self.close_thread_in(pane)

    async def _thread(self, thread_id: str) -> Thread:
        return await self._cache.fetch(self._core, thread_id)

    async def _new_setup(self, folder: str | None = None) -> Setup:
        if folder is None:
            beside = self._grid.active.setup
            in_worktree = isinstance(beside, Thread) and beside.worktree
            folder = beside.project if in_worktree or not Path(beside.cwd).is_dir() else beside.cwd
        return await usual_setup(self._core, folder, self.launch.agent)

    def _show(self, pane: Pane, thread_id: str, setup: Setup) -> None:
        if not isinstance(setup, Thread):
            self._cache.set_unsent(thread_id, setup)
        pane.show(self._core, thread_id)
        self._core.checkpoints.prepare(setup.project, setup.cwd)
        if setup.agent not in self._cache.default_models:
            _: Worker[None] = self._window.run_worker(partial(self._load_profile, setup))
        self.mark_read()
        self._window.redraw()

    async def _load_profile(self, setup: Setup) -> None:
        # An agent that is no longer configured has none, and its next turn will say so.
        with contextlib.suppress(PeonError, ConfigError):
            profile = await self._core.agents.profile(setup.agent, setup.project)
            self.set_default_model(setup.agent, profile)
