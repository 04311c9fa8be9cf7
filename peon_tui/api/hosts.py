"""The other machines whose threads a window shows. Their paths are those of `domain.host_paths`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, Protocol

from peon_tui.api import Api
from peon_tui.api.events import Unsubscribe


@dataclass(frozen=True)
class HostState:
    """How the link to one host stands."""

    name: str
    link: Literal["connecting", "connected", "unreachable"] = "connecting"
    cause: str = ""
    """Why it is unreachable."""
    lost_at: float | None = None
    """When the link was lost, and so how old its threads on screen are."""
    waiting_prompts: int = 0
    """How many prompts were on their way when the link stalled, and go once it is back."""


class HostsApi(Protocol):
    async def states(self) -> list[HostState]:
        """List the other hosts."""

    def on_change(self, listener: Callable[[HostState], object]) -> Unsubscribe:
        """Hear each new state of a host."""

    def on_problem(self, listener: Callable[[str], object]) -> Unsubscribe:
        """Hear of a failure that no call reports, as when a host refuses a prompt that waited."""

    def follow_view(self, in_view: Callable[[], tuple[str, str]]) -> None:
        """Learn the id and folder of the thread in view. Questions about agents go to its host."""

    async def connect(self, name: str) -> None:
        """Try a host now. ssh may ask on the terminal, which a screen must release first."""

    async def terminal_command(
        self, folder: str, script: str, variables: Mapping[str, str]
    ) -> list[str]:
        """Give the local command that runs a script, or else a shell, in a host's folder."""

    async def forward(self, folder: str, url: str) -> str:
        """Forward the port of a server on the folder's host, and return its address here.

        ssh may ask on the terminal. The port stays open until the API is closed.
        """


def hosts_of(api: Api) -> HostsApi | None:
    """Return the hosts of an API that joins several. It is no topic, so no wire carries it."""
    return getattr(api, "hosts", None)
