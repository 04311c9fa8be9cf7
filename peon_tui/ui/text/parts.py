"""The parts that a transcript's entry is drawn as, and their simplest bodies: labels and text."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple, Protocol

from peon_tui.domain.messages import Entry
from peon_tui.domain.safe_text import pluralise, printable
from peon_tui.ui.text.frame_budget import FrameBudget
from peon_tui.ui.text.links import linked
from peon_tui.ui.text.rows import Row, Span, Spans, text_of, width_of
from peon_tui.ui.text.wrap import wrap

BLOCK_CHARACTERS = 1000
BRIEF_LINE_CHARACTERS = 240

Fold = Literal["closed", "brief", "open"]
FoldKey = tuple[Literal["entry", "run"], int]


class Body(Protocol):
    """Content in numbered blocks. However large the whole, any one block is quick to lay out."""

    def __len__(self) -> int: ...

    def rows(self, block: int, width: int, budget: FrameBudget) -> Sequence[Row]: ...

    def text(self, block: int) -> str:
        """Give the text that a search looks through, without laying it out."""

    def source(self, block: int) -> str | None:
        """Give what copying this block yields, or None for the entry's whole text."""


class Part(NamedTuple):
    """One piece of an entry on screen, such as its heading, its output or a diff."""

    body: Body
    entry: Entry
    indent: Spans = ()
    toggle: tuple[FoldKey, Fold] | None = None
    """What Enter does there."""
    handle: bool = False
    """A click does the same."""


@dataclass(frozen=True)
class Label:
    """A `Body` of one short line. With no spans, it is a blank line."""

    spans: Spans = ()
    lead: Spans = ()
    fill: str = ""

    def __len__(self) -> int:
        return 1

    def rows(self, block: int, width: int, budget: FrameBudget) -> Sequence[Row]:
        return _label_rows(self, width)

    def text(self, block: int) -> str:
        return text_of(self.spans)

    def source(self, block: int) -> None:
        return None


@lru_cache(maxsize=512)
def _label_rows(label: Label, width: int) -> list[Row]:
    return wrap(label.spans, width, label.lead, blank_as(label.lead), label.fill)


def blank_as(lead: Spans) -> Spans:
    """Make spaces as wide as these spans, to indent the rows under them."""
    return (Span(" " * width_of(lead)),) if lead else ()


def as_typed(text: str, style: str) -> Iterable[Span]:
    return linked(printable(text), style)


class TextFormat(NamedTuple):
    """The style, the indents and the background with which plain text is drawn."""

    style: str = ""
    lead: Spans = ()
    hang: Spans = ()
    fill: str = ""
    spans: Callable[[str, str], Iterable[Span]] = as_typed


@dataclass(frozen=True)
class PlainText:
    """A `Body` of text of any size. Blocks are found by arithmetic, so none is read in advance."""

    content: str
    setting: TextFormat
    whole: str
    """The text that this is an excerpt of, or else the same."""

    def __len__(self) -> int:
        return len(self.content) // BLOCK_CHARACTERS + 1

    def rows(self, block: int, width: int, budget: FrameBudget) -> Sequence[Row]:
        text, last = self.text(block), self._boundary(block + 1) == len(self.content)
        return _plain_rows(text, self.setting, width, not block, last) if text or not block else ()

    def text(self, block: int) -> str:
        return self.content[self._boundary(block) : self._boundary(block + 1)]

    def source(self, block: int) -> str:
        return self.whole

    def _boundary(self, block: int) -> int:
        """Find where a block starts: after the first line in its share, or else the first word."""
        start, size = block * BLOCK_CHARACTERS, len(self.content)
        if not 0 < start < size:
            return min(start, size)
        stop = start + BLOCK_CHARACTERS
        if (newline := self.content.find("\n", start, stop)) >= 0:
            return newline + 1
        return size if stop > size else (self.content.find(" ", start, stop) + 1 or start)


@lru_cache(maxsize=256)
def _plain_rows(text: str, setting: TextFormat, width: int, first: bool, last: bool) -> list[Row]:
    style, lead, hang, fill, spans = setting
    rows = wrap(spans(text.removesuffix("\n"), style), width, lead if first else hang, hang, fill)
    if not (last or text.endswith("\n")):
        rows[-1] = rows[-1]._replace(tail="")
    return rows


class Excerpt(NamedTuple):
    """The start and the end of a long text."""

    head: str
    omitted: str
    """What is left out, in words."""
    tail: str


def excerpt(text: str, head: int, tail: int) -> Excerpt | None:
    """Take so many lines from each end. Returns None if the text is short enough to show whole."""
    lines, limit = text.count("\n") + 1, BRIEF_LINE_CHARACTERS
    if lines <= head + tail + 1:
        if len(text) <= (head + tail + 1) * limit:
            return None
        start, end = text[: head * limit // 2], text[len(text) - tail * limit // 2 :]
        return Excerpt(start, pluralise(len(text) - len(start + end), "more character"), end)
    first = text[: head * limit * 4].split("\n")[:head]
    last = text[-tail * limit * 4 :].split("\n")[-tail:] if tail else []
    omitted = pluralise(lines - len(first) - len(last), "more line")
    return Excerpt("\n".join(map(clipped, first)), omitted, "\n".join(map(clipped, last)))


def clipped(text: str) -> str:
    """Take the start of the first line, with an ellipsis if there is more."""
    start = text[:BRIEF_LINE_CHARACTERS].partition("\n")[0]
    return start if start == text else f"{start} …"
