"""The input area of a pane.

It starts as the composer alone, with light imports, and takes keys before the API exists.
What needs the API waits until the first `show`, which brings in the `ComposerController`.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.widget import Widget

from peon_tui.domain.draft import Draft
from peon_tui.ui.actions.table import TOPIC_OF
from peon_tui.ui.composer.slash_commands import Keys, PeonCommand
from peon_tui.ui.composer.view import Composer
from peon_tui.ui.state.thread_cache import ThreadCache
from peon_tui.ui.widgets.cached_widget import CachedWidget

if TYPE_CHECKING:
    from peon_tui.api import Api
    from peon_tui.ui.input_area.composer_controller import ComposerController


class InputArea(CachedWidget):
    DEFAULT_CSS = """
    InputArea {
        height: auto;
        & > Composer { margin-top: 1; padding: 0 1; }
    }
    """

    def __init__(self, keys: Keys, commands: Sequence[PeonCommand], readline: bool = False) -> None:
        super().__init__()
        self._keys, self._commands = keys, commands
        self._actions = {key: own.id for own in TOPIC_OF["send"].actions for key in keys[own.id]}
        self._composer = Composer(self, readline=readline)
        self.just_escaped = self._composer.just_escaped
        self._controller: ComposerController | None = None
        self._early: list[Callable[[ComposerController], None]] = []

    def compose(self) -> ComposeResult:
        yield self._composer

    def show(self, api: "Api", cache: ThreadCache, thread_id: str) -> None:
        """Write to this thread from now on. Call it again when a new thread's setup changes."""
        from peon_tui.ui.composer.draft_target import DraftTarget
        from peon_tui.ui.input_area.composer_controller import ComposerController

        target = DraftTarget(api, cache, thread_id)
        if self._controller:
            self._controller.switch_to(target)
            return
        pane = self.parent if isinstance(self.parent, Widget) else self
        self._controller = ComposerController(
            self._composer, pane, target, self._keys, self._commands
        )
        self.mount(self._controller, before=self._composer)
        while self._early:
            self._early.pop(0)(self._controller)

    @property
    def selected_text(self) -> str:
        buffer = self._composer.buffer
        return buffer.draft[buffer.selection.start : buffer.selection.stop].expanded()

    @property
    def draft(self) -> Draft:
        return self._composer.buffer.draft

    def focus_composer(self) -> None:
        self._composer.enter()

    def focus_request(self) -> bool:
        """Focus the waiting request. Returns False if none waits or it has the focus."""
        return self._controller is not None and self._controller.enter_card()

    def insert(self, text: str, images: Sequence[str] = ()) -> None:
        self._composer.insert(Draft.recalled(text, images))
        self.edited()

    def send(self, text: str) -> None:
        """Send a prompt that the user did not type. The draft stays as it is."""
        self._with_controller(lambda controller: controller.send(Draft.recalled(text)))

    def interrupt(self) -> None:
        self._with_controller(lambda controller: controller.interrupt())

    def clear_draft(self) -> bool:
        """Close the menu, else clear the draft, else stop a command. False if there was none."""
        if self._controller and self._controller.dismiss():
            return True
        if draft := self._composer.buffer.draft:
            self._composer.replace(Draft())
            self._with_controller(lambda controller: controller.keep_in_history(draft))
        return bool(draft) or (self._controller is not None and self._controller.stop_command())

    def show_output(self, run_id: str) -> bool:
        """Show the output of a running command. False if it was started elsewhere."""
        return self._controller is not None and self._controller.show_output(run_id)

    def perform(self, action: str, argument: str = "") -> None:
        composer = self._composer
        if action == "newline":
            composer.insert(Draft("\n"))
            self.edited()
        elif action not in ("send", "steer"):
            self._with_controller(lambda controller: controller.perform(action, argument))
        elif action == "steer" or not composer.continue_line():
            draft = Draft.recalled(argument) if argument else composer.take()
            self._with_controller(
                lambda controller: controller.submit(draft, steer=action == "steer")
            )

    async def save(self) -> None:
        if self._controller:
            await self._controller.save()

    async def take_key(self, key: str) -> bool:
        action = self._actions.get(key)
        if self._controller and await self._controller.take_key(key, action):
            return True
        if action:
            self.perform(action)
        return action is not None

    async def take_paste(self, text: str) -> bool:
        return self._controller is not None and await self._controller.take_paste(text)

    def edited(self) -> None:
        if self._controller:
            self._controller.edited()

    def _with_controller(self, act: Callable[["ComposerController"], None]) -> None:
        if self._controller:
            act(self._controller)
        else:
            self._early.append(act)
