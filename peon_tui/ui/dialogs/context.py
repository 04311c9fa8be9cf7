"""What a dialog or a full screen is given, if it reads or changes anything by itself."""

from dataclasses import dataclass
from typing import TypeVar

from textual.screen import Screen

from peon_tui.api import Api
from peon_tui.ui.actions.keymap import Keymap
from peon_tui.ui.actions.runner import ActionRunner
from peon_tui.ui.state.thread_cache import ThreadCache

T = TypeVar("T")


@dataclass(frozen=True)
class DialogContext:
    api: Api
    cache: ThreadCache
    keymap: Keymap
    runner: ActionRunner

    async def ask(self, dialog: Screen[T | None]) -> T | None:
        return await self.runner.ask(dialog)
