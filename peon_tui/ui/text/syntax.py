"""Colours code a line at a time, in slices, and only as far as someone looks.

Lines are lexed in order as one text, so strings and comments that span lines come out right.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from pygments.token import Token

from peon_tui.ui.text.frame_budget import FrameBudget
from peon_tui.ui.text.rows import Span, Spans, text_of

if TYPE_CHECKING:
    from pygments.lexer import Lexer

MOST_LINES = 10_000
LONGEST_LINE = 500
"""Longer lines stay plain: some lexers take quadratic time over them."""

_TOKEN_STYLES: dict[tuple[str, ...], str] = {
    Token.Comment: "muted italic",
    Token.Comment.Preproc: "keyword",
    Token.Generic.Deleted: "error",
    Token.Generic.Heading: "bold",
    Token.Generic.Inserted: "success",
    Token.Generic.Prompt: "muted",
    Token.Generic.Subheading: "name",
    Token.Keyword: "keyword",
    Token.Keyword.Constant: "number",
    Token.Keyword.Type: "name",
    Token.Name.Attribute: "name",
    Token.Name.Builtin: "name",
    Token.Name.Class: "name",
    Token.Name.Decorator: "name",
    Token.Name.Function: "name",
    Token.Name.Tag: "name",
    Token.Number: "number",
    Token.Operator.Word: "keyword",
    Token.String: "string",
}

# Importing a lexer and compiling its patterns takes longer than a frame.
_loader = ThreadPoolExecutor(max_workers=1, thread_name_prefix="lexers")


class Highlighter:
    """Colours the lines of one piece of code, as far as each frame's budget allows."""

    def __init__(self, language: str, lines: Sequence[str] = ()) -> None:
        """Choose the lexer by `language`, which is a lexer's name or a file's."""
        self._language = language.rpartition("/")[2].rpartition(".")[2]
        self._lines = lines
        self._coloured: dict[int, Spans] = {}
        self._lexing: Iterator[None] | None = None
        self._origin = self._reached = 0
        """The lines at which the lexer began, and now stands."""
        self._outside_strings = 0
        """A recent line that begins in no string or comment, where it could begin again."""

    def update(self, lines: Sequence[str], growing: bool) -> None:
        """Take new lines. Growing code is lexed again from a recent line, and whole at its end."""
        if lines != self._lines or (self._origin and not growing):
            self._lines, self._lexing = lines, None
            self._origin = self._reached = self._outside_strings if growing else 0

    def line(self, number: int, budget: FrameBudget) -> Spans:
        if self._language and number < MOST_LINES:
            self._lex_to(number, budget)
        text, spans = self._lines[number], self._coloured.get(number, ())
        return spans if text_of(spans) == text else (Span(text),)

    def _lex_to(self, number: int, budget: FrameBudget) -> None:
        while self._reached <= number:
            loading = _lexer(self._language)
            if budget.spent or not (loading.done() or budget.unlimited):
                budget.fell_short = True
                return
            if (lexer := loading.result()) is None:
                return
            self._lexing = self._lexing or self._lex(lexer)
            next(self._lexing, None)
            self._reached += 1

    def _lex(self, lexer: "Lexer") -> Iterator[None]:
        """Colour one more line at each step."""
        number, lines = self._origin, self._lines[self._origin : MOST_LINES]
        code = "".join([f"{line}\n" if len(line) <= LONGEST_LINE else "\n" for line in lines])
        spans: list[Span] = []
        for _, token, text in lexer.get_tokens_unprocessed(code):
            style = _token_style(token)
            *ended, rest = text.split("\n")
            for piece in ended:
                _append(spans, piece, style)
                self._coloured[number], spans = tuple(spans), []
                number += 1
                inside = style == "string" or token is Token.Comment.Multiline
                if not inside and number < len(self._lines):
                    self._outside_strings = number
                yield
            _append(spans, rest, style)


def _append(spans: list[Span], text: str, style: str) -> None:
    if spans and spans[-1].style == style:
        spans[-1] = Span(spans[-1].text + text, style)
    elif text:
        spans.append(Span(text, style))


@cache
def _token_style(token: tuple[str, ...]) -> str:
    return _TOKEN_STYLES.get(token) or (_token_style(token[:-1]) if token[1:] else "")


@lru_cache(maxsize=128)
def _lexer(language: str) -> "Future[Lexer | None]":
    return _loader.submit(_load, language)


def _load(language: str) -> "Lexer | None":
    from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
    from pygments.util import ClassNotFound

    for find, name in (get_lexer_by_name, language), (get_lexer_for_filename, f"a.{language}"):
        try:
            return find(name)
        except (ClassNotFound, ImportError):  # an upgrade may have moved the lexer's file
            continue
    return None
