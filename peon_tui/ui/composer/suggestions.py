"""Handles the keys of completion and of history, which share one menu."""

from collections.abc import Sequence

from peon_tui.ui.composer.completion import Completion
from peon_tui.ui.composer.draft_sender import DraftSender
from peon_tui.ui.composer.history_browser import HistoryBrowser
from peon_tui.ui.composer.menu import Suggestion, SuggestionMenu
from peon_tui.ui.composer.slash_commands import PeonCommand
from peon_tui.ui.composer.view import Composer

_STEPS = {"up": -1, "down": 1}


class Suggestions:
    def __init__(
        self, composer: Composer, sender: DraftSender, commands: Sequence[PeonCommand]
    ) -> None:
        self._composer, self._sender = composer, sender
        self.menu = SuggestionMenu(self._pick)
        self.completion = Completion(composer, self.menu, commands, sender.target.api.files)
        self.history = HistoryBrowser(composer, self.menu, sender)

    @property
    def idle(self) -> bool:
        """Whether there is neither text to complete nor a search."""
        return not (self._composer.buffer.draft or self.history.searching)

    def edited(self) -> None:
        if self.history.searching:
            self.history.offer_matches()
        else:
            self.completion.update()

    def close(self) -> bool:
        """Close the menu, and say whether it was open."""
        was_open = self.menu.display
        self.history.cancel()
        self.completion.dismiss()
        return was_open

    async def take_key(self, key: str, action: str | None) -> bool:
        if key == "tab" or key in _STEPS or action == "send":
            await self.completion.settle()
        if self.history.searching:
            return self._take_in_search(key, action)
        if (chosen := self.menu.chosen) and await self._take_in_menu(chosen, key, action):
            return True
        if action == "history_search":
            self.completion.dismiss()
            await self.history.search()
        elif key in _STEPS:
            if not self._composer.press(key):
                await self.history.step(back=-_STEPS[key])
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

    async def _take_in_menu(self, chosen: Suggestion, key: str, action: str | None) -> bool:
        """Use a key in the menu. Enter also sends a word or a command that is whole."""
        if key in _STEPS:
            self.menu.step(_STEPS[key])
            return True
        if key == "tab" or (action == "send" and not await self.completion.is_whole(chosen)):
            self._pick(chosen)
            return key == "tab" or not chosen.complete
        return False

    def _pick(self, suggestion: Suggestion) -> None:
        if self.history.searching:
            self.history.accept(suggestion)
        else:
            self.completion.accept(suggestion)
        self._composer.enter()
        self._sender.save_soon()
