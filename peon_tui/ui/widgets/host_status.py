"""The lines that say which hosts are unreachable or slow."""

import time
from collections.abc import Callable

from textual.content import Content
from textual.timer import Timer
from textual.widgets import Static

from peon_tui.api.hosts import HostsApi, HostState
from peon_tui.domain.safe_text import one_line, pluralise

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


class HostStatus(Static):
    DEFAULT_CSS = """
    HostStatus {
        display: none; max-height: 4; padding: 0 1;
        background: $warning 15%; color: $text-warning;
    }
    HostStatus:ansi { background: ansi_default; text-style: reverse; }
    """

    def __init__(self, hosts: HostsApi) -> None:
        super().__init__()
        self._hosts = hosts
        self._states: dict[str, HostState] = {}
        self._subscriptions: list[Callable[[], None]] = []
        self._clock: Timer | None = None

    async def on_mount(self) -> None:
        self._clock = self.set_interval(AGE_SECONDS, self._draw, pause=True)
        self._subscriptions.append(self._hosts.on_change(self._changed))
        for state in await self._hosts.states():
            self._changed(state)

    def on_unmount(self) -> None:
        for unsubscribe in self._subscriptions:
            unsubscribe()

    def _changed(self, state: HostState) -> None:
        self._states[state.name] = state
        self._draw()

    def _draw(self) -> None:
        lines = [text for state in self._states.values() if (text := describe(state, time.time()))]
        if len(lines) > MOST_LINES:
            lines[MOST_LINES - 1 :] = [f"✗ and {len(lines) - MOST_LINES + 1} more hosts"]
        self.update(Content("\n".join(lines)))
        self.display = bool(lines)
        if self._clock:
            (self._clock.resume if lines else self._clock.pause)()
