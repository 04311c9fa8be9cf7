"""The keys of completion and of history, which share one menu."""

from collections.abc import Sequence

from peon_tui.ui.composer.commands import PeonCommand
from peon_tui.ui.composer.completion import Completion
from peon_tui.ui.composer.composer import Composer
from peon_tui.ui.composer.courier import Courier
from peon_tui.ui.composer.menu import Menu, Suggestion
from peon_tui.ui.composer.recall import Recall

_STEPS = {"up": -1, "down": 1}


class Suggester:
    def __init__(
        self, composer: Composer, courier: Courier, commands: Sequence[PeonCommand]
    ) -> None:
        self._composer, self._courier = composer, courier
        self.menu = Menu(self._pick)
        self.completion = Completion(composer, self.menu, commands)
        self.recall = Recall(composer, self.menu, courier)

    @property
    def idle(self) -> bool:
        """There is no text to complete, and no search."""
        return not (self._composer.buffer.draft or self.recall.searching)

    def edited(self) -> None:
        if self.recall.searching:
            self.recall.offer_matches()
        else:
            self.completion.update()

    def close(self) -> bool:
        """False if the menu was closed already."""
        was_open = self.menu.display
        self.recall.cancel()
        self.completion.dismiss()
        return was_open

    async def take_key(self, key: str, action: str | None) -> bool:
        if key == "tab" or key in _STEPS or action == "send":
            await self.completion.settle()
        if self.recall.searching:
            return self._take_in_search(key, action)
        if (chosen := self.menu.chosen) and self._take_in_menu(chosen, key, action):
            return True
        if action == "history_search":
            self.completion.dismiss()
            await self.recall.search()
        elif key in _STEPS:
            if not self._composer.press(key):
                await self.recall.step(back=-_STEPS[key])
            self.completion.dismiss()
        else:
            return key == "tab" and self.menu.display  # the files are still being listed
        return True

    def _take_in_search(self, key: str, action: str | None) -> bool:
        if key in _STEPS or action == "history_search":
            self.menu.step(_STEPS.get(key, 1))
        elif key != "tab" and action is None:
            return False
        elif self.menu.chosen:
            self._pick(self.menu.chosen)
        return True

    def _take_in_menu(self, chosen: Suggestion, key: str, action: str | None) -> bool:
        """Enter goes on to send a word that was whole already, or a command that is now."""
        if key in _STEPS:
            self.menu.step(_STEPS[key])
            return True
        if key == "tab" or (action == "send" and not self.completion.is_whole(chosen)):
            self._pick(chosen)
            return key == "tab" or not chosen.complete
        return False

    def _pick(self, suggestion: Suggestion) -> None:
        if self.recall.searching:
            self.recall.accept(suggestion)
        else:
            self.completion.accept(suggestion)
        self._composer.enter()
        self._courier.save_soon()
