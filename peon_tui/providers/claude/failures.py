"""Claude Code's errors, in words that say what to do."""

from peon_tui.domain.provider_events import Activity, Error, Notice
from peon_tui.providers.adapter import AgentError, SessionLost
from peon_tui.providers.conversation import Frame

LOGIN_HINT = "Run `claude auth login`, or check ANTHROPIC_API_KEY."

_REMEDIES = {
    "prompt_too_long": "Send /compact, or start a new thread.",
    "blocking_limit": "Send /compact, or start a new thread.",
    "model_not_found": "Choose another model.",
    "overloaded": "Try again, or choose another model.",
}
_RETRY_CAUSES = {
    "authentication_failed": "The login was refused",
    "rate_limit": "Rate limited",
    "overloaded": "The API is overloaded",
}
_SESSION_GONE = ("No conversation found", "No message found")


def failure(result: Frame, cause: str, reset_time: float | None) -> Error | None:
    """Return a result's error, if any. `cause` names the API error that came before it."""
    reason = str(result.get("terminal_reason"))
    if not result.get("is_error") or reason == "completed" or reason.startswith("aborted"):
        return None
    text = error_text(result) or f"Claude Code stopped: {reason}."
    if cause == "authentication_failed":
        text = text.replace("Please run /login", "").strip(" ·")
        return Error(message=f"claude is not logged in. {LOGIN_HINT}\n{text}", kind="login")
    if cause == "rate_limit":
        return Error(message=text, kind="rate_limit", retry_at=reset_time)
    remedy = _REMEDIES.get(cause) or _REMEDIES.get(reason)
    return Error(message=f"{text}\n{remedy}" if remedy else text)


def error_text(result: Frame) -> str:
    match result:
        case {"errors": [_, *_] as errors}:
            return "\n".join(e for e in map(str, errors) if not e.startswith("[ede_diagnostic]"))
        case {"is_error": True, "result": str(text)}:
            return text
    return ""


def start_failure(stderr_tail: str) -> AgentError | None:
    """Why the process left before it was ready, if that is a known reason."""
    if any(phrase in stderr_tail for phrase in _SESSION_GONE):
        return SessionLost(stderr_tail.strip())
    if "unknown option" in stderr_tail:
        return AgentError(f"{stderr_tail.strip()}\nCheck the command, or run `claude update`.")
    return None


def retry(frame: Frame) -> Activity:
    status = frame.get("error_status")
    cause = _RETRY_CAUSES.get(frame["error"], f"API error {status}" if status else "No connection")
    attempt, seconds = (
        f"{frame['attempt']} of {frame['max_retries']}",
        frame["retry_delay_ms"] / 1000,
    )
    return Activity(text=f"{cause}. Retrying in {seconds:.0f} s ({attempt})")


def server_warning(server: Frame) -> Notice:
    trouble = "did not start" if server["status"] == "failed" else "needs a login"
    text = f"The MCP server {server['name']} {trouble}. See /mcp."
    return Notice(text=text, level="warning")
