"""The `initialize` exchange: what peon says of itself, and what the agent offers in return."""

from dataclasses import dataclass, field

from peon_tui import __version__
from peon_tui.providers.acp import failures
from peon_tui.providers.acp.jsonc import value_at
from peon_tui.providers.conversation import Frame
from peon_tui.providers.presets import Agent

INITIALIZE = {
    "protocolVersion": failures.PROTOCOL_VERSION,
    "clientInfo": {"name": "peon", "version": __version__},
    # Offering no files or terminals leaves the agent to use its own, as in its own app.
    "clientCapabilities": {
        "elicitation": {"form": {}},
        "session": {"configOptions": {"boolean": {}}},
        "auth": {"terminal": True},
        "_meta": {"terminal-auth": True},  # the older form, and the only one that some agents know
    },
}


@dataclass(frozen=True)
class Handshake:
    """An agent's answer to `initialize`."""

    reply: Frame = field(default_factory=dict)

    @classmethod
    def checked(cls, reply: Frame, agent: Agent) -> "Handshake":
        """Read the answer, and refuse another version of the protocol."""
        if (version := reply.get("protocolVersion")) != failures.PROTOCOL_VERSION:
            raise failures.wrong_version(version, agent.name, agent.install)
        return cls(reply)

    def offers(self, *path: str) -> bool:
        """Whether it offers a capability: by `true`, or by any object."""
        return value_at(self.reply, "agentCapabilities", *path) not in (None, False)

    @property
    def version(self) -> str:
        return str(value_at(self.reply, "agentInfo", "version") or "")

    @property
    def auth_methods(self) -> list[Frame]:
        listed = self.reply.get("authMethods")
        methods = listed if isinstance(listed, list) else []
        return [method for method in methods if isinstance(value_at(method, "id"), str)]
