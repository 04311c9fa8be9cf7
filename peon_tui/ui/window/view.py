"""The main screen: the sidebar, the panes and the footer, redrawn from the thread cache.

Its one timer runs only while a thread works, and repaints only spinners and stopwatches.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.message import Message
from textual.screen import Screen
from textual.timer import Timer
from textual.widgets import Static

from peon_tui.domain.safe_text import printable
from peon_tui.ui.actions.cooldown import Cooldown
from peon_tui.ui.actions.keymap import Keymap
from peon_tui.ui.actions.runner import ActionRunner
from peon_tui.ui.actions.table import COMMANDS
from peon_tui.ui.composer.slash_commands import CommandEntered
from peon_tui.ui.launch import Exit
from peon_tui.ui.pane.grid import PaneGrid
from peon_tui.ui.pane.view import Pane
from peon_tui.ui.sidebar.view import Sidebar
from peon_tui.ui.state.thread_cache import ThreadCache
from peon_tui.ui.widgets.bar import ActionRequested
from peon_tui.ui.widgets.cached_widget import CachedWidget
from peon_tui.ui.widgets.status_badge import FRAME_SECONDS
from peon_tui.ui.window.footer import WindowFooter
from peon_tui.ui.window.key_router import KeyRouter

SIDEBAR_FROM_COLUMNS = 100
TALL_FROM_ROWS = 30
SECOND_CANCEL_SECONDS = 2.0


class _Columns(Horizontal, CachedWidget):
    BLANK = True


class Window(Screen[None], CachedWidget, inherit_bindings=False):
    DEFAULT_CSS = """
    Window {
        overflow: hidden;
        #banner { padding: 0 1; background: $primary 20%; color: $text-primary; }
        #banner.-alarm { background: $error 20%; color: $text-error; text-style: bold; }
        #banner:ansi, #banner.-alarm:ansi { background: ansi_default; text-style: reverse; }
        &.-tall Composer { border-bottom: solid $border-blurred; }
        &.-tall .-split Composer { border-bottom: none; }
    }
    """
    AUTO_FOCUS = ""
    # Its children cover it, so Textual need not style each of its lines at every resize.
    BLANK = True

    class Redrawn(Message):
        pass

    def __init__(
        self,
        cache: ThreadCache,
        keymap: Keymap,
        runner: ActionRunner,
        perform: Callable[..., None],
        first: Pane,
        banner: str,
    ) -> None:
        super().__init__()
        self.messages: deque[str] = deque(maxlen=20)
        """The latest toasts, uncut."""
        self._cache, self.perform = cache, perform
        self.grid, self.sidebar = PaneGrid(first), Sidebar(cache)
        self.key_router = KeyRouter(self.grid, keymap, runner, perform)
        self.idle_cancel = Cooldown(SECOND_CANCEL_SECONDS)
        """Ctrl+C has just found nothing to do."""
        self._footer, self._banner = WindowFooter(cache, keymap), Static(id="banner")
        self._usual_banner = banner
        self._sidebar_wanted: bool | None = None
        self._clock: Timer | None = None
        self._stale = False
        self.announce()

    def compose(self) -> ComposeResult:
        self.on_resize()
        yield from (self._banner, _Columns(self.sidebar, self.grid), self._footer)

    def announce(self, alarm: str = "") -> None:
        """Show a failure across the top of the window or, given none, take it down."""
        text = f"✗ {alarm}" if alarm else self._usual_banner
        self._banner.update(Content(printable(text)))
        self._banner.set_class(bool(alarm), "-alarm")
        self._banner.display = bool(text)

    def redraw(self) -> None:
        """Redraw soon, and once for a burst of changes."""
        if not self._stale:
            self._stale = True
            self.call_next(self._redraw)

    def toggle_sidebar(self) -> None:
        self._sidebar_wanted = not self.sidebar.display
        self._fit_sidebar()

    async def quit(self, *, background: bool = True) -> None:
        for pane in self.grid.panes:
            await pane.input.save()
        self.app.exit(Exit(background=background))

    def prepare_for_paste(self) -> None:
        """Focus the composer, since a dropped file arrives while nothing has the focus."""
        if self.is_active and not self.grid.active.input.has_focus_within:
            self.grid.active.input.focus_composer()

    def _redraw(self) -> None:
        self._stale = False
        panes = [pane for pane in self.grid.panes if pane.thread_id]
        for pane in panes:
            pane.update()
        unsent = {pane.thread_id: pane.setup.project for pane in panes if pane.thread is None}
        self.sidebar.show(self.grid.active.thread_id, [pane.thread_id for pane in panes], unsent)
        self._footer.update(self.grid.active.thread)
        self._start_or_stop_clock()
        self.post_message(self.Redrawn())

    def _start_or_stop_clock(self) -> None:
        if self._cache.working:
            self._clock = self._clock or self.set_interval(FRAME_SECONDS, self._tick)
        elif self._clock:
            self._clock.stop()
            self._clock = None

    def _tick(self) -> None:
        if self.is_active:
            self.sidebar.repaint_changes()
            for pane in self.grid.panes:
                pane.update_activity()

    def _fit_sidebar(self) -> None:
        fits = self.app.size.width >= SIDEBAR_FROM_COLUMNS
        shown = fits if self._sidebar_wanted is None else self._sidebar_wanted
        if self.sidebar.has_focus and not shown:
            self.grid.active.input.focus_composer()
        self.sidebar.display = shown
        self.sidebar.fit_window(self.app.size.width)

    def on_mount(self) -> None:
        self.grid.active.input.focus_composer()

    def on_resize(self) -> None:
        self.set_class(self.app.size.height >= TALL_FROM_ROWS, "-tall")
        self._fit_sidebar()

    def on_key(self, event: events.Key) -> None:
        self.key_router.handle_unused_key(event)

    def on_action_requested(self, message: ActionRequested) -> None:
        self.perform(message.action_id, message.argument)

    def on_input_area_command_entered(self, message: CommandEntered) -> None:
        self.perform(COMMANDS[message.name].id, message.argument)

    def on_pane_grid_activated(self) -> None:
        self.redraw()
