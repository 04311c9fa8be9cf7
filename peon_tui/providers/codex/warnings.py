"""Warnings about Codex's own set-up: its config, hooks and MCP servers."""

from peon_tui.domain.messages import Notice
from peon_tui.domain.provider_events import NoticeOnce
from peon_tui.providers.conversation import Frame


def warning_in(method: str, params: Frame) -> Notice | None:
    match method:
        case "warning" | "guardianWarning":
            return _warning(params["message"])
        # That Codex falls back on its own copy of bubblewrap asks nothing of the user.
        case "configWarning" if "bundled bubblewrap" not in params["summary"]:
            return _warning(params["summary"], params.get("details"))
        case "mcpServer/startupStatus/updated" if params["status"] == "failed":
            signed_out = params.get("failureReason") == "reauthenticationRequired"
            trouble = "needs a login" if signed_out else "did not start"
            text = f"The MCP server {params['name']} {trouble}. See /mcp."
            return _warning(text, params.get("error"))
        case "model/rerouted":
            return _warning(f"{params['toModel']} answers in place of {params['fromModel']}.")
    return None


def deprecation(params: Frame) -> NoticeOnce:
    return NoticeOnce(notice=_warning(f"Codex: {params['summary']}", params.get("details")))


def hook_notice(run: Frame) -> Notice | None:
    said = [entry["text"] for entry in run["entries"] if entry["kind"] != "context"]
    return _warning(f"{run['eventName']} hook: " + "\n".join(said)) if said else None


def unreviewed_hooks(files: list[str]) -> Notice:
    text = "Codex skips new and changed hooks. To trust them, run `codex` and then /hooks."
    return _warning(text, "\n".join(files))


def _warning(text: str, detail: str | None = None) -> Notice:
    return Notice(text=text.strip(), level="warning", detail=detail or "")
