"""Fits a table to the width by wrapping its cells, or else lists each row as a record."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from rich.cells import cell_len

from peon_tui.ui.text.markdown.inline import inline
from peon_tui.ui.text.markdown.scanner import References, cells
from peon_tui.ui.text.rows import Row, Span, Spans, stacked, width_of
from peon_tui.ui.text.wrap import wrap

MEASURED_ROWS = 300
MEASURED_CHARACTERS = 30_000
NARROWEST_COLUMN = 8
GUTTER = "  "
_MARKUP = re.compile(r"\*\*|`")


class Table(NamedTuple):
    """The columns of a Markdown table, from which its rows are laid out."""

    titles: tuple[str, ...]
    delimiters: tuple[str, ...]
    natural: tuple[int, ...]
    """The width that each column would like."""

    @classmethod
    def of(cls, columns: str, rows: Sequence[str]) -> "Table":
        header, _, delimiter = columns.partition("\n")
        titles = tuple(cells(header))
        measured, characters = [], 0
        for line in header, *rows[:MEASURED_ROWS]:
            measured.append(_measure(line, len(titles)))
            if (characters := characters + len(line) + 4 * len(titles)) > MEASURED_CHARACTERS:
                break
        natural = tuple(max(2, *column) for column in zip(*measured, strict=True))
        return cls(titles, tuple(cells(delimiter)), natural)

    def header_rows(self, width: int) -> list[Row]:
        if not (widths := self._widths(width)):
            return wrap(inline(" · ".join(self.titles), "bold"), width)
        rule = Row(lead=(Span(GUTTER.join("─" * each for each in widths), "faint"),), tail="")
        titles = [inline(title, "bold") for title in self.titles]
        return stacked([*self._side_by_side(titles, widths), rule])

    def body_rows(self, line: str, width: int, references: References) -> list[Row]:
        texts = [inline(text, "", references) for text in _cells(line, len(self.titles))]
        if widths := self._widths(width):
            rows = self._side_by_side(texts, widths)
            # Once cells wrap, it takes a space to tell one row from the next.
            return stacked([*rows, Row()] if widths != self.natural else rows)
        fields = (
            (*inline(f"{title}: ", "bold"), *text)
            for title, text in zip(self.titles, texts, strict=True)
            if text
        )
        return stacked([Row(), *(row for field in fields for row in wrap(field, width))])

    def _widths(self, width: int) -> tuple[int, ...]:
        """Share the width out, narrow columns first. Returns nothing if it is too tight."""
        room = width - len(GUTTER) * (len(self.natural) - 1)
        if sum(min(each, NARROWEST_COLUMN) for each in self.natural) > room:
            return ()
        widths = list(self.natural)
        for done, column in enumerate(sorted(range(len(widths)), key=widths.__getitem__)):
            widths[column] = min(widths[column], room // (len(widths) - done))
            room -= widths[column]
        return tuple(widths)

    def _side_by_side(self, texts: Sequence[Spans], widths: Sequence[int]) -> list[Row]:
        columns = [wrap(text, width) for text, width in zip(texts, widths, strict=True)]
        rows = []
        for level in zip_longest(*columns, fillvalue=Row()):
            spans: list[Span] = []
            for cell, width, delimiter in zip(level, widths, self.delimiters, strict=True):
                spans += *_aligned(cell.spans, width, delimiter), Span(GUTTER)
            rows.append(Row(tuple(spans[:-2])))
        return rows


def _aligned(spans: Spans, width: int, delimiter: str) -> Spans:
    spare = width - width_of(spans)
    left = 0 if not delimiter.endswith(":") else spare // 2 if delimiter[0] == ":" else spare
    return Span(" " * left), *spans, Span(" " * (spare - left))


def _cells(line: str, columns: int) -> list[str]:
    """Split a row into cells. Extra ones join the last, since a pipe in code is seldom escaped."""
    found = cells(line)
    found += [""] * (columns - len(found))
    return [*found[: columns - 1], " | ".join(found[columns - 1 :])]


@lru_cache(maxsize=1024)
def _measure(line: str, columns: int) -> tuple[int, ...]:
    """Estimate each cell's width, as parsing every cell of a long table would take too long."""
    return tuple(cell_len(_MARKUP.sub("", text)) for text in _cells(line, columns))
