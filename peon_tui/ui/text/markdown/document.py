"""Turns the blocks of a Markdown text into rows."""

import asyncio
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import assert_never

from peon_tui.domain.safe_text import printable
from peon_tui.ui.text.frame_budget import FrameBudget, NotReady
from peon_tui.ui.text.markdown.inline import inline
from peon_tui.ui.text.markdown.scanner import QUOTE, Container, MarkdownBlock, References, Scanner
from peon_tui.ui.text.markdown.table import Table
from peon_tui.ui.text.parts import blank_as
from peon_tui.ui.text.rows import GAP, Row, Span, Spans, width_of
from peon_tui.ui.text.syntax import MOST_LINES, Highlighter
from peon_tui.ui.text.wrap import wrap

_BULLETS = "•◦▪"
_BOXES = {"[ ]": Span("☐ ", "muted"), "[x]": Span("☑ ", "success"), "[X]": Span("☑ ", "success")}
_CODE_MARGIN = (Span("  ", "panel"),)


class Document:
    """A `Body` of Markdown that may still be growing."""

    def __init__(self, style: str = "") -> None:
        self._ink = style
        self._scanner = Scanner()
        self._growing = False
        self._highlighters: dict[int, Highlighter] = {}
        self._current: dict[int, Highlighter] = {}
        """The highlighters that have seen the text as it is now, by their code's first block."""
        self._tables: dict[int, Table] = {}

    def read(self, text: str, growing: bool) -> None:
        """Take the text so far, which extends what was last read."""
        self._growing = growing
        self._current.clear()
        self._tables.clear()
        if not self._scanner.read(text):
            raise NotReady(partial(asyncio.sleep, 0))

    def __len__(self) -> int:
        return len(self._scanner.blocks)

    def rows(self, block: int, width: int, budget: FrameBudget) -> Sequence[Row]:
        found = self._scanner.blocks[block]
        if found.kind == "code":
            number, text = block - found.head, printable(found.text)
            if number >= MOST_LINES or text != found.text:
                return _rows(found, width, self._ink, (Span(text),))
            return _rows(found, width, self._ink, self._code(found.head).line(number, budget))
        table = self._table(found.head) if found.kind in ("columns", "row") else None
        return _rows(found, width, self._ink, (), table, self._scanner.references(found.text))

    def text(self, block: int) -> str:
        return self._scanner.blocks[block].text

    def source(self, block: int) -> str | None:
        """Give the whole piece of code that a block belongs to, if any."""
        group = self._scanner.group(self._scanner.blocks[block].head)
        lines = (each.text + "\n" * (not each.cut) for each in group if each.kind == "code")
        return "".join(lines).removesuffix("\n") or None

    def last_code(self) -> str | None:
        code = (block for block in reversed(self._scanner.blocks) if block.kind == "code")
        return next((self.source(block.head) for block in code), None)

    def _code(self, head: int) -> Highlighter:
        if head not in self._current:
            group = self._scanner.group(head)
            if head not in self._highlighters or len(group) < 3:
                # Until a line of code follows it, the language's name may be incomplete.
                language = group[0].text if group[0].kind == "fence" else ""
                self._highlighters[head] = Highlighter(language)
            lines = [block.text if block.kind == "code" else "" for block in group[:MOST_LINES]]
            growing = self._growing and head + len(group) == len(self)
            self._highlighters[head].update(lines, growing)
            self._current[head] = self._highlighters[head]
        return self._current[head]

    def _table(self, head: int) -> Table:
        if head not in self._tables:
            columns, *rows = (block.text for block in self._scanner.group(head))
            self._tables[head] = Table.of(columns, rows)
        return self._tables[head]


@lru_cache(maxsize=512)
def _rows(
    block: MarkdownBlock,
    width: int,
    style: str,
    code: Spans,
    table: Table | None = None,
    references: References = (),
) -> list[Row]:
    markers = [_marker(block.containers, depth) for depth in range(len(block.containers))]
    if width_of(markers) > width * 2 // 3:
        markers = []
    hang = tuple(
        marker if container.marker == QUOTE else blank_as((marker,))[0]
        for marker, container in zip(markers, block.containers, strict=False)
    )
    lead = (*hang[: block.opened], *markers[block.opened :])
    if any(container.marker == QUOTE for container in block.containers):
        style = f"{style} muted"
    content = _content(block, width - width_of(lead), style, code, table, references)
    rows = [
        row._replace(lead=(hang if number else lead) + row.lead)
        for number, row in enumerate(content)
    ]
    if block.cut:
        rows[-1] = rows[-1]._replace(tail="")
    return [GAP._replace(lead=hang[: block.opened]), *rows] if block.gap else rows


def _content(
    block: MarkdownBlock,
    width: int,
    style: str,
    code: Spans,
    table: Table | None,
    references: References,
) -> list[Row]:
    match block.kind:
        case "text":
            return wrap(inline(block.text, style, references), width)
        case "title":
            return wrap(inline(block.text, f"accent {style} bold", references), width)
        case "heading":
            return wrap(inline(block.text, f"{style} bold", references), width)
        case "rule":
            return [Row(lead=(Span("─" * width, "faint"),))]
        case "fence":
            language = Span(printable(block.text), "panel muted italic")
            label = wrap([language], width, _CODE_MARGIN)[0]
            wanted = block.text or block.opened < len(block.containers)
            return [Row(lead=label.lead + label.spans, fill="panel", tail="")] if wanted else []
        case "code":
            return wrap(code, width, _CODE_MARGIN, fill="panel", code=True)
        case "maths":
            return wrap([Span(printable(block.text), style)], width)
        case "columns" | "row":
            assert table
            if block.kind == "columns":
                return table.header_rows(width)
            return table.body_rows(block.text, width, references)
        case _:
            assert_never(block.kind)


def _marker(containers: Sequence[Container], depth: int) -> Span:
    marker = containers[depth].marker
    if marker == QUOTE:
        return Span("▎ ", "faint")
    if marker in _BOXES:
        return _BOXES[marker]
    return Span(f"{marker if marker[0].isdigit() else _BULLETS[depth % len(_BULLETS)]} ", "muted")
