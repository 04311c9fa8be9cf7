"""The slash commands of Codex's own app. Its server would give them to the model as text."""

from peon_tui.domain.messages import Notice
from peon_tui.providers.codex.catalogue import Catalogue
from peon_tui.providers.conversation import Frame
from peon_tui.providers.jsonrpc import JsonRpc
from peon_tui.providers.own_commands import use_instead

APP_ONLY = frozenset(
    {"approvals", "apps", "clear", "debug-config", "exit", "experimental", "feedback", "goal"}
    | {"hooks", "logout", "memories", "mention", "permissions", "personality", "plan", "plugins"}
    | {"ps", "resume", "side", "skills", "status", "statusline"}
)

_INSTEAD = {
    "clear": "Use /new.",
    "goal": "Use /own-app to set one there, or say in a prompt when the work is done.",
    "mention": "Type @ and the file's name.",
    "skills": "Type / to list the skills.",
}


def app_only(name: str) -> Notice:
    return use_instead(name, "Codex", _INSTEAD)


class FastMode:
    """Codex's `/fast`: a service tier that answers sooner, and uses up a plan's limits sooner."""

    def __init__(self, rpc: JsonRpc, session: Frame) -> None:
        self._rpc, self._session_id = rpc, session["thread"]["id"]
        self._is_on = session.get("serviceTier") in ("priority", "fast")

    async def switch(self, argument: str, catalogue: Catalogue, model: str) -> Notice:
        if argument not in ("", "on", "off"):
            return Notice(text="Use /fast, /fast on or /fast off.")
        on = argument == "on" if argument else not self._is_on
        tier = _fast_tier(catalogue, model) if on else "default"
        if tier is None:
            return Notice(
                text=f"Codex offers no fast mode for {model}. Choose another with /model."
            )
        params = {"threadId": self._session_id, "serviceTier": tier}
        await self._rpc.request("thread/settings/update", params)
        self._is_on = on
        if on:
            return Notice(text="Fast mode is on in this thread. It costs more.")
        return Notice(text="Fast mode is off.")


def _fast_tier(catalogue: Catalogue, model: str) -> str | None:
    rows = (row for row in catalogue.models if row["model"] == model)
    tiers = (tier for row in rows for tier in row.get("serviceTiers") or ())
    return next((tier["id"] for tier in tiers if tier["name"].lower() == "fast"), None)
