"""Reads agents' settings files: JSON that may have comments and trailing commas."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_STRING = r'("(?:[^"\\]|\\.)*+")'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[}}\]])")


def read_objects(files: Iterable[Path]) -> list[dict[str, object]]:
    """The settings in each file. One that cannot be read is left for its agent to report."""
    found = []
    for file in filter(os.path.isfile, files):
        with suppress(OSError, ValueError):
            text = file.read_text("utf-8-sig", "replace")
            found.append(json.loads(_TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text))))
    return [settings for settings in found if isinstance(settings, dict)]


def value_at(value: object, *path: str) -> object:
    """The value under those nested keys, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value
