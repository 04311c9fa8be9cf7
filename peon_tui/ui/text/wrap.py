"""Breaks text into rows. Nothing is cropped, and no character is parted from its accents."""

from collections.abc import Iterable, Iterator

from rich.cells import cell_len, split_graphemes

from peon_tui.ui.text.rows import TAB, Row, Span, Spans, between, text_of, width_of

TAB_SIZE = 4
NARROWEST = 2
"""Room for one wide character."""


def wrap(
    spans: Iterable[Span],
    width: int,
    lead: Spans = (),
    hang: Spans | None = None,
    fill: str = "",
    *,
    code: bool = False,
) -> list[Row]:
    """Wrap spans to a width, with `lead` before the first row and `hang`, as wide, before the rest.

    A line of `code` goes on under its own indentation, which may take up to half the room.
    """
    hang = lead if hang is None else hang
    room = width - width_of(lead)
    if room < NARROWEST:
        lead, hang, room = (), (), max(width, NARROWEST)
    rows: list[Row] = []
    offset = 0
    for line in _lines(spans):
        text = text_of(line)
        indent = min(len(text) - len(text.lstrip(" ")), (room - 1) // 2) if code else 0
        under = (*hang, Span(" " * indent, fill)) if indent else hang
        for start, stop, tail in _breaks(text, room, room - indent):
            before = under if start else hang if rows else lead
            rows.append(Row(between(line, start, stop), before, fill, offset + start, tail))
        offset += len(text) + 1
    return rows


def _lines(spans: Iterable[Span]) -> Iterator[list[Span]]:
    line: list[Span] = []
    for span in spans:
        if "\n" not in span.text and "\t" not in span.text:
            line.append(span)
            continue
        for line_number, text in enumerate(span.text.split("\n")):
            if line_number:
                yield line
                line = []
            for tab_number, piece in enumerate(text.split("\t")):
                if tab_number:
                    line.append(Span(" " * (TAB_SIZE - _since_tab(line) % TAB_SIZE), TAB))
                line.append(Span(piece, span.style, span.link))
    yield line


def _since_tab(line: list[Span]) -> int:
    cells = 0
    for span in reversed(line):
        if span.style == TAB:
            break
        cells += cell_len(span.text)
    return cells


def _breaks(text: str, first_room: int, room: int) -> Iterator[tuple[int, int, str]]:
    """Yield each row's start, end and tail."""
    start = 0
    while (stop := _fit(text, start, room if start else first_room)) < len(text):
        space = text.rfind(" ", start, stop + 1)
        if space > start and text[start:space].strip() and _fits_next_row(text, space + 1, room):
            yield start, space, " "
            start = space + 1
        else:
            yield start, stop, ""
            start = stop
    yield start, len(text), "\n"


def _fits_next_row(text: str, word: int, room: int) -> bool:
    """Tell whether a word fits on the next row. If not, it may as well be cut where it is."""
    stop = _fit(text, word, room)
    return stop == len(text) or " " in text[word : stop + 1]


def _fit(text: str, start: int, room: int) -> int:
    """Find the end of as much text as fits."""
    if text[start : start + room + 1].isascii():
        return min(start + room, len(text))
    # A few characters to a cell is enough for real text, and bounds the cost of a flood of accents.
    graphemes, _ = split_graphemes(text[start : start + 4 * room + 16])
    stop = start
    for _, end, cells in graphemes:
        if (room := room - cells) < 0:
            break
        stop = start + end
    return stop
