"""A screen as cells, and as text that reads well in a diff: its lines, then its colours."""

import asyncio
from collections import defaultdict
from functools import lru_cache
from itertools import chain, groupby
from typing import NamedTuple

from rich.cells import cell_len
from textual._context import visible_screen_stack

POLL_SECONDS = 0.05
ATTRIBUTES = ("bold", "dim", "italic", "underline", "strike")


class Cell(NamedTuple):
    character: str
    ink: str
    paper: str
    attributes: tuple[str, ...]


def frame_of(app):
    """Rows of cells, as the terminal would get them. Every character must be one cell wide."""
    if behind := app._background_screens:
        # `User.lines` draws a dialog without what lies behind it, and Textual keeps that drawing.
        visible_screen_stack.set(behind)
        app.screen._set_dirty()
    return [
        list(chain.from_iterable(_cells(segment, app.ansi_theme) for segment in strip))
        for strip in app.screen._compositor.render_strips()
    ]


@lru_cache(4096)
def _cells(segment, theme):
    text, style, _ = segment
    assert cell_len(text) == len(text), text
    ink, paper = theme.foreground_color, theme.background_color
    if style and style.color:
        ink = style.color.get_truecolor(theme)
    if style and style.bgcolor:
        paper = style.bgcolor.get_truecolor(theme, foreground=False)
    if style and style.reverse:
        ink, paper = paper, ink
    attributes = tuple(name for name in ATTRIBUTES if getattr(style, name, None))
    look = ink.hex, paper.hex, attributes
    return [Cell(character, *look) for character in text]


async def still_frame(app, polls, wanted=lambda frame: False):
    """The first frame that is wanted, or else one that has not changed for so many polls.

    Polls are counted rather than seconds, so that a busy machine is given longer.
    """
    last, unchanged = None, 0
    while unchanged < polls:
        await asyncio.sleep(POLL_SECONDS)
        frame = frame_of(app)
        if wanted(frame):
            break
        last, unchanged = frame, unchanged + 1 if frame == last else 0
    return frame


def text_of(frame):
    return "".join(f"{''.join(cell.character for cell in row).rstrip()}\n" for row in frame)


def invisible_text(frame):
    """Letters and digits in the colour of their background."""
    cells = chain.from_iterable(frame)
    return "".join(c.character for c in cells if c.character.isalnum() and c.ink == c.paper)


def colours_of(frame):
    """A line for each colour, listing its rectangles as rows:columns, counted from 1."""
    return _layer(frame, _paper) + _layer(frame, _ink)


def _paper(cell):
    return f"paper {cell.paper}"


def _ink(cell):
    """None for a blank, whose ink no one sees and lexers disagree about."""
    if cell.character == " " and not {"underline", "strike"}.intersection(cell.attributes):
        return None
    return " ".join(["ink", cell.ink, *cell.attributes])


def _layer(frame, colour_of):
    rows_of = defaultdict(lambda: defaultdict(list))
    for y, row in enumerate(frame, 1):
        coloured = [(x, colour) for x, cell in enumerate(row, 1) if (colour := colour_of(cell))]
        for colour, run in groupby(coloured, key=lambda pair: pair[1]):
            rows_of[colour][_span([x for x, _ in run])].append(y)
    return "".join(
        f"{colour}  {' '.join(_rectangles(rows_of[colour]))}\n" for colour in sorted(rows_of)
    )


def _rectangles(rows_by_columns):
    for columns, rows in rows_by_columns.items():
        for _, adjacent in groupby(enumerate(rows), key=lambda pair: pair[1] - pair[0]):
            yield f"{_span([y for _, y in adjacent])}:{columns}"


def _span(numbers):
    return f"{numbers[0]}-{numbers[-1]}" if len(numbers) > 1 else str(numbers[0])
