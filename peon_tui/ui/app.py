"""The app, which only assembles its parts.

It starts in three steps. The window comes first and takes keys at once, so this module imports
nothing heavy. Then the API opens and the threads are listed. Last come the transcript
and the handlers.
"""

from __future__ import annotations

import asyncio
import contextlib
import importlib
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from textual import events
from textual.app import App
from textual.driver import Driver
from textual.filter import LineFilter

from peon_tui.config import Config, ConfigError
from peon_tui.domain.basics import PeonError
from peon_tui.domain.safe_text import printable
from peon_tui.ui.actions.keymap import Keymap
from peon_tui.ui.actions.runner import ActionRunner, drained
from peon_tui.ui.actions.table import ACTIONS
from peon_tui.ui.error_reporting import report_errors
from peon_tui.ui.launch import Exit, Launch
from peon_tui.ui.pane.view import Pane
from peon_tui.ui.pane.welcome import Welcome
from peon_tui.ui.sidebar.view import Sidebar
from peon_tui.ui.state.thread_cache import ThreadCache
from peon_tui.ui.terminal import driver
from peon_tui.ui.terminal.input_guard import INPUT, aims_at_removed_widget, guard_widgets
from peon_tui.ui.terminal.limited_colours import colour_filters
from peon_tui.ui.terminal.limits import key_limits
from peon_tui.ui.themes import DEFAULT_THEME, THEMES, remembered_theme
from peon_tui.ui.window.notifications import Notifier
from peon_tui.ui.window.toasts import MOST_KEPT_CHARACTERS, ToastLimit, shortened
from peon_tui.ui.window.view import Window

if TYPE_CHECKING:
    from peon_tui.api import Api
    from peon_tui.domain.events import Commit
    from peon_tui.ui.handlers.context import ActionContext
    from peon_tui.ui.transcript.view import TranscriptView

LISTING_FRAME_SECONDS = 0.05

guard_widgets()


