"""What a handler is given: all that a dialog gets, and the window with its panes."""

from dataclasses import dataclass

from peon_tui.config import Config
from peon_tui.domain.basics import PeonError
from peon_tui.domain.state import Thread
from peon_tui.ui.dialogs.context import DialogContext
from peon_tui.ui.pane.view import Pane
from peon_tui.ui.window.pane_controller import PaneController
from peon_tui.ui.window.view import Window


@dataclass(frozen=True)
class ActionContext(DialogContext):
    window: Window
    panes: PaneController
    config: Config
    target: str = ""
    """The id of the thread that is chosen on the board, which stands in for the pane's."""

    @property
    def pane(self) -> Pane:
        """The active pane."""
        return self.window.grid.active

    def visible_thread(self) -> Thread:
        if self.target:
            return self.cache.stored(self.target)
        if self.pane.thread is None:
            raise PeonError("This thread has not started. Send it a prompt first.")
        return self.pane.thread
