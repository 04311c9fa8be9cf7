"""Spans and rows: text that is ready to draw in any theme. They are immutable, and so cacheable."""

from collections.abc import Iterable
from typing import NamedTuple

from rich.cells import cell_len

TAB = "tab"
"""The style of the spaces that stand for a tab."""


class Span(NamedTuple):
    """A run of text with one style and at most one link."""

    text: str
    style: str = ""
    """Names from the palette, separated by spaces. Later ones win."""
    link: str = ""
    """A URL, or a path with an optional `:line`."""


Spans = tuple[Span, ...]


class Row(NamedTuple):
    """One line of the screen."""

    spans: Spans = ()
    lead: Spans = ()
    """Bullets, bars and line numbers: drawn first, but never selected or searched."""
    fill: str = ""
    """The style of the background, from the end of the lead to the right edge."""
    start: int = 0
    """Where it begins in its block's text, which unlike a row number outlasts a resize."""
    tail: str = "\n"
    """What parts it from the next row: a newline, the space it was wrapped at, or nothing."""

    @property
    def text(self) -> str:
        return text_of(self.spans)

    def copy(self, start: int, stop: int) -> str:
        """Give the text between two offsets of its block, with tabs and wrapped lines restored."""
        spans = between((*self.spans, Span(self.tail)), start - self.start, stop - self.start)
        return "".join("\t" if span.style == TAB else span.text for span in spans)


GAP = Row(start=-1)
"""The blank row that may come before a block's text."""


def text_of(spans: Iterable[Span]) -> str:
    return "".join([span.text for span in spans])


def width_of(spans: Iterable[Span]) -> int:
    return sum([cell_len(span.text) for span in spans])


def between(spans: Iterable[Span], start: int, stop: int) -> Spans:
    """Slice spans by character, from `start` up to `stop`."""
    found, offset = [], 0
    for span in spans:
        if offset >= stop:
            break
        if text := span.text[max(0, start - offset) : stop - offset]:
            found.append(span if text == span.text else Span(text, span.style, span.link))
        offset += len(span.text)
    return tuple(found)


def restyled(spans: Spans, start: int, stop: int, style: str) -> Spans:
    """Lay another style over the characters from `start` up to `stop`."""
    marked = (span._replace(style=f"{span.style} {style}") for span in between(spans, start, stop))
    return (*between(spans, 0, start), *marked, *between(spans, stop, len(text_of(spans))))


def stacked(rows: Iterable[Row]) -> list[Row]:
    """Renumber rows that were wrapped separately, so that they form one block."""
    block, start = [], 0
    for row in rows:
        block.append(row._replace(start=start))
        start += len(row.text) + len(row.tail)
    return block
