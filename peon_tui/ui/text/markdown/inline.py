"""Parses emphasis, code and links within a block. HTML is not recognised, so it shows as typed."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import unquote

from peon_tui.domain.safe_text import one_line, printable
from peon_tui.ui.text.links import is_path, is_web, linked
from peon_tui.ui.text.markdown.literal import escape_literals
from peon_tui.ui.text.markdown.scanner import References
from peon_tui.ui.text.rows import Span, Spans

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_SYNTAX = re.compile(r"[*_`~\[<&\\]")
_TOKEN_STYLES = {"strong": "bold", "em": "italic", "s": "strike", "a": "accent underline"}
MOST_BRACKETS = 100
"""Looking for the end of each costs the parser too much when there are more."""


def inline(text: str, style: str = "", references: References = ()) -> Spans:
    text = printable(text)
    if not _SYNTAX.search(text) or text.count("[") > MOST_BRACKETS:
        return tuple(linked(text, style))
    parser = _parser()
    targets = {
        label: {"href": href, "title": ""}
        for label, target in references
        if parser.validateLink(href := parser.normalizeLink(target))
    }
    [parsed] = parser.parseInline(escape_literals(text), {"references": targets})
    return tuple(_spans(parsed.children or [], style))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    from peon_tui.ui.text.markdown.emphasis import plain_emphasis

    return MarkdownIt("commonmark", {"html": False}).enable("strikethrough").use(plain_emphasis)


def _spans(tokens: "list[Token]", style: str) -> Iterator[Span]:
    styles, link, label = [style], "", ""
    for token in tokens:
        # Cleaned again, as the parser turns `&#13;` into a carriage return.
        text, style = printable(token.content), " ".join(styles)
        if token.nesting > 0:
            styles.append(_TOKEN_STYLES[token.tag])
            if token.tag == "a":
                link, label = _target(token, "href"), ""
        elif token.nesting < 0:
            styles.pop()
            if token.tag == "a":
                yield from _address(link, label)
                link = ""
        elif token.tag == "br":
            yield Span("\n")
        elif token.tag == "img":
            source = _target(token, "src")
            yield Span(f"[image: {text}]" if text else "[image]", f"{style} underline", source)
            yield from _address(source, text)
        else:
            is_code = token.tag == "code"
            label, style = label + text, f"{style} code" if is_code else style
            if link or (is_code and is_path(text)):
                yield Span(text, style, link or text)
            else:
                yield from linked(text, style)


def _target(token: "Token", attribute: str) -> str:
    target = str(token.attrs[attribute])
    return target if is_web(target) else one_line(unquote(target))


def _address(link: str, label: str) -> Iterator[Span]:
    """Show a web link's address after its label, so that no label hides where a click leads."""
    if is_web(link) and link != label:
        yield Span(f" ({link})", "muted", link)
