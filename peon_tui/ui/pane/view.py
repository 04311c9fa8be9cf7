"""A pane: one thread's header, transcript, input area and status line."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.message import Message
from textual.timer import Timer

from peon_tui.domain.basics import Mode
from peon_tui.ui.actions.keymap import Keymap
from peon_tui.ui.actions.table import ACTIONS, TOPIC_OF
from peon_tui.ui.composer.slash_commands import PeonCommand
from peon_tui.ui.input_area.view import InputArea
from peon_tui.ui.pane import status_lines
from peon_tui.ui.pane.landing_line import landing_line
from peon_tui.ui.pane.shared_folder import shared_folder_warning
from peon_tui.ui.pane.welcome import Welcome
from peon_tui.ui.state.thread_cache import ThreadCache
from peon_tui.ui.widgets.bar import Bar
from peon_tui.ui.widgets.cached_widget import CachedWidget

if TYPE_CHECKING:
    from peon_tui.api import Api
    from peon_tui.domain.state import Setup, Thread
    from peon_tui.ui.transcript.view import TranscriptView

MODE_PAUSE_SECONDS = 0.8


class Pane(CachedWidget):
    """A view of one thread. It takes keys at once, before `attach` and `show` are called."""

    DEFAULT_CSS = """
    Pane {
        height: 1fr;
        #header { margin-bottom: 1; }
        TranscriptView { height: 1fr; }
        InputArea > Composer {
            margin-top: 0;
            box-sizing: content-box;
            border-top: solid $border-blurred;
        }
    }
    """

    @dataclass
    class ModeChosen(Message):
        thread_id: str
        mode: Mode

    transcript: TranscriptView

    def __init__(
        self, cache: ThreadCache, keymap: Keymap, welcome: Welcome, *, readline: bool
    ) -> None:
        super().__init__()
        self.thread_id = ""
        self._cache, self.keymap, self._welcome = cache, keymap, welcome
        commands = [
            PeonCommand(
                action.command,
                action.title,
                _key_of(name, keymap),
                action.needs_argument,
                bool(action.argument),
            )
            for name, action in ACTIONS.items()
        ]
        self.input = InputArea(keymap.keys, commands, readline=readline)
        self._header, self._activity, self._status = Bar("header"), Bar("activity"), Bar("status")
        self._offered: tuple[Mode, Timer] | None = None

    def compose(self) -> ComposeResult:
        yield from (self._header, self._welcome, self._activity, self.input, self._status)

    @property
    def thread(self) -> Thread | None:
        """The pane's thread, which is None until it has had its first prompt."""
        return self._cache.get(self.thread_id)

    @property
    def setup(self) -> Setup:
        return self._cache.setup(self.thread_id)

    @property
    def mode(self) -> Mode:
        """The mode that the status line shows, which may not be applied yet."""
        return self._offered[0] if self._offered else self.setup.mode

    async def attach(self, transcript: TranscriptView) -> None:
        self.transcript = transcript
        transcript.display = False
        await self.mount(transcript, after=self._welcome)

    def show(self, api: Api, thread_id: str) -> None:
        if thread_id != self.thread_id:
            self._choose_mode()
            self.transcript.show(api, thread_id)
        self.thread_id = thread_id
        self.input.show(api, self._cache, thread_id)

    def offer_mode(self, mode: Mode) -> None:
        """Choose a mode after a pause, so that cycling past one approves nothing."""
        self.withdraw_mode()
        self._offered = mode, self.set_timer(MODE_PAUSE_SECONDS, self._choose_mode)
        self.update()

    def withdraw_mode(self) -> None:
        if self._offered:
            self._offered[1].stop()
            self._offered = None

    def _choose_mode(self) -> None:
        if self._offered:
            self.post_message(self.ModeChosen(self.thread_id, self._offered[0]))
            self.withdraw_mode()

    def update(self) -> None:
        thread, setup = self.thread, self.setup

        self._welcome.show(setup.agent, setup.cwd, self._cache.importable)
        if thread:
            self._welcome.stop_news()
        elif self._welcome.tells_news:
            self._welcome.show_news(self._cache.summaries())
        if self.transcript.display != (thread is not None):
            self.transcript.display, self._welcome.display = thread is not None, thread is None
        self._activity.display = not (thread and thread.requests)
        self._header.show(*status_lines.header(setup, thread))
        default_model = self._cache.default_models.get(setup.agent, "")
        choices, spending = status_lines.status(setup, thread, self.mode, default_model)
        limits = self._cache.limits.get(setup.agent)
        self._status.show(choices, status_lines.with_limits(spending, limits, self.size.width))
        self.update_activity()

    def on_resize(self) -> None:
        if self.thread_id and self._cache.limits:
            self.update()

    def update_activity(self) -> None:
        folder_is_back = self.thread_id in self._cache.folder_is_back
        doing = status_lines.activity(self.thread, self.keymap, folder_is_back, time.time())
        if not doing and self.thread_id and not (self.thread and self.thread.turn):
            doing = shared_folder_warning(self.setup, self._cache.listed, self.keymap)
        if not doing and self.thread and not self.thread.turn:
            doing = landing_line(self.thread, self.keymap, self._cache.get)
        self._activity.show(doing)


def _key_of(action_id: str, keymap: Keymap) -> str:
    """Spell an action's keys, and where they work if not here: "s on the scoreboard"."""
    key, topic = keymap.spelt(action_id), TOPIC_OF[action_id]
    place = topic.title.partition(",")[0].lower()
    return f"{key} {place}" if key and topic.away_from_composer else key
