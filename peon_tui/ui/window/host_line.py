"""The line that says which hosts are unreachable. It also loads the threads of one that is back."""

import time
from collections.abc import Callable

from textual.content import Content
from textual.timer import Timer
from textual.widgets import Static

from peon_tui.api import Api
from peon_tui.api.hosts import HostsApi, HostState
from peon_tui.domain.host_paths import split_host
from peon_tui.domain.safe_text import one_line, pluralise
from peon_tui.ui.error_reporting import report_errors
from peon_tui.ui.state.thread_cache import ThreadCache
from peon_tui.ui.window.view import Window

AGE_SECONDS = 5
MOST_LINES = 3


def describe(state: HostState, now: float) -> str:
    """Say in a line what is wrong with a host, or nothing if all is well."""
    waiting = state.waiting_prompts
    prompts = f" · {pluralise(waiting, 'prompt')} on the way" if waiting else ""
    if state.link != "unreachable":
        return f"… {state.name} is slow{prompts}" if waiting else ""
    age = "" if state.lost_at is None else f" · as of {_age(now - state.lost_at)} ago"
    return f"✗ {state.name} is unreachable{age}{prompts} · /connect · {one_line(state.cause)}"


def _age(seconds: float) -> str:
    if seconds < 60:
        return f"{max(int(seconds), 1)}s"
    return f"{int(seconds // 60)}m" if seconds < 3600 else f"{int(seconds // 3600)}h"


class HostLine(Static):
    DEFAULT_CSS = """
    HostLine {
        display: none; max-height: 4; padding: 0 1;
        background: $warning 15%; color: $text-warning;
    }
    HostLine:ansi { background: ansi_default; text-style: reverse; }
    """

    def __init__(self, api: Api, hosts: HostsApi, window: Window, cache: ThreadCache) -> None:
        super().__init__()
        self._api, self._hosts, self._window, self._threads = api, hosts, window, cache
        self._states: dict[str, HostState] = {}
        self._subscriptions: list[Callable[[], None]] = []
        self._clock: Timer | None = None

    async def on_mount(self) -> None:
        self._clock = self.set_interval(AGE_SECONDS, self._draw, pause=True)
        self._subscriptions = [
            self._hosts.on_change(self._changed),
            self._hosts.on_unsent(lambda text: self.app.notify(text, severity="error")),
        ]
        for state in await self._hosts.states():
            self._changed(state)

    def on_unmount(self) -> None:
        for unsubscribe in self._subscriptions:
            unsubscribe()

    def on_click(self) -> None:
        self._window.perform("connect")

    def _changed(self, state: HostState) -> None:
        before, self._states[state.name] = self._states.get(state.name), state
        if state.link == "connected" and not (before and before.link == "connected"):
            self.run_worker(self._list_threads(state.name))
        self._draw()

    async def _list_threads(self, host: str) -> None:
        with report_errors(self):
            await self._threads.load_again(self._api)
        for pane in self._window.grid.panes:
            if pane.thread_id and split_host(pane.setup.cwd)[0] == host:
                pane.transcript.read_again()
        self._window.redraw()

    def _draw(self) -> None:
        lines = [text for state in self._states.values() if (text := describe(state, time.time()))]
        if len(lines) > MOST_LINES:
            lines[MOST_LINES - 1 :] = [f"✗ and {len(lines) - MOST_LINES + 1} more hosts"]
        self.update(Content("\n".join(lines)))
        self.display = bool(lines)
        if self._clock:
            (self._clock.resume if lines else self._clock.pause)()
