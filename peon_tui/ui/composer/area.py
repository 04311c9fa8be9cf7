"""The input area of a pane.

It starts as the composer alone, with light imports, and takes keys before the core exists.
What needs the core waits until the first `show`, which brings in the `Desk`.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.widget import Widget

from peon_tui.ui.actions import TOPIC_OF
from peon_tui.ui.composer.commands import Keys, PeonCommand
from peon_tui.ui.composer.composer import Composer
from peon_tui.ui.composer.draft import Draft
from peon_tui.ui.steady import Steady

if TYPE_CHECKING:
    from peon_tui.domain.state import Setup
    from peon_tui.orchestration.core import Core
    from peon_tui.ui.composer.desk import Desk


class InputArea(Steady):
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
        self._desk: Desk | None = None
        self._early: list[Callable[[Desk], None]] = []

    def compose(self) -> ComposeResult:
        yield self._composer

    def show(self, core: "Core", thread_id: str, setup: "Setup") -> None:
        """Write to this thread from now on. Call it again when a new thread's setup changes."""
        from peon_tui.ui.composer.desk import Desk
        from peon_tui.ui.composer.destination import Destination

        destination = Destination(core, thread_id, setup)
        if self._desk:
            self._desk.turn_to(destination)
            return
        pane = self.parent if isinstance(self.parent, Widget) else self
        self._desk = Desk(self._composer, pane, destination, self._keys, self._commands)
        self.mount(self._desk, before=self._composer)
        while self._early:
            self._early.pop(0)(self._desk)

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
        """False if none waits, or if it has the focus already."""
        return self._desk is not None and self._desk.enter_card()

    def insert(self, text: str, images: Sequence[str] = ()) -> None:
        self._composer.insert(Draft.recalled(text, images))
        self.edited()

    def send(self, text: str) -> None:
        """A prompt that the user did not type. The draft stays as it is."""
        self._with_desk(lambda desk: desk.send(Draft.recalled(text)))

    def interrupt(self) -> None:
        self._with_desk(lambda desk: desk.interrupt())

    def clear_draft(self) -> bool:
        """False if there was nothing to clear."""
        if self._desk and self._desk.dismiss():
            return True
        if draft := self._composer.buffer.draft:
            self._composer.replace(Draft())
            self._with_desk(lambda desk: desk.keep_in_history(draft))
        return bool(draft)

    def perform(self, action: str, argument: str = "") -> None:
        composer = self._composer
        if action == "newline":
            composer.insert(Draft("\n"))
            self.edited()
        elif action not in ("send", "steer"):
            self._with_desk(lambda desk: desk.perform(action, argument))
        elif action == "steer" or not composer.continue_line():
            draft = Draft.recalled(argument) if argument else composer.take()
            self._with_desk(lambda desk: desk.submit(draft, steer=action == "steer"))

    async def save(self) -> None:
        if self._desk:
            await self._desk.save()

    async def take_key(self, key: str) -> bool:
        action = self._actions.get(key)
        if self._desk and await self._desk.take_key(key, action):
            return True
        if action:
            self.perform(action)
        return action is not None

    async def take_paste(self, text: str) -> bool:
        return self._desk is not None and await self._desk.take_paste(text)

    def edited(self) -> None:
        if self._desk:
            self._desk.edited()

    def _with_desk(self, act: Callable[["Desk"], None]) -> None:
        if self._desk:
            act(self._desk)
        else:
            self._early.append(act)
