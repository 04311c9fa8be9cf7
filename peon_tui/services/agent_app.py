"""Kept until the screen uses the API."""

from typing import Any


def open_in_agent_app(core: Any, thread_id: str, run: Any) -> Any:
    return core.api.agent_apps.open(thread_id, run)
