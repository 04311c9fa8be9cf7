"""Decides which thread each pane shows, and opens and closes panes."""

import contextlib
import time
from collections.abc import Callable
from functools import partial

from textual.timer import Timer
from textual.worker import Worker

from peon_tui.api import Api
from peon_tui.api.threads import Choices
from peon_tui.config import ConfigError
from peon_tui.domain.agents import AgentProfile
from peon_tui.domain.basics import PeonError, new_id
from peon_tui.domain.events import Commit
from peon_tui.domain.limits import PlanLimits
from peon_tui.domain.state import Setup, Thread, WorktreeStart
from peon_tui.ui.launch import Launch
from peon_tui.ui.pane.view import Pane
from peon_tui.ui.state.thread_cache import ThreadCache
from peon_tui.ui.transcript.view import TranscriptView
from peon_tui.ui.window.view import Window


class PaneController:
    def __init__(
        self,
        api: Api,
        launch: Launch,
        window: Window,
        cache: ThreadCache,
        new_pane: Callable[[], Pane],
    ) -> None:
        self._api, self.launch, self._window, self._cache = api, launch, window, cache
        self._grid, self._new_pane = window.grid, new_pane
        self._next_reset: Timer | None = None

    async def open_initial_thread(self) -> None:
        """Show what the command line asked for."""
        launch, pane = self.launch, self._grid.active
        await pane.attach(TranscriptView(pane.keymap))
        folder = await self._api.files.find_folder(launch.folder, ".")
        thread, start = await self._thread_named_at_launch(folder), None
        if launch.base or launch.branch or launch.pr:
            start = WorktreeStart(base=launch.base, branch=launch.branch, pr=launch.pr)
            await self._api.branches.check_start(thread.cwd if thread else folder, start)
        asked = Choices(
            agent=launch.agent if launch.agent_named else None,
            model=launch.model or None,
            mode=launch.mode,
            wants_worktree=launch.worktree or bool(start) or None,
            start=start,
        )
        if thread:
            if asked != Choices():
                await self._api.threads.choose(thread.id, asked)
            await self.open(thread.id)
        else:
            projects = self._api.projects
            setup = await projects.usual_setup(folder, launch.agent, insist=launch.agent_named)
            self._show(pane, new_id(), await self._api.threads.choose_for_new(setup, asked))

    async def _thread_named_at_launch(self, folder: str) -> Thread | None:
        if self.launch.thread_id:
            return await self._api.threads.named(self.launch.thread_id)
        if not self.launch.resume:
            return None
        if (thread := await self._api.threads.latest_in(folder)) is None:
            self._window.notify("This folder has no thread to continue, so here is a new one.")
        return thread

    async def add_pane(self, thread_id: str | None) -> None:
        """Show a thread beside the others, or without an id a new thread."""
        setup = await (self._cache.fetch(self._api, thread_id) if thread_id else self._new_setup())
        await self._grid.add(pane := self._new_pane())
        await pane.attach(TranscriptView(pane.keymap))
        self._show(pane, thread_id or new_id(), setup)
        self._grid.activate(pane)

    def pane_of(self, thread_id: str) -> Pane | None:
        return next((pane for pane in self._grid.panes if pane.thread_id == thread_id), None)

    async def open(self, thread_id: str) -> Pane:
        """Go to the pane that shows the thread, or else show it in the active one."""
        if (pane := self.pane_of(thread_id)) is None:
            thread = await self._cache.fetch(self._api, thread_id)
            self._show(pane := self._grid.active, thread_id, thread)
        self._grid.activate(pane)
        return pane

    async def open_new(self, folder: str | None = None) -> None:
        """Show a new thread, by default in the visible one's folder. A folder has only one."""
        setup = await self._new_setup(folder)
        waiting = (p for p in self._grid.panes if not p.thread and p.setup.cwd == setup.cwd)
        if (pane := next(waiting, None)) is None:
            self._show(pane := self._grid.active, new_id(), setup)
        self._grid.activate(pane)

    async def close_thread_in(self, pane: Pane) -> None:
        """Close the pane, or show a new thread in it if it is the only one."""
        if pane not in self._grid.panes:
            return
        if len(self._grid.panes) > 1:
            await self._grid.close(pane)
            self._window.redraw()
        else:
            self._show(pane, new_id(), await self._new_setup())

    async def choose(self, thread_id: str, choices: Choices) -> Setup:
        """Change the agent, model, effort or mode, of this thread and of the project's next."""
        setup = self._cache.setup(thread_id)
        if isinstance(setup, Thread):
            setup = await self._api.threads.choose(thread_id, choices)
        else:
            setup = await self._api.threads.choose_for_new(setup, choices)
        if (pane := self.pane_of(thread_id)) and pane.thread is None:
            self._show(pane, thread_id, setup)
        self._window.redraw()
        await self._api.projects.remember_choices(setup)
        return setup

    async def list_what_matters(self) -> None:
        """Add what the first page left out that is unread or unmerged."""
        # Without them, the sidebar only lists less until the board is opened.
        with contextlib.suppress(PeonError):
            if not self._cache.has_all(None):
                self._cache.add(await self._api.status.threads(recent=False))
            self._window.redraw()

    async def list_more(self, project: str, count: int) -> None:
        await self._cache.load(self._api, project, count)
        self._window.redraw()

    async def list_other_projects(self) -> None:
        await self._cache.load_other_projects(self._api)
        self._window.redraw()

    def mark_read(self) -> None:
        """Mark the threads in view as read, unless the terminal says that the user is away."""
        app = self._window.app
        hidden = any(screen.has_class("hides-threads") for screen in app.screen_stack)
        watched = [] if hidden or not app.app_focus else [p.thread_id for p in self._grid.panes]
        self._api.host.watch(watched)
        if hidden:
            return
        for pane in self._grid.panes:
            if pane.thread and pane.thread.unread and pane.app.app_focus:
                self._cache.mark_read(pane.thread)
                self._api.threads.mark_read(pane.thread_id)

    def look_for_edits(self) -> None:
        """Have the verdicts and conflicts in view brought up to date with edits made by hand."""
        for thread in (pane.thread for pane in self._grid.panes):
            if thread and (thread.check or thread.worktree) and not thread.busy:
                self._api.checks.refresh(thread.id)

    async def look_for_lost_folder(self, thread_id: str) -> None:
        """Learn whether the folder that a thread failed for is back, which changes its remedy."""
        found = self._cache.folder_is_back
        if await self._api.relocation.is_lost(thread_id) == (thread_id in found):
            found ^= {thread_id}
            self._window.redraw()

    def set_default_model(self, agent: str, profile: AgentProfile) -> None:
        self._cache.note_default_model(agent, profile.default_model)
        self._window.redraw()

    async def load_limits(self) -> None:
        # Without them, there is only no meter until the next turn.
        with contextlib.suppress(PeonError):
            if stored := await self._api.usage.limits():
                self._cache.limits = stored | self._cache.limits
                self._show_limits()

    def set_limits(self, agent: str, limits: PlanLimits) -> None:
        self._cache.limits[agent] = limits
        self._show_limits()

    def _show_limits(self) -> None:
        """Redraw the meters, now and when the next window resets."""
        now, cache = time.time(), self._cache
        cache.limits = {agent: limits.as_of(now) for agent, limits in cache.limits.items()}
        if self._next_reset:
            self._next_reset.stop()
        resets = [
            w.resets_at for plan in cache.limits.values() for w in plan.windows if w.resets_at
        ]
        if resets:
            self._next_reset = self._window.set_timer(min(resets) - now + 1, self._show_limits)
        self._window.redraw()

    async def follow(self, commit: Commit) -> None:
        """Act on the creation or deletion of a thread in a pane, perhaps by another process."""
        if commit.thread:
            await self._api.projects.remember_choices(commit.thread)
        elif pane := self.pane_of(commit.thread_id):
            await self.close_thread_in(pane)

    async def _new_setup(self, folder: str | None = None) -> Setup:
        if folder is None:
            beside = self._grid.active.setup
            in_worktree = isinstance(beside, Thread) and beside.worktree
            usable = not in_worktree and await self._api.files.existing_folders([beside.cwd])
            folder = beside.cwd if usable else beside.project
        return await self._api.projects.usual_setup(folder, self.launch.agent)

    def _show(self, pane: Pane, thread_id: str, setup: Setup) -> None:
        if not isinstance(setup, Thread):
            if thread_id != pane.thread_id:
                # No list has a thread before its first prompt, so this is the way back to them.
                left = self._cache.unsent_with_commands(setup.cwd)
                free = (id for id in left if self.pane_of(id) in (None, pane))
                thread_id = next(free, thread_id)
            self._cache.set_unsent(thread_id, setup)
        pane.show(self._api, thread_id)
        self._api.projects.prepare(setup.project, setup.cwd)
        if isinstance(setup, Thread) and setup.worktree and not setup.busy:
            # Its files or its base may have been changed by hand.
            self._recount(thread_id)
        if setup.agent not in self._cache.default_models:
            _: Worker[None] = self._window.run_worker(partial(self._load_profile, setup))
        self.look_for_edits()
        self.mark_read()
        self._window.redraw()

    def _recount(self, thread_id: str) -> None:
        async def recount() -> None:
            with contextlib.suppress(PeonError):  # the counts that it has will do
                await self._api.changes.recount(thread_id)

        _: Worker[None] = self._window.run_worker(recount)

    async def _load_profile(self, setup: Setup) -> None:
        # An agent that is no longer configured has none, and its next turn will say so.
        with contextlib.suppress(PeonError, ConfigError):
            profile = await self._api.agents.profile(setup.agent, setup.project)
            self.set_default_model(setup.agent, profile)
