"""Codex's errors, in words that say what to do."""

from peon_tui.domain.provider_events import Activity, Error
from peon_tui.providers.conversation import Frame

LOGIN_HINT = "Run `codex login`."
NOT_LOGGED_IN = f"codex is not logged in. {LOGIN_HINT}"

_REMEDIES = {
    "contextWindowExceeded": "Send /compact, or start a new thread.",
    "modelNotFound": "Choose another model.",
    "serverOverloaded": "Try again, or choose another model.",
}


def failure(error: Frame, reset_time: float | None) -> Error:
    message = error.get("message") or "Codex failed without giving a reason."
    text = f"{message}\n{error.get('additionalDetails') or ''}".strip()
    match cause := _cause(error):
        case "unauthorized" | 401:
            return Error(message=f"{NOT_LOGGED_IN}\n{text}", kind="login")
        case "usageLimitExceeded" | "rateLimitExceeded" | 429:
            return Error(message=text, kind="rate_limit", retry_at=reset_time)
        case str() if cause in _REMEDIES:
            return Error(message=f"{text}\n{_REMEDIES[cause]}")
    return Error(message=text)


def retry(error: Frame) -> Activity:
    reason = error.get("additionalDetails")
    return Activity(text=f"Retrying: {error['message']}" + (f" ({reason})" if reason else ""))


def reset_time(limits: Frame) -> float | None:
    """When every limit that is used up will have reset."""
    windows = filter(None, [limits.get("primary"), limits.get("secondary")])
    times = [window.get("resetsAt") for window in windows if window["usedPercent"] >= 100]
    return max(map(float, filter(None, times)), default=None)


def _cause(error: Frame) -> object:
    """Codex's name for the error, or the HTTP status behind it."""
    match error.get("codexErrorInfo"):
        case dict(info):
            details = [detail for detail in info.values() if isinstance(detail, dict)]
            return details[0].get("httpStatusCode") if details else None
        case name:
            return name
