"""Finds web addresses and `path:line` in text, and works out what a link points at."""

import os
import re
from collections.abc import Iterator
from urllib.parse import unquote

from peon_tui.domain.host_paths import on_host, split_host
from peon_tui.ui.text.rows import Span

REVIEW = "peon:review/"
"""With a turn's number after it, the link to that turn's diff."""

_LINK = re.compile(
    r"https?://[^\s<>\"'`]*[^\s<>\"'`.,;:!?)\]}*]"
    r"|(?<![\w./~@+-])[\w./~@+-]{1,250}\.[A-Za-z]\w{0,9}:\d+"
)
_PATH = re.compile(r"[\w.~@+-]*/[\w./@+-]*\.[A-Za-z]\w{0,9}")
_LOCATION = re.compile(r"(?:file://)?(.*?)(?:(?::|#L)(\d{1,9})(?:[-:]L?\d+)?)?", re.DOTALL)


def linked(text: str, style: str = "") -> Iterator[Span]:
    """Split text into spans, with its addresses and `path:line` references as links."""
    position = 0
    for match in _LINK.finditer(text) if ":" in text else ():
        yield Span(text[position : match.start()], style)
        yield Span(match[0], f"{style} underline", match[0])
        position = match.end()
    yield Span(text[position:], style)


def is_path(text: str) -> bool:
    return len(text) < 250 and bool(_PATH.fullmatch(text))


def is_web(link: str) -> bool:
    """Tell whether a link is HTTP or HTTPS.

    Other schemes can start programs, so are never opened.
    """
    return link.startswith(("http://", "https://"))


def locate(link: str, folder: str) -> tuple[str, int | None]:
    """Work out the absolute path and the line that a link names, on the folder's host."""
    match = _LOCATION.fullmatch(link)
    assert match, "the pattern matches any text"
    host, folder = split_host(folder)
    expanded = match[1] if host else os.path.expanduser(match[1])
    path = os.path.join(folder, unquote(match[1]) if link.startswith("file://") else expanded)
    return on_host(host, os.path.normpath(path)), int(match[2]) if match[2] else None