class PeonApp(App[Exit], inherit_bindings=False):
    CSS = """
    ToastRack { dock: top; align: right top; margin: 1 0 0 0; }
    ModalScreen ToastRack { dock: bottom; align: right bottom; margin: 0; }
    Toast { width: auto; max-width: 60; padding: 0 2 0 1; background: $panel; }
    Toast.-information { border-left: outer $primary; }
    Toast:ansi { background: ansi_default; border: round $primary; }
    """
    TITLE = "peon"
    ENABLE_COMMAND_PALETTE = False
    GUARDS_INPUT = True

    context: ActionContext
    """It exists once `ready` is set."""

    def __init__(
        self,
        config: Config,
        launch: Launch,
        connect: Callable[[], Awaitable[Api]],
        driver_class: type[Driver] | None = None,
        load_rest: Callable[[], object] = lambda: None,
    ) -> None:
        """`load_rest` is run in a thread once the threads are listed, to import more of the API."""
        super().__init__(driver_class=driver_class)
        self.config, self.launch, self._connect = config, launch, connect
        self._load_rest = load_rest
        limits = key_limits() if driver_class is driver.TerminalDriver else ()
        self.keymap = Keymap.of(config, limits)
        self.cache = ThreadCache()
        self.runner = ActionRunner(
            self, lambda: self.pane.input.just_escaped.begin(), self._drop_stale_toasts
        )
        self.notifier = Notifier(partial(driver.write, self), notifications=config.notifications)
        self.ready = asyncio.Event()
        self._subscriptions: list[Callable[[], None]] = []
        self._unrecorded = self._toast_is_stale = False
        self._toast_limit = ToastLimit()
        for theme in THEMES:
            self.register_theme(theme)
        chosen = remembered_theme(config.paths)
        self.theme = chosen if chosen in self.available_themes else DEFAULT_THEME
        self.stylesheet.set_variables(self.get_css_variables())
        self._styled_in = self.theme

    def refresh_css(self, animate: bool = True) -> None:
        """Restyle only for a new theme. Textual would do everything twice at the start."""
        if self.theme != self._styled_in:
            self._styled_in = self.theme
            super().refresh_css(animate)

    def get_line_filters(self) -> Sequence[LineFilter]:
        colours = None if self.is_headless else self.console.color_system
        return [*super().get_line_filters(), *colour_filters(colours)]

    def get_default_screen(self) -> Window:
        self.window = Window(
            self.cache,
            self.keymap,
            self.runner,
            self._perform,
            self._new_pane(),
            self.launch.banner,
        )
        return self.window

    def _new_pane(self) -> Pane:
        # Unless the user has just named the agent, only the store can say which it will be.
        named = self.launch.agent_named and not self.ready.is_set()
        agent, first = self.launch.agent if named else "", not self.ready.is_set()
        welcome = Welcome(self.keymap, agent, self.launch.folder, tells_news=first)
        return Pane(self.cache, self.keymap, welcome, readline=self.config.keymap == "readline")

    @property
    def pane(self) -> Pane:
        """The active pane."""
        return self.window.grid.active

    def _perform(self, action_id: str, argument: str = "") -> None:
        async def perform() -> None:
            if ACTIONS[action_id].anywhere and not self.ready.is_set():
                await (self.window.quit() if action_id == "quit" else driver.suspend(self))
                return
            await self.ready.wait()
            from peon_tui.ui.handlers.lookup import handler_of

            await handler_of(action_id)(self.context, argument)

        self.runner.start(perform)

    def notify(self, message: str, **options: Any) -> None:
        """Show a toast as plain text, since toasts quote titles, paths and errors."""
        options["markup"] = False
        self.window.messages.append(message := printable(message[:MOST_KEPT_CHARACTERS]))
        self._drop_stale_toasts()
        if self._toast_limit.admit():
            super().notify(shortened(message), **options)

    def _drop_stale_toasts(self) -> None:
        """Clear the toasts from before the user's last key or click. They may be untrue by now."""
        if self._toast_is_stale:
            self._toast_is_stale = False
            self._toast_limit.reset()
            self.clear_notifications()

    def exit(self, *args: Any, **options: Any) -> None:
        """Cancel the handlers and exit. Textual would let them run on with no screen."""
        self.workers.cancel_all()
        super().exit(*args, **options)

    async def on_mount(self) -> None:
        # Keys typed during the launch are next, and the composer must have the focus for them.
        await drained(self.window)
        if self.launch.draft:
            self.pane.input.insert(self.launch.draft)
        self.app_suspend_signal.subscribe(self, lambda _: self.notifier.restore_title(), True)
        self.app_resume_signal.subscribe(self, lambda _: self.window.redraw())
        self.call_after_refresh(self.run_worker, self._start)

    async def _start(self) -> None:
        try:
            api = await self._connect()
            await self._list_threads(api)
            await asyncio.to_thread(self._import_rest)
            from peon_tui.ui.handlers.context import ActionContext
            from peon_tui.ui.window.pane_controller import PaneController

            cache, window = self.cache, self.window
            panes = PaneController(api, self.launch, window, cache, self._new_pane)
            self.context = ActionContext(
                api, cache, self.keymap, self.runner, window, panes, self.config
            )
            self.cache.listen(self._hear)
            self._subscriptions += [
                api.events.on_failure(self._store_failed),
                api.agents.on_profile(panes.set_default_model),
                api.usage.on_limits(panes.set_limits),
            ]
            if self.config.hosts:
                await self._show_hosts(api)
            await panes.open_initial_thread()
        except (PeonError, ConfigError) as error:
            self.exit(Exit(error=error))
        else:
            self.ready.set()
            await panes.list_what_matters()
            await panes.load_limits()
            if not (self.cache.listed or self.launch.scratch):
                from peon_tui.ui.handlers.importing import offer_import

                self.runner.start(partial(offer_import, self.context), hold_keys=False)

    async def _list_threads(self, api: Api) -> None:
        self._subscriptions.append(api.events.subscribe(self.cache.hear))
        await self.cache.load(api)
        with contextlib.suppress(PeonError):  # then every project is shown open
            self.window.sidebar.folded |= set(await api.status.folded_projects())
        self.window.redraw()
        # The imports that come next would take half of the time from this frame.
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self.window.wait_for_refresh(), LISTING_FRAME_SECONDS)

    def _import_rest(self) -> None:
        self._load_rest()
        importlib.import_module("peon_tui.ui.handlers.lookup")
        importlib.import_module("peon_tui.ui.input_area.composer_controller")

    def _when_ready(self, work: Callable[[ActionContext], Awaitable[object]]) -> None:
        """Run a handler. The sidebar can be used a moment before there is a context for it."""

        async def run() -> None:
            await self.ready.wait()
            await work(self.context)

        self.runner.start(run)

    async def _show_hosts(self, api: Api) -> None:
        from peon_tui.api.hosts import hosts_of
        from peon_tui.ui.window.host_line import HostLine

        def in_view() -> tuple[str, str]:
            pane = self.pane
            return pane.thread_id, pane.setup.cwd if pane.thread_id else self.launch.folder

        if hosts := hosts_of(api):
            hosts.follow_view(in_view)
            await self.window.mount(HostLine(api, hosts, self.window, self.cache), after="#banner")

    def on_unmount(self) -> None:
        for unsubscribe in self._subscriptions:
            unsubscribe()
        self.notifier.restore_title()

    def _hear(self, commit: Commit) -> None:
        visible = self.context.panes.pane_of(commit.thread_id) is not None
        self.notifier.hear(commit, visible=visible)
        self.context.panes.mark_read()
        self.window.redraw()
        if visible and (commit.thread is None or commit.events[0].type == "ThreadCreated"):
            self.runner.start(partial(self.context.panes.follow, commit))
        if self._unrecorded and any(event.type == "TurnStarted" for event in commit.events):
            self._unrecorded = False
            self.window.announce()

    def _store_failed(self, error: str, thread_ids: set[str]) -> None:
        self._unrecorded = True
        stopped = " Turns that could not be recorded were stopped." if thread_ids else ""
        self.window.announce(f"{error}{stopped}")

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, INPUT):
            await super().on_event(event)
        elif self._takes_input and not aims_at_removed_widget(event, self.screen):
            with report_errors(self):
                await self._take_input(event)

    async def _take_input(self, event: events.Event) -> None:
        pass_on = partial(super().on_event, event)
        self._toast_is_stale |= isinstance(event, events.Key | events.MouseDown)
        if isinstance(event, events.Paste) and not event.is_forwarded:
            self.window.prepare_for_paste()
        if isinstance(event, events.Key) and not event.is_forwarded:
            await self.window.key_router.route(event, pass_on)
        else:
            await pass_on()

    @property
    def _takes_input(self) -> bool:
        """Whether the app is still open. Input may be queued when it closes."""
        return self.is_running and bool(self.screen_stack)

    def on_app_focus(self) -> None:
        self.notifier.focused = True

    def on_app_blur(self) -> None:
        self.notifier.focused = False

    def watch_app_focus(self) -> None:
        if self.ready.is_set():
            self.context.panes.mark_read()
            self.context.panes.look_for_edits()

    def on_window_redrawn(self) -> None:
        self.notifier.set_title(self.pane.thread, self.cache.attention)
        for thread in filter(None, (pane.thread for pane in self.window.grid.panes)):
            if thread.status.type == "error" and thread.status.kind == "folder":
                look = partial(self.context.panes.look_for_lost_folder, thread.id)
                self.runner.start(look, hold_keys=False)

    def on_pane_mode_chosen(self, message: Pane.ModeChosen) -> None:
        from peon_tui.api.threads import Choices

        choices = Choices(mode=message.mode)
        self.runner.start(partial(self.context.panes.choose, message.thread_id, choices))

    def on_transcript_view_open_file(self, message: TranscriptView.OpenFile) -> None:
        from peon_tui.ui.desktop.open_file import open_file

        opening = partial(open_file, self, self.context.api, message.path, message.line)
        self.runner.start(opening, hold_keys=False)

    def on_sidebar_chosen(self, message: Sidebar.Chosen) -> None:
        if message.thread_id:
            self._when_ready(lambda ctx: ctx.panes.open(message.thread_id))
        else:
            self._when_ready(lambda ctx: ctx.panes.open_new(message.project))

    def on_sidebar_folded(self, message: Sidebar.Folded) -> None:
        self._when_ready(lambda ctx: ctx.api.status.fold_project(message.project, message.folded))

    def on_sidebar_more_wanted(self, message: Sidebar.MoreWanted) -> None:
        self._when_ready(lambda ctx: ctx.panes.list_more(message.project, message.count))

    def on_sidebar_others_wanted(self) -> None:
        self._when_ready(lambda ctx: ctx.panes.list_other_projects())
