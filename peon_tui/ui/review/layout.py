"""Arranges a diff as one list of blocks, each quick to draw. It is pure, and built off the loop."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, zip_longest
from typing import NamedTuple

from peon_tui.domain.diff import Diff, DiffFile, Hunk
from peon_tui.domain.safe_text import reveal_hidden, reveal_hidden_in_code
from peon_tui.ui.text.change_labels import change_remarks
from peon_tui.ui.text.diff import HunkRenderer
from peon_tui.ui.text.frame_budget import FrameBudget
from peon_tui.ui.text.rows import Span, Spans, restyled
from peon_tui.ui.text.word_diff import changed_words

_OPENING_BYTES = 32_000

Columns = tuple[int | None, ...]
"""A line of a passage for each column of the screen. None leaves that column empty."""


class PairedHunk(HunkRenderer):
    """A hunk under review, with each removed line paired with the added one that took its place.

    It marks the words that differ, and spells out hidden characters, except for a CRLF that every
    line has.
    """

    def __init__(self, hunk: Hunk, path: str) -> None:
        super().__init__(hunk, path, reveal_hidden_in_code)
        self.pairs = list(self._paired())
        changed = [(old, new) for old, new in self.pairs if old != new]
        self._partners = dict(changed) | {new: old for old, new in changed}
        ended = (row for line, row in enumerate(self.lines.rows) if line not in self.lines.notes)
        self.hides_return = {row[-1] for row in ended} == {"\r"}

    def code(self, line: int, piece: int, budget: FrameBudget) -> Spans:
        spans, partner = super().code(line, piece, budget), self._partners.get(line)
        if partner is not None and budget.spent:
            budget.fell_short = True
        elif partner is not None:
            old, new = (self.text(each, piece) for each in sorted((line, partner)))
            for start, stop in changed_words(old, new)[line > partner]:
                style = "added_words" if self.lines.signs[line] == "+" else "removed_words"
                spans = restyled(spans, start, stop, style)
        if line in self.lines.notes and piece == self.pieces(line) - 1:
            spans += (Span("  ‹no newline at end›", "muted italic"),)
        return spans

    def _paired(self) -> Iterator[tuple[int | None, int | None]]:
        signs = self.lines.signs
        for same, group in groupby(range(len(signs)), lambda line: signs[line] == " "):
            run = list(group)
            old = [line for line in run if same or signs[line] == "-"]
            new = [line for line in run if same or signs[line] == "+"]
            yield from zip_longest(old, new)


class Heading(NamedTuple):
    """The line that names a file."""


class Remark(NamedTuple):
    """A sentence under a file's heading, or the blank line between two files."""

    text: str
    style: str = "muted"


class HunkStart(NamedTuple):
    """The line that stands for the unchanged lines above a hunk."""

    paired_hunk: PairedHunk


class Code(NamedTuple):
    """A line of a hunk, or two side by side."""

    paired_hunk: PairedHunk
    columns: Columns
    piece: int
    """A very long line takes several blocks."""
    ends: bool

    @property
    def lines(self) -> list[int]:
        return [line for line in self.columns if line is not None]


class DiffBlock(NamedTuple):
    """The smallest piece of a diff that is drawn by itself, with its place."""

    file: int
    at: int
    """The nearest line of the new file. Unlike a block's index, it outlasts a change of layout."""
    content: Heading | Remark | HunkStart | Code


class DiffLayout:
    """The blocks of a whole diff, unified or side by side."""

    def __init__(
        self, diff: Diff, *, side_by_side: bool = False, warnings: Mapping[str, str] | None = None
    ) -> None:
        self.diff, self.side_by_side, self._warnings = diff, side_by_side, warnings or {}
        self.blocks: list[DiffBlock] = []
        self.file_starts: list[int] = []
        self.hunk_starts: list[int] = []
        """A file without hunks counts as one."""
        for number, file in enumerate(diff.files):
            self._add(number, file)
        self._numbers = {file.change.path: number for number, file in enumerate(diff.files)}

    def file_at(self, block: int) -> DiffFile:
        return self.diff.files[self.blocks[block].file]

    def hunk_at(self, block: int) -> Hunk | None:
        content = self.blocks[block].content
        return content.paired_hunk.hunk if isinstance(content, HunkStart | Code) else None

    def locate(self, path: str, at: int) -> int | None:
        """Find the block nearest to a line of a file, if the diff has that file."""
        if (file := self._numbers.get(path)) is None:
            return None
        index = bisect_left(self.blocks, (file, at), key=lambda block: block[:2])
        if index == len(self.blocks) or self.blocks[index].file != file:
            return index - 1
        return index + isinstance(self.blocks[index].content, HunkStart)

    def _add(self, number: int, file: DiffFile) -> None:
        blocks = self.blocks
        if blocks:
            blocks.append(blocks[-1]._replace(content=Remark("")))
        self.file_starts.append(len(blocks))
        if not file.hunks:
            self.hunk_starts.append(len(blocks))
        blocks.append(DiffBlock(number, 0, Heading()))
        if warning := self._warnings.get(file.change.path):
            blocks.append(DiffBlock(number, 0, Remark(f"▲ {reveal_hidden(warning)}", "warning")))
        blocks += [DiffBlock(number, 0, Remark(text)) for text in change_remarks(file.change)]
        # A file that is all new or all gone would leave half of the screen empty.
        paired = self.side_by_side and bool(file.change.old and file.change.new)
        for paired_hunk in (PairedHunk(hunk, file.change.path) for hunk in file.hunks):
            self.hunk_starts.append(len(blocks))
            rows = (
                paired_hunk.pairs if paired else [(line,) for line in range(len(paired_hunk.lines))]
            )
            blocks += _hunk_blocks(number, paired_hunk, rows)


def first_part_of(diff: Diff) -> Diff:
    """Cut a diff down to more than a screen holds, so that it can be laid out at once."""
    files, room = [], _OPENING_BYTES
    for file in diff.files:
        if room > 0:
            files.append(DiffFile(file.change, file.patch[:room]))
        room -= len(file.patch)
    return diff if room >= 0 else Diff(files)


def _hunk_blocks(
    file: int, paired_hunk: PairedHunk, rows: Sequence[Columns]
) -> Iterator[DiffBlock]:
    at = max(paired_hunk.hunk.new_start, 1)
    if max(at, paired_hunk.hunk.old_start) > 1:
        yield DiffBlock(file, at, HunkStart(paired_hunk))
    for columns in rows:
        pieces = max([paired_hunk.pieces(line) for line in columns if line is not None])
        for piece in range(pieces):
            yield DiffBlock(file, at, Code(paired_hunk, columns, piece, piece == pieces - 1))
        if (line := columns[-1]) is not None and paired_hunk.lines.signs[line] != "-":
            at += 1
