"""Cuts Markdown into small blocks as it arrives: a paragraph, a line of code, a table's row.

markdown-it parses only whole documents, which is too slow to repeat for each frame of a long
reply, so it is left the inline syntax. Each line here is read once, and the blocks depend only on
the text, never on the pieces it came in. Indentation is taken more leniently than in CommonMark,
as models often get it wrong, and HTML is just text.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import Literal, NamedTuple

BLOCK_CHARACTERS = 2000
DEEPEST = 10
LINES_AT_ONCE = 1500

QUOTE = ">"
_QUOTE = re.compile(r" {0,3}> ?")
_ITEM = re.compile(r" {0,3}([-+*]|\d{1,9}[.)])(?:[ \t]{1,4}(?! )| |$)(?:(\[[ xX]\]) )?")
_FENCE = re.compile(r"( *)(`{3,}(?=[^`]*$)|~{3,})\s*(\S*)")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_RULE = re.compile(r" {0,3}([-*_])(?: *\1){2,}+ *$")
_UNDERLINE = re.compile(r" {0,3}(={3,}|-{3,}) *$")
_DEFINITION = re.compile(r""" {0,3}\[([^][]+)\]: +<?([^\s<>]+)>?(?: +["'(].*)? *$""")
_REFERENCE = re.compile(r"\[([^][]+)\]\[\]|\]\[([^][]+)\](?!\[\])")
_MATHS = re.compile(
    r"(?P<dollars>\$\$(?:$|(?=.*[\\^={])(?!.*\$\$))|[^$`]*[:：] ?\$\$$)"
    r"|(?P<bracket>\\\[(?!\S|.*\\\]))"
    r"|\\begin(?P<environment>\{[\w*]+\})(?!.*\\end(?P=environment))"
)
_DELIMITER = re.compile(r":?-+:?")
_PIPE = re.compile(r"(?<!\\)\|")

Kind = Literal["text", "title", "heading", "rule", "fence", "code", "maths", "columns", "row"]
References = tuple[tuple[str, str], ...]
"""Labels of links, each with its target."""


class Container(NamedTuple):
    """A quote or a list item, which holds blocks."""

    marker: str
    """As typed: `>`, a bullet, a number with its stop, or a task's box."""
    indent: int = 0


class MarkdownBlock(NamedTuple):
    """The smallest piece that is laid out by itself, such as a paragraph or a line of code."""

    kind: Kind
    text: str
    """A `fence` has its language, and `columns` the table's two first lines."""
    containers: tuple[Container, ...]
    opened: int
    """How many of the containers began earlier, so that their markers have been drawn."""
    gap: bool
    head: int
    """The first block of its code or table, or else itself."""
    cut: bool = False
    """Its line goes on in the next block."""


class _Fence(NamedTuple):
    marks: str
    indent: int


class Scanner:
    """Reads a growing Markdown text into `blocks`."""

    def __init__(self) -> None:
        self.blocks: list[MarkdownBlock] = []
        self._containers: tuple[Container, ...] = ()
        self._opened = 0
        self._fence: _Fence | None = None
        self._maths_end = ""
        """What closes the displayed maths that is open."""
        self._gap = False
        self._offset = 0
        self._targets: dict[str, str] = {}
        self._save_state()

    def read(self, text: str) -> bool:
        """Take the text so far, which extends the last. False if it needs another call."""
        self._restore_state()
        for _ in range(LINES_AT_ONCE):
            if (end := text.find("\n", self._offset)) < 0:
                self._save_state()
                if unfinished := text[self._offset :]:
                    self._line(unfinished.removesuffix("\r"))
                return True
            self._line(text[self._offset : end].removesuffix("\r"))
            self._offset = end + 1
        self._save_state()
        return False

    def group(self, head: int) -> list[MarkdownBlock]:
        """List all the blocks of a piece of code, or of a table."""
        return self.blocks[head : bisect_right(self.blocks, head, key=lambda block: block.head)]

    def references(self, text: str) -> References:
        """Resolve each `[text][label]` and `[label][]` that is defined. A bare `[1]` is no link."""
        if not self._targets:
            return ()
        labels = (_label("".join(found)) for found in _REFERENCE.findall(text))
        return tuple((label, self._targets[label]) for label in labels if label in self._targets)

    def _save_state(self) -> None:
        """Save the state, so that an unfinished line can be read and then taken back.

        A line changes at most one earlier block.
        """
        self._saved_state = self._containers, self._opened, self._fence, self._maths_end, self._gap
        self._saved_blocks = max(0, len(self.blocks) - 1), self.blocks[-1:]
        self._saved_targets = len(self._targets)

    def _restore_state(self) -> None:
        self._containers, self._opened, self._fence, self._maths_end, self._gap = self._saved_state
        settled, last = self._saved_blocks
        self.blocks[settled:] = last
        if len(self._targets) > self._saved_targets:
            self._targets.popitem()

    def _line(self, line: str) -> None:
        depth, line = self._continue_containers(line)
        if self._fence and depth == len(self._containers):
            self._fenced(line, self._fence)
            return
        # As in TeX, a blank line ends maths, so a stray `$$` costs one paragraph at most.
        if self._maths_end and depth == len(self._containers) and not _ends_maths(line):
            self._maths(line.rstrip())
            return
        self._gap |= self._fence is not None
        self._fence, self._maths_end = None, ""
        containers, line = self._open_containers(self._containers[:depth], line)
        opens = len(containers) > depth
        lazy = not opens and self._follows("text") and line.strip() and not _starts_block(line)
        if not lazy:
            self._containers, self._opened = containers, min(self._opened, depth)
        if line.strip() or (opens and containers[-1].marker != QUOTE):
            self._leaf(line)
        else:
            self._gap = True

    def _continue_containers(self, line: str) -> tuple[int, str]:
        for depth, (marker, indent) in enumerate(self._containers):
            if marker == QUOTE:
                if not (quote := _QUOTE.match(line)):
                    return depth, line
                line = line[quote.end() :]
            elif line.startswith("\t"):
                line = line[1:]
            elif line.startswith("  ") or self._fence or self._maths_end or not line.strip():
                line = _dedent(line, indent)
            else:
                return depth, line
        return len(self._containers), line

    def _open_containers(
        self, containers: tuple[Container, ...], line: str
    ) -> tuple[tuple[Container, ...], str]:
        while len(containers) < DEEPEST:
            if match := _QUOTE.match(line):
                containers += (Container(QUOTE),)
            elif (match := _ITEM.match(line)) and not _RULE.match(line[:BLOCK_CHARACTERS]):
                indent = match.start(2) if match[2] else match.end()
                containers += (Container(match[2] or match[1], indent),)
            else:
                break
            line = line[match.end() :]
        return containers, line

    def _fenced(self, line: str, fence: _Fence) -> None:
        marks = line.strip()
        closes = marks.startswith(fence.marks) and not marks.strip(fence.marks[0])
        if closes and len(line) - len(line.lstrip(" ")) < fence.indent + 4:
            if self.blocks[-1].kind == "fence":
                self._add("code", "", self.blocks[-1].head)
            self._fence, self._gap = None, not self._containers
        else:
            self._add("code", _dedent(line, fence.indent), self.blocks[-1].head)

    def _maths(self, line: str) -> None:
        _, end, after = line.partition(self._maths_end)
        self._add("text" if after else "maths", line)
        if end:
            self._maths_end = ""

    def _leaf(self, line: str) -> None:
        if len(line) > BLOCK_CHARACTERS:
            self._add("text", line)
        elif fence := _FENCE.match(line):
            self._gap |= not self._containers
            self._fence = _Fence(fence[2], len(fence[1]))
            self._add("fence", fence[3])
        elif line.startswith(("    ", "\t")) and not (self._containers or self._follows("text")):
            self._indented_code(line[1:] if line[0] == "\t" else line[4:])
        elif heading := _HEADING.match(line):
            self._gap = True
            title = re.sub(r" #+$", "", heading[2].rstrip())
            self._add("title" if len(heading[1]) <= 2 else "heading", title)
        elif maths := _MATHS.match(line.strip()):
            self._maths_end = _end_of(maths)
            self._add("maths" if line.lstrip()[0] in "$\\" else "text", line.strip())
        elif self._follows("text") and _UNDERLINE.match(line):
            self.blocks[-1] = self.blocks[-1]._replace(kind="title")
        elif _RULE.match(line):
            self._add("rule", "")
        elif definition := _DEFINITION.match(line):
            # It is drawn too, as it may be a source that the text cites only by its number.
            self._targets.setdefault(_label(definition[1]), definition[2])
            self._add("text", line.strip())
        elif self._follows("text"):
            self._continue_paragraph(line.strip())
        elif "|" in line and (self._follows("columns") or self._follows("row")):
            self._add("row", line, self.blocks[-1].head)
        else:
            self._add("text", line.strip())

    def _indented_code(self, line: str) -> None:
        last = self.blocks[-1] if self.blocks else None
        if last and last.kind == "code" and self.blocks[last.head].kind == "code":
            if self._gap:
                self._gap = False
                self._add("code", "", last.head)
            self._add("code", line, last.head)
        else:
            self._add("code", line, len(self.blocks))

    def _continue_paragraph(self, line: str) -> None:
        last = self.blocks[-1]
        before, _, header = last.text.rpartition("\n")
        if _is_delimiter(line, header):
            columns = f"{header}\n{line}"
            if before:
                self.blocks[-1], self._gap = last._replace(text=before), True
                self._add("columns", columns)
            else:
                self.blocks[-1] = last._replace(kind="columns", text=columns)
        elif len(last.text) + len(line) < BLOCK_CHARACTERS:
            self.blocks[-1] = last._replace(text=f"{last.text}\n{line}")
        else:
            self._add("text", line)

    def _follows(self, kind: Kind) -> bool:
        """Tell whether this line comes straight after such a block, in the same containers."""
        if self._gap or not self.blocks or self._opened < len(self._containers):
            return False
        return self.blocks[-1].kind == kind and self.blocks[-1].containers == self._containers

    def _add(self, kind: Kind, text: str, head: int | None = None) -> None:
        for piece, cut in _pieces(text) if kind in ("text", "code", "maths") else [(text, False)]:
            number = len(self.blocks)
            gap, first = self._gap and number > 0, number if head is None else head
            self.blocks.append(
                MarkdownBlock(kind, piece, self._containers, self._opened, gap, first, cut)
            )
            self._gap, self._opened = False, len(self._containers)


def cells(line: str) -> list[str]:
    pieces = _PIPE.split(line.strip().removeprefix("|"))
    if len(pieces) > 1 and not pieces[-1]:
        pieces.pop()
    return [piece.strip().replace("\\|", "|") for piece in pieces]


def _label(text: str) -> str:
    """Normalise a link's label as markdown-it does."""
    return " ".join(text.split()).lower().upper()


def _is_delimiter(line: str, header: str) -> bool:
    if "|" not in line or "|" not in header:
        return False
    marks = cells(line)
    return all(map(_DELIMITER.fullmatch, marks)) and len(marks) == len(cells(header))


def _starts_block(line: str) -> bool:
    return line.startswith("|") or any(
        pattern.match(line[:BLOCK_CHARACTERS]) for pattern in (_FENCE, _HEADING, _RULE)
    )


def _end_of(maths: re.Match[str]) -> str:
    return (
        "$$" if maths["dollars"] else "\\]" if maths["bracket"] else f"\\end{maths['environment']}"
    )


def _ends_maths(line: str) -> bool:
    return not line.strip() or bool(_FENCE.match(line[:BLOCK_CHARACTERS]))


def _dedent(line: str, indent: int) -> str:
    return line[:indent].lstrip(" ") + line[indent:]


def _pieces(line: str) -> Iterator[tuple[str, bool]]:
    start = 0
    while len(line) - start > BLOCK_CHARACTERS:
        stop = start + BLOCK_CHARACTERS
        # Each piece begins a row, which is least odd at the end of a sentence.
        sentence = line.rfind(". ", stop - BLOCK_CHARACTERS // 2, stop)
        stop = sentence + 2 if sentence > 0 else line.rfind(" ", stop - 100, stop) + 1 or stop
        yield line[start:stop], True
        start = stop
    yield line[start:], False
