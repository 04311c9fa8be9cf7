"""An agent's errors and stop reasons, in words that say what to do."""

import json
import re

from peon_tui.domain.messages import Notice
from peon_tui.providers.adapter import AgentError
from peon_tui.providers.jsonrpc import RpcError

PROTOCOL_VERSION = 1
AUTH_REQUIRED = -32000

# The protocol has no code for a rate limit, and agents pass on a refused key as any other error.
# These are whole phrases, since the same words turn up in errors about files, disks and code.
_KEY = r"(?:api[ -]?key|x-api-key|(?:access|auth\w*) token|credentials)"
_LOGIN = re.compile(
    r"^\W*(?:\w+: )?(?:unauthori[sz]ed|unauthenticated)(?:$|[.:!](?!\w))"
    r"|\b401\W+unauthori[sz]ed\b|\bauthentication_error\b(?![./]\w)"
    r"|^\W*authentication (?:is )?(?:required|failed)\b(?! for)|\bnot (?:logged|signed) in\b"
    rf"|\b(?:invalid|incorrect|missing|expired|no) {_KEY}\b(?![./]\w)"
    rf"|\b{_KEY} (?:is |are |has |have )?(?:invalid|missing|expired|not (?:valid|set|found))\b",
    re.I,
)
_RATE_LIMIT = re.compile(
    r"\b(?:rate|usage)[ _-]?limit(?:ed\b|[ _](?:has been |was )?(?:exceeded|reached|error)\b)"
    r"(?![./]\w)|\b(?:hit|reached|exceeded|exhausted) (?:[\w']+ ){0,3}(?:rate|usage) limit\b"
    r"|\btoo many requests\b|\b(?:insufficient_quota|resource_exhausted)\b(?![./]\w)"
    r"|\bquota (?:has been )?(?:exceeded|exhausted)\b"
    r"|\b(?:exceeded|exhausted) your (?:\w+ ){0,2}(?:quota|capacity)\b",
    re.I,
)
_DISK = re.compile(r"\b(?:dis[kc]|storage|file ?system|inode) quota\b|\bEDQUOT\b|errno 122", re.I)

_STOPS = {
    "max_tokens": "The reply was cut short at the model's token limit.",
    "max_turn_requests": "The agent stopped at its limit of steps for one turn.",
    "refusal": "The model refused to go on. It will not see this prompt in later turns.",
}


def explain(error: RpcError, agent: str, login_hint: str) -> AgentError:
    text = full_text(error)
    if _is_rate_limit(error):
        advice = "Wait a while, or choose another model."
        return AgentError(f"{agent} has reached a rate limit. {advice}\n{text}", "rate_limit")
    if needs_login(error):
        return AgentError(f"{agent} is not logged in. {login_hint}\n{text}", "login")
    return AgentError(text)


def needs_login(error: RpcError) -> bool:
    """Whether the agent wants a login. Its code for that is also JSON-RPC's for any failure."""
    text = full_text(error)
    if _is_rate_limit(error) or _DISK.search(text):
        return False
    return error.code in (AUTH_REQUIRED, 401) or bool(_LOGIN.search(text))


def _is_rate_limit(error: RpcError) -> bool:
    text = full_text(error)
    return error.code == 429 or bool(_RATE_LIMIT.search(text) and not _DISK.search(text))


def full_text(error: RpcError) -> str:
    """Return an error's message, with the details that come beside it."""
    text = error_text(str(error))
    match error.data:
        case {"details": str(more)} | {"message": str(more)} | str(more) if more not in text:
            return more if text == "Internal error" else f"{text}: {more}"
    return text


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
