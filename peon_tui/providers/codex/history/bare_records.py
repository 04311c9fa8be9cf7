"""The oldest rollouts, whose lines are the model's items with no envelope, time or events. Pure."""

import os
import re

from peon_tui.providers.codex.history.legacy_calls import workdir_of
from peon_tui.providers.conversation import Frame

_FOLDER = re.compile(
    r"<environment_context>.*?(?:<cwd>|Current working directory: )([^\n<]+)", re.DOTALL
)


def payload_of(record: Frame) -> Frame | None:
    """Convert a line to the payload that a later Codex would have recorded."""
    match record:
        case {"type": "message", "role": "user", "content": content}:
            return {"type": "user_message", "message": _text(content)}
        case {"type": "message", "role": "assistant", "content": content}:
            return {"type": "agent_message", "message": _text(content)}
        case {"type": "reasoning", "summary": [_, *_] as summary}:
            return {"type": "agent_reasoning", "text": _text(summary)}
    return record if "call_id" in record else None


def folder_in(payload: Frame) -> str | None:
    """Find the session's folder in what the model was told or ran, since the header has none."""
    if payload["type"] == "user_message":
        told = _FOLDER.match(payload["message"])
        return told[1] if told else None
    folder = workdir_of(payload)
    return folder if folder and os.path.isabs(folder) else None


def _text(blocks: list[Frame]) -> str:
    return "\n\n".join(block["text"] for block in blocks if "text" in block)
