"""Wraps a draft into rows of terminal cells. No character is dropped, spaces included."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from rich.cells import cell_len

from peon_tui.domain.draft import CHIP, Draft
from peon_tui.ui.editor.graphemes import boundaries

_TAB = "    "
_WORD = re.compile(f"[^ \t{CHIP}]+ ?|.")


def drawn(draft: Draft) -> str:
    return (draft.shown() if draft.chips else draft.text).replace("\t", _TAB)


def wrap(draft: Draft, width: int) -> list[range]:
    """List the offsets of each row. There is always at least one."""
    rows: list[range] = []
    start = 0
    for text in draft.text.split("\n"):
        chips = draft[start : start + len(text)].chips if CHIP in text else ()
        line = _wrap_line(text, width, tuple(cell_len(chip.label) for chip in chips))
        rows += (range(start + row.start, start + row.stop) for row in line)
        start += len(text) + 1
    return rows


def offset_at(row: Draft, column: int) -> int:
    """Find the last place in a row that is not to the right of `column`."""
    return max(end for end in boundaries(row.text) if cell_len(drawn(row[:end])) <= max(column, 0))


@lru_cache(maxsize=256)
def _wrap_line(line: str, width: int, chip_widths: tuple[int, ...]) -> list[range]:
    rows: list[range] = []
    start = used = 0
    for offset, size in _pieces(line, width, iter(chip_widths)):
        if used and used + size > width:
            rows.append(range(start, offset))
            start, used = offset, 0
        used += size
    return [*rows, range(start, len(line))]


def _pieces(line: str, width: int, chip_widths: Iterator[int]) -> Iterator[tuple[int, int]]:
    """Yield the offset and width of each word, or of each character of an overlong one."""
    for word in _WORD.finditer(line):
        if word[0] == CHIP:
            yield word.start(), next(chip_widths)
        elif word[0] == "\t":
            yield word.start(), len(_TAB)
        elif (size := cell_len(word[0])) <= width:
            yield word.start(), size
        else:
            for start, end in pairwise(boundaries(word[0])):
                yield word.start() + start, cell_len(word[0][start:end])
