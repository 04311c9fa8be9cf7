"""An agent's errors and stop reasons, in words that say what to do."""

import json
import re

from peon_tui.domain.messages import Notice
from peon_tui.providers.adapter import AgentError
from peon_tui.providers.jsonrpc import RpcError

PROTOCOL_VERSION = 1
AUTH_REQUIRED = -32000

# The protocol has no code for a rate limit, and agents pass on a refused key as any other error.
_LOGIN = re.compile(r"unauthori[sz]ed|unauthenticated|authentication|api[ _-]?key", re.I)
_RATE_LIMIT = re.compile(r"rate[ _-]?limit|usage limit|too many requests|quota", re.I)

_STOPS = {
    "max_tokens": "The reply was cut short at the model's token limit.",
    "max_turn_requests": "The agent stopped at its limit of steps for one turn.",
    "refusal": "The model refused to go on. It will not see this prompt in later turns.",
}


def explain(error: RpcError, agent: str, login_hint: str) -> AgentError:
    text = error_text(str(error))
    match error.data:
        case {"details": str(details)} | str(details) if details not in text:
            text = f"{text}: {details}"
    if error.code == 429 or _RATE_LIMIT.search(text):
        advice = "Wait a while, or choose another model."
        return AgentError(f"{agent} has reached a rate limit. {advice}\n{text}", "rate_limit")
    if error.code in (AUTH_REQUIRED, 401) or _LOGIN.search(text):
        return AgentError(f"{agent} is not logged in. {login_hint}\n{text}", "login")
    return AgentError(text)


def error_text(message: str) -> str:
    """The sentence inside, if the message is a model provider's whole JSON reply."""
    try:
        return str(json.loads(message)["error"]["message"])
    except (ValueError, LookupError, TypeError):
        return message.removeprefix("Internal error: ")


def stop_notice(reason: object) -> Notice | None:
    text = _STOPS.get(str(reason))
    return Notice(text=text, level="warning") if text else None


def wrong_version(version: object, agent: str, install: str) -> AgentError:
    if isinstance(version, int) and version > PROTOCOL_VERSION:
        remedy = "Update peon."
    else:
        remedy = f"Update it with `{install}`." if install else f"Update {agent}."
    return AgentError(
        f"{agent} speaks version {version} of the Agent Client Protocol, "
        f"and peon needs version {PROTOCOL_VERSION}. {remedy}"
    )
