"""Reads Claude Code's saved to-dos, and the files that it is about to edit. It writes nothing."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from peon_tui.providers.conversation import Frame

MAX_PREVIEWED_BYTES = 2_000_000


def config_folder(env: Mapping[str, str]) -> Path:
    home = Path(env.get("HOME") or Path.home())
    return Path(env.get("CLAUDE_CONFIG_DIR") or home / ".claude")


def read_for_preview(path: str) -> str | None:
    """The text of a file that is about to be edited, unless reading it could stall the screen."""
    try:
        if os.path.isfile(path) and os.path.getsize(path) <= MAX_PREVIEWED_BYTES:
            return Path(path).read_text(encoding="utf-8", errors="replace")
    except OSError:
        pass
    return None


def saved_tasks(env: Mapping[str, str], session_id: str) -> list[Frame]:
    """A session's to-dos. A resumed agent goes on changing them, and names them only by id."""
    files = (config_folder(env) / "tasks" / session_id).glob("*.json")
    try:
        return [json.loads(file.read_bytes()) for file in sorted(files, key=lambda f: int(f.stem))]
    except (OSError, ValueError):
        return []
